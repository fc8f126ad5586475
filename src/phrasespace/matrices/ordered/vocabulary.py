"""A distilled model's word pieces: the teacher's own, or some made from the corpus."""

import re
from typing import Any

import polars as pl

from phrasespace.matrices.ordered.pieces import INSIDE, Pieces, character_table, own_characters

# More of a teacher's pieces would take a saved model past 100 MB.
MOST_PIECES = 110_000
_WORDS, _ENDINGS = 26_000, 4_000


def choose_pieces(tokenizer: Any, texts: list[str]) -> tuple[Pieces, list[str]]:
    """The table that cuts a text, and each row's piece."""
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    if _is_uncased_wordpiece(backend):
        ids = backend.get_vocab(with_added_tokens=False)
        names = [name for name in sorted(ids, key=ids.get) if not re.fullmatch(r"\[.+\]", name)]
        characters = character_table(backend.normalizer)
    else:
        characters, marks = own_characters(joiners="")
        # With no piece at all, every word comes back as unknown, in its normal form.
        words = Pieces.of(characters, [], []).cut(texts).unknown_words()
        names = _from_words(pl.Series(words, dtype=pl.String), marks)
    return Pieces.of(characters, names, range(len(names))), names


def _is_uncased_wordpiece(backend: Any) -> bool:
    kinds = [
        type(getattr(backend, n, None)).__name__ for n in ("model", "normalizer", "pre_tokenizer")
    ]
    return (
        kinds == ["WordPiece", "BertNormalizer", "BertPreTokenizer"]
        and backend.normalizer.lowercase
        and backend.model.continuing_subword_prefix == INSIDE
        and backend.get_vocab_size() <= MOST_PIECES
    )


def _from_words(words: pl.Series, marks: list[str]) -> list[str]:
    """The commonest words, the commonest endings of the others, and every character."""

    def commonest(texts: pl.Series) -> pl.Series:
        counts = texts.rename("text").value_counts()
        return counts.sort("count", "text", descending=[True, False])["text"]

    words = commonest(words)
    rest = words[_WORDS:]
    endings = pl.concat(rest.filter(rest.str.len_chars() > n).str.tail(n) for n in (2, 3, 4))
    letters = sorted({*"".join(words), *"abcdefghijklmnopqrstuvwxyz0123456789"} - set(marks))
    inside = [INSIDE + each for each in (*letters, *commonest(endings).head(_ENDINGS))]
    return list(
        dict.fromkeys([*words.head(_WORDS), *letters, *filter(str.isascii, marks), *inside])
    )
