"""Spectral learning of a weighted automaton from scored strings (Balle and Mohri 2015).

The Hankel matrix H[p, s] = f(ps) of a function with n states has rank n. Factoring it as H = PS
gives each symbol's matrix as P⁺ H_σ S⁺, where H_σ[p, s] = f(pσs).
"""

from collections.abc import Iterable, Mapping
from itertools import count, product

import numpy as np

from phrasespace.encoder import as_texts
from phrasespace.errors import InputError, check_range, counted, warn
from phrasespace.matrices import symbols
from phrasespace.matrices.model import MatrixModel

_NEGLIGIBLE = 1e-8


def learn_automaton(
    scored: Mapping[str, float] | Iterable[tuple[str, float]],
    *,
    states: int | None = None,
    splitting: str = "spaces",
) -> MatrixModel:
    """The automaton of a function, from its values on every string up to some length.

    Strings of up to 2n - 1 symbols are enough for n states, and longer ones average out noise.
    Only lengths for which every string is given are used. Without `states`, there are as many as
    the rank of the Hankel matrix, which is right only for scores without noise.
    """
    check_range("states", states, 1)
    symbols.check_splitting(splitting)
    texts, scores = symbols.texts_and_scores(scored)
    split, names = symbols.split(list(as_texts(texts)), splitting)
    given: dict[tuple[int, ...], list[float]] = {}
    for row, score in enumerate(scores):
        given.setdefault(tuple(split[row].tolist()), []).append(score)
    values = {string: sum(each) / len(each) for string, each in given.items()}
    if not np.isfinite(list(values.values())).all():
        raise InputError("Every score must be a finite number.")
    alphabet = sorted(range(len(names)), key=names.__getitem__)

    def strings(longest: int) -> list[tuple[int, ...]]:
        return [each for length in range(longest + 1) for each in product(alphabet, repeat=length)]

    if not alphabet:
        raise InputError("There are no strings to learn from.")
    lacking = next(
        s for length in count() for s in product(alphabet, repeat=length) if s not in values
    )
    complete = len(lacking) - 1
    shown = (
        repr((" " * (splitting != "characters")).join(names.gather(list(lacking))))
        if lacking
        else "the empty string"
    )
    if complete < 1:
        raise InputError(f"Every string up to some length is needed, and {shown} has no score.")
    if unused := sum(len(string) > complete for string in values):
        warn(
            f"{counted(unused, 'string')} of over {complete} symbols are not used: "
            f"{shown} has no score."
        )
    prefixes, suffixes = strings((complete - 1) // 2), strings(complete // 2)

    def hankel(*middle: int) -> np.ndarray:
        return np.array([[values[p + middle + s] for s in suffixes] for p in prefixes], float)

    whole = hankel()
    left, singular, right = np.linalg.svd(whole, full_matrices=False)
    rank = int((singular > _NEGLIGIBLE * singular[0]).sum())
    if rank < (states or 1):
        raise InputError(f"Strings of up to {complete} symbols show only {counted(rank, 'state')}.")
    basis = right[: states or rank].T
    inverse = (left[:, : states or rank] / singular[: states or rank]).T
    return MatrixModel(
        {names[symbol]: inverse @ hankel(symbol) @ basis for symbol in alphabet},
        alpha=whole[0] @ basis,
        beta=inverse @ whole[:, 0],
        splitting=splitting,
    )
