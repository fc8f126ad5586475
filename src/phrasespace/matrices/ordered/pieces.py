"""Cutting texts into a model's words or word pieces, at the speed of reading their bytes.

This is WordPiece: each character is normalised by a table, words end at spaces, and a word is cut
into its longest known pieces. Both tables are made once, with the `tokenizers` library, and saved.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from phrasespace.matrices.ordered import cutting
from phrasespace.matrices.ordered.cutting import CHARACTERS, FACTOR, JOINERS, MASK, home
from phrasespace.ragged import Ragged, offsets_of
from phrasespace.work import worth_compiling

# What marks a piece that does not start its word.
INSIDE = "##"


class Cut(NamedTuple):
    """Each text's pieces as rows. For each word left out, `unknown` has its text's number."""

    rows: Ragged
    unknown: np.ndarray
    unknown_bytes: np.ndarray

    def unknown_words(self) -> list[str]:
        return as_words(self.unknown_bytes)


def as_words(data: np.ndarray) -> list[str]:
    return data.tobytes().decode().split(" ")[:-1]


def character_table(normalizer: Any, joiners: str = "") -> Ragged:
    """Each character's normal form as UTF-8, with spaces around it if it is a word by itself."""
    from tokenizers.pre_tokenizers import BertPreTokenizer

    split, forms = BertPreTokenizer().pre_tokenize_str, []
    for code in range(CHARACTERS):
        text = "" if 0xD800 <= code < 0xE000 else chr(code)
        text = normalizer.normalize_str(text) if normalizer else text
        if not text.isalnum() and not (text and text in joiners):
            text = " ".join(word for word, _ in split(f"a{text}a"))[1:-1]
        forms.append(text.encode())
    sizes = np.array([len(form) for form in forms])
    return Ragged(np.frombuffer(b"".join(forms), np.uint8), offsets_of(sizes).astype(np.int32))


def own_characters(joiners: str = JOINERS) -> tuple[Ragged, list[str]]:
    """The table for a vocabulary made here, and the characters that it sets apart as marks."""
    from tokenizers import Regex, normalizers

    steps = [
        normalizers.NFKD(),
        normalizers.Lowercase(),
        normalizers.Replace("’", "'"),
        normalizers.Replace(Regex(r"[\x{AD}\x{FEFF}\x{200B}\x{200E}\x{200F}]"), ""),
        normalizers.Replace(Regex(r"\p{Cc}"), " "),
    ]
    table = character_table(normalizers.Sequence(steps), joiners)
    alone = pl.Series(table.values.tobytes().decode().split()).unique().sort()
    return table, alone.filter(alone.str.contains(r"^[\p{P}[:punct:]]$")).to_list()


@dataclass(frozen=True)
class Pieces:
    """`slots` is a hash table: a piece's key and its row, or zeros."""

    characters: Ragged
    slots: np.ndarray

    @classmethod
    def of(cls, characters: Ragged, pieces: Sequence[str], rows: Sequence[int]) -> "Pieces":
        """The pieces must be in normal form. Several may share a row."""
        table = [(0, 0)] * (1 << (2 * len(pieces) + 1).bit_length())
        for piece, row in zip(pieces, rows, strict=True):
            key = 2 if piece.startswith(INSIDE) and piece != INSIDE else 1
            for byte in piece.encode()[len(INSIDE) * (key - 1) :]:
                key = (key * FACTOR + byte) & MASK
            slot = home(key, len(table))
            while table[slot][0]:
                slot = (slot + 1) & (len(table) - 1)
            table[slot] = key, row
        return cls(characters, np.array(table, np.int64))

    @cached_property
    def tables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """What `cut_bytes` takes."""
        plain = cutting.plain_forms(self.characters)
        return plain, self.characters.values, self.characters.offsets, self.slots

    def cut(self, texts: Sequence[str]) -> Cut:
        data, function = cutting.joined(texts), cutting.cut_bytes
        if worth_compiling(cutting.STEPS_A_BYTE * len(data)):
            from phrasespace.matrices.ordered.quick import cut_bytes as function

        offsets = np.zeros(len(texts) + 1, np.int64)
        rows, unknown, words = function(data, *self.tables, offsets)
        return Cut(Ragged(rows, offsets), unknown.copy(), words)
