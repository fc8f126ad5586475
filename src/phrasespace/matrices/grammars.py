"""Matrix grammars, in exact arithmetic (thesis 2.3.2 and 2.3.3).

A sequence is any iterable of symbols; a string is the sequence of its characters.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from phrasespace.errors import InputError
from phrasespace.matrices.constructions import block_diagonal
from phrasespace.matrices.model import MatrixModel


def exact(values: Any) -> np.ndarray:
    """Numbers as Python's own integers and fractions, which never round."""

    def convert(value: Any) -> int | Fraction:
        fraction = Fraction(value.item() if isinstance(value, np.generic) else value)
        return fraction.numerator if fraction.denominator == 1 else fraction

    return np.frompyfunc(convert, 1, 1)(np.array(values, object))


def _exact_matrices(
    matrices: Mapping[str, Any], vectors: Iterable[np.ndarray]
) -> dict[str, np.ndarray]:
    result = {symbol: exact(matrix) for symbol, matrix in matrices.items()}
    shapes = {each.shape for each in result.values()} | {each.shape * 2 for each in vectors}
    if len(shapes) != 1 or len(set(shapes.pop())) != 1:
        raise InputError("A grammar needs square matrices and vectors that are all of one size.")
    return result


def _value(
    matrices: Mapping[str, np.ndarray], alpha: np.ndarray, beta: np.ndarray, sequence: Sequence[str]
) -> Any:
    for symbol in sequence:
        alpha = alpha @ matrices[symbol]
    return alpha @ beta


class Condition(NamedTuple):
    """αᵀMβ ≥ threshold."""

    alpha: Any
    beta: Any
    threshold: Any


class MatrixGrammar:
    """Its language is the sequences whose product meets every condition."""

    def __init__(
        self, matrices: Mapping[str, Any], conditions: Iterable[tuple[Any, Any, Any]]
    ) -> None:
        self.conditions = [Condition(exact(a), exact(b), Fraction(r)) for a, b, r in conditions]
        if not matrices:
            raise InputError("A grammar needs at least one symbol.")
        self.matrices = _exact_matrices(matrices, (v for each in self.conditions for v in each[:2]))
        self.size = len(next(iter(self.matrices.values())))

    def __contains__(self, sequence: Iterable[str]) -> bool:
        symbols = list(sequence)
        return set(symbols) <= self.matrices.keys() and all(
            _value(self.matrices, alpha, beta, symbols) >= threshold
            for alpha, beta, threshold in self.conditions
        )

    def __and__(self, other: "MatrixGrammar") -> "MatrixGrammar":
        """The intersection: both grammars side by side, over the symbols that both have."""
        shared = (symbol for symbol in self.matrices if symbol in other.matrices)
        return MatrixGrammar(
            {each: block_diagonal(self.matrices[each], other.matrices[each]) for each in shared},
            [
                ([*before, *alpha, *after], [*before, *beta, *after], threshold)
                for grammar, before, after in (
                    (self, [], [0] * other.size),
                    (other, [0] * self.size, []),
                )
                for alpha, beta, threshold in grammar.conditions
            ],
        )


class GradedMatrixGrammar:
    """Gives each sequence the value uᵀ M1 ... Mk v."""

    def __init__(self, matrices: Mapping[str, Any], u: Any, v: Any) -> None:
        self.u, self.v = exact(u), exact(v)
        self.matrices = _exact_matrices(matrices, (self.u, self.v))

    def __call__(self, sequence: Iterable[str]) -> Fraction:
        symbols = list(sequence)
        if unknown := set(symbols) - self.matrices.keys():
            raise InputError(f"{min(unknown)!r} is not one of the grammar's symbols.")
        return Fraction(_value(self.matrices, self.u, self.v, symbols))

    def at_least(self, threshold: Any) -> MatrixGrammar:
        return MatrixGrammar(self.matrices, [(self.u, self.v, threshold)])

    def to_model(self, *, splitting: str = "spaces") -> MatrixModel:
        """The same in floating point, as an encoder."""
        return MatrixModel(self.matrices, alpha=self.u, beta=self.v, splitting=splitting)


def from_automaton(
    transitions: Iterable[tuple[Hashable, str, Hashable]],
    initial: Iterable[Hashable],
    final: Iterable[Hashable],
) -> MatrixGrammar:
    """A finite automaton, deterministic or not. The product counts its accepting paths."""
    arcs = list(transitions)
    joined = [state for source, _, target in arcs for state in (source, target)]
    for each in (initial, final):
        if isinstance(each, str) and each not in joined:
            raise InputError(f"{each!r} is not a state of the automaton. Give a list of states.")
    starts, ends = ([each] if isinstance(each, str) else list(each) for each in (initial, final))
    states = list(dict.fromkeys([*starts, *ends, *joined]))
    number = {state: row for row, state in enumerate(states)}
    matrices = {symbol: np.zeros((len(states), len(states)), int) for _, symbol, _ in arcs}
    for source, symbol, target in arcs:
        matrices[symbol][number[source], number[target]] = 1
    alpha, beta = ([int(state in chosen) for state in states] for chosen in (starts, ends))
    return MatrixGrammar(matrices, [(alpha, beta, 1)])


def _is_zero(alpha: Sequence[int], beta: Sequence[int]) -> list[tuple[Any, Any, int]]:
    return [(alpha, beta, 0), (alpha, [-entry for entry in beta], 0)]


def palindromes(alphabet: Iterable[str]) -> MatrixGrammar:
    """Reads a sequence as a number from each end, and asks that the two be equal."""
    symbols = list(dict.fromkeys(alphabet))
    base = len(symbols) + 1
    matrices = {
        symbol: block_diagonal(exact([[1, digit], [0, base]]), exact([[base, digit], [0, 1]]))
        for digit, symbol in enumerate(symbols, 1)
    }
    return MatrixGrammar(matrices, _is_zero([1, 0, 1, 0], [0, 1, 0, -1]))


def equal_runs(symbols: Iterable[str] = "abc") -> MatrixGrammar:
    """aⁿbⁿcⁿ for n > 0, which is not context-free: the regular a⁺b⁺c⁺, with equal counts."""
    size = len(symbols := list(symbols))
    if len(set(symbols)) != size or size == 0:
        raise InputError("The runs need one or more distinct symbols.")
    steps = [(n + stay, symbol, n + 1) for n, symbol in enumerate(symbols) for stay in (0, 1)]
    unit = np.eye(size + 1, dtype=int)
    counting = {symbol: unit + np.outer(unit[-1], unit[n]) for n, symbol in enumerate(symbols)}
    equal = [
        c for n in range(1, size) for c in _is_zero(unit[-1].tolist(), (unit[n] - unit[0]).tolist())
    ]
    return from_automaton(steps, [0], [size]) & MatrixGrammar(counting, equal)
