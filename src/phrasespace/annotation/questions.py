"""What annotators are asked: best-worst tuples or phrases to rate, and gold questions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import polars as pl

from phrasespace.annotation.answers import ITEMS, check_tuples, checked_choices, open_answers
from phrasespace.annotation.ratings import HIGHEST
from phrasespace.annotation.sheets import Source, column_like
from phrasespace.errors import InputError, check_range, counted, some, warn

if TYPE_CHECKING:
    from phrasespace.space import Space

# A rating of a gold phrase is right if it is this close.
GOLD_MARGIN = 1


@dataclass(frozen=True)
class Question:
    """A tuple's items, or one phrase. An answer is a number for each of its `parts`.

    A gold question has `accepted`: the right numbers for its first parts. It is `scored` only if
    it also belongs to the set.
    """

    items: list[str]
    scored: bool = True
    accepted: list[list[int]] | None = None
    explanation: str | None = None
    definition: str | None = None
    examples: list[list[str]] = field(default_factory=list)

    @property
    def is_tuple(self) -> bool:
        return len(self.items) > 1

    @property
    def identity(self) -> tuple[str, ...]:
        return tuple(sorted(self.items))

    @property
    def parts(self) -> list[str]:
        """best and worst; or the phrase, and then each of its words."""
        if self.is_tuple:
            return ["best", "worst"]
        words = self.items[0].split()
        return self.items + words * (len(words) > 1)

    def check(self, answer: Sequence[int]) -> None:
        options = range(len(self.items) if self.is_tuple else HIGHEST + 1)
        if len(answer) != len(self.parts) or any(number not in options for number in answer):
            raise InputError("Please make a choice for every part of the question.")
        if self.is_tuple and answer[0] == answer[1]:
            raise InputError("Please choose two different items.")

    def is_right(self, answer: Sequence[int]) -> bool | None:
        if self.accepted is None:
            return None
        return all(number in right for number, right in zip(answer, self.accepted, strict=False))


def gold_tuples(source: Source, encoding: str = "utf-8") -> list[Question]:
    """From answers with an optional `explanation`. Several rows for a tuple accept each choice."""
    sheet, columns = open_answers(source, encoding)
    why = column_like(sheet.keys, "explanation|reason|feedback")
    table = sheet.table(columns | {"why": why})
    check_tuples(sheet, table)
    table = checked_choices(sheet, table, advice="")
    if len(same := table.filter(pl.col("BestItem") == pl.col("WorstItem"))["line"]):
        raise sheet.refuse(same, "the same item is both best and worst")
    groups = table.group_by(items=pl.concat_list(ITEMS).list.sort(), maintain_order=True)
    merged = groups.agg("BestItem", "WorstItem", pl.col("why").drop_nulls().first())
    return [
        Question(items, False, [sorted(set(map(items.index, each))) for each in choices], reason)
        for items, *choices, reason in merged.rows()
    ]


def phrases(items: pl.DataFrame) -> list[Question]:
    if "text_1" in items.columns:
        raise InputError("These are pairs, and ratings are for phrases. Use `bws` for pairs.")
    rows = items.iter_rows(named=True)
    return [Question([row["item"]], definition=row.get("definition")) for row in rows]


def gold_phrases(items: pl.DataFrame) -> list[Question]:
    scores = items.get_column("score", default=pl.Series([None], dtype=pl.Float64))
    if scores.has_nulls() or not scores.is_between(0, HIGHEST).all():
        raise InputError(f"Gold phrases need the columns phrase and score, from 0 to {HIGHEST}.")
    return [
        replace(
            question,
            scored=False,
            accepted=[[n for n in range(HIGHEST + 1) if abs(n - score) <= GOLD_MARGIN]],
        )
        for question, score in zip(phrases(items), scores, strict=True)
    ]


def _examples(space: "Space", phrase: str, count: int) -> list[list[str]]:
    if not (count and space.count(phrase)):
        return []
    drawn = space.concordance(phrase, sample=4 * count, width=16)
    drawn = drawn.unique(["left", "right"], keep="first", maintain_order=True)
    lines = drawn.sort("source", "left", "right").sample(fraction=1, shuffle=True, seed=0)
    # Lines from one document tend to share a sense, so each document's first line goes first.
    lines = lines.sort(pl.int_range(pl.len()).over("source"), maintain_order=True)
    return [list(row) for row in lines.select("left", "match", "right").head(count).rows()]


def with_examples(questions: list[Question], space: "Space", count: int) -> list[Question]:
    """Give each phrase some lines, drawn at random."""
    check_range("examples", count, 0, 100)
    found = [replace(each, examples=_examples(space, each.items[0], count)) for each in questions]
    if count and (bare := [each.items[0] for each in found if not each.examples]):
        warn(f"The corpus has no example of {counted(len(bare), 'phrase')}: {some(bare)}.")
    return found


def merged(questions: list[Question], gold: list[Question]) -> list[Question]:
    """A gold question that is also in the set stays one question, so nobody gets it twice."""
    known = {each.identity: each for each in questions}
    for each in gold:
        twin = known.get(each.identity)
        definition = each.definition or (twin.definition if twin else None)
        known[each.identity] = replace(each, scored=twin is not None, definition=definition)
    return list(known.values())
