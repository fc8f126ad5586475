"""Sorting every position by its word: each stretch of the corpus alone, and then all together."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from phrasespace.ragged import Ragged, offsets_of, runs
from phrasespace.storage import Folder
from phrasespace.storage.resuming import Pieces
from phrasespace.work import Crew, blocks

_TOKENS_AT_ONCE = 8_000_000
_POSTINGS_AT_ONCE = 16_000_000


def save_postings(folder: Folder, pieces: Pieces, crew: Crew) -> None:
    length, offsets = len(folder.array("tokens")), folder.array("word_offsets")
    dtype = np.uint32 if length < 2**32 else np.int64
    spans = ((str(at), slice(at, at + _TOKENS_AT_ONCE)) for at in range(0, length, _TOKENS_AT_ONCE))
    names = list(crew.spread(partial(pieces.make, partial(_sort_stretch, folder, dtype)), spans))

    def tasks() -> Iterator[tuple[slice, list[str]]]:
        for words in blocks(np.diff(offsets), _POSTINGS_AT_ONCE):
            if words.stop - words.start > 1:
                yield words, names
            else:  # A very common word is alone in its block, and needs no merging.
                yield from ((words, [name]) for name in names)

    def merged(task: tuple[slice, list[str]]) -> np.ndarray:
        words, stretches = task
        if len(stretches) == 1:
            return _of_words(pieces.open(stretches[0]), words)[1].values
        free = offsets[words.start : words.stop + 1] - offsets[words.start]
        result: np.ndarray = np.empty(free[-1], dtype)
        for name in stretches:
            rows, lists = _of_words(pieces.open(name), words)
            result[Ragged.ranges(free[rows], lists.sizes).values] = lists.values
            free[rows] += lists.sizes
        return result

    folder.stream_array("postings", (offsets[-1],), dtype, crew.map(merged, tasks()))


def _sort_stretch(folder: Folder, dtype: type, span: slice, piece: Folder) -> None:
    own = Folder(folder.path, {})  # The pages that it reads are let go with it.
    words = own.array("form_words").take(own.array("tokens")[span])
    positions = np.flatnonzero(words >= 0)
    keys = words[positions].astype(np.int64) << 32
    keys |= positions
    keys.sort()
    present, sizes = runs(keys >> 32)
    piece.save_array("words", present)
    piece.save_array("offsets", offsets_of(sizes))
    piece.stream_array("positions", keys.shape, dtype, [(keys & 0xFFFFFFFF) + span.start])


def _of_words(stretch: Folder, words: slice) -> tuple[np.ndarray, Ragged]:
    """Which of a range of words a stretch has, counted from the first; and their positions."""
    present = stretch.array("words")
    first, stop = np.searchsorted(present, [words.start, words.stop])
    lists = Ragged(stretch.array("positions"), stretch.array("offsets"))
    return present[first:stop] - words.start, lists.part(slice(first, stop))
