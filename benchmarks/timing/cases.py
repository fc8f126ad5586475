"""A case is one row of the table: the same work, done in each way that it can be."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

SIZES = ("small", "large")


class Absent(Exception):
    """A package, data set or space that a case needs is not here."""


@dataclass
class Peer:
    """`opening(*arguments)` loads what the peer needs, and returns the work as a function.

    An argument that is a function is first called with the inputs. With `script`, the opening
    and the work are also timed as a process. `share` is the part of the work that a slow peer is
    given, and its time is scaled up from that.
    """

    name: str
    opening: Callable
    arguments: tuple = ()
    script: bool = True
    share: float = 1


@dataclass
class Work:
    """A function, a command's arguments, and a function that asks the page.

    Each is timed for `calls` calls, and the row gives the time of one. `once` is for work that
    takes too long to repeat. `cold` gives the command an empty Numba cache.
    """

    python: Callable | None = None
    command: list | None = None
    page: Callable | None = None
    peer: Peer | None = None
    calls: int = 1
    once: bool = False
    cold: bool = False
    note: str = ""


class Case(NamedTuple):
    """`prepare(inputs)` gives the `Work`, or a row of figures that are not the time of one job."""

    feature: str
    label: str
    prepare: Callable

    @property
    def key(self):
        return f"`{self.feature}` | {self.label}"


CASES: list[Case] = []


def case(feature, label, **choices):
    """Add a case for each combination of the choices, which also fill in its label."""

    def add(function):
        for values in product(*choices.values()):
            chosen = dict(zip(choices, values, strict=True))
            CASES.append(Case(feature, label.format(**chosen), partial(function, **chosen)))
        return function

    return add
