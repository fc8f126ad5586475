"""Readers for scored phrases. Each gives phrase and gold, from -1 (negative) to 1 (positive)."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from phrasespace.errors import InputError, at_line, counted, some, warn
from phrasespace.files import LONGEST_SHORT_LINE, numbered_lines, open_bytes, open_text
from phrasespace.tables import is_number, number, pick, read_rows, text, without_total

SCHEMA = {"phrase": pl.String, "gold": pl.Float64}
# Every node is a phrase, so a tree gives up to its length times its depth in text.
DEEPEST_TREE = 500

_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "\\/": "/", "\\*": "*"}
_ESCAPED = re.compile("|".join(map(re.escape, _ESCAPES)))
_SST_LABELS = {str(label): (label - 2) / 2 for label in range(5)}
_INTENSITIES = {"medium": 0.5, "high": 1.0, "extreme": 1.0}
_POLARITIES = {"negative": -1, "neutral": 0, "positive": 1}
_INTENSITY_OF = {
    "GATE_expressive-subjectivity": "intensity",
    "GATE_direct-subjective": "expression-intensity",
}


def is_tree(line: str) -> bool:
    return bool(re.fullmatch(r"\(\d+ [^\t]*\)", line.strip()) or re.match(r"\(\d+ \(\d+ ", line))


def is_scl_opp(path: Path, encoding: str = "utf-8") -> bool:
    """Whether the first row is a term, its score, its tags and its frequency."""
    with open_text(path, encoding) as stream:
        cells = next((row.cells for row in read_rows(stream, path)), [])
    numbers = [is_number(cell) for cell in cells[1:4]]
    return numbers == [True, False, True] and not any(cells[4:])


def read_sst(path: Path, *, phrases: bool = False, encoding: str = "utf-8") -> pl.DataFrame:
    """The sentences of a file of trees, or with `phrases`, every node of every tree."""
    rows = []
    with open_text(path, encoding) as stream:
        for line, tree in numbered_lines(stream, path, LONGEST_SHORT_LINE):
            if tree.strip():
                nodes = list(_nodes(tree, path, line))
                kept = nodes if phrases else nodes[-1:]
                rows += [(" ".join(words[start:stop]), gold) for words, start, stop, gold in kept]
    return pl.DataFrame(rows, SCHEMA, orient="row")


def too_deep(path: Path, line: int) -> InputError:
    return at_line(path, line, f"a tree of over {DEEPEST_TREE} levels, which is the limit.")


def _nodes(tree: str, path: Path, line: int) -> Iterator[tuple[list[str], int, int, float]]:
    """Each node's span in the sentence's words, and its score. The root comes last."""
    words: list[str] = []
    open_nodes: list[tuple[int, float]] = []
    # Only a plain space separates, since a token may hold a no-break space.
    for token in re.findall(r"\([^ ()]*|\)|[^ \t()]+", tree):
        if token[0] == "(" and token[1:] not in _SST_LABELS:
            raise at_line(path, line, f"a node's label must be 0 to 4, not {token[1:]!r:.20}.")
        if not open_nodes and (words or token[0] != "("):
            raise at_line(path, line, "there is text outside the tree's brackets.")
        if token[0] == "(":
            open_nodes.append((len(words), _SST_LABELS[token[1:]]))
            if len(open_nodes) > DEEPEST_TREE:
                raise too_deep(path, line)
        elif token != ")":
            words.append(_ESCAPED.sub(lambda found: _ESCAPES[found[0]], token))
        else:
            start, gold = open_nodes.pop()
            if start == len(words):
                raise at_line(path, line, "a node has no words.")
            yield words, start, len(words), gold
    if open_nodes:
        raise at_line(path, line, "a bracket is not closed, so the line is cut.")


def read_scl(path: Path, encoding: str = "utf-8") -> pl.DataFrame:
    """SCL-NMA, or SCL-OPP with its `tags`. A term may start with #, and is no comment."""
    with open_text(path, encoding) as stream:
        rows = without_total(read_rows(stream, path), path)
    width = 4 if rows and any(rows[0].cells[2:]) else 2
    cells = [(row, pick(row, range(width), width, path)) for row in rows]
    scored = [
        (text(each[0], row, path), number(each[1], row, path), *each[2:3]) for row, each in cells
    ]
    return pl.DataFrame(scored, SCHEMA | ({"tags": pl.String} if width == 4 else {}), orient="row")


def read_mpqa(folder: Path) -> pl.DataFrame:
    """MPQA 2.0's subjective expressions, scored by the thesis's Table 3.1.

    As there, low intensities are not used. Others that cannot be scored are counted in a warning.
    """
    rows, unusable = [], []
    for path in sorted(folder.glob("man_anns/*/*/gateman.mpqa.lre.2.0")):
        with open_bytes(folder / "docs" / path.parent.relative_to(folder / "man_anns")) as stream:
            document = stream.read()
        with open_text(path, "latin-1") as annotations:
            for line, entry in numbered_lines(annotations, path, LONGEST_SHORT_LINE):
                cells = entry.split(None, 4)
                if entry.startswith("#") or len(cells) < 4 or cells[3] not in _INTENSITY_OF:
                    continue
                span = re.fullmatch(r"(\d{1,12}),(\d{1,12})", cells[1])
                if not span or int(span[2]) > len(document):
                    raise at_line(path, line, f"the span {cells[1]!r:.40} is not in its document.")
                phrase = document[int(span[1]) : int(span[2])].decode(errors="replace").split()
                values = dict(re.findall(r'(?<![\w-])([\w-]+)="([^"]*)"', "".join(cells[4:])))
                intensity, polarity = values.get(_INTENSITY_OF[cells[3]]), values.get("polarity")
                if phrase and intensity in _INTENSITIES and polarity in _POLARITIES:
                    rows.append((" ".join(phrase), _POLARITIES[polarity] * _INTENSITIES[intensity]))
                elif intensity not in ("low", "neutral"):
                    unusable.append(f"{path.parent.name} line {line}")
    if unusable:
        warn(
            f"{folder}: left out {counted(len(unusable), 'annotation')} with no text, or no clear "
            f"polarity and intensity ({some(unusable)})."
        )
    return pl.DataFrame(rows, SCHEMA, orient="row")
