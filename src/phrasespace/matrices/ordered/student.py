"""The ordered model in PyTorch, and the losses that teach it."""

import numpy as np
import torch
from torch.nn import functional

from phrasespace.matrices.ordered.lessons import GROUP, Lessons
from phrasespace.matrices.ordered.recurrence import Shape
from phrasespace.ragged import Ragged

# The weights of the losses beside the cosine with the teacher's vector.
NEIGHBOUR_WEIGHT, PAIR_WEIGHT, SWAP_WEIGHT, SHARE_WEIGHT = 60.0, 30.0, 60.0, 20.0
# The teacher is weak on order. What it sees between a pair's two orders is made this much larger,
PAIR_GAIN = 3.0
# and a sentence with two of its words swapped is pushed towards this cosine.
SWAPPED_COSINE = 0.85
# Beyond this share of a sentence's squared length, the order part's own coordinates are cut back.
MOST_SHARE = 0.33
# A pair of neighbours counts by the exponential of this times its cosine.
_FOCUS = 5.0


def totals(
    texts: Ragged, added: torch.Tensor, order: torch.Tensor, gates: torch.Tensor, shape: Shape
) -> torch.Tensor:
    """The recurrence on tables of b and of u beside v. All the texts take each step together."""

    def tensor(array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(added.device)

    sums = functional.embedding_bag(
        tensor(texts.values), added, tensor(texts.offsets[:-1]), mode="sum"
    )
    if shape.memory == 0 or texts.sizes.max() < 2:
        return functional.pad(sums, (0, shape.own))
    longest = np.argsort(-texts.sizes, kind="stable")
    steps = [longest[texts.sizes[longest] > step] for step in range(1, texts.sizes.max())]
    places = np.concatenate([texts.offsets[rows] + step for step, rows in enumerate(steps)])
    writers, readers = tensor(texts.values[places]), tensor(texts.values[places + 1])
    u, v = order.chunk(2, dim=1)
    kept = gates.repeat_interleave(tensor(np.array([shape.memory - shape.own, shape.own])), dim=1)
    counts, memories = [len(rows) for rows in steps], list[torch.Tensor]()
    for written, words in zip(
        functional.embedding(writers, u).split(counts), writers.split(counts), strict=True
    ):
        memory = (
            torch.addcmul(written, kept[words], memories[-1][: len(words)]) if memories else written
        )
        memories.append(memory)
    read = torch.cat(memories) * functional.embedding(readers, v)
    ordered = read.new_zeros(len(texts), shape.memory).index_add(
        0, tensor(np.concatenate(steps)), read
    )
    return functional.pad(sums, (0, shape.own)) + functional.pad(
        ordered, (shape.total - shape.memory, 0)
    )


def swap_two(texts: Ragged, weights: np.ndarray, random: np.random.Generator) -> Ragged:
    """Each text with two of its heavier words exchanged."""
    values, starts = texts.values.copy(), texts.offsets[:-1]
    keys = random.random(len(values)) * weights[values]
    ranked = np.lexsort((-keys, texts.rows))
    first, second = ranked[starts], ranked[starts + (texts.sizes > 1)]
    values[first], values[second] = values[second], values[first]
    return Ragged(values, texts.offsets)


class Student:
    def __init__(self, state: dict[str, np.ndarray], shape: Shape, device: torch.device) -> None:
        self.shape, self.device = shape, device
        added, order = np.split(state["table"], [shape.added], axis=1)
        self.added, self.order = (self.tensor(each).requires_grad_() for each in (added, order))
        self.gates, self.weights = self.tensor(state["gates"]), 1 - state["gates"][:, 0]

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.device)

    def state(self) -> dict[str, np.ndarray]:
        table = torch.cat([self.added, self.order], dim=1)
        return {"table": table.numpy(force=True), "gates": self.gates.numpy(force=True)}

    def vectors(self, *parts: Ragged) -> tuple[torch.Tensor, ...]:
        words, texts = Ragged.joined(parts).renumbered()
        rows = torch.from_numpy(words).to(self.device)
        added = functional.embedding(rows, self.added, sparse=True)
        order = functional.embedding(rows, self.order, sparse=True) if self.shape.memory else added
        return totals(texts, added, order, self.gates[rows], self.shape).split(
            list(map(len, parts))
        )

    def copying(self, vectors: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """1 - the cosine with the teacher's vector, summed."""
        return (1 - functional.cosine_similarity(vectors[:, : self.shape.added], targets)).sum()

    def copying_loss(self, lessons: Lessons, rows: np.ndarray) -> torch.Tensor:
        (vectors,) = self.vectors(lessons.texts.take(rows))
        return self.copying(vectors, self.tensor(lessons.targets[rows])) / len(rows)

    def full_loss(
        self,
        lessons: Lessons,
        sentences: np.ndarray,
        others: np.ndarray,
        random: np.random.Generator,
    ) -> torch.Tensor:
        """`sentences` come in whole groups of neighbours."""
        pairs = np.flatnonzero(lessons.swapped[others] >= 0)
        rows = sentences, others, lessons.swapped[others[pairs]]
        swapped = swap_two(lessons.texts.take(sentences[::4]), self.weights**2, random)
        vectors = self.vectors(*map(lessons.texts.take, rows), swapped)
        targets = [self.tensor(lessons.targets[each]) for each in rows]
        loss = sum(map(self.copying, vectors, targets), torch.zeros((), device=self.device))
        whole, short, turned, changed = (functional.normalize(each) for each in vectors)
        if len(sentences):
            loss = loss + NEIGHBOUR_WEIGHT * _neighbour_loss(whole, targets[0])
        if self.shape.memory:
            goal = 1 - PAIR_GAIN * (1 - (targets[1][pairs] * targets[2]).sum(1))
            share = whole[:, self.shape.added :].square().sum(1)
            loss = (
                loss
                + PAIR_WEIGHT * ((short[pairs] * turned).sum(1) - goal).square().sum()
                + SWAP_WEIGHT * ((whole[::4] * changed).sum(1) - SWAPPED_COSINE).square().sum()
                + SHARE_WEIGHT * (share - MOST_SHARE).relu().square().sum()
            )
        return loss / (len(sentences) + len(others))


def _neighbour_loss(vectors: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The variance, within each group, of the gap between our cosines and the teacher's."""
    ours, theirs = (each.unflatten(0, (-1, GROUP)) for each in (vectors, targets))
    cosines = theirs @ theirs.mT
    weights = (_FOCUS * cosines).exp() * (1 - torch.eye(GROUP, device=cosines.device))
    weights /= weights.sum(2, keepdim=True)
    gaps = ours @ ours.mT - cosines
    return (weights * (gaps - (weights * gaps).sum((1, 2), keepdim=True) / GROUP).square()).sum()
