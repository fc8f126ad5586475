"""A best-worst design: distinct tuples in which items, and pairs of items, occur equally often.

Shuffled rounds of all the items are cut into tuples. Swaps between two tuples, which keep every
item's count, then lower the sum over pairs of C(times the pair meets, 2). That sum is least when
the pairs' counts differ by at most one, and the search stops there.
"""

import math
from itertools import combinations, count

import numpy as np

from phrasespace.errors import InputError, check_range, counted
from phrasespace.work import Kernel

LARGEST_TUPLE = 10
MOST_PAIRS = 50_000_000
_TWIN_COST = 1000
_REPAIRS = 12
_TEMPERATURES = np.linspace(0.3, 0.1, 20)
_STEPS_AT_A_TEMPERATURE = 10_000_000


def design(items: int, *, size: int = 4, factor: float = 2, seed: int = 0) -> np.ndarray:
    """`factor * items` rows of `size` item numbers."""
    check_range("size", size, 2, LARGEST_TUPLE)
    check_range("factor", factor, 1 / size, 1000)
    check_range("seed", seed, 0)
    tuples = _tuples_for(items, factor)
    if math.comb(items, size) < max(tuples, 1):
        enough = next(n for n in count(size) if math.comb(n, size) >= _tuples_for(n, factor))
        raise InputError(
            f"Too few items: {counted(items, 'item')} can make only "
            f"{counted(math.comb(items, size), 'distinct tuple')} of {size}, and the design needs "
            f"{max(tuples, 1):,}. Give at least {enough} items, or lower --factor or --size."
        )
    if tuples * math.comb(size, 2) > MOST_PAIRS:
        raise InputError(
            f"{tuples:,} tuples of {size} hold more than {MOST_PAIRS:,} pairs, which is the limit. "
            "Lower --factor or --size, or split the items."
        )
    random = np.random.default_rng(seed)
    search = _Search(_rounds(items, size, tuples, random), items, random)
    rows = search.run()
    if len(np.unique(search.keys[rows].sum(axis=1))) < tuples:
        raise InputError(
            f"{tuples:,} distinct tuples were not found among {items} items. "
            "Lower --factor, or try another --seed."
        )
    return random.permuted(random.permutation(rows), axis=1)


def _tuples_for(items: int, factor: float) -> int:
    return math.ceil(round(factor * items, 6))


def _rounds(items: int, size: int, tuples: int, random: np.random.Generator) -> np.ndarray:
    rounds = [random.permutation(items)]
    while (filled := len(rounds) * items) < tuples * size:
        # A tuple that spans two rounds must not get one of its own items again.
        order, begun = random.permutation(items), rounds[-1][items - filled % size :]
        free = np.flatnonzero(~np.isin(order, begun))[: size - len(begun)]
        rounds.append(np.concatenate([order[free], np.delete(order, free)]))
    return np.concatenate(rounds)[: tuples * size].reshape(tuples, size)


def meetings(rows: np.ndarray) -> np.ndarray:
    """For each pair of places in each tuple, how often its two items meet in the whole design."""
    first, second = rows.T[np.array(list(combinations(range(rows.shape[1]), 2))).T]
    pairs = np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
    _, which, counts = np.unique(pairs.ravel(), return_inverse=True, return_counts=True)
    return counts[which].reshape(pairs.shape)


