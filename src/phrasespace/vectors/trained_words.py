"""Word and phrase vectors that were trained on a space, and carry its normalisation."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from phrasespace.corpus.lexicon import Lexicon
from phrasespace.ragged import Ragged
from phrasespace.storage import Folder
from phrasespace.vectors.phrase_table import PhraseTable
from phrasespace.vectors.subwords import Subwords
from phrasespace.vectors.words import NO_ROW, Found, WordVectors


class TrainedWords(WordVectors):
    def __init__(self, folder: Folder) -> None:
        self.folder, self.lexicon = folder, Lexicon(folder)
        self.vectors, self.counts = folder.array("vectors"), folder.array("counts")
        # A last entry of NO_ROW answers for every negative id.
        self._word_rows = np.append(folder.array("word_rows"), [NO_ROW] * 3)
        settings = folder.manifest["settings"]
        self._subwords = None
        if "min_n" in settings:
            self._subwords = Subwords(
                folder.array("subwords"), settings["min_n"], settings["max_n"]
            )

    @cached_property
    def _entries(self) -> pl.DataFrame:
        return self.folder.table("entries")

    @cached_property
    def _phrases(self) -> PhraseTable:
        return PhraseTable(self.folder.table("phrases"), self.lexicon)

    @property
    def labels(self) -> pl.Series:
        return self._entries["label"]

    @property
    def keys(self) -> pl.Series:
        return self._entries["key"]

    def info(self) -> dict[str, Any]:
        return self.folder.info()

    def probabilities(self, entries: np.ndarray) -> np.ndarray:
        return np.where(entries < 0, 0, self.counts[entries]) / self.counts.sum()

    def find(self, texts: list[str]) -> Found:
        split, spellings = self.lexicon.split(texts)
        entries = self._word_rows[self.lexicon.commonest_readings(spellings)]
        return Found.of(split, spellings, entries, self.vectors, self._subwords)

    def phrase_rows(self, texts: list[str], found: Found) -> np.ndarray:
        # A word that occurs only inside its phrase has an id and no vector, so ids are used.
        split, spellings = self.lexicon.split(texts)
        split = split.keep(split.values >= 0)
        words = Ragged(self.lexicon.commonest_readings(spellings)[split.values], split.offsets)
        rows = self._phrases.rows_of_texts(words, words.sums(words.values < 0) == 0)
        return np.append(self._phrases.table["row"].to_numpy(), NO_ROW)[rows]

    def phrase_entries(self) -> list[str]:
        return self._phrases.table["phrase"].to_list()

    def plain_pairs(self) -> list[str]:
        return self._phrases.plain_pairs(self.counts[self._phrases.table["row"].to_numpy()])

    def keep_in(self, folder: Folder) -> None:
        for name in self.folder.manifest["files"]:
            if not name.startswith("fold_"):
                folder.copy_from(self.folder, name)
        folder.manifest |= {key: value for key, value in self.info().items() if key != "kind"}
