"""Texts that carry their own dependency trees."""

from pathlib import Path
from typing import cast

from phrasespace.corpus.readers import conllu
from phrasespace.corpus.readers.pieces import ReadOptions, Token
from phrasespace.errors import InputError
from phrasespace.files import PathLike, open_text


class Sentence(str):
    """A string like any other to most models. A tree model uses its tokens and parses nothing."""

    tokens: list[Token]

    @classmethod
    def of(cls, tokens: list[Token]) -> "Sentence":
        sentence = cls("".join(token[0] for token in tokens).strip())
        sentence.tokens = tokens
        return sentence

    @classmethod
    def of_triple(cls, text: str) -> "Sentence":
        """Three words as subject, verb and object."""
        shape = ("NOUN", "nsubj", 1), ("VERB", "root", 0), ("NOUN", "obj", -1)
        parts = zip(text.split(), shape, strict=True)
        return cls.of([(f" {w}", "", tag, tag, label, head) for w, (tag, label, head) in parts])


def read_trees(path: PathLike, encoding: str = "utf-8") -> list[Sentence]:
    """The sentences of a CoNLL-U file, to be given to a model in place of plain texts."""
    with open_text(path, encoding) as stream:
        pieces = list(conllu.read(stream, Path(path), ReadOptions()))
    sentences = [Sentence.of(cast(list[Token], piece.content)) for piece in pieces]
    if not sentences:
        raise InputError(f"{path} has no sentences.")
    if bare := next((each for each in sentences if not each.tokens[0][4]), None):
        raise InputError(f"{path} has no heads for the sentence {bare!r:.60}.")
    return sentences
