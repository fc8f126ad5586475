"""The kernels that cut UTF-8 bytes into pieces. They run as plain Python, or through `quick.py`."""

from collections.abc import Sequence

import numpy as np

from phrasespace.ragged import Ragged
from phrasespace.work import prefetch

# A space's words may have these inside them. What follows one is looked up as a word's start.
JOINERS = "'."
_APOSTROPHE, _STOP = JOINERS.encode()
# A word of more bytes than this is unknown.
_LONGEST_WORD = 400
# Characters beyond the third plane are not letters, and are kept as they are.
CHARACTERS = 0x32400
_SPACE = 32
# It parts texts, since UTF-8 never has this byte.
BETWEEN = b"\xff"
# A piece is known by a polynomial of its bytes, which starts from 2 inside a word and otherwise 1.
FACTOR, MASK = 1021, 2**52 - 1
# What a byte costs in plain Python, in the steps that `worth_compiling` counts.
STEPS_A_BYTE = 4


def joined(texts: Sequence[str]) -> bytes:
    """The texts as one run of bytes. What is not a string is a TypeError."""
    try:
        return BETWEEN.join(map(str.encode, texts))
    except UnicodeError:
        return BETWEEN.join(str.encode(text, "utf-8", "replace") for text in texts)


def plain_forms(characters: Ragged) -> np.ndarray:
    """For each byte that is a whole character, three bytes of its form and then its length."""
    forms = [b" ", *(characters[code].tobytes() for code in range(1, 0x80)), *[b""] * 0x7F, b" \0"]
    return np.array([[*form.ljust(3), len(form)] for form in forms], np.uint8)


def cut_bytes(
    data: bytes,
    plain: np.ndarray,
    forms: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
    offsets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, each unknown word's text, and those words, from `joined` texts. It fills `offsets`.

    A branch that the processor cannot foresee costs as much as reading a word. So each pass does
    one thing, with arithmetic in place of tests, and only a word in several pieces is searched for.
    """
    text, size = normal_form(data, plain, forms, starts)
    # Each word's end and key. A NUL, which ends a text, counts as a word.
    scratch = np.empty((3, size + 2), np.int64)
    ends, whole, keys = scratch[0], scratch[1], scratch[2]
    count, key, inside = 0, 1, False
    for at in range(size + 1):
        byte = int(text[index(at)])
        ends[index(count)], whole[index(count)] = at, key
        letter = byte > _SPACE
        count += int((inside & (not letter)) | (byte == 0))
        key = (key * (FACTOR * letter) + (byte if letter else 1)) & MASK
        inside = letter
    for word in range(count):
        prefetch(slots, home(int(whole[index(word)]), len(slots)))

    rows, filled, number = np.empty(size, np.int32), 0, 0
    missed = kept = 0
    for word in range(count):
        end, row = int(ends[index(word)]), row_of(slots, int(whole[index(word)]))
        if text[index(end)] == 0:
            number += 1
            offsets[number] = filled
        elif row >= 0:
            rows[index(filled)] = row
            filled += 1
        else:
            start = end
            while start > 0 and text[start - 1] > _SPACE:
                start -= 1
            at, before, key = start, filled, 1
            while at < end:
                length = (end - at) * int(end - at < _LONGEST_WORD)
                for n in range(length):
                    key = (key * FACTOR + int(text[index(at + n)])) & MASK
                    keys[index(n + 1)] = key
                    prefetch(slots, home(key, len(slots)))
                while length:
                    row = row_of(slots, int(keys[index(length)]))
                    if row >= 0:
                        break
                    length -= 1
                if length == 0:
                    # Unknown words are gathered at the start of `text` and `ends`, now read.
                    for at in range(start, end):
                        text[kept + at - start] = text[at]
                    text[kept + end - start] = _SPACE
                    filled, kept, ends[missed] = before, kept + end - start + 1, number
                    missed += 1
                    break
                rows[index(filled)] = row
                filled, at = filled + 1, at + length
                key = 1 if text[at - 1] == _APOSTROPHE or text[at - 1] == _STOP else 2
    return rows[:filled], ends[:missed], text[:kept]


def normal_form(
    data: bytes, plain: np.ndarray, forms: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, int]:
    """The texts, with a space and a NUL after each; and where the last NUL is."""
    codes, wide = np.frombuffer(data, np.uint8), 0
    for at in range(len(data)):
        wide += int(codes[index(at)] & 0xC0 == 0x80)
    # One ligature stands for a whole phrase.
    text, size, at = np.empty(3 * len(data) + 36 * wide + 4, np.uint8), 0, 0
    while at < len(data):
        code = int(codes[index(at)])
        if (code + 1) & 0xFF <= 0x80:  # It is ASCII, or BETWEEN.
            for place in range(3):
                text[index(size + place)] = plain[index(code), place]
            size, at = size + int(plain[index(code), 3]), at + 1
            continue
        length = 2 + int(code >= 0xE0) + int(code >= 0xF0)
        code &= 0x7F >> length
        for more in range(1, length):
            code = code << 6 | int(codes[at + more]) & 0x3F
        if code < CHARACTERS:
            for place in range(starts[code], starts[code + 1]):
                text[size] = forms[place]
                size += 1
        else:
            for place in range(at, at + length):
                text[size] = codes[place]
                size += 1
        at += length
    text[size], text[size + 1] = _SPACE, 0
    return text, size + 1


def index(number: int) -> np.uint64:
    """An unsigned index spares compiled code the test for a negative one."""
    return np.uint64(number)


def home(key: int, slots: int) -> int:
    """The first slot that a key is looked for in."""
    return (key ^ key >> 11 ^ key >> 27) & (slots - 1)


def row_of(slots: np.ndarray, key: int) -> int:
    """A piece's row, or -1."""
    slot = home(key, len(slots))
    while slots[index(slot), 0] != key and slots[index(slot), 0] != 0:
        slot = (slot + 1) & (len(slots) - 1)
    return int(slots[index(slot), 1]) if slots[index(slot), 0] else -1
