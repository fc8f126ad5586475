"""Time every feature through Python, the command line and the page, beside its peer.

    python benchmarks/speed.py --work DIR [--corpus FILE...] [--space SPACE] [--model MODEL...]

docs/speed.md gives the method, and `--docs` puts the table there. The cases are in `timing/`.
"""

import argparse
import compileall
import os
import sys
import traceback
import warnings
from contextlib import closing
from pathlib import Path

from timing import annotating, building, encoding, learning, querying, serving, table  # noqa: F401
from timing.cases import CASES, Absent
from timing.clock import measure
from timing.inputs import Inputs

import phrasespace

FEATURES = (
    "demo build info phrases idioms explain concordance sketch senses similar similarity encode "
    "train distill export sentiment evaluate reproduce bws serve"
).split()


def parse():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--work", type=Path, required=True, help="keeps inputs, models and rows for later runs")
    add("--corpus", nargs="+", default=[], help="English, a paragraph a line; default: the demo's")
    add("--space", help="the large space; without it, those rows are not measured")
    add("--model", nargs="+", default=[], help="from ordered, distill, cosmo or sentiment fit")
    add("--data", help="the rated sets; default: $PHRASESPACE_DATA")
    add("--teacher", default="sentence-transformers/all-MiniLM-L6-v2")
    add("--build-words", type=int, default=2_000_000, help="the size of the larger timed build")
    add("--only", nargs="*", choices=FEATURES, default=FEATURES, metavar="FEATURE")
    add("--matching", default="", metavar="TEXT", help="only the rows whose input has this text")
    add("--resume", action="store_true", help="keep the rows that are already measured")
    add("--docs", action="store_true", help="put the table in docs/speed.md")
    return parser.parse_args()


def main():
    options, failed = parse(), False
    warnings.simplefilter("ignore", phrasespace.PhrasespaceWarning)
    # The peers were installed with their bytecode, and a checkout may have none.
    compileall.compile_dir(Path(phrasespace.__file__).parent, quiet=2)
    os.environ.pop("PYTHONUNBUFFERED", None)
    cases = sorted(CASES, key=lambda case: FEATURES.index(case.feature))
    with closing(Inputs(options)) as inputs:
        rows = table.Rows(options.work / "rows.json", [case.key for case in cases])
        for case in cases:
            chosen = case.feature in options.only and options.matching in case.label
            if not chosen or (options.resume and rows.is_whole(case.key)):
                continue
            try:
                row = measure(case.prepare(inputs), inputs)
            except Absent as reason:
                row = {"missing": str(reason)}
            except (Exception, SystemExit):
                traceback.print_exc()
                row, failed = {"missing": "it failed"}, True
            rows.save(case.key, row)
            print(table.line(case.key, row), file=sys.stderr, flush=True)
        text = f"{inputs.described()}\n\n{rows.markdown()}"
    print(text)
    if options.docs:
        table.fill(Path(__file__).parents[1] / "docs/speed.md", text)
    sys.exit(failed)


if __name__ == "__main__":
    main()
