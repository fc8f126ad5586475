"""The timing command, and the ways of scoring that only many texts take."""

import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import phrasespace

ROOT = Path(__file__).parents[1]


def test_the_timing_command_keeps_its_rows_and_names_what_is_absent(tmp_path):
    def rows(*options):
        command = [sys.executable, ROOT / "benchmarks/speed.py", "--work", tmp_path, *options]
        text = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
        return [line for line in text.splitlines() if line.startswith("| `")]

    (timed,) = rows("--only", "bws", "--matching", "`tuples`, 100 items")
    absent, kept = rows("--only", "phrases", "--matching", "large")
    assert kept == timed
    assert "s |" in timed
    assert "Not measured: no --space was given" in absent


@pytest.mark.filterwarnings("ignore::phrasespace.PhrasespaceWarning")
def test_many_texts_get_the_scores_that_a_few_do():
    scored = {"good": 1, "bad": -1, "not good": -0.5, "isn't bad :)": 0.5, "ΟΔΟΣ": 0.2, "not": 0}
    model = phrasespace.fit_sentiment(scored, method="bag-of-words")
    texts = ["Isn’t  BAD:)", "", " ", "xyzzy !", "not\tgood-bad ", "ΟΔΟΣ xyzzy", "\ud800 good"]
    assert_frame_equal(model.score(texts * 500), pl.concat([model.score(texts)] * 500))
