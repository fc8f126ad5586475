"""CoNLL-U, as specified at universaldependencies.org/format.html."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TextIO

from phrasespace.corpus.readers.pieces import LONGEST_SENTENCE, Piece, ReadOptions, Token, too_long
from phrasespace.corpus.tags import universal
from phrasespace.errors import at_line
from phrasespace.files import LONGEST_SHORT_LINE, numbered_lines

_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s+id\s*=\s*(.*))?", re.IGNORECASE)


def read(stream: TextIO, path: Path, options: ReadOptions) -> Iterator[Piece]:
    documents = 0
    name: str | None = "1"
    tokens: list[Token] = []
    lines: list[int] = []
    space, range_end, space_after_range = " ", 0, " "
    for number, line in chain(numbered_lines(stream, path, LONGEST_SHORT_LINE), [(0, "")]):
        line = line.strip()
        if line.startswith("#"):
            if new := _NEW_DOCUMENT.match(line):
                documents += 1
                name = new[1] or str(documents)
            continue
        cells = line.split("\t")
        if tokens and (not line or (cells[0].split("-")[0] == "1")):
            if fault := tree_fault(tokens):
                raise at_line(path, lines[fault[0]], fault[1])
            yield Piece(name, tokens)
            name, tokens, lines, space, range_end = None, [], [], " ", 0
        if not line:
            continue
        if len(cells) != 10:
            raise at_line(path, number, f"CoNLL-U has 10 tab-separated fields, not {len(cells)}.")
        index, form, lemma, upos, xpos, _, head, relation, _, misc = cells
        after = "" if "SpaceAfter=No" in misc else " "
        if re.fullmatch(r"\d+\.\d+", index):  # An empty node is not in the text.
            continue
        if span := re.fullmatch(r"\d+-(\d{1,9})", index):  # The words of a contraction follow it.
            range_end, space_after_range = int(span[1]), after
            continue
        if index != str(len(tokens) + 1):
            raise at_line(path, number, f"word {len(tokens) + 1} is expected, not {index!r:.40}.")
        if len(tokens) == LONGEST_SENTENCE:
            raise too_long(path, lines[0])
        if head != "_" and not (head.isdecimal() and len(head) < 10):
            raise at_line(path, number, f"the head must be a word's number or _, not {head!r:.40}.")
        if head.lstrip("0") == index:
            raise at_line(path, number, "this word is its own head, which forms a cycle.")
        if len(tokens) < range_end and re.match(r"n?['’]", form):
            space = ""
        tag = next((each for each in (xpos, upos) if each != "_"), "")
        tokens.append(
            (
                space + form,
                "" if lemma == "_" else lemma,
                tag,
                tag and universal(tag if upos == "_" else upos),
                "" if head == "_" else "dep" if relation == "_" else relation,
                0 if head in ("_", "0") else int(head) - int(index),
            )
        )
        lines.append(number)
        space = space_after_range if len(tokens) == range_end else after


def tree_fault(tokens: list[Token]) -> tuple[int, str] | None:
    """The first word whose heads do not lead to a root, and what is wrong; None for a tree."""
    sound = [token[5] == 0 for token in tokens]
    for start in range(len(tokens)):
        walked, here = {start}, start
        while not sound[here]:
            head = here + tokens[here][5]
            if not 0 <= head < len(tokens):
                return here, "this word's head is not another word of its sentence."
            if head in walked:
                rootless = "" if any(sound) else ", and the sentence has no root"
                return here, f"the heads of this word form a cycle{rootless}."
            walked.add(here := head)
        for word in walked:
            sound[word] = True
    return None
