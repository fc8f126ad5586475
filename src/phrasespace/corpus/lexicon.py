"""Looking up the words of a text in a space's vocabulary."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
import polars as pl

from phrasespace.corpus import normalising, tokens
from phrasespace.corpus.tokens import PUNCTUATION
from phrasespace.ragged import Ragged, offsets_of
from phrasespace.storage import Columns, Folder

UNKNOWN = -3
_PLAIN, _FEW_TEXTS = re.compile("[A-Za-z0-9]+(?: [A-Za-z0-9]+)*"), 100
# Word ids are packed into keys, with this many bits each.
WORD_BITS = 27
_FILES = ("words.parquet", "spellings.parquet", "word_flags.npy", "word_verbs.npy")
# Languages where a compound's head comes first, as in "carte bleue".
HEAD_FIRST = frozenset("ar ast ca cy es fa fr ga gd gl he id it ms pt ro sq sw tl vi".split())


class Flag(IntEnum):
    STOP = 1
    CONTENT = 2  # Not a stop word, and not a number.
    PARTICLE = 4
    VERB_FOLLOWER = 8
    LIGHT_VERB = 16


class Lexicon:
    """The words of a corpus, and the normalisation that they were made with."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.language: str = folder.manifest["settings"]["language"]
        self.lemmas: str = folder.manifest["settings"]["lemmas"]
        self.head_first = self.language in HEAD_FIRST
        self.flags = folder.array("word_flags")
        self.verbs = folder.array("word_verbs")
        # A row for each word id: word, written (its commonest spelling), capitalised, pos.
        self.words = Columns(folder, "words")
        self._spellings = Columns(folder, "spellings")

    def has(self, words: np.ndarray, flag: int) -> np.ndarray:
        return (self.flags[words] & np.uint8(flag)) != 0

    def with_flag(self, flag: int, among: int | None = None) -> np.ndarray:
        """The ids of the words that have a flag, of all or of so many of the commonest."""
        return np.flatnonzero(self.flags[:among] & np.uint8(flag))

    def is_verb(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Whether a phrase's first word counts under its verb, as *gave* does in *gave up*."""
        return self.has(second, Flag.VERB_FOLLOWER) | self.has(first, Flag.LIGHT_VERB)

    def canonical(self, words: np.ndarray) -> np.ndarray:
        """The word ids that a phrase, or each row of an array of phrases, is counted under."""
        if words.shape[-1] < 2:
            return words
        first, result = words[..., 0], words.copy()
        result[..., 0] = np.where(self.is_verb(first, words[..., 1]), self.verbs[first], first)
        return result

    def _rows(self, spellings: pl.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A list of word ids, and where each spelling's words start and stop in it."""
        known, words = self._spellings.around("spelling", spellings, "word")
        first, stop = (
            known.search_sorted(spellings, side).to_numpy().astype(np.int64)
            for side in ("left", "right")
        )
        return words.to_numpy(), first, stop

    def spelt(self, spellings: pl.Series) -> np.ndarray:
        """The commonest word with each exact spelling, or UNKNOWN."""
        words, first, stop = self._rows(spellings)
        return np.where(first < stop, words.take(first, mode="clip"), UNKNOWN)

    def readings(self, spellings: pl.Series) -> Ragged:
        """The words that each spelling stands for in the corpus, commonest first.

        Only a lemmatised corpus has more than one: *saw* is a form of *see*, and a tool.
        A spelling that the corpus lacks is looked up by its lemma.
        """
        words, first, stop = self._rows(spellings)
        missing = np.flatnonzero(first == stop)
        if len(missing) == 0:
            rows = Ragged.ranges(first, stop - first)
            return Ragged(words[rows.values], rows.offsets)
        by_lemma = self._by_lemma(spellings.gather(missing))
        stop[missing] += by_lemma != UNKNOWN
        rows = Ragged.ranges(first, stop - first)
        found = words.take(rows.values, mode="clip")
        found[rows.offsets[missing[by_lemma != UNKNOWN]]] = by_lemma[by_lemma != UNKNOWN]
        return Ragged(found, rows.offsets)

    def _by_lemma(self, spellings: pl.Series) -> np.ndarray:
        """The word that each spelling is, or is a form of. It may occur only in other forms."""
        options = [spellings]
        if self.lemmas != "none":
            options.append(normalising.dictionary_lemmas(spellings, self.language))
            if self.language == "en":  # "paintings" is "painting" before it is "paint".
                options.insert(1, normalising.lemmatise(spellings, self.language))
        words = self.words["word"]
        ids = words.is_in(pl.concat(options).implode()).arg_true().cast(pl.Int32)
        found = (
            pl.lit(each).replace_strict(words.gather(ids), ids, default=None) for each in options
        )
        return pl.select(pl.coalesce(*found, UNKNOWN).cast(pl.Int32)).to_series().to_numpy()

    def split(self, texts: Sequence[str]) -> tuple[Ragged, pl.Series]:
        """Each text's tokens, as ids into its distinct spellings. Punctuation is PUNCTUATION."""
        if len(texts) <= _FEW_TEXTS and all(map(_PLAIN.fullmatch, texts)):
            # For a query of plain words, Polars's calls would be most of the time.
            lists, known = [text.lower().split() for text in texts], dict[str, int]()
            found = [known.setdefault(word, len(known)) for words in lists for word in words]
            offsets = offsets_of(np.array([len(words) for words in lists], np.int64))
            return Ragged(np.array(found, np.int64), offsets), pl.Series([*known], dtype=pl.String)
        flat, sizes = tokens.tokenise(tokens.series(texts), self.language)
        ids, forms = tokens.number(flat)
        spellings = tokens.fold(forms)
        is_word = spellings.is_not_null().to_numpy()
        renumbered = np.where(is_word, np.cumsum(is_word) - 1, PUNCTUATION)
        return Ragged(renumbered[ids], offsets_of(sizes)), spellings.drop_nulls()

    def commonest_readings(self, spellings: pl.Series) -> np.ndarray:
        """One word id for each spelling, or UNKNOWN."""
        readings = self.readings(spellings)
        commonest = np.append(readings.values, UNKNOWN)[readings.offsets[:-1]]
        return np.where(readings.sizes, commonest, UNKNOWN)

    def suggestion(self, spelling: str, among: int = 50_000) -> str:
        """A sentence that offers the common words spelt nearly the same, if there are any."""
        from difflib import get_close_matches

        words = self.words.head("word", among)
        near = (words.str.len_chars().cast(pl.Int64) - len(spelling)).abs() <= 1
        close = get_close_matches(spelling[:100], words.filter(near).to_list(), cutoff=0.75)
        return f" Did you mean {' or '.join(map(repr, close))}?" if close else ""


def copy_lexicon(lexicon: Lexicon, folder: Folder, settings: dict[str, Any]) -> None:
    """Give a new model what it needs to read text as its space does, beside its own settings."""
    for name in _FILES:
        folder.copy_from(lexicon.folder, name)
    folder.manifest |= {name: lexicon.folder.manifest[name] for name in ("corpus", "sources")}
    folder.manifest["settings"] = {
        "language": lexicon.language,
        "lemmas": lexicon.lemmas,
    } | settings
