"""Loading a text file of vectors and finding neighbours in it, beside gensim.

    python benchmarks/vector_files.py [--rows 400000]

The file is random, with GloVe's five decimals. Both tools have it in the page cache.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from gensim.models import KeyedVectors
from measuring import report, timed

from phrasespace import load
from phrasespace.vectors.formats import write_vectors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=400_000)
    rows = parser.parse_args().rows
    keys = [f"word{number}" for number in range(rows)]
    vectors = (0.4 * np.random.default_rng(0).standard_normal((rows, 300), np.float32)).round(5)
    queries = keys[:: max(rows // 1000, 1)]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "vectors.txt")
        write_vectors([(pl.Series(keys), vectors)], path)
        ours, our_load = timed(lambda: load(path))
        theirs, their_load = timed(lambda: KeyedVectors.load_word2vec_format(path))
    found, our_search = timed(lambda: ours.most_similar(queries))
    expected, their_search = timed(lambda: [theirs.most_similar(query) for query in queries])
    same = found["text"] == pl.Series([key for each in expected for key, _ in each])
    print(f"The neighbours agree in {same.mean():.2%} of places.")
    times = {"load": (our_load, their_load), f"{len(queries)} queries": (our_search, their_search)}
    report(
        [
            {"work": work, "phrasespace": a, "gensim": b, "times as fast": b / a}
            for work, (a, b) in times.items()
        ]
    )


if __name__ == "__main__":
    main()
