"""Readers for raw answers, from which a rated set's scores were made."""

from pathlib import Path

import polars as pl

from phrasespace.tables import number, read_columns, text


def read_best_worst(path: Path) -> pl.DataFrame:
    """Item1 to Item4, BestItem and WorstItem, a row for each answer."""
    names = ["Item1", "Item2", "Item3", "Item4", "BestItem", "WorstItem"]
    rows = [cells for _, cells in read_columns(path, names)]
    return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")


def read_item_scores(path: Path) -> pl.DataFrame:
    """Ruddit's published scores: item and gold."""
    rows = read_columns(path, ["comment_id", "offensiveness_score"])
    scores = [(text(item, row, path), number(score, row, path)) for row, (item, score) in rows]
    return pl.DataFrame(scores, {"item": pl.String, "gold": pl.Float64}, orient="row")


def read_literality_answers(path: Path) -> pl.DataFrame:
    """rater, compound and status, with the ratings of the modifier, the head and the phrase."""
    texts, ratings = ["rater", "compound", "status"], ["modifier", "head", "phrase"]
    rows = [
        (*cells[:3], *(number(cell, row, path) if cell else None for cell in cells[3:]))
        for row, cells in read_columns(path, texts + ratings)
    ]
    schema = dict.fromkeys(texts, pl.String) | dict.fromkeys(ratings, pl.Float64)
    return pl.DataFrame(rows, schema, orient="row")
