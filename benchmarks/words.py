"""Sketches, thesaurus entries and dynamic prototypes in a loaded space, for common and rare words.

    python benchmarks/words.py SPACE [WORD...]

One query of each kind comes first and is not timed, since it reads the space's tables.
"""

import argparse
import time

from measuring import report

import phrasespace


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("space")
    parser.add_argument("words", nargs="*", default=["time", "year", "state", "house", "owl"])
    options = parser.parse_args()
    space = phrasespace.load(options.space)
    dynamic = phrasespace.load(space, compose="dynamic")
    queries = {
        "sketch": space.sketch,
        "thesaurus": space.thesaurus,
        "dynamic prototype": lambda word: dynamic.encode(f"{word} people"),
        "senses": space.senses,
    }
    rows = []
    for word in ["water", *options.words]:
        rows.append({"word": word, "count": space.count(word)})
        for name, query in queries.items():
            start = time.perf_counter()
            query(word)
            rows[-1][name] = time.perf_counter() - start
    report(rows[1:])


if __name__ == "__main__":
    main()
