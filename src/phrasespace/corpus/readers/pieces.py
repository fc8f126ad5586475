"""What every reader yields: pieces of documents, small enough to batch into shards."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from phrasespace.errors import InputError

PIECE_CHARACTERS = 1_000_000
LONGEST_RUN = 1_000_000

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


def cut_at_spaces(blocks: Iterable[str], source: object) -> Iterator[str]:
    """The same text, cut only just before a run of white space, so that no word is split."""
    rest = ""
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
            yield text[:edge]
    yield rest


def document(name: str, text: str, source: object) -> Iterator[Piece]:
    """One whole document, in as many pieces as its size needs."""
    if len(text) <= PIECE_CHARACTERS:
        yield Piece(name, text)
        return
    blocks = (text[i : i + PIECE_CHARACTERS] for i in range(0, len(text), PIECE_CHARACTERS))
    for number, part in enumerate(cut_at_spaces(blocks, source)):
        yield Piece(None if number else name, part)
