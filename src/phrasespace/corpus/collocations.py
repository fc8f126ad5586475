"""The list of phrases, ranked by association."""

import re

import numpy as np
import polars as pl

from phrasespace.corpus.association import MEASURES, Counts
from phrasespace.corpus.candidates import LONGEST, WORD_COLUMNS
from phrasespace.corpus.index import Index
from phrasespace.corpus.tags import UNIVERSAL
from phrasespace.corpus.tokens import PUNCTUATION
from phrasespace.errors import InputError, check_choice, check_range, some

LENGTH = pl.sum_horizontal(pl.col(WORD_COLUMNS) >= 0)


def select(
    index: Index,
    phrases: pl.LazyFrame,
    min_count: int | None,
    containing: str | None,
    exclude: list[str],
    length: int | None,
    pattern: str | None,
) -> pl.LazyFrame:
    """The rows of a table of candidates that pass the user's controls."""
    if min_count is not None:
        kept = index.folder.manifest["settings"]["min_count"]
        check_range("min_count", min_count, 1)
        if min_count < kept:
            raise InputError(
                f"This space lists phrases seen {kept} times or more. Rebuild it with "
                f"--min-count {min_count}, or score rarer ones by name with `idioms --phrases`."
            )
        phrases = phrases.filter(pl.col("count") >= min_count)
    if length is not None:
        check_range("length", length, 2, LONGEST)
        phrases = phrases.filter(length == LENGTH)
    if containing is not None:
        phrases = phrases.filter(_contains(index, containing))
    if pattern is not None:
        phrases = phrases.filter(_matches(index, pattern))
    if exclude:
        phrases = phrases.join(
            _word_table(index, exclude).lazy(), WORD_COLUMNS, "anti", maintain_order="left"
        )
    return phrases


def _contains(index: Index, text: str) -> pl.Expr:
    words = index.known_term(text).words
    assert words is not None
    # The first word may be counted under its verb, or be a verb whose forms count under it.
    options = [{int(words[0]), int(index.verbs[words[0]])}, *({int(word)} for word in words[1:])]
    if len(words) == 1:
        _, spellings = index.split([text])
        options[0] |= set(index.readings(spellings).values.tolist())
    return pl.any_horizontal(
        pl.lit(False),
        *(
            pl.all_horizontal(
                pl.col(column).is_in(list(ids))
                for column, ids in zip(WORD_COLUMNS[start:], options, strict=False)
            )
            for start in range(LONGEST - len(words) + 1)
        ),
    )


def _matches(index: Index, pattern: str) -> pl.Expr:
    if "pos" not in index.annotations:
        raise InputError(
            "--pattern needs a tagged corpus. Build from CoNLL-U or vertical files, "
            "or from raw text with --parse MODEL."
        )
    own = index.forms["tag"].drop_nulls().unique().sort()
    slots = []
    for slot, part in enumerate(re.split(r"[\s+]+", pattern.strip())):
        rule = (
            "(?i)^(?:"
            + "|".join(".*".join(map(pl.escape_regex, name.split("*"))) for name in part.split("|"))
            + ")$"
        )
        if not pl.concat([own, pl.Series(UNIVERSAL)]).str.contains(rule).any():
            raise InputError(
                f"No tag matches {part!r}. Use universal tags ({', '.join(UNIVERSAL)}) or this "
                f"corpus's own ({some(own, 12)})."
            )
        tags = pl.col("pattern", "tags").str.split(" ").list.get(slot, null_on_oob=True)
        slots.append(pl.any_horizontal(tags.str.contains(rule)))
    return pl.all_horizontal(*slots, pl.col("pattern").str.count_matches(" ") == len(slots) - 1)


def _word_table(index: Index, texts: list[str]) -> pl.DataFrame:
    """Every row of word ids that the texts could be counted under."""
    rows = [
        [*index.canonical(words), *[PUNCTUATION] * (LONGEST - len(words))]
        for _, _, readings in index.read(texts)
        for words in readings
        if len(words) <= LONGEST
    ]
    return pl.DataFrame(np.array(rows, np.int32).reshape(-1, LONGEST), WORD_COLUMNS, orient="row")


def measure_named(name: str) -> str:
    measure = re.sub(r"^log_?likelihood$", "log-likelihood", name.lower())
    check_choice("measure", measure, MEASURES)
    return measure


def with_scores(index: Index, candidates: pl.DataFrame, measure: str) -> pl.DataFrame:
    return candidates.with_columns(score=MEASURES[measure](Counts.of(candidates, index.counts)))


def ranked(scored: pl.LazyFrame) -> pl.LazyFrame:
    return scored.sort("score", "count", "phrase", descending=[True, True, False])


def present(scored: pl.DataFrame, top: int | None) -> pl.DataFrame:
    """phrase, count, score (and pattern, for a tagged corpus), strongest first."""
    columns = ["phrase", "count", "score", *["pattern"] * ("pattern" in scored.columns)]
    return ranked(scored.lazy().select(columns))[:top].collect()
