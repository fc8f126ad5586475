"""A single output file is whole or as it was, whatever happens to its writer or its disk."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import polars as pl
import pytest
from conftest import TOPICS

from phrasespace.annotation import bws
from phrasespace.annotation.opening import best_worst_study, open_study
from phrasespace.annotation.results import Results
from phrasespace.errors import InputError
from phrasespace.files import replacing
from phrasespace.matrices.automata import Arc, WeightedAutomaton
from phrasespace.output import save_table

resource = pytest.importorskip("resource")

TABLE = pl.DataFrame({"n": range(1000)})
AUTOMATON = WeightedAutomaton([1], [1], [Arc(0, f"s{n}", 0, 1) for n in range(500)])
WRITERS = {
    "out.npy": lambda space, path: space.encode_to(TOPICS["birds"] * 9, path),
    "out.txt": lambda space, path: space.export(path),
    "out.bin.gz": lambda space, path: space.export(path),
    "out.csv": lambda _, path: save_table(TABLE, path),
    "out.json": lambda _, path: save_table(TABLE, path),
    "out.fst": lambda _, path: AUTOMATON.save(path),
}


@contextmanager
def disk_full_after(size):
    """Writing past this many bytes of any file fails, as it does on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_leaves_the_old_file(space, tmp_path, name):
    path = tmp_path / name
    WRITERS[name](space, path)
    old = path.read_bytes()
    message = f"{name} could not be written: .* is unchanged"
    with pytest.raises(OSError, match=message), disk_full_after(len(old) // 2):
        WRITERS[name](space, path)
    assert (os.listdir(tmp_path), path.read_bytes()) == ([name], old)


def test_a_killed_writer_leaves_the_old_file_and_the_next_one_clears_up(write, tmp_path):
    path = write("out.csv", "old")
    script = (
        "import os, sys; from phrasespace.files import replacing\n"
        "with replacing(sys.argv[1]) as scratch: scratch.write_text('ha'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert path.read_text() == "old"
    save_table(TABLE, path)
    assert os.listdir(tmp_path) == ["out.csv"]


def test_two_writers_never_mix(tmp_path):
    def write(letter):
        with replacing(tmp_path / "out") as scratch, scratch.open("ab", buffering=0) as file:
            for _ in range(1000):
                file.write(letter)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, [b"a", b"b", b"c"]))
    assert (tmp_path / "out").read_bytes() in (b"a" * 1000, b"b" * 1000, b"c" * 1000)


def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="a device or a pipe"):
        save_table(TABLE, tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()


@pytest.fixture
def study(tmp_path):
    with best_worst_study(bws.tuples(range(40), factor=0.5), tmp_path / "a.sqlite") as study:
        yield study


def test_a_full_disk_refuses_an_answer_and_takes_it_later(study):
    study.start(token := study.invite())
    study.answer(token, study.turn(token).number, [0, 1])
    number = study.turn(token).number
    # An InputError would be shown to the annotator as their own mistake.
    with pytest.raises(OSError, match=r"a\.sqlite could not be .*written"), disk_full_after(1):
        study.answer(token, number, [2, 3])
    assert len(Results(study).answers) == 1
    study.answer(token, number, [2, 3])
    assert len(Results(study).answers) == 2


def test_a_cut_study_is_named_and_left_alone(study):
    study.store.close()
    cut = study.store.path.read_bytes()[:20_000]
    study.store.path.write_bytes(cut)
    with pytest.raises(InputError, match=r"a\.sqlite cannot be opened as a study: .*malformed"):
        open_study(study.store.path)
    assert study.store.path.read_bytes() == cut
