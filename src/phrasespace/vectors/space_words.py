"""A space's word vectors, and the observed vectors of its commonest phrases."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from phrasespace.corpus.candidates import LONGEST, WORD_COLUMNS, Phrases, phrases_of
from phrasespace.corpus.lexicon import Flag, copy_lexicon
from phrasespace.errors import counted
from phrasespace.ragged import Ragged
from phrasespace.storage import Folder
from phrasespace.storage.spilling import Spill
from phrasespace.vectors.counting import CountModel
from phrasespace.vectors.phrase_table import PhraseTable, phrase_keys
from phrasespace.vectors.words import NO_ROW, Found, WordVectors
from phrasespace.work import Crew, blocks

MOST_PHRASES = 60_000
FEWEST_OCCURRENCES = 10
# A phrase's observed vector comes from at most this many occurrences, evenly spread.
PHRASE_SAMPLE = 1000
_OCCURRENCES_AT_ONCE = 200_000
_SAMPLE_ARRAYS = ("words", "positions", "offsets")


class SpaceWords(WordVectors):
    """Any inflection or case of a word finds it. A word's row is its id in the index."""

    def __init__(self, model: CountModel) -> None:
        self.model, self.index = model, model.index
        self.vectors = self.unit_vectors = model.word_vectors

    @cached_property
    def labels(self) -> pl.Series:
        return self.index.words["written"].head(self.model.size)

    @property
    def keys(self) -> pl.Series:
        return self.index.words["word"].head(self.model.size)

    @cached_property
    def phrases(self) -> PhraseTable:
        return PhraseTable(self.index.folder.table("vector_phrases"), self.index)

    @cached_property
    def phrase_vectors(self) -> np.ndarray:
        return self.index.folder.array("phrase_vectors")

    def info(self) -> dict[str, Any]:
        return self.index.folder.info()

    def probabilities(self, entries: np.ndarray) -> np.ndarray:
        return self.index.counts[entries] / self.index.postings.offsets[-1]

    def frequencies(self, terms: list[str]) -> np.ndarray:
        return np.array([len(term.positions) for term in self.index.look_up(terms)], float)

    def find(self, texts: list[str]) -> Found:
        split, spellings = self.index.split(texts)
        ids = self.index.commonest_readings(spellings)
        entries = np.where((ids >= 0) & (ids < self.model.size), ids, NO_ROW)
        return Found.of(split, spellings, entries, self.vectors)

    def why_unknown(self, word: str, *, advise: bool) -> str:
        kept = self.model.settings["min_count"]
        (row,) = self.index.commonest_readings(pl.Series([word]))
        if row < 0:
            hint = self.index.suggestion(word) if advise else ""
            return f"{word!r:.60} does not occur in the corpus.{hint}"
        count = int(self.index.counts[row])
        if count >= kept:
            return f"{word!r} never has a common content word in its sentence, so it has no vector."
        return (
            f"{word!r} occurs {counted(count, 'time')}, and this space keeps words seen "
            f"{kept} times. Rebuild with --min-count {count}."
        )

    def observed(self, texts: list[str]) -> np.ndarray:
        """Any word or phrase that occurs has a vector, made from its contexts on demand."""
        vectors = np.zeros((len(texts), self.vectors.shape[1]), np.float32)
        for rows, group in phrases_of(self.index.look_up(texts)):
            sample = (
                group.occurrences.thin(PHRASE_SAMPLE) if group.length > 1 else group.occurrences
            )
            vectors[rows] = _observe(self.model, Phrases(group.words, sample))
        vectors[~vectors.any(axis=1)] = np.nan
        return vectors

    def vocabulary(self) -> Sequence[tuple[pl.Series, np.ndarray]]:
        return [*super().vocabulary(), (self.phrases.table["phrase"], self.phrase_vectors)]

    def exported(self) -> Sequence[tuple[pl.Series, np.ndarray]]:
        return [
            *super().exported(),
            (phrase_keys(self.phrases.table["phrase"]), self.phrase_vectors),
        ]

    def phrase_entries(self) -> list[str]:
        return self.phrases.table["phrase"].to_list()

    def plain_pairs(self) -> list[str]:
        return self.phrases.plain_pairs(self.phrases.table["count"].to_numpy())

    def keep_in(self, folder: Folder) -> None:
        """In the form that `TrainedWords` reads."""
        size, table, (words, phrases) = self.model.size, self.phrases.table, self.exported()
        keys, labels = pl.concat([words[0], phrases[0]]), pl.concat([self.labels, table["phrase"]])
        rows = np.arange(len(self.index.counts), dtype=np.int32)
        copy_lexicon(self.index, folder, {})
        folder.save_table("entries", pl.DataFrame({"key": keys, "label": labels}))
        folder.save_table(
            "phrases", table.select("phrase", *WORD_COLUMNS, row=size + pl.row_index())
        )
        folder.save_array("word_rows", np.where(rows < size, rows, NO_ROW))
        folder.save_array("counts", np.concatenate([self.index.counts[:size], table["count"]]))
        shape = len(keys), self.vectors.shape[1]
        folder.stream_array("vectors", shape, np.float32, [words[1], phrases[1]])
        contents = {"word_vectors": size, "phrase_vectors": len(table), "dimensions": shape[1]}
        folder.manifest["contents"] = contents

    @cached_property
    def _phrases_with_word(self) -> Ragged:
        members = self.phrases.words.ravel()
        order = np.argsort(members)
        offsets = np.searchsorted(members[order], np.arange(self.model.size + 1))
        return Ragged(order // LONGEST + self.model.size, offsets)

    def own_entries(self, texts: list[str]) -> Sequence[Sequence[int]]:
        """A text's own words, and the phrases that have one of its content words."""
        lists = self.find(texts).rows
        content = lists.keep(self.index.has(lists.values, Flag.CONTENT))
        return [
            [*lists[text].tolist(), *self._phrases_with_word.take(content[text]).values.tolist()]
            for text in range(len(texts))
        ]


def _observe(model: CountModel, phrases: Phrases) -> np.ndarray:
    occurrences = phrases.occurrences
    parts = blocks(occurrences.sizes, _OCCURRENCES_AT_ONCE)
    return np.vstack([model.observed(occurrences.take(np.r_[p]), phrases.length) for p in parts])


def save_samples(phrases: Phrases, piece: Folder) -> None:
    """Keep a sample of the occurrences of each phrase that is common enough for a vector."""
    frequent = np.flatnonzero(phrases.occurrences.sizes >= FEWEST_OCCURRENCES)
    sample = phrases.take(frequent, PHRASE_SAMPLE)
    arrays = sample.words, sample.occurrences.values, sample.occurrences.offsets
    for name, array in zip(_SAMPLE_ARRAYS, arrays, strict=True):
        piece.save_array(f"{name}-{phrases.length}", array)


def save_phrase_vectors(
    model: CountModel, scored: Spill, pieces: Sequence[Folder], crew: Crew
) -> None:
    """Save vectors for the commonest whole phrases, from the pieces that `save_samples` wrote."""
    listed, folder = pl.col("flag").is_null(), model.index.folder
    # Names are many, so one needs three times the count of another phrase to get in.
    claim = pl.col("count") * pl.when(listed).then(3).otherwise(1)
    worthy = (listed | (pl.col("flag") == "name")) & (pl.col("count") >= FEWEST_OCCURRENCES)
    table = scored.filter(worthy).select("phrase", "count", "score", *WORD_COLUMNS, claim=claim)
    chosen = table.scan().top_k(MOST_PHRASES, by=["claim", *WORD_COLUMNS]).collect()
    folder.save_table("vector_phrases", chosen.drop("claim").sort(WORD_COLUMNS))
    vectors = np.zeros((len(chosen), model.word_vectors.shape[1]), np.float32)
    for found in model.index.sweep(crew, "Phrase vectors", partial(_observe_piece, model), pieces):
        for rows, observed in found:
            vectors[rows] = observed
    folder.save_array("phrase_vectors", vectors)


def _observe_piece(model: CountModel, piece: Folder) -> list[tuple[np.ndarray, np.ndarray]]:
    table, results = PhraseTable(model.index.folder.table("vector_phrases"), model.index), []
    for length in range(2, LONGEST + 1):
        words, *lists = (piece.array(f"{name}-{length}") for name in _SAMPLE_ARRAYS)
        rows = table.rows(words)
        if len(found := np.flatnonzero(rows != NO_ROW)):
            sample = Phrases(words, Ragged(*lists)).take(found)
            results.append((rows[found], _observe(model, sample)))
    piece.close()
    return results
