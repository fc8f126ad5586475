"""Idiom scores against human ratings, beside gensim's.

    python benchmarks/quality.py DIR --data GOLD_DIR

DIR is the output of build.py. Spearman is given for each whole set, for the half that the
defaults were tuned on (an even CRC-32 of the phrase) and for the other half. A phrase that cannot
be scored is ranked at the median.
"""

import argparse
import zlib
from pathlib import Path

import numpy as np
from measuring import report
from scipy.stats import spearmanr

import phrasespace


def compound_sets(data):
    return {name: phrasespace.read_dataset(name, data) for name in ("reddy++", "farahmand")}


def gensim_scores(vectors, phrases):
    """The cosine of the joined phrase with the sum of its words' unit vectors."""
    for phrase in phrases:
        words = phrase.lower().split()
        known = all(key in vectors for key in ["_".join(words), *words])
        summed = vectors.get_mean_vector(words, post_normalize=True) if known else None
        yield vectors.get_vector("_".join(words), norm=True) @ summed if known else np.nan


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("built", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_args()
    space = phrasespace.load(options.built / "space")
    scorers = {"phrasespace": lambda phrases: space.idioms(phrases)["score"].to_numpy()}
    if (options.built / "gensim.bin").exists():
        from gensim.models import KeyedVectors

        vectors = KeyedVectors.load_word2vec_format(options.built / "gensim.bin", binary=True)
        scorers["gensim"] = lambda phrases: np.array(list(gensim_scores(vectors, phrases)))
    rows = []
    for name, table in compound_sets(options.data).items():
        gold = table["gold"].to_numpy()
        tuning = np.array([zlib.crc32(phrase.encode()) % 2 == 0 for phrase in table["phrase"]])
        halves = {"whole": tuning | ~tuning, "tuning half": tuning, "other half": ~tuning}
        for tool, scorer in scorers.items():
            scores = scorer(table["phrase"].to_list())
            filled = np.where(np.isnan(scores), np.nanmedian(scores), scores)
            found = {half: spearmanr(filled[at], gold[at])[0] for half, at in halves.items()}
            rows.append({"set": name, "tool": tool, "scored": np.mean(~np.isnan(scores)), **found})
    report(rows)


if __name__ == "__main__":
    main()
