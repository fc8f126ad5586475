"""The context of an occurrence: the nearest context words on each side, within its sentence."""

import numpy as np

from phrasespace.corpus.index import Index
from phrasespace.corpus.lexicon import Flag
from phrasespace.corpus.tokens import SENTENCE_BREAK
from phrasespace.work import Kernel

NO_WORD = -1
# A side's search gives up after this many tokens for each word that it wants.
_REACH = 8


class Windows:
    """Finds contexts among the commonest `size` words, without stop words and numbers.

    With `packed`, those words are numbered from 0, as the columns of a matrix. `forms` marks the
    forms that count as context instead, such as those tagged as nouns.
    """

    def __init__(
        self, index: Index, size: int, *, packed: bool = False, forms: np.ndarray | None = None
    ) -> None:
        self.index = index
        self.words = index.with_flag(Flag.CONTENT, size)
        if forms is not None:
            self.words = np.intersect1d(np.arange(size), index.form_words[forms])
        # Negative word ids index the last two entries.
        self.word_columns = columns = np.full(len(index.flags), NO_WORD, np.int32)
        columns[self.words] = np.arange(len(self.words)) if packed else self.words
        self._form_columns = columns.take(index.form_words)
        if forms is not None:
            self._form_columns[~forms] = NO_WORD
        self._form_columns[0] = SENTENCE_BREAK

    def around(self, positions: np.ndarray, length: int, width: int) -> np.ndarray:
        """For each position, `width` words to the left then the right, nearest first."""
        contexts = np.full((len(positions), 2 * width), NO_WORD, np.int32)
        _gather.for_steps(contexts.size)(
            self.index.tokens, self._form_columns, positions, length, width, contexts
        )
        return contexts


@Kernel
def _gather(
    tokens: np.ndarray,
    form_columns: np.ndarray,
    positions: np.ndarray,
    length: int,
    width: int,
    contexts: np.ndarray,
) -> int:
    touched = 0
    for row in range(len(positions)):
        if row % 32 == 0:
            # Ask for the next rows' tokens together, so that their cache misses overlap.
            for position in positions[row : row + 32]:
                left, right = (
                    max(position - 2 * width, 0),
                    min(position + 2 * width, len(tokens) - 1),
                )
                touched |= int(tokens[left] | tokens[position] | tokens[right])
        for side in range(2):
            step = 2 * side - 1
            position = positions[row] + (length if side else -1)
            found = 0
            for _ in range(_REACH * width):
                column = form_columns[tokens[position]]
                if column == SENTENCE_BREAK:
                    break
                if column >= 0:
                    contexts[row, side * width + found] = column
                    found += 1
                    if found == width:
                        break
                position += step
    return touched  # Unused, but without it the compiler would drop those reads.
