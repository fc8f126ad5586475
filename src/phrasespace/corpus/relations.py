"""A word's collocates, each in a relation: from dependencies, or from positions in raw text.

A relation is 2 * role + side. Side 0 has the collocate as the dependent, or on the left; side 1
has it as the governor, or on the right.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from phrasespace.corpus import english, tokens
from phrasespace.corpus.index import Index
from phrasespace.corpus.lexicon import Flag
from phrasespace.corpus.roles import NO_ROLE, Roles
from phrasespace.corpus.tokens import SENTENCE_BREAK
from phrasespace.ragged import Ragged
from phrasespace.work import Portable

_TOKENS_AT_ONCE = 2_000_000
# Raw text: how many stop words may stand between a word and its collocate.
_MOST_BETWEEN = 2
# Dependents are sought this far from their governor, in tokens.
_FARTHEST = 200
_ADJACENT, _DETERMINER, _CONJUNCTION, _FIRST_LINK = range(4)


class Links(NamedTuple):
    """For each link: the number of its occurrence, its relation, and the collocate's word id."""

    rows: np.ndarray
    relations: np.ndarray
    collocates: np.ndarray


def _joined(parts: Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Links:
    return Links(*(np.concatenate(each).astype(np.int64) for each in zip(*parts, strict=True)))


class Relations(Portable, ABC):
    def __init__(self, index: Index) -> None:
        self.index = index

    @staticmethod
    def of(index: Index) -> "Relations":
        return Dependencies(index) if "relation" in index.annotations else Positions(index)

    @abstractmethod
    def links(self, positions: np.ndarray) -> Links:
        """The links of the words at some positions."""

    @abstractmethod
    def name(self, relation: int) -> str: ...

    def collocate_counts(self, relations: np.ndarray, collocates: np.ndarray) -> np.ndarray:
        return self.index.counts[collocates]


class Positions(Relations):
    """The nearest content word on each side, by the stop word between: "X _", "_ of X".

    Determiners are passed over, but mark a relation of their own: "X the _" is mostly a verb
    and its object, so there X counts under its verb.
    """

    @cached_property
    def _roles(self) -> np.ndarray:
        """What each word makes of a relation when it stands between; 0 if it is no stop word."""
        index = self.index
        stop = index.with_flag(Flag.STOP)
        roles = np.zeros(len(index.flags), np.int32)
        roles[stop] = _FIRST_LINK + stop
        if index.language == "en":
            words = index.words["word"].gather(stop)
            roles[stop[words.is_in(list(english.DETERMINERS)).to_numpy()]] = _DETERMINER
            roles[stop[words.is_in(["and", "or"]).to_numpy()]] = _CONJUNCTION
        return roles

    def links(self, positions: np.ndarray) -> Links:
        return _joined(part for side in (0, 1) for part in self._side(positions, side))

    def _side(
        self, positions: np.ndarray, side: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        index, step = self.index, 2 * side - 1
        rows, roles = np.arange(len(positions)), np.full(len(positions), _ADJACENT, np.int32)
        for distance in range(1, _MOST_BETWEEN + 2):
            words = index.words_at(positions[rows] + step * distance)
            found = np.flatnonzero(index.has(words, Flag.CONTENT))
            role, collocates = roles[found], words[found]
            if side == 0:
                collocates = np.where(role == _DETERMINER, index.verbs[collocates], collocates)
            yield rows[found], 2 * role + side * (role != _CONJUNCTION), collocates
            between = self._roles.take(words)
            going = np.flatnonzero(between)
            rows, roles, between = rows[going], roles[going], between[going]
            # The link is the leftmost stop word that is no determiner.
            kept = (roles > _DETERMINER) & ((between == _DETERMINER) | bool(side))
            roles = np.where(kept, roles, between)

    def name(self, relation: int) -> str:
        role, side = divmod(relation, 2)
        if role == _CONJUNCTION:
            return "and/or"
        link = (
            ["", "the "][role]
            if role < _FIRST_LINK
            else f"{self.index.words['word'][role - _FIRST_LINK]} "
        )
        return f"_ {link}X" if side else f"X {link}_"

    def collocate_counts(self, relations: np.ndarray, collocates: np.ndarray) -> np.ndarray:
        as_verb = relations == 2 * _DETERMINER
        return np.where(as_verb, self.index.verb_counts[collocates], self.index.counts[collocates])


class Dependencies(Relations):
    @cached_property
    def roles(self) -> Roles:
        return Roles(self.index.folder.manifest["relation_labels"])

    @cached_property
    def token_roles(self) -> np.ndarray:
        return self.index.folder.array("roles")

    @cached_property
    def governors(self) -> np.ndarray:
        """Each token's distance to its governor; 0 where it has no role."""
        return self.index.folder.array("governors")

    def with_role(self, role: int, most: int) -> np.ndarray:
        """The positions of tokens in a role: all, or those in an even sample of the corpus."""
        roles = self.token_roles
        starts = range(0, len(roles), _TOKENS_AT_ONCE)
        parts = [
            np.flatnonzero(roles[at : at + _TOKENS_AT_ONCE] == role) + at
            for at in starts[:: len(starts) // 50 + 1]
        ]
        return Ragged.of([np.concatenate(parts)]).thin(most).values

    def common_roles(self) -> list[int]:
        roles, counts = np.unique(self.token_roles[:_TOKENS_AT_ONCE], return_counts=True)
        return [
            role for role in roles[np.argsort(-counts, kind="stable")].tolist() if role != NO_ROLE
        ][:40]

    def dependents(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The dependents of the tokens at some positions: whose each is, and its position."""
        found = [(np.empty(0, np.int64), np.empty(0, np.int64))]
        for step in (-1, 1):
            rows, at = np.arange(len(positions)), positions
            for distance in range(1, _FARTHEST):
                at = at + step
                inside = self.index.tokens.take(at) != 0
                rows, at = rows[inside], at[inside]
                if len(rows) == 0:
                    break
                own = np.flatnonzero(self.governors.take(at) == -step * distance)
                found.append((rows[own], at[own]))
        rows, at = map(np.concatenate, zip(*found, strict=True))
        return rows, at

    def links(self, positions: np.ndarray) -> Links:
        governed = np.flatnonzero(self.token_roles[positions] != NO_ROLE)
        own = positions[governed]
        rows, below = self.dependents(positions)
        sides = (rows, below, below, 0), (governed, own, own + self.governors[own], 1)
        return _joined(self._worth_listing(*side) for side in sides)

    def _worth_listing(
        self, rows: np.ndarray, dependents: np.ndarray, others: np.ndarray, side: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        roles, words = self.token_roles[dependents], self.index.words_at(others)
        particle = (roles == self.roles.number("particle")) & (words >= 0)
        kept = self.index.has(words, Flag.CONTENT) | particle
        relations = 2 * roles + side * (roles != self.roles.number("and/or"))
        return rows[kept], relations[kept], words[kept]

    def role_name(self, role: int) -> str:
        names = self.roles.names
        return names[role] if role < len(names) else self.index.words["word"][role - len(names)]

    def name(self, relation: int) -> str:
        role, side = divmod(relation, 2)
        name = self.role_name(role)
        if role >= len(self.roles.names):
            return f"X {name} _" if side else f"_ {name} X"
        return name if not side else "modifies" if name == "modifier" else f"{name} of"


def save_roles(index: Index) -> None:
    """For a parsed corpus, save each token's role and its distance to its governor."""
    if "relation" not in index.annotations:
        return
    form_labels, labels = tokens.number(index.forms["relation"].fill_null("dep"))
    folder, names = index.folder, labels.to_list()
    folder.manifest["relation_labels"] = sorted(names)
    roles, heads = Roles(names), folder.array("heads")

    def linked(column: int) -> Iterator[np.ndarray]:
        start = 0
        while start < len(heads):
            stop = min(start + _TOKENS_AT_ONCE, len(heads))
            while stop < len(heads) and index.form_words[index.tokens[stop]] != SENTENCE_BREAK:
                stop += 1
            forms = index.tokens[start:stop]
            yield roles.link(names, form_labels[forms], heads[start:stop], index.form_words[forms])[
                column
            ]
            folder.release("tokens", "heads")
            start = stop

    for column, name in enumerate(("governors", "roles")):
        folder.stream_array(name, heads.shape, np.int32, linked(column))


def relation_names(relations: Relations, codes: pl.Series) -> pl.Series:
    names = {code: relations.name(code) for code in codes.unique()}
    return codes.replace_strict(names, return_dtype=pl.String)
