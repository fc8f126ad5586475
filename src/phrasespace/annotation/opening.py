"""Starting a study, or taking one up again from its store."""

import json
import random
import sqlite3
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import polars as pl

from phrasespace.annotation import questions, settings
from phrasespace.annotation.answers import read_tuples
from phrasespace.annotation.items import Items, check_listed, read_items, with_pairs
from phrasespace.annotation.questions import Question
from phrasespace.annotation.settings import Settings
from phrasespace.annotation.sheets import Source
from phrasespace.annotation.store import Store, read_settings, write_settings
from phrasespace.annotation.study import Study, new_token
from phrasespace.errors import InputError, counted
from phrasespace.files import PathLike


def open_study(store: PathLike) -> Study:
    """The study in a SQLite file. It may be running."""
    return Study(Store(store))


def best_worst_study(
    tuples: Source,
    store: PathLike,
    *,
    gold: Source | None = None,
    items: Items | None = None,
    encoding: str = "utf-8",
    **options: Any,
) -> Study:
    """A study of some tuples. `options` are `Settings`, and those not given stay as they were."""
    table = read_tuples(tuples, encoding)
    used = pl.concat(table.get_columns()).unique(maintain_order=True).alias("item")
    listed = None if items is None else read_items(items, encoding)
    check_listed(used, listed)
    checks = [] if gold is None else questions.gold_tuples(gold, encoding)
    asked = questions.merged([Question(list(row)) for row in table.rows()], checks)
    pairs = "text_1" in (with_pairs(used.to_frame()) if listed is None else listed).columns
    return _open(Path(store), asked, listed, settings.for_tuples(pairs=pairs), options)


def rating_study(
    phrases: Items,
    store: PathLike,
    *,
    space: Any = None,
    examples: int = 5,
    gold: Items | None = None,
    encoding: str = "utf-8",
    **options: Any,
) -> Study:
    """A study of phrases' literality, each shown with `examples` lines from a space."""
    listed = read_items(phrases, encoding)
    checks = [] if gold is None else questions.gold_phrases(read_items(gold, encoding))
    asked = questions.merged(questions.phrases(listed), checks)
    if space is not None:
        from phrasespace.loading import load_space

        asked = questions.with_examples(asked, load_space(space), examples)
    return _open(Path(store), asked, listed, settings.for_ratings(), options)


def _open(
    path: Path,
    asked: list[Question],
    items: pl.DataFrame | None,
    defaults: Settings,
    options: dict[str, Any],
) -> Study:
    given = {name: value for name, value in options.items() if value is not None}
    if not path.exists():  # A mistake in the options leaves no file behind.
        _check(replace(defaults, **given), asked)
    store = Store(path, create=True)
    try:
        with store.transaction() as db:
            fresh = asdict(defaults) | {"owner": new_token(), "invitation": new_token()}
            saved: dict[str, Any] = fresh | read_settings(db) | given
            if items is not None:
                saved["items"] = items.drop("score", strict=False).to_dict(as_series=False)
            chosen = replace(Settings.of(saved), **given)
            _check(chosen, _questions(db, asked, path))
            write_settings(db, saved)
        return Study(store)
    except BaseException:
        store.close()
        raise


def _check(chosen: Settings, asked: list[Question]) -> None:
    gold = sum(each.accepted is not None for each in asked)
    if chosen.qualify > gold:
        raise InputError(
            f"A qualifying round of {chosen.qualify} needs that many gold questions, and the "
            f"study has {counted(gold, 'gold question')}. Give them with --gold."
        )


def _questions(db: sqlite3.Connection, asked: list[Question], path: Path) -> list[Question]:
    """Save a new study's questions. An old one keeps its own, which must be the same."""
    saved = [
        Question(**json.loads(text)) for (text,) in db.execute("SELECT question FROM questions")
    ]
    if not saved:
        # Shuffled, so that a question's number does not give away that it is gold.
        shuffled = random.Random(0).sample(asked, len(asked))
        db.executemany(
            "INSERT INTO questions (question, scored, gold) VALUES (?, ?, ?)",
            ((json.dumps(vars(q)), q.scored, q.accepted is not None) for q in shuffled),
        )
        return asked
    (old, old_gold), (new, new_gold) = (
        (
            {q.identity for q in each if q.scored},
            {q.identity: q.accepted for q in each if q.accepted},
        )
        for each in (saved, asked)
    )
    if old != new or new_gold not in ({}, old_gold):
        raise InputError(
            f"{path} holds a study with other {'questions' if old != new else 'gold questions'}, "
            "and is left as it is. Start a new one with --store FILE."
        )
    return saved
