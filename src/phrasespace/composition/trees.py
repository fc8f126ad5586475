"""Dependency trees for the sentence models, from CoNLL-U or from spaCy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import polars as pl

from phrasespace.composition.composed import why_no_words
from phrasespace.composition.prototypes import needs_space
from phrasespace.corpus import tokens
from phrasespace.corpus.lexicon import Flag
from phrasespace.corpus.readers.parsed import parse
from phrasespace.corpus.readers.pieces import Piece, Token
from phrasespace.corpus.relations import Dependencies
from phrasespace.corpus.roles import NO_ROLE
from phrasespace.corpus.sentences import Sentence
from phrasespace.encoder import Gaps
from phrasespace.errors import InputError
from phrasespace.vectors.words import WordVectors

DEFAULT_PARSERS = {"en": "en_core_web_sm"}
# Three bare words are subject, verb and object if the middle one is this often a verb.
_VERB_SHARE = 0.15


@dataclass
class Node:
    """A word id, its role under its governor, and its dependents in the order of their roles."""

    word: int
    role: int
    dependents: list["Node"] = field(default_factory=list)


@dataclass
class Tree:
    """The known content words of a text. Each comes after all its dependents; the root is last."""

    nodes: list[Node]
    skipped: list[str]


class Parser:
    """Turns texts into trees over a parsed space's words and roles."""

    def __init__(self, words: WordVectors, method: str) -> None:
        self.words = needs_space(words, method)
        self.index = self.words.index
        if "relation" not in self.index.annotations:
            raise InputError(
                f"{method} needs a space with dependency trees. Build it from CoNLL-U files, "
                "or from raw text with --parse MODEL."
            )
        self.relations = Dependencies(self.index)
        self.roles = self.relations.roles
        self._is_verb = lru_cache(None)(self._often_a_verb)

    def trees(self, texts: list[str]) -> list[Tree]:
        sentences = self._sentences(texts)
        flat = [token for sentence in sentences for token in sentence]
        found = self.words.find([token[0] for token in flat])
        # As in the corpus, a lemma comes before a spelling, but "swimming" stays in its pool.
        lemmas = ["" if token[4] in ("amod", "compound") else token[1] for token in flat]
        ids = np.full(len(flat), -1)
        for each in (found, self.words.find(lemmas)):
            known = each.rows.sizes > 0
            ids[known] = each.entries[each.rows.offsets[1:][known] - 1]
        label_ids, labels = tokens.number(tokens.series([token[4] for token in flat]))
        heads = np.array([token[5] for token in flat], np.int64)
        roles = self.roles.link(labels.to_list(), label_ids, heads, ids)[1]
        content = self.index.has(ids, Flag.CONTENT)
        lacking = dict(zip(found.skipped_rows.tolist(), found.skipped_words, strict=True))
        trees, start = [], 0
        for sentence in sentences:
            part = slice(start, start := start + len(sentence))
            skipped = [
                lacking[at] for at in range(part.start, part.stop) if at in lacking and ids[at] < 0
            ]
            trees.append(
                Tree(self._nodes(ids[part], heads[part], roles[part], content[part]), skipped)
            )
        return trees

    def _nodes(
        self, words: np.ndarray, heads: np.ndarray, roles: np.ndarray, content: np.ndarray
    ) -> list[Node]:
        """Each content word hangs from its nearest content ancestor, and all from one root."""
        nodes = {int(at): Node(int(words[at]), int(roles[at])) for at in np.flatnonzero(content)}
        tops: list[Node] = []
        for at, node in nodes.items():
            above = at + heads[at]
            while above not in nodes and heads[above]:
                above += heads[above]
            (nodes[above].dependents if above in nodes and above != at else tops).append(node)
        if not tops:
            return []
        # Without a content word at the root, as in "dogs are loyal", the predicate leads.
        root = next((node for node in tops if node.role != self.roles.number("subject")), tops[0])
        root.dependents += [node for node in tops if node is not root]
        root.role = NO_ROLE
        ordered, waiting = [], [root]
        while waiting:
            ordered.append(node := waiting.pop())
            node.dependents.sort(key=lambda each: -each.role)  # The subject is taken last.
            waiting += node.dependents
        return ordered[::-1]

    def _sentences(self, texts: list[str]) -> list[list[Token]]:
        plain = self.words.find(texts)
        sentences: list[list[Token]] = [[] for _ in texts]
        unparsed = []
        for number, text in enumerate(texts):
            words, ids = text.split(), plain.rows[number]
            if isinstance(text, Sentence):
                sentences[number] = text.tokens
            elif len(words) == 1 == len(ids):
                sentences[number] = [(text, "", "", "", "root", 0)]
            elif len(words) == 3 == len(ids) and self._is_clause(ids):
                sentences[number] = Sentence.of_triple(text).tokens
            elif len(ids):
                unparsed.append(number)
        for at, piece in self._parse([texts[number] for number in unparsed]):
            sentences[unparsed[at]] += piece.content  # type: ignore[arg-type]
        return sentences

    def _is_clause(self, ids: np.ndarray) -> bool:
        """A parser takes "dog bites man" for a compound noun as often as not."""
        return bool(self.index.has(ids, Flag.CONTENT).all()) and self._is_verb(int(ids[1]))

    def _often_a_verb(self, word: int) -> bool:
        forms = self.index.forms_at(self.index.postings.take(np.array([word]), 1000).values)
        return (self.index.forms["pos"].gather(forms) == "VERB").sum() >= _VERB_SHARE * len(forms)

    def _parse(self, texts: Sequence[str]) -> Iterator[tuple[int, Piece]]:
        if not texts:
            return iter(())
        model = self.words.model.settings["parse"] or DEFAULT_PARSERS.get(self.index.language)
        if model is None:
            raise InputError(
                "This space has no parser for plain text. Give trees in a .conllu file, "
                "or build it with --parse MODEL."
            )
        return parse([Piece(None, text) for text in texts], model)

    def noting(self, texts: list[str], gaps: Gaps) -> list[Tree]:
        trees = self.trees(texts)
        gaps.note(texts, np.array([not tree.nodes for tree in trees], bool), *skipped_words(trees))
        return trees

    def why_unknown(self, text: str, *, advise: bool) -> str | None:
        if self.trees([text])[0].nodes:
            return None
        return (
            why_no_words(self.words, text, advise=advise)
            or f"{text!r:.60} has no known content word."
        )


def skipped_words(trees: list[Tree]) -> tuple[np.ndarray, pl.Series]:
    rows = np.repeat(np.arange(len(trees)), [len(tree.skipped) for tree in trees])
    return rows, tokens.series([word for tree in trees for word in tree.skipped])
