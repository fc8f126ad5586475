"""The default idiom score, from 0 (idiom) to 1 (literal), with a 95% interval.

    score = logistic(SLOPE * (literality - ATTRACTION * (PMI - USUAL_PMI) - MIDPOINT))

Literality is the weighted mean of the words' cosines with the phrase, and words that attract each
other more than usual are more often a set expression. The result is drawn towards that of a usual
phrase as far as the evidence is thin. The constants were set on the tuning halves of Reddy++ and
Farahmand.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from phrasespace.corpus.candidates import LONGEST, Phrases, phrases_of
from phrasespace.corpus.index import Index, Term
from phrasespace.corpus.lexicon import Flag
from phrasespace.idioms.literality import Typical, measure
from phrasespace.vectors.contexts import MOST_OCCURRENCES, OCCURRENCES_AT_ONCE, ContextMeans
from phrasespace.work import blocks

SLOPE = 5.0
MIDPOINT = 0.4
USUAL_LITERALITY = 0.6
LITERALITY_VARIANCE = 0.08
ATTRACTION = 0.045
USUAL_PMI = 4.5
HIGHEST_PMI = 8.0
_NORMAL_95 = 1.96


def content_pmi(index: Index, phrases: Phrases) -> np.ndarray:
    """PMI in nats for each content word after the first, so that "of the" adds nothing."""
    counted = index.has(phrases.words, Flag.CONTENT)
    counted |= (counted.sum(axis=1) < 2)[:, None] & (phrases.words >= 0)
    counts = index.counts[phrases.words].astype(float)
    counts[:, 0] = index.first_counts(phrases.words)
    total = index.postings.offsets[-1]
    independent = (np.log(counts / total) * counted).sum(axis=1)
    joint = np.log(phrases.occurrences.sizes / total)
    return (joint - independent) / np.maximum(counted.sum(axis=1) - 1, 1)


def _posterior(value: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and deviation of a true literality, given a noisy one and a normal prior."""
    trust = LITERALITY_VARIANCE / (LITERALITY_VARIANCE + variance)
    return USUAL_LITERALITY + trust * (value - USUAL_LITERALITY), np.sqrt(trust * variance)


def _squash(value: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(SLOPE * (value - MIDPOINT) / 2)


def word_columns(name: str, length: int) -> list[str]:
    return [f"{name}_{slot + 1}" for slot in range(length)]


class Scorer:
    def __init__(self, contexts: ContextMeans) -> None:
        self.contexts, self.index = contexts, contexts.index
        self.typical = Typical(**self.index.folder.manifest["typical"])

    def score(self, phrases: Phrases) -> pl.DataFrame:
        """score, low, high, passages, and each word's literality and weight. NaN is null."""
        sizes = np.minimum(phrases.occurrences.sizes, MOST_OCCURRENCES) + phrases.length
        parts = blocks(sizes, OCCURRENCES_AT_ONCE) or [slice(0, 0)]
        return pl.concat(self._score(phrases.take(np.r_[part])) for part in parts)

    def _score(self, phrases: Phrases) -> pl.DataFrame:
        found = measure(self.contexts, self.typical, phrases)
        pmi = np.clip(content_pmi(self.index, phrases), 0, HIGHEST_PMI)
        centre, deviation = _posterior(found.mean - ATTRACTION * (pmi - USUAL_PMI), found.variance)
        words = _squash(_posterior(found.cosines, found.cosine_variances)[0])
        columns = {
            "score": _squash(centre),
            "low": _squash(centre - _NORMAL_95 * deviation),
            "high": _squash(centre + _NORMAL_95 * deviation),
            **dict(zip(word_columns("literality", phrases.length), words.T, strict=True)),
            **dict(zip(word_columns("weight", phrases.length), found.weights.T, strict=True)),
        }
        table = pl.DataFrame(columns).cast(pl.Float64).fill_nan(None)
        return table.with_columns(passages=found.bursts)

    def score_terms(self, terms: Sequence[Term]) -> pl.DataFrame:
        """A row for each term, in order. One that cannot be scored has nulls and a reason."""
        numbers = ["score", "low", "high", *word_columns("literality", LONGEST)]
        parts = [pl.DataFrame(schema={"row": pl.Int64, **dict.fromkeys(numbers, pl.Float64)})]
        for rows, phrases in phrases_of(terms):
            if phrases.length > 1:
                parts.append(self.score(phrases).with_columns(row=pl.Series(rows)))
        given = pl.DataFrame(
            {
                "row": range(len(terms)),
                "phrase": [term.text for term in terms],
                "count": [len(term.positions) for term in terms],
                "length": [len(term.spellings) for term in terms],
            },
            {"row": pl.Int64, "phrase": pl.String, "count": pl.Int64, "length": pl.Int64},
        )
        scored = pl.concat(parts, how="diagonal")
        table = given.join(scored, "row", "left", maintain_order="left").drop("row")
        reasons = [
            None if row["score"] is not None else _reason(term, row.get("passages"))
            for term, row in zip(terms, table.iter_rows(named=True), strict=True)
        ]
        return table.with_columns(reason=pl.Series(reasons, dtype=pl.String))


def _reason(term: Term, passages: int | None) -> str:
    if len(term.positions) == 0:
        return term.absence
    if len(term.spellings) == 1:
        return f"{term.text!r} is one word, and a phrase needs two or more"
    if passages == 0:
        return f"{term.text!r} never has another content word in its sentence"
    return f"{term.text!r} has no content word that is common enough outside the phrase"
