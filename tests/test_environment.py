"""No result depends on the hash seed, the locale or the order in which files are listed."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from phrasespace.annotation import questions, ratings
from phrasespace.corpus.readers.pieces import ReadOptions
from phrasespace.corpus.sources import Sources
from phrasespace.evaluation.readers.pairs import read_sts

HERE = Path(__file__).parent
UTF8 = {"PYTHONHASHSEED": "1", "PYTHONUTF8": "1"}
ASCII = {"PYTHONHASHSEED": "2", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def differing(first, second):
    ours, theirs = (
        {path.relative_to(top): path.read_bytes() for path in top.rglob("*") if path.is_file()}
        for top in (first, second)
    )
    assert ours
    return sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))


def test_trainers_and_scorers_give_the_same_bytes(tmp_path):
    pytest.importorskip("gensim")
    script = [sys.executable, HERE / "every_result.py", HERE / "fixtures" / "format-1" / "space"]
    runs = [
        subprocess.Popen([*script, tmp_path / name], env=os.environ | environment)
        for name, environment in (("a", UTF8), ("b", ASCII))
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert differing(tmp_path / "a", tmp_path / "b") == []


def test_agreement_and_example_lines_repeat_exactly(space):
    random = np.random.default_rng(0)
    rows = [(f"r{r}", f"p{n}", random.integers(6)) for r in range(20) for n in range(20)]
    table = pl.DataFrame(rows, ["annotator", "item", "rating"], orient="row")
    figures = (ratings.aggregate(table, min_agreement=-1).agreement for _ in range(5))
    assert len({each.write_csv() for each in figures}) == 1
    assert len({str(questions._examples(space, "falcon glue", 5)) for _ in range(5)}) == 1


def test_commands_take_accents_in_an_ascii_locale(command, write, tmp_path):
    files = [write(f"{name}.txt", f"Un café crème, {name} İstanbul.") for name in ("é", "z", "Ä")]
    command("build", *files, "-o", tmp_path / "à", "--min-count", 1, **UTF8)
    command("build", *files[::-1], "-o", tmp_path / "ü", "--min-count", 1, **ASCII)
    assert differing(tmp_path / "à", tmp_path / "ü") == []
    assert command("concordance", tmp_path / "ü", "CAFÉ", **ASCII).stdout.count("café") == 3


@pytest.mark.parametrize(
    "read",
    [
        lambda folder: list(Sources(folder, ReadOptions("text"))),
        lambda folder: list(Sources(f"{folder}/*/*.txt", ReadOptions("text"))),
        lambda folder: read_sts(folder).rows(),
    ],
)
def test_a_folder_may_list_its_files_in_any_order(write, tmp_path, monkeypatch, read):
    for number, name in enumerate("bac"):
        write(f"STS12-en-test/STS.input.{name}.txt", f"{name}\tb")
        write(f"STS12-en-test/STS.gs.{name}.txt", str(number))
    first, listdir, scandir = read(tmp_path), os.listdir, os.scandir

    class Backwards(list):
        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

    with monkeypatch.context() as patch:
        patch.setattr(os, "listdir", lambda path: listdir(path)[::-1])
        patch.setattr(os, "scandir", lambda path: Backwards(list(scandir(path))[::-1]))
        assert read(tmp_path) == first
