"""Why a phrase got its score."""

from dataclasses import dataclass, fields
from itertools import zip_longest
from typing import Any

import numpy as np
import polars as pl

from phrasespace.composition.space_encoder import SpaceEncoder
from phrasespace.corpus import concordance, gapped
from phrasespace.corpus.candidates import WORD_COLUMNS, Phrases, phrases_of
from phrasespace.corpus.index import Index
from phrasespace.corpus.lexicon import Flag
from phrasespace.corpus.spelling import usual_forms
from phrasespace.encoder import nearest
from phrasespace.errors import UnknownTermError, check_range, counted
from phrasespace.idioms.cues import CUES
from phrasespace.idioms.listing import default_min_count
from phrasespace.idioms.scoring import Scorer
from phrasespace.idioms.screening import FLAGS
from phrasespace.idioms.weights import DEFAULT
from phrasespace.output import as_text
from phrasespace.ragged import Ragged
from phrasespace.render.notebook import explanation_html
from phrasespace.vectors.contexts import MOST_OCCURRENCES

IDIOMATIC, LITERAL = 0.35, 0.6


def _degree(score: float, names: tuple[str, str, str]) -> str:
    return names[(score >= IDIOMATIC) + (score >= LITERAL)]


@dataclass(frozen=True, repr=False)
class Explanation:
    """A phrase's score with the evidence. Printing it gives a readable account."""

    phrase: str
    count: int
    passages: int
    score: float
    low: float
    high: float
    unlisted: str | None
    words: pl.DataFrame
    cues: pl.DataFrame
    as_used: pl.DataFrame
    as_composed: pl.DataFrame
    examples: pl.DataFrame

    @property
    def verdict(self) -> str:
        if self.low < IDIOMATIC and self.high > LITERAL:
            return "uncertain"
        return _degree(self.score, ("idiomatic", "partly literal", "literal"))

    def to_dict(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        plain = {k: v.to_dicts() if isinstance(v, pl.DataFrame) else v for k, v in values.items()}
        return plain | {"verdict": self.verdict}

    def _repr_html_(self) -> str | None:
        return explanation_html(self)

    def __repr__(self) -> str:
        sides = [
            [f"{similarity:.2f} {text}" for text, similarity in side.rows()]
            for side in (self.as_used, self.as_composed)
        ]
        names = dict.fromkeys(["as used", "as its words composed"], pl.String)
        neighbours = pl.DataFrame(list(zip_longest(*sides)), names, orient="row")
        return "\n".join(
            [
                f"{self.phrase}: {self.verdict}",
                f"Score {self.score:.2f} (95% interval {self.low:.2f} to {self.high:.2f}), "
                "where 0 is an idiom and 1 is literal.",
                f"It occurs {counted(self.count, 'time')}; the score rests on "
                f"{counted(self.passages, 'separate passage')}.",
                *([f"It is not in the default list: {self.unlisted}."] if self.unlisted else []),
                "\nEach word's part",
                as_text(self.words),
                "\nBeside a usual phrase; an effect below 0 points to an idiom",
                as_text(self.cues.drop("cue")),
                "\nNeighbours",
                as_text(neighbours),
                "\nExamples, from most literal to most idiomatic",
                as_text(self.examples),
            ]
        )


def explain(
    scorer: Scorer, encoder: SpaceEncoder, text: str, *, topn: int = 8, examples: int = 5
) -> Explanation:
    check_range("topn", topn, 0)
    check_range("examples", examples, 0)
    index = scorer.index
    term = gapped.known_term(index, text)
    scored = scorer.score_terms([term])
    row = scored.row(0, named=True)
    if row["reason"]:
        raise UnknownTermError(f"{row['reason']}.")
    ((_, phrase),) = phrases_of([term])

    words = []
    for slot, word in enumerate(phrase.words[0]):
        literality = row[f"literality_{slot + 1}"]
        if literality is not None:
            reading = _degree(literality, ("not literal", "partly literal", "literal"))
        elif index.has(word, Flag.CONTENT):
            reading = "too rare outside the phrase"
        else:
            reading = "not a content word"
        if word >= 0:
            weight = row[f"weight_{slot + 1}"]
            words.append((term.spellings[slot], index.counts[word], literality, weight, reading))
    schema = [pl.String, pl.Int64, pl.Float64, pl.Float64, pl.String]
    names = ["word", "count", "literality", "weight", "reading"]

    queries = np.vstack([encoder.observed([text]), encoder.compose(encoder.words.find([text]))])
    queries[~queries.any(axis=1)] = np.nan
    near = nearest(queries, encoder.vocabulary(), topn, [*encoder.own_entries([text])] * 2)
    return Explanation(
        phrase=usual_forms(index, phrase)["phrase"][0],
        **{name: row[name] for name in ("count", "passages", "score", "low", "high")},
        cues=_cues(scored),
        unlisted=_why_unlisted(index, phrase),
        words=pl.DataFrame(words, dict(zip(names, schema, strict=True)), orient="row"),
        as_used=near.filter(query=0).drop("query"),
        as_composed=near.filter(query=1).drop("query"),
        examples=_examples(scorer, phrase, examples),
    )


def _cues(scored: pl.DataFrame) -> pl.DataFrame:
    """cue, evidence and effect (on the score's log-odds), strongest first."""
    effects = DEFAULT.effects(scored)[0]
    more = effects * DEFAULT.slopes > 0
    evidence = [texts[not above] for texts, above in zip(CUES.values(), more, strict=True)]
    table = pl.DataFrame({"cue": list(CUES), "evidence": evidence, "effect": effects})
    return table.sort(pl.col("effect").abs(), descending=True)


def _examples(scorer: Scorer, phrase: Phrases, number: int) -> pl.DataFrame:
    """Lines from separate passages, evenly spaced from the most literal to the most idiomatic."""
    apart = np.flatnonzero(scorer.index.burst_starts(phrase.occurrences))
    chosen = np.full(len(phrase.occurrences.values), len(apart) < number)
    chosen[Ragged.of([apart]).thin(max(MOST_OCCURRENCES, number)).values] = True
    values = scorer.by_occurrence(phrase, chosen)
    # A line without any context word has no literality, and is shown only for want of others.
    rows = np.argsort(-values, kind="stable")[: max((~np.isnan(values)).sum(), number)]
    rows = rows[np.linspace(0, len(rows) - 1, min(number, len(rows))).round().astype(int)]
    starts, lengths = phrase.keep(chosen).spans()
    lines = concordance.lines(scorer.index, starts[rows], lengths[rows], width=8)
    return lines.insert_column(3, pl.Series("literality", values[rows]).fill_nan(None))


def _why_unlisted(index: Index, phrase: Phrases) -> str | None:
    if phrase.occurrences.sizes[0] < (least := default_min_count(index)):
        return f"it occurs fewer than {least} times"
    if phrase.length > len(WORD_COLUMNS):
        return f"it has more than {len(WORD_COLUMNS)} words"
    ids = dict(zip(WORD_COLUMNS, [*phrase.words[0].tolist(), -1, -1], strict=False))
    flags = index.folder.scan("idioms").filter(**ids).select("flag").collect().to_series()
    if flags.is_empty():
        return "its words attract each other too weakly, or it begins or ends with a stop word"
    return FLAGS.get(flags[0])
