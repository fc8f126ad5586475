"""Readers for rated pairs. Each gives text_1, text_2 and gold, where higher is more alike."""

from itertools import zip_longest
from pathlib import Path

import polars as pl

from phrasespace.errors import InputError, at_line
from phrasespace.files import open_text, read_lines
from phrasespace.tables import (
    Row,
    number,
    pick,
    pick_words,
    read_columns,
    read_records,
    read_words,
    text,
)

SCHEMA = {"text_1": pl.String, "text_2": pl.String, "gold": pl.Float64}
SNLI_LABELS = ["entailment", "neutral", "contradiction"]


def _named(path: Path, first: str, second: str, gold: str, *more: str) -> pl.DataFrame:
    rows = [
        (text(a, row, path), text(b, row, path), number(score, row, path), *rest)
        for row, (a, b, score, *rest) in read_columns(path, [first, second, gold, *more])
    ]
    return pl.DataFrame(rows, SCHEMA | dict.fromkeys(more, pl.String), orient="row")


def read_bird(path: Path) -> pl.DataFrame:
    """BiRD, from 0 to 1, with each pair's source as its `subset`."""
    return _named(path, "term1", "term2", "relatedness score", "source").rename(
        {"source": "subset"}
    )


def read_wordsim(path: Path) -> pl.DataFrame:
    return _named(path, "Word 1", "Word 2", "Human (mean)")


def read_simlex(path: Path) -> pl.DataFrame:
    return _named(path, "word1", "word2", "SimLex999")


def read_paws(path: Path) -> pl.DataFrame:
    """1 for a paraphrase, else 0."""
    return _named(path, "sentence1", "sentence2", "label")


def _averaged(ratings: list[tuple[str, str, float]]) -> pl.DataFrame:
    """A row for each pair, with the mean as gold and every single rating in `ratings`."""
    table = pl.DataFrame(ratings, SCHEMA, orient="row")
    pairs = table.group_by("text_1", "text_2", maintain_order=True)
    return pairs.agg(pl.col("gold").mean(), ratings="gold")


def read_mitchell_lapata(path: Path, kind: str) -> pl.DataFrame:
    """One kind of phrase: compoundnouns, adjectivenouns or verbobjects. Ratings are 1 to 7."""
    ratings = []
    for row in read_words(path, header="participant"):
        found, *words, rating = pick_words(row, [1, 3, 4, 5, 6, 7], 8, path)
        if found == kind:
            order = -1 if kind == "verbobjects" else 1  # The file has the object before its verb.
            first, second = (" ".join(phrase[::order]) for phrase in (words[:2], words[2:]))
            ratings.append((first, second, number(rating, row, path)))
    return _averaged(ratings)


def read_gs2011(path: Path) -> pl.DataFrame:
    """Subject, verb and object, against the same with the landmark verb. Ratings are 1 to 7."""
    ratings = []
    for row in read_words(path, header="participant"):
        verb, subject, target, landmark, rating, _ = pick_words(row, range(1, 7), 7, path)
        first, second = (f"{subject} {each} {target}" for each in (verb, landmark))
        ratings.append((first, second, number(rating, row, path)))
    return _averaged(ratings).with_columns(shape=pl.lit("subject verb object"))


def read_sts(folder: Path) -> pl.DataFrame:
    """SentEval's layout, with `year` and `subset`. A blank gold line is an unrated pair."""
    rows = []
    for path in sorted(folder.glob("STS*-en-test/STS.input.*.txt")):
        gold = path.with_name(path.name.replace(".input.", ".gs."))
        year, subset = f"20{path.parent.name[3:5]}", path.name[len("STS.input.") : -len(".txt")]
        for line, (pair, score) in enumerate(zip_longest(read_lines(path), read_lines(gold)), 1):
            if not f"{pair or ''}{score or ''}".strip():
                continue
            if pair is None or score is None:
                short = path if pair is None else gold
                raise at_line(short, line, "this file ends before its partner does, so it is cut.")
            if score.strip():
                row = Row(line, pair.split("\t"))
                cells = pick(row, [0, 1], max(len(row.cells), 2), path, "A tab parts the texts.")
                texts = (text(cell, row, path) for cell in cells)
                rows.append((*texts, number(score.strip(), row, gold), year, subset))
    return pl.DataFrame(rows, SCHEMA | {"year": pl.String, "subset": pl.String}, orient="row")


def read_snli(path: Path) -> pl.DataFrame:
    """1 for entailment, else 0, with the `label` and both binary parses. `-` is no consensus."""
    fields = [
        "sentence1",
        "sentence2",
        "gold_label",
        "sentence1_binary_parse",
        "sentence2_binary_parse",
    ]
    rows = []
    with open_text(path) as stream:
        for line, record in read_records(stream, path):
            for name in fields:
                if not isinstance(record, dict) or not isinstance(record.get(name), str):
                    raise at_line(path, line, f"this is not an SNLI record: it has no text {name}.")
            # JSON can hold half of a surrogate pair, which is no character.
            first, second, label, *parses = (
                record[name].encode(errors="replace").decode() for name in fields
            )
            if label in SNLI_LABELS:
                rows.append((first, second, float(label == "entailment"), label, *parses, line))
            elif label != "-":
                known = ", ".join(SNLI_LABELS)
                raise at_line(path, line, f"unknown label {label!r:.40}. SNLI has {known} and -.")
    more = dict.fromkeys(["label", "parse_1", "parse_2"], pl.String) | {"line": pl.Int64}
    return pl.DataFrame(rows, SCHEMA | more, orient="row")


def read_turney(*paths: Path) -> pl.DataFrame:
    """Seven rows for each `question`: a phrase, a candidate word, and 1 for the right one."""
    rows: list[tuple[str, str, float, int]] = []
    for path in paths:
        lines = read_words(path)
        if len(lines) % 9:
            raise InputError(f"{path} has {len(lines):,} lines, not nine a question, so it is cut.")
        for start in range(0, len(lines), 9):
            stem = [pick_words(row, [0, 1], 2, path)[0] for row in lines[start : start + 2]]
            choices = [pick_words(row, [0], 1, path)[0] for row in lines[start + 2 : start + 9]]
            question = len(rows) // 7
            rows += [(" ".join(stem), c, float(n == 0), question) for n, c in enumerate(choices)]
    return pl.DataFrame(rows, SCHEMA | {"question": pl.Int64}, orient="row")
