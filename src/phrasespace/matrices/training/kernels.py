"""The losses of chapter 5, and their gradients.

Every parameter is a square matrix in one `table`. An example is a chain of its rows, to be
multiplied. A kernel returns the summed loss, and adds `step` times the gradient of table[row] to
sink[place[row]]. So the sink can be a batch's gradient, or the table itself; a step of 0 only
measures.
"""

import math

import numpy as np
from numba.extending import register_jitable

from phrasespace.matrices.training.lanes import (
    Width,
    add,
    copy,
    fill,
    inner,
    item,
    load,
    multiply,
    spread,
    store,
    total,
    transpose,
)
from phrasespace.work import Kernel, prefetch

# A place in a chain that holds the identity.
PADDING = -1
# What `products` does with a chain's product P and a target T.
DOT = 0  # Logistic loss on <T, P>, with the negatives' losses averaged.
TRACE = 1  # Logistic loss on SHARPNESS tr((T - I)(P - I)) / √length, with all' losses summed.
SQUARED = 2  # (<T, P> - gold)².
# The matrices that `products` needs to work in, beside one for each place in a chain.
SCRATCH = 6
# Small departures from the identity then give firm scores, so that long products stay tame.
SHARPNESS = 100.0


@register_jitable
def _logistic(score: float, positive: bool) -> tuple[float, float]:
    """-log σ(±score), and its slope."""
    margin = score if positive else -score
    small = math.exp(-abs(margin))
    wrong = (small if margin > 0 else 1.0) / (1 + small)
    return math.log(1 + small) + (0.0 if margin > 0 else -margin), -wrong if positive else wrong


@Kernel
def products(
    table: np.ndarray,
    chains: np.ndarray,
    targets: np.ndarray,
    gold: np.ndarray,
    kind: int,
    summed: int,
    sink: np.ndarray,
    place: np.ndarray,
    step: float,
    work: np.ndarray,
    width: Width,
) -> float:
    """Score each chain's product against its targets, of which the first is the positive one.

    If `summed` is not 0, each row has a twin that many rows on. The chain's twins are added, and
    their sum's product with the target's twin joins the score.
    """
    size, length = len(width), chains.shape[1]
    back, turned, result = item(work, length), item(work, length + 1), item(work, length + 2)
    twins, twins_back = item(work, length + 3), item(work, length + 4)
    identity, rows, loss = item(work, length + 5), np.empty(length, np.int64), 0.0
    for example in range(len(chains)):
        used, product, ahead = 0, identity, min(example + 1, len(chains) - 1)
        for slot in range(length):
            prefetch(table, max(chains[ahead, slot], 0))
            row = chains[example, slot]
            if row != PADDING:
                if used:
                    multiply(item(work, used), product, item(table, row), False, width)
                else:
                    copy(item(work, 0), item(table, row), width)
                rows[used], product = row, item(work, used)
                used += 1
        if summed:
            fill(twins, 0, width)
            fill(twins_back, 0, width)
            for slot in range(used):
                add(twins, 1, item(table, rows[slot] + summed), width)
        offset, slopes = 0.0, 0.0
        scale = SHARPNESS / math.sqrt(max(used, 1)) if kind == TRACE else 1.0
        if kind == TRACE:
            transpose(turned, product, width)
            add(turned, -1, identity, width)
            product, offset = turned, inner(turned, identity, width)
        fill(back, 0, width)
        for slot in range(targets.shape[1]):
            row = targets[example, slot]
            prefetch(table, targets[ahead, slot])
            prefetch(sink, place[targets[ahead, slot]])
            score = scale * (inner(item(table, row), product, width) - offset)
            if summed:
                score += inner(item(table, row + summed), twins, width)
            if kind == SQUARED:
                cost, slope = (score - gold[example]) ** 2, 2 * (score - gold[example])
            else:
                cost, slope = _logistic(score, slot == 0)
                if kind == DOT and slot:
                    cost, slope = cost / (targets.shape[1] - 1), slope / (targets.shape[1] - 1)
            loss, slope = loss + cost, scale * slope
            if step:
                slopes += step * slope
                add(back, step * slope, item(table, row), width)
                add(item(sink, place[row]), step * slope, product, width)
                if summed:
                    add(twins_back, step * slope, item(table, row + summed), width)
                    add(item(sink, place[row + summed]), step * slope, twins, width)
        if not step:
            continue
        if kind == TRACE:
            transpose(turned, back, width)
            copy(back, turned, width)
            for i in range(size):
                back[i * size + i] -= slopes
        for slot in range(used - 1, -1, -1):
            row = rows[slot]
            if summed:
                add(item(sink, place[row + summed]), 1, twins_back, width)
            if slot == 0:
                add(item(sink, place[row]), 1, back, width)
                break
            transpose(turned, item(table, row), width)
            multiply(result, item(work, slot - 1), back, True, width)
            add(item(sink, place[row]), 1, result, width)
            multiply(result, back, turned, False, width)
            back, result = result, back
    return loss


