"""The default idiom score, from 0 (idiom) to 1 (literal), with a 95% interval.

It is a logistic function of five cues. The chief one, literality, is the weighted mean of the
words' cosines with the phrase, drawn towards a usual phrase's as far as the evidence is thin.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from phrasespace.corpus import gapped
from phrasespace.corpus.candidates import LONGEST, Phrases, phrases_of
from phrasespace.corpus.index import Index, Term
from phrasespace.corpus.lexicon import Flag
from phrasespace.idioms.cues import CUES, Cue, measure_cues
from phrasespace.idioms.literality import Typical, measure
from phrasespace.idioms.weights import DEFAULT, logistic
from phrasespace.ragged import Ragged
from phrasespace.vectors.contexts import MOST_OCCURRENCES, OCCURRENCES_AT_ONCE, ContextMeans
from phrasespace.work import blocks

# From a cosine to a word's literality.
SLOPE, MIDPOINT = 5.0, 0.4
USUAL_LITERALITY = 0.6
LITERALITY_VARIANCE = 0.08
SCORES = ["score", "low", "high"]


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
    """The mean and variance of a true literality, given a noisy one and a normal prior."""
    trust = LITERALITY_VARIANCE / (LITERALITY_VARIANCE + variance)
    return USUAL_LITERALITY + trust * (value - USUAL_LITERALITY), trust * variance


def _squash(value: np.ndarray) -> np.ndarray:
    return logistic(SLOPE * (value - MIDPOINT))


def word_columns(name: str, length: int) -> list[str]:
    return [f"{name}_{slot + 1}" for slot in range(length)]


class Scorer:
    def __init__(self, contexts: ContextMeans) -> None:
        self.contexts, self.index = contexts, contexts.index
        self.typical = Typical(**self.index.folder.manifest["typical"])

    def score(self, phrases: Phrases) -> pl.DataFrame:
        """score, low, high, passages, the cues, and each word's literality and weight."""
        sizes = np.minimum(phrases.occurrences.sizes, MOST_OCCURRENCES) + phrases.length
        parts = blocks(sizes, OCCURRENCES_AT_ONCE) or [slice(0, 0)]
        return pl.concat(self._score(phrases.take(np.r_[part])) for part in parts)

    def _score(self, phrases: Phrases) -> pl.DataFrame:
        found = measure(self.contexts, self.typical, phrases)
        cues = measure_cues(self.contexts, phrases, found.weights)
        cues["literality"] = Cue(*_posterior(found.mean, found.variance))
        words = _squash(_posterior(found.cosines, found.cosine_variances)[0])
        columns = {
            **{f"cue_{name}": cue.value for name, cue in cues.items()},
            **{f"variance_{n}": cue.variance + np.zeros(len(phrases)) for n, cue in cues.items()},
            **dict(zip(word_columns("literality", phrases.length), words.T, strict=True)),
            **dict(zip(word_columns("weight", phrases.length), found.weights.T, strict=True)),
        }
        table = pl.DataFrame(columns).cast(pl.Float64)
        table = table.with_columns(**dict(zip(SCORES, DEFAULT.scores(table).T, strict=True)))
        return table.fill_nan(None).with_columns(passages=found.bursts)

    def by_occurrence(self, phrase: Phrases, chosen: np.ndarray) -> np.ndarray:
        """For chosen occurrences of one phrase, how like its words' its context is; or NaN."""
        found, occurrences = (
            measure(self.contexts, self.typical, phrase),
            phrase.occurrences.keep(chosen),
        )
        cosines = np.full(len(occurrences.values), np.nan)
        for start in range(0, len(cosines), OCCURRENCES_AT_ONCE):
            part = Ragged.of([occurrences.values[start : start + OCCURRENCES_AT_ONCE]])
            each = self.contexts.of_phrases(replace(phrase, occurrences=part), each=True)
            cosines[start + each.groups.values] = (each.vectors @ found.composed[0])[
                each.groups.values
            ]
        # One context is a noisy witness, so the scale is gentler than a word's.
        return logistic(SLOPE / 2 * (cosines - MIDPOINT)) + 0 * found.mean

    def score_texts(self, texts: Sequence[str]) -> pl.DataFrame:
        return self.score_terms(gapped.look_up(self.index, list(texts)))

    def score_terms(self, terms: Sequence[Term]) -> pl.DataFrame:
        """A row for each term, in order. One that cannot be scored has nulls and a reason."""
        numbers = [*SCORES, *word_columns("literality", LONGEST)]
        numbers += [f"{kind}_{name}" for kind in ("cue", "variance") for name in CUES]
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
