"""Running and timing work, and printing what was measured."""

import os
import subprocess
import sys
import time

import polars as pl

from phrasespace.output import as_text

PHRASESPACE = [sys.executable, "-m", "phrasespace"]


def run(command, **environment):
    process = subprocess.run(
        [str(part) for part in command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
    )
    if process.returncode:
        sys.exit(f"{command} failed:\n{process.stderr.decode()}")


def timed(function):
    """A function's result, and the seconds that it took."""
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def report(rows):
    print(as_text(pl.DataFrame(rows)), flush=True)