@Kernel
def entry_sums(
    table: np.ndarray,
    chains: np.ndarray,
    centre: int,
    negatives: np.ndarray,
    margins: np.ndarray,
    pulls: np.ndarray,
    sink: np.ndarray,
    place: np.ndarray,
    step: float,
    work: np.ndarray,
    width: Width,
) -> float:
    """COSMo as published: -log σ(1ᵀ Q 1) - log σ(-Σ 1ᵀ M C 1), with M at `centre` in the chain.

    No matrices are multiplied: a vector is pushed through from each end. A negative is a row of
    margins[0], which is C 1, and its gradient goes to the same row of `pulls`. Symmetric negatives
    add 1ᵀ C M 1, through margins[1], which is 1ᵀ C.
    """
    size, length, ones, loss = len(width), chains.shape[1], spread(1, width), 0.0
    before, ours, theirs = item(work, length + 1), item(work, length + 2), item(work, length + 3)
    store(item(work, 0), 0, ones)
    for example in range(len(chains)):
        ahead = min(example + 1, len(chains) - 1)
        # The next window is mostly this one moved along, so only its end and centre are new.
        for word in (chains[ahead, centre], chains[ahead, length - 1]):
            prefetch(table, word)
            prefetch(sink, place[word])
        for slot in range(length):
            matrix, left = item(table, chains[example, slot]), item(work, slot)
            row = spread(0, width)
            for i in range(size):
                row += spread(left[i], width) * load(matrix, i, width)
            store(item(work, slot + 1), 0, row)
        cost, slope = _logistic(total(load(item(work, length), 0, width)), True)
        loss += cost
        right = spread(step * slope, width)
        for slot in range(length - 1 if step else -1, -1, -1):
            word, left = chains[example, slot], item(work, slot)
            matrix, out = item(table, word), item(sink, place[word])
            for i in range(size):
                store(out, i, load(out, i, width) + spread(left[i], width) * right)
            if slot:
                for i in range(size):
                    before[i] = total(load(matrix, i, width) * right)
                right = load(before, 0, width)

        word, score = chains[example, centre], 0.0
        matrix, row = item(table, word), spread(0, width)
        for i in range(size):
            row += load(matrix, i, width)
            if len(margins) > 1:
                ours[size + i] = total(load(matrix, i, width))
        store(ours, 0, row)
        for side in range(len(margins)):
            row = spread(0, width)
            for slot in range(negatives.shape[1]):
                row += load(item(margins, side), negatives[example, slot], width)
            store(theirs, side, row)
            score += total(row * load(ours, side, width))
        cost, slope = _logistic(score, False)
        loss += cost
        if not step:
            continue
        out, scale = item(sink, place[word]), spread(step * slope, width)
        for i in range(size):
            row = load(theirs, 0, width)
            if len(margins) > 1:
                row += spread(theirs[size + i], width)
            store(out, i, load(out, i, width) + scale * row)
        for side in range(len(margins)):
            row, pull = scale * load(ours, side, width), item(pulls, side)
            for slot in range(negatives.shape[1]):
                other = negatives[example, slot]
                store(pull, other, load(pull, other, width) + row)
    return loss


@Kernel
def take_margins(matrices: np.ndarray, margins: np.ndarray, width: Width) -> None:
    """Each matrix's row sums, and its column sums if `margins` has room for them."""
    for word in range(len(matrices)):
        matrix, columns = item(matrices, word), spread(0, width)
        for i in range(len(width)):
            margins[0, word, i] = total(load(matrix, i, width))
            columns += load(matrix, i, width)
        if len(margins) > 1:
            store(item(margins, 1), word, columns)


@Kernel
def add_pulls(matrices: np.ndarray, pulls: np.ndarray, width: Width) -> None:
    """Move the matrices by what `entry_sums` gathered for their margins."""
    for word in range(len(matrices)):
        matrix = item(matrices, word)
        across = load(item(pulls, 1), word, width) if len(pulls) > 1 else spread(0, width)
        for i in range(len(width)):
            store(matrix, i, load(matrix, i, width) + across + spread(pulls[0, word, i], width))


@Kernel
def add_rows(table: np.ndarray, rows: np.ndarray, sink: np.ndarray, width: Width) -> None:
    for at in range(len(rows)):
        add(item(table, rows[at]), 1, item(sink, at), width)
