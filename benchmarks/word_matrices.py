"""Training speed of COSMo and CMOW, beside batched PyTorch versions and gensim's skip-gram.

    python benchmarks/word_matrices.py SPACE [--words 5000000]

All run on the same sentences with every core, after one warm-up. Ours is timed through its whole
loop, with reading, sampling and the held-out loss. PyTorch is given its batches ready made, and
gensim its text in a file, with 300 dimensions, its default window and negatives and no subsampling.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from gensim.models import Word2Vec
from measuring import report, timed
from torch.nn.functional import logsigmoid

import phrasespace
from phrasespace.matrices.training import loop, methods
from phrasespace.matrices.training.checkpoints import Checkpoint
from phrasespace.matrices.training.text import Text
from phrasespace.work import Crew


def chain_product(matrices):
    first, *others = matrices.unbind(1)
    for matrix in others:
        first = first @ matrix
    return first


def cosmo_loss(rows, chains, negatives, words):
    matrices = rows(chains)
    wrong = (matrices[:, 2] @ rows(negatives + words).sum(1)).sum((1, 2))
    return -(logsigmoid(chain_product(matrices).sum((1, 2))) + logsigmoid(-wrong)).mean()


def cmow_loss(rows, chains, targets, words):
    product = chain_product(rows(torch.where(chains < 0, 2 * words, chains)))
    scores = (rows(targets).flatten(2) @ product.flatten(1)[..., None])[..., 0]
    return -(logsigmoid(scores[:, 0]) + logsigmoid(-scores[:, 1:]).mean(1)).mean()


def torch_speed(objective, loss, optimiser):
    """Words a second over two batches, after one more."""
    table = torch.from_numpy(objective.start()["table"])
    table[objective.outside] = torch.eye(20)
    table = torch.nn.Embedding.from_pretrained(table.flatten(1), freeze=False)
    optimiser, random = optimiser(table.parameters(), 0.0003), np.random.default_rng(0)
    batches = list(objective.batches(objective.examples(0, 0)))[:3]
    ready = [
        [torch.from_numpy(x).long() for x in objective.batch(each, random)] for each in batches
    ]

    def rows(ids):
        return table(ids).unflatten(-1, (20, 20))

    def step(batch):
        optimiser.zero_grad()
        loss(rows, *batch, objective.size).backward()
        optimiser.step()

    step(ready[0])
    seconds = timed(lambda: [step(batch) for batch in ready[1:]])[1]
    return sum(len(each.values) for each in batches[1:]) / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("space")
    parser.add_argument("--words", type=int, default=5_000_000)
    options = parser.parse_args()
    index, crew, rows = phrasespace.load(options.space).index, Crew.of(-1), []
    text = Text(index, 30_000, options.words, 0)
    sentences = text.block(0, 1, 0)
    with tempfile.TemporaryDirectory() as scratch:
        lines = Path(scratch, "text")
        lines.write_text("\n".join(" ".join(map(str, sentences[n])) for n in range(len(sentences))))
        model = Word2Vec(vector_size=300, sg=1, sample=0, workers=crew.workers)
        model.build_vocab(corpus_file=str(lines))
        words = len(sentences.values)
        seconds = timed(lambda: model.train(corpus_file=str(lines), total_words=words, epochs=1))[1]
        gensim = words / seconds
        for method, given, loss, optimiser in (
            ("cosmo", {"objective": "published"}, cosmo_loss, torch.optim.SGD),
            ("cmow", {}, cmow_loss, torch.optim.Adam),
        ):
            name, kind, settings = methods.choose(method, given | {"epochs": 1})
            objective = kind(text, settings, Path(scratch), crew)
            objective.run(objective.start(), text.held_out(), np.random.default_rng(0), 1e-4)
            checkpoint = Checkpoint(Path(scratch, method), {}, resume=False)
            ours = words / timed(lambda o=objective, c=checkpoint: loop.train(o, c, crew))[1]
            peer = torch_speed(objective, loss, optimiser)
            speeds = {"words/s": round(ours), "PyTorch": round(peer), "gensim": round(gensim)}
            rows.append(
                {"method": name, **speeds, "× PyTorch": ours / peer, "× gensim": ours / gensim}
            )
    report(rows)


if __name__ == "__main__":
    main()
