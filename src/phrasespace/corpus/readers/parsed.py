"""Lemmas, tags and dependencies for raw text, from a spaCy pipeline."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from phrasespace.corpus.readers.pieces import Piece, Token
from phrasespace.errors import InputError, require

# spaCy's memory grows with the length of a text, so a longer line is parsed in parts.
_PART = re.compile(r".{1,20000}$|.{1,20000}[.!?](?=\s)|.{1,20000}(?=\s)|.{1,20000}")


@cache
def load_parser(model: str) -> Any:
    spacy = require("spacy", "parse")
    try:
        parser = spacy.load(model, exclude=["ner"])
    except OSError as error:
        raise InputError(
            f"spaCy cannot load {model!r}. Install it with `python -m spacy download {model}`, "
            "or give its folder."
        ) from error
    if not {"parser", "senter", "sentencizer"} & set(parser.pipe_names):
        parser.add_pipe("sentencizer")
    return parser


def parse(pieces: list[Piece], model: str) -> Iterator[tuple[int, Piece]]:
    """The sentences of pieces of raw text, each with the position of its piece in the list."""
    parts = (
        (" ".join(part.split()), number)
        for number, piece in enumerate(pieces)
        for line in str(piece.content).split("\n")
        for part in _PART.findall(line.strip())
    )
    last = -1
    for document, number in load_parser(model).pipe(parts, as_tuples=True, batch_size=64):
        for sentence in document.sents:
            name = pieces[number].name if number != last else None
            yield number, Piece(name, [_token(token) for token in sentence])
            last = number


def tag_words(sentences: list[list[str]], model: str) -> Iterator[list[str]]:
    """The universal tags of sentences that are already cut into words."""
    parser, document = load_parser(model), require("spacy.tokens", "parse").Doc
    documents = parser.pipe(document(parser.vocab, words) for words in sentences)
    return ([token.pos_ or "X" for token in each] for each in documents)


def _token(token: Any) -> Token:
    space = token.nbor(-1).whitespace_ if token.i else " "
    tag = token.tag_ or token.pos_
    return space + token.text, token.lemma_, tag, token.pos_, token.dep_, token.head.i - token.i
