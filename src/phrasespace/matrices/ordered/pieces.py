"""Cutting texts into a model's words or word pieces, at the speed of reading their bytes.

This is WordPiece: each character is normalised by a table, words end at spaces, and a word is cut
into its longest known pieces. Both tables are made once, with the `tokenizers` library, and saved.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from phrasespace.ragged import Ragged, offsets_of
from phrasespace.work import Kernel

# What marks a piece that does not start its word.
INSIDE = "##"
# A space's words may have these inside them. What follows one is looked up as a word's start.
JOINERS = "'."
_APOSTROPHE, _STOP = JOINERS.encode()
# A word of more bytes than this is unknown.
_LONGEST_WORD = 400
# Characters beyond the third plane are not letters, and are kept as they are.
_CHARACTERS = 0x32400
_SPACE = 32
# A piece is known by a polynomial of its bytes, which starts from 2 inside a word and otherwise 1.
_FACTOR, _MASK = 1021, 2**52 - 1


class Cut(NamedTuple):
    """Each text's pieces as rows. For each word left out, `unknown` has its text's number."""

    rows: Ragged
    unknown: np.ndarray
    unknown_bytes: np.ndarray

    def unknown_words(self) -> list[str]:
        return self.unknown_bytes.tobytes().decode().split(" ")[:-1]


def character_table(normalizer: Any, joiners: str = "") -> Ragged:
    """Each character's normal form as UTF-8, with spaces around it if it is a word by itself."""
    from tokenizers.pre_tokenizers import BertPreTokenizer

    split, forms = BertPreTokenizer().pre_tokenize_str, []
    for code in range(_CHARACTERS):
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
                key = (key * _FACTOR + byte) & _MASK
            slot = (key ^ key >> 11 ^ key >> 27) & (len(table) - 1)
            while table[slot][0]:
                slot = (slot + 1) & (len(table) - 1)
            table[slot] = key, row
        return cls(characters, np.array(table, np.int64))

    def cut(self, texts: Sequence[str]) -> Cut:
        joined = "\0".join(texts)
        data = np.frombuffer(joined.encode("utf-8", "replace"), np.uint8)
        offsets = np.zeros(len(texts) + 1, np.int64)
        rows, unknown, words, found = cut_bytes.for_steps(4 * len(data))(
            data, self.characters.values, self.characters.offsets, self.slots, offsets
        )
        if found > len(texts) > 0:  # Some text has a NUL of its own.
            return self.cut([text.replace("\0", " ") for text in texts])
        return Cut(Ragged(rows, offsets), unknown, words)


@Kernel
def cut_bytes(
    data: np.ndarray, forms: np.ndarray, starts: np.ndarray, slots: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    # First the normal form of all the texts, with a NUL after each.
    room = 3 * len(data) + 1
    for at in range(len(data)):
        room += 36 * int(data[at] >= 0xC0)  # One ligature stands for a whole phrase.
    text, size, at = np.empty(room, np.uint8), 0, 0
    while at < len(data):
        code, length = int(data[at]), 1
        if code >= 0xC0:
            length = 2 + int(code >= 0xE0) + int(code >= 0xF0)
            code &= 0x7F >> length
            for more in range(1, length):
                code = code << 6 | int(data[at + more]) & 0x3F
        if 0 < code < _CHARACTERS:
            first, stop = starts[code], starts[code + 1]
            if stop == first + 1:
                text[size] = forms[first]
                size += 1
            else:
                for place in range(first, stop):
                    text[size] = forms[place]
                    size += 1
        else:
            for place in range(at, at + length):
                text[size] = data[place]
                size += 1
        at += length
    text[size] = 0

    rows, filled, number, mask = np.empty(size, np.int32), 0, 0, len(slots) - 1
    unknown, missed, kept = np.empty(size // 2 + 1, np.int64), 0, 0
    keys, at = np.empty(_LONGEST_WORD + 1, np.int64), 0
    while at <= size:
        if text[at] <= _SPACE:
            if text[at] == 0:
                number += 1
                offsets[min(number, len(offsets) - 1)] = filled
            at += 1
            continue
        start, before, key = at, filled, 1
        while text[at] > _SPACE:
            length = 0
            while text[at + length] > _SPACE and length < _LONGEST_WORD:
                key = (key * _FACTOR + int(text[at + length])) & _MASK
                length += 1
                keys[length] = key
            length *= int(length < _LONGEST_WORD)
            while length:
                key = int(keys[length])
                slot = (key ^ key >> 11 ^ key >> 27) & mask
                while slots[slot, 0] != key and slots[slot, 0] != 0:
                    slot = (slot + 1) & mask
                if slots[slot, 0] != 0:
                    rows[filled] = slots[slot, 1]
                    break
                length -= 1
            if length == 0:
                # The unknown words are gathered at the start of the text, which has been read.
                filled, at, unknown[missed] = before, start, number
                while text[at] > _SPACE:
                    text[kept] = text[at]
                    kept, at = kept + 1, at + 1
                ends_text = text[at] == 0
                text[kept] = _SPACE
                kept, at, missed = kept + 1, at + 1, missed + 1
                if ends_text:
                    number += 1
                    offsets[min(number, len(offsets) - 1)] = filled
                break
            filled, at = filled + 1, at + length
            key = 1 if text[at - 1] == _APOSTROPHE or text[at - 1] == _STOP else 2
    return rows[:filled], unknown[:missed], text[:kept], number
