"""Vertical files: a token a line, among structure tags. They look like XML and often are not."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from phrasespace.corpus.readers.conllu import tree_fault
from phrasespace.corpus.readers.pieces import LONGEST_SENTENCE, Piece, ReadOptions, Token, too_long
from phrasespace.corpus.tags import universal
from phrasespace.errors import InputError, at_line, check_choice, counted, some, warn
from phrasespace.files import LONGEST_SHORT_LINE, numbered_lines

COLUMNS = ("word", "lemma", "lempos", "tag", "index", "head", "relation", "_")

_STRUCTURE = re.compile(r"<([/?!]?)([A-Za-z-][\w.:-]*)(?:\s[^\t]*)?/?>")
_NAME = re.compile(r"""\b(?:id|file|url|title|name)\s*=\s*(["'])(.+?)\1""", re.IGNORECASE)
_DOCUMENTS = frozenset("doc document text article speaker speech post file".split())
_SENTENCES = frozenset("s sentence sent".split())
_INLINE = frozenset("g font hi i b u em span a ne name phr term mw w gap pb lb".split())
_NO_LEMMA = frozenset(["-", "_", "<unknown>", "@card@", "@ord@", "[number]"])
_CLINGS = re.compile(r"[,.;:!?)\]%]+$|n?['’]\w+$")
# Later columns are read only where --columns names them.
_GUESSED_COLUMNS = 100


def read(stream: TextIO, path: Path, options: ReadOptions) -> Iterator[Piece]:
    numbered = numbered_lines(stream, path, LONGEST_SHORT_LINE)
    lines = ((n, text) for n, line in numbered if (text := line.strip(" ")))
    sample = list(islice(lines, 5000))
    rows = [
        text.split("\t", _GUESSED_COLUMNS)[:_GUESSED_COLUMNS]
        for _, text in sample
        if not _STRUCTURE.fullmatch(text.rstrip())
    ]
    columns = _named_columns(options.columns) if options.columns else _guess_columns(rows)
    has_glue = any(text == "<g/>" for _, text in sample)
    documents, broken = 0, []
    name: str | None = "1"
    tokens: list[Token] = []
    first_line, in_sentence, ended, glued = 0, False, False, False
    for number, line in chain(sample, lines, [(0, "</s>")]):
        tag = _STRUCTURE.fullmatch(line.rstrip()) if line[0] == "<" else None
        element = tag[2].lower() if tag else ""
        if element in _INLINE or not line.strip():
            glued |= element == "g"
            continue
        if tokens and (tag or (ended and not glued)):
            if tree_fault(tokens):
                broken.append(first_line)
                tokens = [(*token[:4], "", 0) for token in tokens]
            yield Piece(name, tokens)
            name, tokens = None, []
        if tag:
            in_sentence = not tag[1] if element in _SENTENCES else in_sentence
            if element in _DOCUMENTS and not tag[1]:
                documents += 1
                name = unescape(found[2]) if (found := _NAME.search(line)) else str(documents)
            continue
        cells = line.split("\t")
        if len(cells) < len(columns):
            raise at_line(
                path,
                number,
                f"{counted(len(cells), 'column')} where {len(columns)} are expected "
                f"({','.join(columns)}). Name the columns with --columns.",
            )
        fields = dict(zip(columns, cells, strict=False))
        glued = glued or (not has_glue and bool(_CLINGS.match(fields["word"])))
        if not tokens:
            first_line = number
        elif len(tokens) == LONGEST_SENTENCE:
            raise too_long(path, first_line)
        try:
            tokens.append(_token(fields, "" if glued else " ", len(tokens) + 1))
        except ValueError as error:
            raise at_line(path, number, "a word's index and head must be numbers.") from error
        ends = fields["word"] in (".", "!", "?") and not in_sentence and "head" not in fields
        ended, glued = ends or (ended and glued and len(tokens) > 1), False
    if broken:
        warn(
            f"{path}: in {counted(len(broken), 'sentence')} the heads form a cycle or point "
            f"outside the sentence (line {some(broken)}). The words are kept, without the tree."
        )


def _token(fields: dict[str, str], space: str, position: int) -> Token:
    word, tag = fields["word"], fields.get("tag", "").strip()
    lemma = fields.get("lemma", fields.get("lempos", "")[:-2]).strip()
    if ";" in word:
        word, lemma = unescape(word), unescape(lemma)
    head = int(fields.get("head", 0))
    return (
        space + word,
        "" if lemma in _NO_LEMMA else lemma,
        tag,
        tag and universal(tag),
        fields.get("relation", "dep").strip() if "head" in fields else "",
        head and head - int(fields.get("index", position)),
    )


def _named_columns(names: str) -> list[str]:
    columns = [name.strip().lower() for name in names.split(",")]
    for column in columns:
        check_choice("column", column, COLUMNS)
    if "word" not in columns:
        raise InputError("--columns must include word, as in --columns word,tag,lemma.")
    return columns


def _guess_columns(rows: list[list[str]]) -> list[str]:
    """Name the columns by what they hold: lemmas begin like their words, and heads are numbers."""
    widths = sorted(map(len, rows))
    width = widths[len(widths) // 2] if rows else 1
    rows = [row for row in rows if len(row) >= width]
    columns = ["word"]
    for at in range(1, width):
        values = [row[at].strip() for row in rows]
        alike = sum(row[at][:1].lower() == row[0][:1].lower() for row in rows) / len(rows)
        if sum(value.isdecimal() for value in values) > 0.9 * len(rows):
            name = "head" if "index" in columns else "index"
        elif alike > 0.5:
            suffixed = sum(bool(re.search(r".-[a-z]$", value)) for value in values)
            name = "lempos" if suffixed > 0.8 * len(rows) else "lemma"
        else:
            name = "relation" if "head" in columns else "tag"
        columns.append("_" if name in columns else name)
    while columns[-1] == "_":
        columns.pop()
    return columns
