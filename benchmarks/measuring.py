"""Timing whole processes, and printing what was measured."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

import polars as pl

from phrasespace.output import as_text

PHRASESPACE = [sys.executable, "-m", "phrasespace"]


class Run(NamedTuple):
    seconds: float
    gigabytes: float


def run(command, **environment):
    """Wall time and peak resident memory, which counts mapped files too."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [str(part) for part in command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
    )
    messages = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{messages.decode()}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(time.perf_counter() - start, usage.ru_maxrss * unit / 1e9)


def timed(function):
    """A function's result, and the seconds that it took."""
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def report(rows):
    print(as_text(pl.DataFrame(rows)), flush=True)
