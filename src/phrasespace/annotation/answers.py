"""Reading tuples and best-worst answers, from this page, a spreadsheet or a crowd platform."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from phrasespace.annotation.sheets import Sheet, Source, column_like, columns_like
from phrasespace.errors import InputError, counted
from phrasespace.tables import column_key

ITEMS = pl.col(r"^Item\d+$")
_STEMS = "item", "pair", "term", "option", "phrase", "word", "text"
_CHOICES = {"BestItem": "best|most", "WorstItem": "worst|least"}
_PLACE = r"(?i)^(?:item|option|pair|term)?[ _]?(\d+|[a-j])$"
_SKIP = "Correct it, or leave such rows out with --skip-bad."


def item_columns(keys: list[str]) -> dict[str, int | None]:
    """Item1 and so on. A platform may write Input.Item1 or INPUT:item_1."""
    for stem in _STEMS:
        if len(columns := columns_like(keys, rf"(input)?{stem}(\d+|[a-j])")) > 1:
            columns.sort(key=lambda column: (len(keys[column]), keys[column]))
            return {f"Item{place}": column for place, column in enumerate(columns, 1)}
    return {}


def _choice_column(keys: list[str], words: str, named: str | None) -> int | None:
    if named is not None:
        return column_like(keys, re.escape(column_key(named)))
    usual = column_like(keys, rf"(answer|output)?({words})({'|'.join(_STEMS)})?")
    # A platform may name the column after the question, and keep the right answer beside it.
    loose = columns_like(keys, rf"(?!input|golden|orig).*({words}).*(?<!gold)(?<!reason)")
    return loose[0] if usual is None and len(loose) == 1 else usual


def read_tuples(source: Source, encoding: str = "utf-8") -> pl.DataFrame:
    """Item1, Item2 and so on: each tuple once, and no item twice in a tuple."""
    needs = "the columns Item1, Item2, ..., as `bws tuples --format csv` writes them"
    sheet = Sheet.read(source, lambda keys: bool(item_columns(keys)), needs, encoding)
    table = sheet.table(item_columns(sheet.keys))
    check_tuples(sheet, table)
    if len(again := table.filter(~pl.concat_list(ITEMS).list.sort().is_first_distinct())["line"]):
        raise sheet.refuse(again, "this tuple has the same items as an earlier one")
    return table.drop("line")


def check_tuples(sheet: Sheet, table: pl.DataFrame) -> None:
    if len(short := table.filter(pl.any_horizontal(ITEMS.is_null()))["line"]):
        raise sheet.refuse(short, "an item is empty")
    if len(repeating := table.filter(_repeats())["line"]):
        raise sheet.refuse(repeating, "this tuple has the same item twice")


def _repeats() -> pl.Expr:
    return pl.concat_list(ITEMS).list.n_unique() < pl.concat_list(ITEMS).list.len()


def open_answers(
    source: Source, encoding: str, best: str | None = None, worst: str | None = None
) -> tuple[Sheet, dict[str, int | None]]:
    """A file of answers, and where it has the items and the two choices."""

    def columns(keys: list[str]) -> dict[str, int | None]:
        choices = zip(_CHOICES.items(), (best, worst), strict=True)
        return {name: _choice_column(keys, words, named) for (name, words), named in choices}

    sheet = Sheet.read(
        source,
        lambda keys: bool(item_columns(keys)) and None not in columns(keys).values(),
        f"the columns Item1, Item2, ..., {best or 'BestItem'} and {worst or 'WorstItem'} "
        "(--best and --worst take other names)",
        encoding,
    )
    return sheet, item_columns(sheet.keys) | columns(sheet.keys)


def _outside(choice: str) -> pl.Expr:
    return ~pl.any_horizontal(ITEMS.eq_missing(pl.col(choice)))


def checked_choices(
    sheet: Sheet, table: pl.DataFrame, *, skip_bad: bool = False, advice: str = _SKIP
) -> pl.DataFrame:
    """The rows whose tuple is whole and holds both choices."""
    table = _places_as_items(sheet, table)
    short = pl.any_horizontal(ITEMS.is_null())
    if skip_bad:
        table = sheet.leave_out(table, short, "with an empty item")
        stray = _outside("BestItem") | _outside("WorstItem")
        return sheet.leave_out(table, stray, "with a choice that is not in its tuple")
    if len(lines := table.filter(short)["line"]):
        raise sheet.refuse(lines, "an item is empty", advice)
    for choice in _CHOICES:
        if len(strays := table.filter(_outside(choice))):
            cause = f"the {choice} {strays[choice][0] or ''!r:.60} is not in its tuple"
            raise sheet.refuse(strays["line"], cause, advice)
    return table


def _places_as_items(sheet: Sheet, table: pl.DataFrame) -> pl.DataFrame:
    """Some platforms record which column was chosen: 2, B or Item2. All choices must be so."""
    names = table.select(ITEMS).columns
    if table.is_empty() or table.select(_outside("BestItem").mean()).item() <= 0.5:
        return table
    marks = {key: n for n in range(len(names)) for key in (str(n + 1), chr(ord("a") + n))}
    places = table.select(
        pl.col(*_CHOICES).str.extract(_PLACE).str.to_lowercase().replace_strict(marks, default=None)
    )
    if any(column.has_nulls() for column in places):
        return table
    sheet.notes.append(f"{sheet.name}: the choices are read as places, with 1 or A for Item1.")
    return table.with_columns(
        pl.concat_list(ITEMS).list.get(pl.lit(at)).alias(at.name) for at in places
    )


@dataclass(frozen=True)
class Answers:
    """Answers as numbers into `items`: a row of `shown`, a `best` and a `worst` for each."""

    items: pl.Series
    shown: np.ndarray
    best: np.ndarray
    worst: np.ndarray
    annotators: pl.Series
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, table: pl.DataFrame) -> "Answers":
        items = pl.concat(table.select(ITEMS).get_columns()).unique().sort().alias("item")
        numbers = table.select(ITEMS, *_CHOICES).cast(pl.Enum(items)).select(pl.all().to_physical())
        ids = numbers.to_numpy().astype(np.int64)
        return cls(items, ids[:, :-2], ids[:, -2], ids[:, -1], table["annotator"])

    @cached_property
    def tuples(self) -> np.ndarray:
        """Each answer's tuple, numbered from 0. The order of a tuple's items does not matter."""
        rows = pl.DataFrame(np.sort(self.shown, axis=1), orient="row")
        return rows.select(pl.struct(pl.all()).rank("dense") - 1).to_series().to_numpy()

    def count(self, ids: np.ndarray) -> np.ndarray:
        return np.bincount(ids.ravel(), minlength=len(self.items))


def read_answers(
    source: Source,
    *,
    best: str | None = None,
    worst: str | None = None,
    skip_bad: bool = False,
    encoding: str = "utf-8",
) -> Answers:
    """Every answer that can be counted, with `notes` on what was odd or left out."""
    sheet, columns = open_answers(source, encoding, best, worst)
    unanswered = pl.any_horizontal(pl.col(*_CHOICES).is_null())
    table = sheet.leave_out(sheet.answers(columns), unanswered, "without both choices")
    table = checked_choices(sheet, table, skip_bad=skip_bad)
    if table.is_empty():
        raise InputError(f"{sheet.name} has no answer to count. {' '.join(sheet.notes)}")
    answers = Answers.of(table)
    turns = table.select("annotator", tuple=answers.tuples)
    again = turns.select(
        ~pl.struct(pl.all()).is_first_distinct() & pl.col("annotator").is_not_null()
    )
    oddities = {
        "with an item twice in the tuple": (np.diff(np.sort(answers.shown)) == 0).any(axis=1),
        "with the same item as best and worst": answers.best == answers.worst,
        "where an annotator answers a tuple again": again.to_series().to_numpy(),
    }
    for what, found in oddities.items():
        sheet.note(table["line"].filter(found), "counted", what)
    each, seen = np.bincount(answers.tuples), answers.count(answers.shown)
    if np.ptp(each) or np.ptp(seen):
        sheet.notes.append(
            f"{sheet.name} is unbalanced: a tuple has {_span(each, 'answer')}, "
            f"and an item is shown {_span(seen, 'time')}."
        )
    return replace(answers, notes=sheet.notes)


def _span(counts: np.ndarray, noun: str) -> str:
    return f"{counts.min():,} to " * bool(np.ptp(counts)) + counted(int(counts.max()), noun)
