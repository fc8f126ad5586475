"""Idiom scores against human ratings, beside gensim's, and the coverage of their interval.

    python benchmarks/quality.py SPACE [VECTORS] --data GOLD_DIR [--methods NAME,...]

VECTORS has the rated phrases as tokens: `phrasespace train cbow SPACE --phrases FILE`. Its score is
the cosine of a phrase with its words' sum. Spearman is given for each whole set, for the half that
the defaults were tuned on (an even CRC-32 of the phrase), for the other half, and with frequency
held fixed. A phrase that cannot be scored is ranked at the median. Average precision is for the
compounds that three or four of Farahmand's judges call idioms.
"""

import argparse
import zlib
from functools import partial

import numpy as np
from measuring import report
from scipy.stats import spearmanr
from sklearn.metrics import average_precision_score

import phrasespace
from phrasespace.corpus.candidates import Phrases, phrases_of
from phrasespace.evaluation.estimates import Bootstrap
from phrasespace.idioms.scoring import Scorer
from phrasespace.ragged import Ragged
from phrasespace.vectors.contexts import ContextMeans


def judge(table, scores, counts):
    gold, filled = (
        table["gold"].to_numpy(),
        np.where(np.isnan(scores), np.nanmedian(scores), scores),
    )
    tuning = np.array([zlib.crc32(phrase.encode()) % 2 == 0 for phrase in table["phrase"]])
    halves = {"whole": tuning | ~tuning, "tuning half": tuning, "other half": ~tuning}
    fixed = Bootstrap(0).estimate("partial spearman", filled, gold, counts).value
    return {
        "scored": np.mean(~np.isnan(scores)),
        **{half: spearmanr(filled[at], gold[at])[0] for half, at in halves.items()},
        "frequency fixed": fixed,
        "with frequency": spearmanr(filled, counts)[0],
        "precision": average_precision_score(gold <= 0.25, -filled) if gold.max() <= 1 else None,
    }


def coverage(space, occurrences):
    """How often the interval from so many random occurrences holds the score from all of them."""
    frequent = space.idioms(min_count=400, length=2)["phrase"].shuffle(seed=0).head(1000)
    _, phrases = next(phrases_of(space.index.look_up(frequent.to_list())))
    scorer, random = Scorer(ContextMeans(space.model)), np.random.default_rng(0)
    draws = (random.choice(phrases.occurrences[n], occurrences, False) for n in range(len(phrases)))
    sample = scorer.score(Phrases(phrases.words, Ragged.of(list(map(np.sort, draws)))))
    return scorer.score(phrases)["score"].is_between(sample["low"], sample["high"]).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("space")
    parser.add_argument("vectors", nargs="?")
    parser.add_argument("--data", required=True)
    parser.add_argument("--methods", default="default")
    options = parser.parse_args()
    space = phrasespace.load(options.space)

    def ours(method, phrases):
        return space.idioms(phrases, method=method)["score"].to_numpy()

    scorers = {method: partial(ours, method) for method in options.methods.split(",")}
    if options.vectors:
        scorers["gensim"] = phrasespace.load(options.vectors, compose="add").literality
    rows = []
    for name in ("reddy++", "farahmand"):
        table = phrasespace.read_dataset(name, options.data)
        phrases = table["phrase"].to_list()
        counts = space.frequencies(phrases)
        for method, scorer in scorers.items():
            rows.append({"set": name, "method": method, **judge(table, scorer(phrases), counts)})
    report(rows)
    report([{"occurrences": n, "95% interval covers": coverage(space, n)} for n in (10, 50)])


if __name__ == "__main__":
    main()
