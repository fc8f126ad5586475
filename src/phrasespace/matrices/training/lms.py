"""The lifted matrix-space TreeLSTM (Chung et al. 2018), trained on inference pairs.

Its lift layer, H = tanh(v W + B), turns a space's word vector into the word's matrix.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import torch
from torch import nn

from phrasespace.errors import InputError, at_line
from phrasespace.evaluation.datasets import data_folder
from phrasespace.evaluation.readers.pairs import SNLI_LABELS as LABELS
from phrasespace.evaluation.readers.pairs import read_snli
from phrasespace.evaluation.readers.sentiment import DEEPEST_TREE, too_deep
from phrasespace.files import PathLike
from phrasespace.matrices.training.descent import descend, seeded, split_rows
from phrasespace.matrices.training.methods import KIND, save_matrices
from phrasespace.matrices.training.settings import Batched
from phrasespace.storage import check_target
from phrasespace.vectors.space_words import SpaceWords
from phrasespace.work import Crew

FEWEST_PAIRS = 20
_HIDDEN = 512


@dataclass(frozen=True)
class LmsSettings(Batched):
    epochs: int = 20
    learning_rate: float = 0.001
    patience: int = 2
    size: int = 18
    vocabulary: int = 30_000


class Tree(NamedTuple):
    """Nodes are numbered leaves first. Each row of `joins` is a left, a right and their height."""

    leaves: list[str]
    joins: np.ndarray


def read_tree(parse: str) -> Tree | None:
    """A binary parse such as "( ( a dog ) barks )", or None if it is not one."""
    parts = parse.split()
    leaves = [part for part in parts if part not in ("(", ")")]
    joins: list[tuple[int, int, int]] = []
    levels: list[list[tuple[int, int]]] = [[]]
    numbers = iter(range(len(leaves)))
    for part in parts:
        if part == "(":
            levels.append([])
        elif part != ")":
            levels[-1].append((next(numbers), 0))
        elif len(levels) == 1 or len(children := levels.pop()) not in (1, 2):
            return None
        elif len(children) == 1:
            levels[-1] += children
        else:
            (left, low), (right, high) = children
            joins.append((left, right, max(low, high) + 1))
            levels[-1].append((len(leaves) + len(joins) - 1, joins[-1][2]))
    whole = len(levels) == 1 == len(levels[0])
    return Tree(leaves, np.array(joins, np.int64).reshape(-1, 3)) if whole else None


class Network(nn.Module):
    def __init__(self, dimensions: int, size: int) -> None:
        super().__init__()
        self.size, entries = size, size * size
        self.lifting = nn.Linear(dimensions, entries)
        nn.init.normal_(self.lifting.weight, std=size**-0.5)
        self.weight = nn.Parameter(torch.eye(size))
        self.biases = nn.Parameter(torch.zeros(2, size, size))
        self.gates = nn.Linear(2 * entries, 4 * entries)
        self.classifier = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear(4 * entries, _HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, len(LABELS)),
        )

    def lift(self, vectors: torch.Tensor) -> torch.Tensor:
        return torch.tanh(self.lifting(vectors))

    def join(self, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        """Each node is its state and its cell. The candidate is tanh(tanh(W L + B1) R + B2)."""
        first, second = (each[:, 0].reshape(-1, self.size, self.size) for each in (left, right))
        inner = torch.tanh(self.weight @ first + self.biases[0])
        candidate = torch.tanh(inner @ second + self.biases[1]).flatten(1)
        gates = torch.sigmoid(self.gates(torch.cat([left[:, 0], right[:, 0]], 1)))
        take, keep_left, keep_right, give = gates.chunk(4, 1)
        cell = keep_left * left[:, 1] + keep_right * right[:, 1] + take * candidate
        return torch.stack([give * torch.tanh(cell), cell], 1)

    def roots(self, trees: list[Tree], vectors: torch.Tensor) -> torch.Tensor:
        """The state of each tree, given its leaves' vectors in order. Like heights go together."""
        numbers, leaf, node = [], 0, len(vectors)
        for tree in trees:
            leaves, nodes = len(tree.leaves), len(tree.joins)
            numbers.append(np.r_[leaf : leaf + leaves, node : node + nodes])
            leaf, node = leaf + leaves, node + nodes
        children = np.concatenate([n[t.joins[:, :2]] for n, t in zip(numbers, trees, strict=True)])
        heights = np.concatenate([tree.joins[:, 2] for tree in trees])
        place = np.r_[:leaf, leaf + np.argsort(np.argsort(heights, kind="stable"))]
        states = self.lift(vectors)
        states = torch.stack([states, torch.zeros_like(states)], 1)
        for height in range(1, heights.max(initial=0) + 1):
            both = states[place[children[heights == height]]]
            states = torch.cat([states, self.join(both[:, 0], both[:, 1])])
        return states[place[[each[-1] for each in numbers]], 0]

    def forward(self, trees: list[Tree], vectors: torch.Tensor) -> torch.Tensor:
        """Scores for the labels. The premises come first, and then the hypotheses."""
        first, second = self.roots(trees, vectors).chunk(2)
        return self.classifier(torch.cat([first, second, first - second, first * second], 1))


