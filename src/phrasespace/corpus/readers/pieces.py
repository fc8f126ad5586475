"""What every reader yields: pieces of documents, small enough to batch into shards."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from phrasespace.errors import InputError, at_line

PIECE_CHARACTERS = 1_000_000
LONGEST_RUN = 1_000_000
# In tokens. A longer stretch with no sentence end is not annotated text.
LONGEST_SENTENCE = 1_000_000
_REACH = 20_000

# Text (with its leading space), lemma, tag, universal tag, relation, and the distance to the
# head, which is 0 for a root. An empty string is a value that the input does not have.
Token = tuple[str, str, str, str, str, int]


class Piece(NamedTuple):
    """Running text, or one annotated sentence. `name` is None where a document goes on."""

    name: str | None
    content: str | list[Token]


@dataclass(frozen=True)
class ReadOptions:
    format: str = "auto"
    encoding: str = "utf-8"
    column: str | None = None
    columns: str | None = None


def too_long(path: object, line: int) -> InputError:
    return at_line(
        path, line, f"a sentence of over {LONGEST_SENTENCE:,} tokens, which is the limit."
    )


def _sentence_end(text: str, edge: int) -> int:
    """The end of a line or sentence shortly before the edge, or else the edge."""
    found = max(text.rfind(end, max(edge - _REACH, 0), edge) for end in ("\n", ". ", "! ", "? "))
    before = text[: found + 1].rstrip()
    return len(before) if before and not before.endswith("-") else edge


def cut_at_spaces(blocks: Iterable[str], source: object) -> Iterator[str]:
    """The same text, cut only just before a run of white space, so that no word is split.

    A parser sees each part alone, so a cut falls between sentences where it can.
    """
    held = rest = ""
    for block in blocks:
        text = rest + block
        tail = re.match(r"\S*\s*", text[::-1])
        assert tail is not None
        edge = len(text) - tail.end()
        rest = text[edge:]
        if len(rest.strip()) > LONGEST_RUN:
            raise InputError(
                f"{source} has more than {LONGEST_RUN:,} characters in a row without a space. "
                "phrasespace reads text that puts spaces between its words."
            )
        if len(rest) > 2 * LONGEST_RUN:  # A long run of white space means no more than a short one.
            rest = "\n" * min(rest.count("\n"), 2) + " " + rest.lstrip()
        if edge:
            if held:
                yield held
            end = _sentence_end(text, edge)
            held, rest = text[:end], text[end:edge] + rest
    yield held + rest


def document(name: str, text: str, source: object) -> Iterator[Piece]:
    """One whole document, in as many pieces as its size needs."""
    if len(text) <= PIECE_CHARACTERS:
        yield Piece(name, text)
        return
    blocks = (text[i : i + PIECE_CHARACTERS] for i in range(0, len(text), PIECE_CHARACTERS))
    for number, part in enumerate(cut_at_spaces(blocks, source)):
        yield Piece(None if number else name, part)