class _Search:
    def __init__(self, rows: np.ndarray, items: int, random: np.random.Generator) -> None:
        self.rows, self.random = rows, random
        # A tuple is known by the sum of its items' random keys, whatever their order.
        self.keys = random.integers(2**59, size=items)
        self.sums = self.keys[rows].sum(axis=1)
        order = np.argsort(rows.ravel(), kind="stable")
        owners = rows.ravel()[order]
        turns = np.arange(rows.size) - np.searchsorted(owners, owners)
        self.homes = np.full((items, turns.max() + 1), -1)
        self.homes[owners, turns] = order // rows.shape[1]
        pairs = math.comb(items, 2)
        each, over = divmod(len(rows) * math.comb(rows.shape[1], 2), pairs)
        self.least_cost = pairs * math.comb(each, 2) + over * each
        self.most_meetings = each + (over > 0)
        self.swap_steps = self.homes.shape[1] * rows.shape[1]

    def run(self) -> np.ndarray:
        """Repair the few places at fault. Only a crowded design needs annealing after that."""
        most_swaps = _STEPS_AT_A_TEMPERATURE // self.swap_steps
        for _ in range(_REPAIRS):
            excess, places = self._faults()
            if excess == 0:
                return self.rows
            excess = self._swap(np.tile(places, 2)[: 10 * most_swaps], 0, excess)
        best = excess, self.rows.copy()
        for temperature in [*_TEMPERATURES, 0]:
            if best[0] == 0:
                break
            places = self.random.integers(self.rows.size, size=min(most_swaps, 300_000))
            excess = self._swap(places, temperature, excess)
            if excess < best[0]:
                best = excess, self.rows.copy()
        return best[1]

    def _faults(self) -> tuple[int, np.ndarray]:
        """The cost above the least possible, and places whose items should move."""
        met, size = meetings(self.rows), self.rows.shape[1]
        _, which, copies = np.unique(self.sums, return_inverse=True, return_counts=True)
        twins = copies[which] - 1
        excess = ((met - 1).sum() + _TWIN_COST * twins.sum()) // 2 - self.least_cost
        pair, row = np.nonzero((met > self.most_meetings) | (twins > 0))
        slots = np.array(list(combinations(range(size), 2)))
        places = row * size + slots[pair, self.random.integers(2, size=len(pair))]
        return int(excess), self.random.permutation(places)

    def _swap(self, places: np.ndarray, temperature: float, excess: int) -> int:
        others = self.random.integers(self.rows.size, size=len(places))
        slack = self.random.exponential(temperature, len(places))
        kernel = _try_swaps.for_steps(len(places) * self.swap_steps)
        state = self.rows, self.homes, self.keys, self.sums
        return int(kernel(*state, places, others, slack, excess))


@Kernel
def _try_swaps(
    rows: np.ndarray,
    homes: np.ndarray,
    keys: np.ndarray,
    sums: np.ndarray,
    places: np.ndarray,
    others: np.ndarray,
    slack: np.ndarray,
    excess: int,
) -> int:
    """Make each swap that raises the cost by at most its slack. `homes` has each item's rows."""
    size = rows.shape[1]
    met = np.zeros(len(keys), np.int64)
    for step in range(len(places)):
        ends = places[step] // size, others[step] // size
        moved = rows[ends[0], places[step] % size], rows[ends[1], others[step] % size]
        clash = False
        for slot in range(size):
            clash |= rows[ends[1], slot] == moved[0] or rows[ends[0], slot] == moved[1]
        if clash:
            continue
        change = 0
        for side in range(2):
            item, old, new = moved[side], ends[side], ends[1 - side]
            new_sum = sums[new] - keys[moved[1 - side]] + keys[item]
            for home in homes[item]:
                if home >= 0 and home != old:
                    change += _TWIN_COST * (
                        int(sums[home] == new_sum) - int(sums[home] == sums[old])
                    )
                    for slot in range(size):
                        met[rows[home, slot]] += 1
            met[item] = met[moved[1 - side]] = 0
            for slot in range(size):
                change += met[rows[new, slot]] - met[rows[old, slot]]
            for home in homes[item]:
                for slot in range(size):
                    met[rows[home, slot]] = 0
        if change > slack[step]:
            continue
        for side in range(2):
            place = others[step] if side == 0 else places[step]
            rows[ends[1 - side], place % size] = moved[side]
            sums[ends[1 - side]] += keys[moved[side]] - keys[moved[1 - side]]
            for turn in range(homes.shape[1]):
                if homes[moved[side], turn] == ends[side]:
                    homes[moved[side], turn] = ends[1 - side]
        excess += change
        if excess == 0:
            break
    return excess
