"""Plain text: a paragraph or sentence a line, and a blank line between documents."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TextIO

from phrasespace.corpus.readers.pieces import PIECE_CHARACTERS, Piece, ReadOptions, cut_at_spaces
from phrasespace.files import refuse_binary

_BLANK_LINES = re.compile(r"\n\s*\n")


def read(stream: TextIO, path: Path, options: ReadOptions) -> Iterator[Piece]:
    blocks = _blocks(stream, path)
    first = next(blocks, "")
    wrapped = options.format == "wrapped" or (options.format == "auto" and is_wrapped(first))
    documents, starts_document = 0, True
    for block in cut_at_spaces(chain([first], blocks), path):
        for number, text in enumerate(_BLANK_LINES.split(block)):
            starts_document |= number > 0
            if text and not text.isspace():
                documents += starts_document
                name = str(documents) if starts_document else None
                yield Piece(name, _unwrap(text) if wrapped else text)
                starts_document = False


def _blocks(stream: TextIO, path: Path) -> Iterator[str]:
    line = 1
    while block := stream.read(PIECE_CHARACTERS):
        refuse_binary(block, path, line)
        line += block.count("\n")
        yield block


def _unwrap(text: str) -> str:
    return re.sub(r"(?<=\w)-\n(?=\w)", "-", text).replace("\n", " ")


def is_wrapped(text: str) -> bool:
    """Whether text is prose wrapped at a fixed width, where a line's end is not a sentence's.

    The lines that are followed by another must be about equally long, must mostly stop in
    mid-sentence, and must hold sentence ends of their own. A list with one sentence, title or
    message a line fails at least one of these.
    """
    inner = re.findall(r"^(.*\S)[^\S\n]*\n[^\S\n]*(?=(\S))", text[:50_000], re.MULTILINE)
    if len(inner) < 5:
        return False
    widths = sorted(len(line) for line, _ in inner)
    usual, widest = widths[len(widths) // 2], widths[len(widths) * 9 // 10]
    runs_on = sum(line[-1] not in ".!?\"'”’)" and start.islower() for line, start in inner)
    holds_end = sum(bool(re.search(r"\w[.!?] +[A-ZÀ-ÞА-ЯΑ-Ω]", line)) for line, _ in inner)
    return (
        40 <= widest <= 132
        and usual >= 0.85 * widest
        and runs_on >= 0.4 * len(inner)
        and holds_end >= 0.1 * len(inner)
    )
