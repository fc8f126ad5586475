"""Real weighted automata, which are matrix models by another name (thesis 2.3.3)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phrasespace.errors import InputError, at_line, check_choice
from phrasespace.files import PathLike, replacing
from phrasespace.matrices.model import MatrixModel
from phrasespace.tables import Row, read_words

EPSILON = "<eps>"
# OpenFst's own weights are -log of ours. "real" writes ours as they are, negative ones too.
SEMIRINGS = ("log", "real")
# Dense matrices take states² numbers for each symbol.
MOST_NUMBERS = 2**27


class Arc(NamedTuple):
    source: int
    symbol: str
    target: int
    weight: float


@dataclass(frozen=True)
class WeightedAutomaton:
    """States are numbered from 0. A sequence weighs the sum, over its paths, of their products."""

    initial: list[float]
    final: list[float]
    arcs: list[Arc]

    def __post_init__(self) -> None:
        for name in ("initial", "final", "arcs"):  # Each is read more than once.
            object.__setattr__(self, name, list(getattr(self, name)))

    @classmethod
    def of(cls, model: MatrixModel) -> "WeightedAutomaton":
        arcs = [
            Arc(int(i), model.alphabet.symbols[symbol], int(j), float(model.matrices[symbol, i, j]))
            for symbol, i, j in np.argwhere(model.matrices)
        ]
        return cls(model.alpha.tolist(), model.beta.tolist(), arcs)

    def to_model(self, *, splitting: str = "spaces") -> MatrixModel:
        """A matrix for each symbol. Arcs on <eps> are folded into the others."""
        size, symbols = len(self.initial), dict.fromkeys([EPSILON, *(arc[1] for arc in self.arcs)])
        if len(symbols) * size**2 > MOST_NUMBERS:
            raise InputError(
                f"{size:,} states and {len(symbols) - 1:,} symbols need more than "
                f"{MOST_NUMBERS:,} numbers as matrices."
            )
        matrices = {symbol: np.zeros((size, size)) for symbol in symbols}
        for source, symbol, target, weight in self.arcs:
            matrices[symbol][source, target] += weight
        silent, alpha = matrices.pop(EPSILON), np.array(self.initial)
        if silent.any():
            if np.abs(np.linalg.eigvals(silent)).max() >= 1 - 1e-12:
                raise InputError(
                    "A cycle of <eps> arcs weighs 1 or more, so the sums are infinite."
                )
            closure = np.linalg.inv(np.eye(size) - silent)
            alpha, matrices = alpha @ closure, {s: m @ closure for s, m in matrices.items()}
        return MatrixModel(matrices, alpha=alpha, beta=self.final, splitting=splitting)

    def to_openfst(self, *, semiring: str = "log") -> str:
        """An acceptor in OpenFst's text format. Its one start state has <eps> arcs to ours."""
        check_choice("semiring", semiring, SEMIRINGS)
        if spaced := [symbol for _, symbol, _, _ in self.arcs if symbol.split() != [symbol]]:
            raise InputError(f"OpenFst's text format cannot hold the symbol {spaced[0]!r}.")

        def written(weight: float) -> str:
            if semiring == "log" and weight < 0:
                raise InputError("A negative weight has no logarithm. Use the semiring 'real'.")
            return repr(weight if semiring == "real" else 0.0 - math.log(weight))

        start = len(self.initial)
        arcs = [Arc(start, EPSILON, state, w) for state, w in enumerate(self.initial) if w]
        if not arcs:
            raise InputError("No state has an initial weight, so there is no start state to write.")
        lines = [
            f"{i}\t{j}\t{symbol}\t{written(w)}" for i, symbol, j, w in [*arcs, *self.arcs] if w
        ]
        lines += [
            f"{state}\t{written(weight)}" for state, weight in enumerate(self.final) if weight
        ]
        return "\n".join(lines) + "\n"

    def to_dot(self) -> str:
        """A drawing for Graphviz. As in the thesis, a state shows its initial and final weights."""

        def quoted(text: str) -> str:
            return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

        ends = enumerate(zip(self.initial, self.final, strict=True))
        states = (
            f"  {n} [label={quoted(f'{n}, {a:.3g}, {b:.3g}')}, peripheries={1 + bool(b)}];"
            for n, (a, b) in ends
        )
        arcs = (f"  {i} -> {j} [label={quoted(f'{s}/{w:.3g}')}];" for i, s, j, w in self.arcs)
        return "\n".join(["digraph {", "  rankdir=LR;", *states, *arcs, "}"]) + "\n"

    def save(self, path: PathLike, *, semiring: str = "log") -> None:
        text = self.to_openfst(semiring=semiring)
        with replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8")


def read_openfst(
    path: PathLike, *, semiring: str = "log", transducer: bool = False
) -> WeightedAutomaton:
    """OpenFst's text format. The first line's state is the start, and a missing weight is 1.

    A transducer has two labels on each arc, and they must be the same.
    """
    check_choice("semiring", semiring, SEMIRINGS)
    rows = read_words(path)
    if not rows:
        raise InputError(f"{path} is empty.")
    labels = 2 if transducer or any(len(row.cells) == 5 for row in rows) else 1
    states: dict[int, int] = {}
    arcs, final = [], {}

    def numbered(row: Row, cells: Iterable[str]) -> list[int]:
        if not all(cell.isdecimal() and len(cell) < 20 for cell in cells):
            raise at_line(
                path, row.line, "a state must be a number, and fields are parted by spaces."
            )
        return [states.setdefault(int(cell), len(states)) for cell in cells]

    for row in rows:
        cells = row.cells
        if len(cells) <= 2:
            final[numbered(row, cells[:1])[0]] = _weight(cells[1:], semiring, row, path)
        elif len(cells) - labels not in (2, 3) or len(set(cells[2 : 2 + labels])) != 1:
            raise at_line(
                path, row.line, "an arc is source, target, one symbol and an optional weight."
            )
        else:
            source, target = numbered(row, cells[:2])
            arcs.append(
                Arc(source, cells[2], target, _weight(cells[2 + labels :], semiring, row, path))
            )
    ends = [final.get(state, 0.0) for state in range(len(states))]
    return WeightedAutomaton([float(state == 0) for state in range(len(states))], ends, arcs)


def _weight(cells: list[str], semiring: str, row: Row, path: PathLike) -> float:
    try:
        weight = (
            1.0
            if not cells
            else float(cells[0])
            if semiring == "real"
            else math.exp(-float(cells[0]))
        )
    except (ValueError, OverflowError):
        weight = math.nan
    if not math.isfinite(weight):
        raise at_line(path, row.line, f"{cells[0]!r:.40} is not a weight. Is this a transducer?")
    return weight
