"""Turney's (2012) two spaces, from a tagged corpus.

A word's **domain** is given by the nearest noun on each side. Its **function** is given by the
nearest verb on each side, with the side, and whether a preposition stands between.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from phrasespace.corpus.index import Index
from phrasespace.corpus.windows import NO_WORD, Windows
from phrasespace.storage import Folder
from phrasespace.vectors.counting import FITTED_WORDS, CountModel
from phrasespace.work import Crew


def _tagged(index: Index, *tags: str) -> np.ndarray:
    return index.forms["pos"].is_in(tags).fill_null(False).to_numpy()


class DomainModel(CountModel):
    prefix = "domain_"
    tags: tuple[str, ...] = ("NOUN",)

    @cached_property
    def windows(self) -> Windows:
        forms = _tagged(self.index, *self.tags)
        return Windows(self.index, min(self.size, FITTED_WORDS), packed=True, forms=forms)

    def contexts(self, positions: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray, int]:
        contexts = self.windows.around(positions, length, 1)
        return contexts, np.ones(2, np.float32), len(self.windows.words)


class FunctionModel(DomainModel):
    prefix = "function_"
    tags = ("VERB",)

    @cached_property
    def _verbs_or_prepositions(self) -> Windows:
        return Windows(self.index, self.size, forms=_tagged(self.index, "VERB", "ADP"))

    def contexts(self, positions: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray, int]:
        verbs, weights, size = super().contexts(positions, length)
        nearest = self._verbs_or_prepositions.around(positions, length, 1)
        indirect = nearest != np.append(self.windows.words, NO_WORD)[verbs]
        patterns = 4 * verbs + 2 * indirect + np.arange(2)
        return np.where(verbs >= 0, patterns, NO_WORD).astype(np.int32), weights, 4 * size


def fit_dual_space(index: Index, crew: Crew, scratch: Folder) -> None:
    """Save both spaces, if the corpus is tagged and has the nouns and verbs for them."""
    if "pos" in index.annotations:
        with crew.bar("Domain and function", None):
            quiet = replace(crew, progress=False)
            if DomainModel(index).fit(quiet, scratch):
                FunctionModel(index).fit(quiet, scratch)
