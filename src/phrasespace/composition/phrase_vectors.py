"""The observed vectors of a space's commonest phrases, and the space's own encoder."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from phrasespace.composition.composed import Composed
from phrasespace.composition.functions import add, sif_weights
from phrasespace.corpus.candidates import LONGEST, WORD_COLUMNS, Phrases
from phrasespace.corpus.lexicon import Flag
from phrasespace.vectors.algebra import weighted_sums
from phrasespace.vectors.counting import CountModel
from phrasespace.vectors.words import Found, SpaceWords
from phrasespace.work import Crew, blocks

MOST_PHRASES = 60_000
FEWEST_OCCURRENCES = 10
_SAMPLE = 1000
_OCCURRENCES_AT_ONCE = 200_000

SMOOTHING = 5e-4
MODIFIER_WEIGHT = 1.3
# An observed vector is half trusted at this count. An idiom's counts up to this much more.
_HALF_TRUSTED = 20
_IDIOM_WEIGHT = 12


def _keys(words: np.ndarray) -> np.ndarray:
    """Rows of word ids as single values that can be sorted and searched."""
    return np.ascontiguousarray(words + 1, ">u4").view(f"S{4 * LONGEST}").ravel()


def _padded(words: np.ndarray) -> np.ndarray:
    return np.pad(words, [(0, 0), (0, LONGEST - words.shape[1])], constant_values=-1)


def save_phrase_vectors(
    model: CountModel, scored: pl.DataFrame, samples: Sequence[Phrases], crew: Crew
) -> None:
    """Save vectors for the commonest whole phrases. `samples` has `worth_a_vector`'s phrases."""
    whole = pl.col("flag").is_null() | (pl.col("flag") == "name")
    # Names are many, so one needs three times the count of another phrase to get in.
    claim = pl.col("count") * pl.when(pl.col("flag").is_null()).then(3).otherwise(1)
    chosen = (
        scored.filter(whole, pl.col("count") >= FEWEST_OCCURRENCES)
        .sort(claim, *WORD_COLUMNS, descending=True)
        .head(MOST_PHRASES)
        .sort(WORD_COLUMNS)
    )
    keys = _keys(chosen.select(WORD_COLUMNS).to_numpy())
    vectors = np.zeros((len(chosen), model.word_vectors.shape[1]), np.float32)

    def observe(sample: Phrases) -> None:
        rows, found = _search(keys, _keys(_padded(sample.words)))
        rows, sample = rows[found], sample.take(np.flatnonzero(found))
        for part in blocks(sample.occurrences.sizes, _OCCURRENCES_AT_ONCE):
            vectors[rows[part]] = model.observed(
                sample.occurrences.take(np.r_[part]), sample.length
            )

    list(crew.track("Phrase vectors", observe, samples))
    folder = model.index.folder
    folder.save_array("phrase_vectors", vectors)
    folder.save_table("vector_phrases", chosen.select("phrase", "count", "score", *WORD_COLUMNS))


def worth_a_vector(phrases: Phrases) -> Phrases:
    return phrases.take(np.flatnonzero(phrases.occurrences.sizes >= FEWEST_OCCURRENCES), _SAMPLE)


def _search(keys: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = np.searchsorted(keys, wanted)
    return rows, np.searchsorted(keys, wanted, side="right") > rows


class SpaceEncoder(Composed):
    """Frequency-weighted addition, corrected by how the corpus uses a phrase that it knows.

    In a text of two content words, the modifier weighs more than the head. Where the whole text
    is a known phrase, its observed vector is added, and more so the less literal the phrase is.
    """

    words: SpaceWords

    def __init__(self, words: SpaceWords) -> None:
        super().__init__(words, add)
        self.index = words.index

    @cached_property
    def phrases(self) -> pl.DataFrame:
        return self.index.folder.table("vector_phrases")

    @cached_property
    def phrase_vectors(self) -> np.ndarray:
        return self.index.folder.array("phrase_vectors")

    @cached_property
    def _keys(self) -> np.ndarray:
        return _keys(self.phrases.select(WORD_COLUMNS).to_numpy())

    def known_phrases(self, found: Found) -> tuple[np.ndarray, np.ndarray]:
        """The texts that are phrases with an observed vector, and those vectors' rows."""
        lists = found.rows
        short = (lists.sizes >= 2) & (lists.sizes <= LONGEST)
        short[found.skipped_rows] = False
        texts = np.flatnonzero(short)
        slots = np.arange(LONGEST)
        words = lists.values.take(lists.offsets[texts, None] + slots, mode="clip")
        words = self.index.canonical(np.where(slots < lists.sizes[texts, None], words, -1))
        rows, known = _search(self._keys, _keys(words))
        return texts[known], rows[known]

    def from_words(self, found: Found) -> np.ndarray:
        lists = found.rows
        weights = sif_weights(found, self.words, SMOOTHING)
        firsts = lists.offsets[:-1][lists.sizes == 2]
        compounds = firsts[
            self.index.has(lists.values[firsts[:, None] + [0, 1]], Flag.CONTENT).all(1)
        ]
        weights[compounds + self.index.head_first] *= MODIFIER_WEIGHT
        return weighted_sums(lists, weights, found.vectors)

    def compose(self, found: Found) -> np.ndarray:
        vectors = self.from_words(found)
        texts, rows = self.known_phrases(found)
        counts, scores = (self.phrases[name].to_numpy()[rows] for name in ("count", "score"))
        weights = counts / (counts + _HALF_TRUSTED) * (0.5 + _IDIOM_WEIGHT * (1 - scores) ** 6)
        weights *= np.linalg.norm(vectors[texts], axis=1)
        vectors[texts] += weights[:, None] * self.phrase_vectors[rows]
        return vectors

    def vocabulary(self) -> Sequence[tuple[pl.Series, np.ndarray]]:
        return [*super().vocabulary(), (self.phrases["phrase"], self.phrase_vectors)]

    def own_entries(self, texts: list[str]) -> Sequence[Sequence[int]]:
        """A text's own words, and the phrases that have one of its content words."""
        members = self.phrases.select(WORD_COLUMNS).to_numpy().ravel()
        order = np.argsort(members)
        members, phrases = members[order], order // LONGEST + len(self.words.vectors)
        lists = self.words.find(texts).rows
        entries = []
        for text in range(len(texts)):
            content = lists[text][self.words.is_content(lists[text])]
            spans = zip(
                *(np.searchsorted(members, content, s) for s in ("left", "right")), strict=True
            )
            entries.append(
                np.concatenate([lists[text], *(phrases[a:b] for a, b in spans)]).tolist()
            )
        return entries
