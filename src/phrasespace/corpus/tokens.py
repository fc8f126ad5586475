"""Tokens and sentences. The corpus and every query go through the same rules.

A token keeps the space or hyphen before it, so joining tokens gives the text back, and
*red tape* and *red-tape* are the same two words.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

# The token that stands between sentences. It is always form 0.
BREAK = "\n"
# What a token that is not a word has in place of a word id.
PUNCTUATION = -1
SENTENCE_BREAK = -2

_LETTER = r"[\p{L}\p{N}\p{M}\x{AD}\x{200C}\x{200D}]"
_APOSTROPHE = "['’]"
_HYPHEN = r"\-_\x{2010}\x{2011}"
_SPACE = r"[^\S\n]"
# In these languages an apostrophe ends a word, as in l'eau.
_ELIDING = frozenset({"fr", "it", "ca"})
_ENDS = [".", "!", "?", "…", "।", "؟", "։", "።"]
_CLOSERS = list("\"'”’»)]")
_ABBREVIATIONS = (
    "mr mrs ms dr prof st mt jr sr vs etc cf fig vol pp ca inc ltd co corp gen gov sen rep rev "
    "capt col lt sgt hon approx dept al bzw nr usw mme"
).split()


def pattern(language: str) -> str:
    if language in _ELIDING:
        word = f"{_LETTER}+{_APOSTROPHE}?"
    else:  # don't and O'Brien are one word; the 's of devil's is a word of its own.
        word = f"{_LETTER}+(?:{_APOSTROPHE}(?:[{_LETTER}--[sS]]{_LETTER}*|[sS]{_LETTER}+))*"
    dotted = r"\p{L}(?:\.\p{L})+\b|\d+(?:[.,]\d+)+"
    lead = f"(?:{_SPACE}|[{_HYPHEN}])?"
    return rf"{lead}(?:{dotted}|{word})|{_SPACE}?(?:{_APOSTROPHE}[sS]\b|\S)|\n"


def series(texts: Sequence[str | None]) -> pl.Series:
    try:
        return pl.Series(texts, dtype=pl.String)
    except UnicodeError:  # JSON and Python strings can hold half of a surrogate pair.
        return pl.Series([text and text.encode(errors="replace").decode() for text in texts])


def tokenise(texts: pl.Series, language: str) -> tuple[pl.Series, np.ndarray]:
    """All the texts' tokens in a row, and how many each text has."""
    lists = texts.str.extract_all(pattern(language))
    sizes = lists.list.len().to_numpy().astype(np.int64)
    return lists.explode(empty_as_null=False), sizes


def number(tokens: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """An id for each token, and the distinct tokens that the ids stand for."""
    coded = tokens.cast(pl.Categorical(pl.Categories.random()))
    ids = coded.to_physical().to_numpy()
    example = np.zeros(int(ids.max(initial=0)) + 1 if len(ids) else 0, np.int64)
    example[ids] = np.arange(len(ids))
    return ids, tokens.gather(example)


class Codebook:
    """The position of each of some distinct strings, for looking up many at a time."""

    def __init__(self, strings: pl.Series) -> None:
        self._coded = strings.cast(pl.Categorical(pl.Categories.random()))
        codes = self._coded.to_physical().to_numpy()
        self._positions = np.full(int(codes.max(initial=0)) + 1, -1, np.int32)
        self._positions[codes] = np.arange(len(codes))

    def positions(self, strings: pl.Series) -> np.ndarray:
        """The strings must all be in the codebook."""
        return self._positions[strings.cast(self._coded.dtype).to_physical().to_numpy()]


def bare(tokens: pl.Series) -> pl.Series:
    """Tokens without the space or hyphen that joins them to the one before."""
    return tokens.str.replace(rf"^[{_HYPHEN}](.)|^{_SPACE}", "${1}")


def is_word(tokens: pl.Series) -> np.ndarray:
    return tokens.str.contains(r"[\p{L}\p{N}]").to_numpy()


def fold(tokens: pl.Series) -> pl.Series:
    """Spellings without case or typography: ' Don’t' becomes don't. Punctuation becomes null."""
    plain = bare(tokens).str.normalize("NFKC").str.to_lowercase()
    plain = plain.str.replace_many(["’", "\xad", "i\u0307"], ["'", "", "i"])
    return plain.set(pl.Series(~is_word(tokens)), None)


def sentence_ends(ids: np.ndarray, forms: pl.Series) -> np.ndarray:
    """The positions of the tokens that end a sentence, in running text.

    A sentence ends at a full stop, question mark or exclamation mark, with any closing quotes,
    when a space follows. A full stop after an initial or a known abbreviation does not end one.
    """
    text = bare(forms)
    ends = np.flatnonzero(text.is_in(_ENDS).to_numpy()[ids])
    short = text.str.to_lowercase().is_in(_ABBREVIATIONS)
    short |= text.str.contains(r"^(?:\p{Lu}|\p{L}(?:\.\p{L})+)$")
    glued_stop = (forms == ".").to_numpy()
    ends = ends[~(glued_stop[ids[ends]] & short.to_numpy()[ids[np.maximum(ends - 1, 0)]])]
    closes, spaced = forms.is_in(_CLOSERS).to_numpy(), forms.str.contains(r"^\s").to_numpy()
    last = len(ids) - 1
    for _ in range(3):
        ends += (ends < last) & closes[ids[np.minimum(ends + 1, last)]]
    return ends[(ends == last) | spaced[ids[np.minimum(ends + 1, last)]]]
