"""One set of grammatical roles for Universal Dependencies, spaCy's labels and ukWaC's.

A preposition is folded into a role: in "roof of the house", *house* depends on *roof* as `of`,
whether the parser made *of* its head or its dependent.
"""

import re
from collections.abc import Sequence

import numpy as np

# Labels that link function words. Their tokens have no role.
_NONE = "det predet aux auxpass aux:pass cop mark case cc preconj punct p expl prep agent root dep"
_NAMES = {
    "subject": "nsubj csubj SBJ sb subj obl:agent",
    "object": "obj dobj OBJ oa nsubj:pass nsubjpass",
    "indirect object": "iobj dative IOBJ da",
    "modifier": "amod compound nmod NMOD nn nk flat",
    "possessor": "poss nmod:poss ag",
    "adverb": "advmod npadvmod obl ADV AMOD VMOD mo neg",
    "number": "nummod quantmod",
    "particle": "prt compound:prt PRT svp",
    "complement": "xcomp ccomp acomp attr oprd pcomp PRD VC oc pd",
    "clause": "acl relcl advcl rc",
    "apposition": "appos app",
    "and/or": "conj COORD cj",
}
_ROLE_OF = {label: name for name, labels in _NAMES.items() for label in labels.split()}
_PREPOSITION_OBJECTS = ("pobj", "PMOD")
_TAKE_CASE = ("nmod", "obl")

_ROLE_OF_ITS_OWN = ("nmod:poss", "obl:agent")

NO_ROLE = 0


def role_name(label: str) -> str | None:
    """The role that a dependency label stands for. An unknown label is a role of its own."""
    base = label.split(":")[0]
    if label.lower() in _NONE.split() or base.lower() in _NONE.split():
        return None
    return _ROLE_OF.get(label) or _ROLE_OF.get(base) or re.sub(r"[_:]", " ", base.lower())


class Roles:
    """Numbers for roles: from 1 for the named ones, and then one for each word as a preposition."""

    def __init__(self, labels: Sequence[str]) -> None:
        others = {role_name(label) for label in labels if label not in _PREPOSITION_OBJECTS}
        self.names = ["", *_NAMES, *sorted(name for name in others if name and name not in _NAMES)]

    def number(self, name: str | None) -> int:
        return self.names.index(name) if name in self.names else NO_ROLE

    def link(
        self, labels: Sequence[str], label_ids: np.ndarray, heads: np.ndarray, words: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each token's distance to its governor and its role, for whole sentences of tokens."""

        def labelled(test: Sequence[bool]) -> np.ndarray:
            return np.array(test, bool)[label_ids]

        here = np.arange(len(heads))
        governors = here + heads
        roles = np.array([self.number(role_name(label)) for label in labels], np.int32)[label_ids]
        # The preposition is the dependent: "case".
        markers = np.flatnonzero(labelled([label == "case" for label in labels]) & (words >= 0))
        takes_case = labelled(
            [
                label.split(":")[0] in _TAKE_CASE and label not in _ROLE_OF_ITS_OWN
                for label in labels
            ]
        )
        markers = markers[takes_case[governors[markers]]]
        roles[governors[markers]] = len(self.names) + words[markers]
        # The preposition is the head, and its own head is the governor.
        objects = np.flatnonzero(labelled([label in _PREPOSITION_OBJECTS for label in labels]))
        above = governors[objects]
        roles[objects] = np.where(words[above] >= 0, len(self.names) + words[above], NO_ROLE)
        # "bitten by the dog" has the same subject as "the dog bit".
        roles[objects[labelled([label == "agent" for label in labels])[above]]] = self.number(
            "subject"
        )
        governors[objects] = above + heads[above]
        roles[objects[governors[objects] == above]] = NO_ROLE
        roles[(governors == here) | (words < 0)] = NO_ROLE
        return np.where(roles == NO_ROLE, 0, governors - here), roles