def _find_pairs(pairs: PathLike | None, data: PathLike | None) -> Path:
    """A file, or from a folder of SNLI its training split, and failing that its development one."""
    path = data_folder(data) / "snli" if pairs is None else Path(pairs)
    if pairs is not None and not path.is_dir():
        return path
    for split in ("train", "dev"):
        if found := sorted(path.glob(f"snli*_{split}.jsonl*")):
            return found[0]
    raise InputError(
        f"lms needs parsed inference pairs, and {path} has no snli_1.0_train.jsonl or "
        "snli_1.0_dev.jsonl. Name a file with --pairs. SNLI is at nlp.stanford.edu/projects/snli."
    )


def _read_pairs(path: Path) -> tuple[list[list[Tree]], torch.Tensor]:
    table = read_snli(path)
    if len(table) < FEWEST_PAIRS:
        raise InputError(f"{path} has {len(table)} labelled pairs, and lms needs {FEWEST_PAIRS}.")
    pairs = []
    for line, *parses in table.select("line", "parse_1", "parse_2").rows():
        pairs.append([tree for parse in parses if parse and (tree := read_tree(parse))])
        if len(pairs[-1]) < 2:
            raise at_line(path, line, "a parse is not a binary tree.")
        if any(tree.joins[:, 2].max(initial=0) >= DEEPEST_TREE for tree in pairs[-1]):
            raise too_deep(path, line)
    return pairs, torch.tensor(table["label"].cast(pl.Enum(LABELS)).to_physical().to_list())


def train_lms(
    words: SpaceWords,
    path: PathLike,
    crew: Crew,
    *,
    pairs: PathLike | None = None,
    data: PathLike | None = None,
    **options: Any,
) -> None:
    settings, file = LmsSettings().changed("lms", options), _find_pairs(pairs, data)
    check_target(path, KIND)
    trees, labels = _read_pairs(file)
    leaves = list(dict.fromkeys(leaf for pair in trees for tree in pair for leaf in tree.leaves))
    # A mark or an unknown word has the zero vector, and so the matrix tanh(B).
    found, row_of = words.find(leaves), {leaf: row for row, leaf in enumerate(leaves)}
    vectors = torch.zeros(len(leaves), words.vectors.shape[1])
    vectors.index_add_(0, torch.tensor(found.rows.rows), torch.tensor(words.vectors[found.entries]))
    common = torch.tensor(words.vectors[: settings.vocabulary])

    def scores(rows: np.ndarray) -> torch.Tensor:
        batch = [trees[row][side] for side in (0, 1) for row in rows]
        return network(batch, vectors[[row_of[leaf] for tree in batch for leaf in tree.leaves]])

    def loss_of(rows: np.ndarray) -> torch.Tensor:
        return nn.functional.cross_entropy(scores(rows), labels[rows])

    def lifted() -> dict[str, np.ndarray]:
        return {"matrices": network.lift(common).detach().numpy().reshape(-1, *[settings.size] * 2)}

    with seeded(settings.seed, crew.workers):
        network = Network(vectors.shape[1], settings.size)
        untrained = lifted()
        record = descend(network, loss_of, len(trees), settings, crew)
        held = split_rows(len(trees), settings.seed)[1]
        with torch.no_grad():
            parts = np.array_split(held, len(held) // 256 + 1)
            right = sum(int((scores(rows).argmax(1) == labels[rows]).sum()) for rows in parts)
    run = {"method": "lms", **asdict(settings), "pairs": file.name}
    record["held_out_accuracy"] = right / len(held)
    save_matrices(path, words.index, lifted(), untrained, run, record)
