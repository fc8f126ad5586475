"""Whole-process times of the commands, on their second run, and of the demo on its first.

python benchmarks/queries.py SPACE --data GOLD_DIR
"""

import argparse
import tempfile
from pathlib import Path

from measuring import PHRASESPACE, report, run

import phrasespace


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("space")
    parser.add_argument("--data", required=True)
    options = parser.parse_args()
    space, rows = options.space, []
    with tempfile.TemporaryDirectory() as scratch:
        listed = Path(scratch, "phrases.txt")
        listed.write_text("\n".join(phrasespace.read_dataset("farahmand", options.data)["phrase"]))
        commands = {
            "--help": ["--help"],
            "info": ["info", space],
            "phrases": ["phrases", space],
            "idioms": ["idioms", space],
            "idioms --phrases, 1,042": ["idioms", space, "--phrases", listed],
            "explain": ["explain", space, "red tape"],
            "explain, frequent": ["explain", space, "took place"],
            "concordance": ["concordance", space, "red tape"],
            "concordance the, sorted": ["concordance", space, "the", "--sort", "right"],
            "similar": ["similar", space, "red tape"],
            "similarity": ["similarity", space, "law school", "school law"],
            "encode, 1,042": ["encode", space, listed, "-o", Path(scratch, "out.npy")],
            "evaluate, every set": ["evaluate", space, "--data", options.data],
        }
        for name, arguments in commands.items():
            run([*PHRASESPACE, *arguments])
            rows.append({"command": name, **run([*PHRASESPACE, *arguments])._asdict()})
        demo = run([*PHRASESPACE, "demo", "-o", Path(scratch, "demo")], NUMBA_CACHE_DIR=scratch)
    report([*rows, {"command": "demo, nothing compiled", **demo._asdict()}])


if __name__ == "__main__":
    main()
