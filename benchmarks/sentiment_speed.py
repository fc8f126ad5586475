"""Ten folds of Grad-GMSM beside a batched PyTorch version, and scoring beside VADER.

    pip install torch vaderSentiment
    python benchmarks/sentiment_speed.py MODEL --data GOLD_DIR

MODEL is from `sentiment fit`. Each tool is run once on a little input before it is timed.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import torch
from measuring import report, timed
from sentiment_quality import small_table
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import phrasespace
from phrasespace import phrase_sentiment
from phrasespace.evaluation.readers.sentiment import read_sst
from phrasespace.sentiment import methods
from phrasespace.sentiment.data import read_scored

SIZE = 5


def padded(phrases):
    """Word ids in a rectangle, with an identity matrix's id as the padding."""
    texts = phrases.texts
    ids = np.full((len(texts), texts.sizes.max()), len(phrases.words))
    ids[texts.rows, np.arange(len(texts.values)) - texts.offsets[texts.rows]] = texts.values
    return torch.from_numpy(ids), torch.from_numpy(phrases.gold).float()


def torch_scores(matrices, ids):
    gathered = torch.cat([matrices, torch.eye(SIZE)[None]])[ids]
    state = gathered[:, 0, :1]
    for step in range(1, ids.shape[1]):
        state = state @ gathered[:, step]
    return state[:, 0, -1]


def torch_folds(phrases, folds, iterations):
    """The same two stages, each keeping the matrices that do best on its validation rows."""
    for fold in range(folds.max() + 1):
        parts = phrases.take(np.flatnonzero(folds != fold)).compact().holding_out(9, 0)
        best = torch.eye(SIZE) + 0.01 * torch.randn(len(parts[0].words), SIZE, SIZE)
        best[:, 0, -1] = torch.from_numpy(np.nan_to_num(parts[0].lexicon))
        for longest, rate in ((2, 0.01), (99, 0.001)):
            train, held = (padded(p.take(np.flatnonzero(p.texts.sizes <= longest))) for p in parts)
            matrices, lowest = best.clone().requires_grad_(), np.inf
            for _ in range(iterations):
                (((torch_scores(matrices, train[0]) - train[1]) ** 2).sum() / 2).backward()
                with torch.no_grad():
                    matrices -= rate * (matrices.grad + 0.01 * matrices)
                    matrices.grad = None
                    if (error := (torch_scores(matrices, held[0]) - held[1]).abs().sum()) < lowest:
                        best, lowest = matrices.clone(), error


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_args()
    warnings.simplefilter("ignore", phrasespace.PhrasespaceWarning)
    phrases, training = phrase_sentiment.prepare(
        small_table(read_scored(options.data / "sst/train.txt"), 101)
    )
    folds = methods.make_folds(phrases, 10, 0)
    model, vader = phrasespace.load(options.model), SentimentIntensityAnalyzer()
    trees = (read_sst(options.data / f"sst/{split}.txt") for split in ("dev", "test"))
    texts = [text for each in trees for text in each["phrase"]] * 30

    def ours():
        return methods.fold_models("grad-gmsm-identity", phrases, folds, training)

    ours(), torch_folds(phrases, folds, 2), model.score(texts[:5000])
    times = {
        "ten folds, beside PyTorch": (
            timed(ours)[1],
            timed(lambda: torch_folds(phrases, folds, 500))[1],
        ),
        f"{len(texts):,} sentences, beside VADER": (
            timed(lambda: model.score(texts))[1],
            timed(lambda: [vader.polarity_scores(text) for text in texts])[1],
        ),
    }
    report(
        [
            {"work": w, "phrasespace": a, "peer": b, "times as fast": b / a}
            for w, (a, b) in times.items()
        ]
    )


if __name__ == "__main__":
    main()
