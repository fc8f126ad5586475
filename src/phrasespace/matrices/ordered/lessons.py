"""What a student is taught from: a sample of the corpus, and the teacher's vector for each text."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phrasespace.encoder import unit
from phrasespace.errors import InputError
from phrasespace.matrices.ordered.pieces import INSIDE, Pieces
from phrasespace.matrices.ordered.teacher import Teacher
from phrasespace.ragged import Ragged, offsets_of
from phrasespace.work import Crew

# How the sample is shared out. Half of the pairs are also given with their words swapped.
SHARES = {"sentences": 5 / 14, "pairs": 5 / 14, "phrases": 3 / 14, "words": 1 / 14}
FEWEST_SENTENCES = 100
# Texts are taught in groups of this many that are alike.
GROUP = 64
# The teacher's strongest directions are turned up by their variance to this power.
_EMPHASIS = 0.1
_AT_ONCE = 50_000


@dataclass(frozen=True)
class Lessons:
    """`targets` are centred unit vectors on the teacher's principal axes, strongest last.

    A pair's `swapped` is the row of its words in the other order, and any other text's is -1.
    `singles` has the teacher's vector for each piece alone.
    """

    texts: Ragged
    targets: np.ndarray
    rows: dict[str, np.ndarray]
    swapped: np.ndarray
    singles: np.ndarray

    def groups(self, rows: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
        """Groups of like texts, made by halving along a random two-means direction."""
        done, pending = [], [random.permutation(rows)[: len(rows) // GROUP * GROUP]]
        while pending:
            if len(rows := pending.pop()) <= GROUP:
                done += [rows] * (len(rows) == GROUP)
                continue
            vectors = self.targets[rows, -96:].astype(np.float32)
            direction, some = vectors[0] - vectors[1], vectors[:512]
            for _ in range(2):
                direction = np.sign(some @ direction - np.median(some @ direction)) @ some
            halves = np.split(
                rows[np.argsort(vectors @ direction)], [len(rows) // GROUP // 2 * GROUP]
            )
            pending += map(random.permutation, halves)
        return done


def prepare(
    sample: dict[str, list[str]],
    pieces: Pieces,
    names: list[str],
    size: int,
    teacher: Teacher,
    cache: Path,
    crew: Crew,
) -> Lessons:
    if len(sample["sentences"]) < FEWEST_SENTENCES:
        raise InputError(
            f"The corpus gave {len(sample['sentences'])} distinct sentences, and distilling needs "
            f"{FEWEST_SENTENCES}. Add text, or raise --texts."
        )
    turned = sample["pairs"][: len(sample["pairs"]) // 2]
    sample = sample | {"swapped": [" ".join(re.split("[ -]", pair)[::-1]) for pair in turned]}
    sample = {kind: texts for kind, texts in sample.items() if texts}
    answers = np.concatenate(
        [teacher.answers(texts, cache, crew, f"Teacher: {kind}") for kind, texts in sample.items()]
    )
    alone = [name.removeprefix(INSIDE) or name for name in names]
    singles = teacher.answers(alone, cache, crew, "Teacher: pieces").astype(np.float32)

    some = answers[:: len(answers) // _AT_ONCE + 1].astype(np.float32)
    centre, (variances, axes) = some.mean(axis=0), np.linalg.eigh(np.cov(some.T))
    scales = np.maximum(variances[-size:], 1e-4 * variances[-1]) ** _EMPHASIS
    axes = (axes[:, -size:] * scales).astype(np.float32)
    parts = np.array_split(answers, len(answers) // _AT_ONCE + 1)
    targets = np.concatenate([unit((part - centre) @ axes).astype(np.float16) for part in parts])

    cuts = [pieces.cut(texts).rows for texts in sample.values()]
    texts = Ragged.joined(cuts)
    sizes = texts.sizes
    starts = dict(zip(sample, offsets_of(np.array(list(map(len, cuts)))), strict=False))
    rows = {kind: start + np.arange(len(sample[kind])) for kind, start in starts.items()}
    swapped = np.full(len(texts), -1)
    if turned:
        others = rows.pop("swapped")
        swapped[rows["pairs"][: len(turned)]] = np.where(sizes[others] > 0, others, -1)
    rows = {kind: each[sizes[each] > 0] for kind, each in rows.items()}
    return Lessons(texts, targets, rows, swapped, unit((singles - singles.mean(axis=0)) @ axes))
