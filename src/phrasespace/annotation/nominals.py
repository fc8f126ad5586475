"""Telling noun phrases from other terms: by a corpus's tags, or else by WordNet."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from phrasespace.annotation.wordnet import WordNet
from phrasespace.corpus.index import Index
from phrasespace.corpus.lexicon import Flag
from phrasespace.errors import warn
from phrasespace.files import PathLike

UNTOLD = ""
_TAGS = {"NOUN": "n", "ADJ": "a"}
_TAGGED = {"NOUN NOUN": "n-n", "ADJ NOUN": "a-n"}
# A word's class is n, a, another letter, ? where nothing can tell, or x if it may not be used.
_PATTERNS = {"n": "n", "n-n": "n-n", "a-n": "a-n", "?": UNTOLD, "?-?": UNTOLD}


class Nominals:
    def __init__(self, index: Index, wordnet: PathLike | None) -> None:
        self.index, self.tagged = index, "pos" in index.annotations
        self.wordnet = None if wordnet is None else WordNet(wordnet)
        if not (self.tagged or self.wordnet):
            warn(
                "This space has no tags, so any content words pass for a noun phrase. "
                "--wordnet DIR, or a space built with --parse, picks out the real ones."
            )

    def patterns(self, terms: Sequence[str]) -> list[str | None]:
        """For each term: n, n-n or a-n; UNTOLD; or None if it is not nominal."""
        words = sorted({word for term in terms for word in term.split()})
        ids = self.index.commonest_readings(pl.Series(words)) if words else np.empty(0)
        classes = {word: self._class(word, int(n)) for word, n in zip(words, ids, strict=True)}
        return [self._pattern(term, [classes[word] for word in term.split()]) for term in terms]

    def _class(self, word: str, number: int) -> str:
        known = number >= 0
        if len(word) < 2 or not word.replace("-", "").isalpha():
            return "x"
        if known and not self.index.has(np.array(number), Flag.CONTENT):
            return "x"
        if known and self.tagged:
            return _TAGS.get(self.index.words["pos"][number], "v")
        if self.wordnet:
            return self.wordnet.part_of_speech(word) or "x"
        return "x" if self.tagged else "?"

    def _pattern(self, term: str, classes: list[str]) -> str | None:
        pattern = _PATTERNS.get("-".join(classes))
        # A compound that WordNet lists is nominal, whatever its words mostly are.
        doubtful = pattern is None and len(classes) == 2 and "x" not in classes
        if doubtful and self.wordnet and self.wordnet.is_noun(term):
            return "a-n" if classes[0] == "a" else "n-n"
        return pattern

    def among(self, bigrams: pl.DataFrame) -> pl.DataFrame:
        """The rows whose `phrase` is a noun phrase and not a name, with its `pattern`."""
        phrase = pl.col("phrase")
        # German capitalises every noun, so there the tags must tell a name.
        common = pl.lit(self.index.language == "de") | (phrase == phrase.str.to_lowercase())
        bigrams = bigrams.filter(common, phrase.str.count_matches(" ") == 1)
        if "pattern" in bigrams.columns:
            pattern = bigrams["pattern"].replace_strict(_TAGGED, default=None)
        else:
            terms = bigrams["phrase"].str.to_lowercase().to_list()
            pattern = pl.Series(self.patterns(terms), dtype=pl.String)
        return bigrams.with_columns(pattern=pattern).drop_nulls("pattern")
