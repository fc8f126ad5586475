"""A sum in float32 stops growing at 2**24 times its terms. No trainer's loss may."""

from contextlib import closing

import numpy as np
import pytest

from phrasespace.matrices.ordered import from_corpus
from phrasespace.matrices.training import kernels, loop, methods
from phrasespace.matrices.training.checkpoints import Checkpoint
from phrasespace.matrices.training.settings import Batched, Settings
from phrasespace.matrices.training.text import Text
from phrasespace.work import Crew

HUGE = 2.0**26


@pytest.fixture
def objective(space, tmp_path):
    def objective(method):
        if method == "ordered":
            return from_corpus.FromCorpus(space.words, from_corpus.OrderedSettings(), Crew())
        kind, defaults = methods._METHODS[method]
        settings = defaults.changed(method, {"size": 6})
        return kind(Text(space.index, 50, None, 0), settings, tmp_path, Crew())

    return objective


@pytest.mark.parametrize("method", [*methods._METHODS, "ordered"])
def test_every_objective_gives_its_loss_in_double_precision(objective, method):
    with closing(objective(method)) as each:
        loss, _ = each.run(each.start(), each.examples(None, 0), np.random.default_rng(0), 0.0)
    assert loss + HUGE**1.5 > HUGE**1.5


def test_the_kernels_add_small_losses_to_a_huge_one(objective):
    pmi, published = objective("pmi"), objective("cosmo as published")
    table, rows = np.zeros_like(published.start()["table"]), np.zeros((101, 1), int)
    with closing(pmi):
        gold = np.r_[HUGE**0.5, np.ones(100)]
        assert pmi.products(table, rows, rows, kernels.SQUARED, 0.0, gold=gold) == HUGE + 100
    # Only the first window has a word with a matrix, and its entries sum to -HUGE.
    table[1, 0, 0], table[2, 0, 0] = 1, -HUGE
    chains = np.zeros((101, 5), np.int32)
    chains[0] = 1, 1, 2, 1, 1
    loss = published.learn(table, chains, rows.astype(np.int32), 0.0)
    assert loss - HUGE == pytest.approx(201 * np.log(2))


def test_the_shared_loop_keeps_counting(tmp_path, capsys, monkeypatch):
    class Steady(loop.Objective):
        settings, blocks, words = Settings(), 101, 1

        def start(self):
            return {}

        def examples(self, block, epoch):
            return block

        def run(self, state, examples, random, rate):
            return np.float32(HUGE if examples == 0 else 1), int(examples == 0)

        def export(self, state):
            return {}

    monkeypatch.setenv("COLUMNS", "200")
    loop.train(Steady(), Checkpoint(tmp_path / "m", {}, resume=False), Crew(progress=True))
    assert f"loss {HUGE + 100:.4f}" in capsys.readouterr().err


def test_the_pytorch_loop_keeps_counting():
    torch = pytest.importorskip("torch")
    from phrasespace.matrices.training.descent import descend, split_rows

    module, first = torch.nn.Linear(1, 1), split_rows(110, 0)[1][0]

    def loss_of(rows):
        return 0 * module.bias.sum() + (HUGE if first in rows else 1)

    record = descend(module, loss_of, 110, Batched(batch_size=1), Crew())
    assert record["held_out_loss"] == (HUGE + 10) / 11
