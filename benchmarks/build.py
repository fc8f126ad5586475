"""`build` beside gensim, one after the other, on the same files with the same workers.

    python benchmarks/build.py CORPUS_FILE... --output DIR [--data GOLD_DIR]

It leaves DIR/space and DIR/gensim.bin for the other benchmarks. Numba's cache starts empty, so
compile time is in the figure.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from measuring import PHRASESPACE, report, run

import phrasespace


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--data", type=Path, help="the gold sets, whose compounds gensim must join")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    shared = [*options.files, "--workers", options.workers, "--output"]
    peer = [sys.executable, Path(__file__).with_name("gensim_pipeline.py")]
    if options.data:
        tables = (phrasespace.read_dataset(name, options.data) for name in ("reddy++", "farahmand"))
        phrases = [phrase for table in tables for phrase in table["phrase"]]
        (options.output / "compounds.txt").write_text("\n".join(phrases), encoding="utf-8")
        peer += ["--join", options.output / "compounds.txt"]
    with tempfile.TemporaryDirectory() as cache:
        ours = run(
            [*PHRASESPACE, "build", *shared, options.output / "space"], NUMBA_CACHE_DIR=cache
        )
    theirs = run([*peer, *shared, options.output / "gensim.bin"])
    report(
        [
            {"tool": tool, **result._asdict(), "times as fast": theirs.seconds / result.seconds}
            for tool, result in (("phrasespace", ours), ("gensim", theirs))
        ]
    )


if __name__ == "__main__":
    main()
