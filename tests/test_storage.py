import errno
import json
import shutil
import signal
import subprocess
import sys

import polars as pl
import pytest
from conftest import contents, planted_documents

import phrasespace
from phrasespace import storage
from phrasespace.corpus import candidates, shards
from phrasespace.errors import InputError
from phrasespace.vectors import contexts, counting


@pytest.fixture
def copy(space, tmp_path):
    return shutil.copytree(space.path, tmp_path / "copy")


def test_any_number_of_workers_gives_the_same_bytes(build, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_CHARACTERS", 50_000)
    monkeypatch.setattr(counting, "_CONTEXTS_AT_ONCE", 100_000)
    monkeypatch.setattr(counting, "FITTED_WORDS", 50)
    monkeypatch.setattr(contexts, "OCCURRENCES_AT_ONCE", 5_000)
    monkeypatch.setattr(candidates, "_OCCURRENCES_AT_ONCE", 5_000)
    one, many, reseeded = (
        contents(build(planted_documents(), vector_size=5, min_count=5, **options).path)
        for options in ({"workers": 1}, {"workers": 5}, {"workers": -1, "seed": 1})
    )
    assert [name for name in one if one[name] != many[name]] == []
    assert one["word_vectors.npy"] != reseeded["word_vectors.npy"]


def test_hash_seed_and_file_order_change_nothing(command, write, tmp_path):
    documents = planted_documents()
    files = [write(f"{n}.txt", "\n\n".join(documents[n::2])) for n in range(2)]
    command("build", *files, "-o", tmp_path / "a", PYTHONHASHSEED="1", POLARS_MAX_THREADS="1")
    command("build", *files[::-1], "-o", tmp_path / "b", PYTHONHASHSEED="2", LC_ALL="C")
    first, second = contents(tmp_path / "a"), contents(tmp_path / "b")
    assert [name for name in first if first[name] != second[name]] == []


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failed_build_leaves_the_old_space(copy, failure):
    def texts():
        yield "red tape binds"
        raise failure

    before = contents(copy)
    with pytest.raises(failure):
        phrasespace.build(texts(), copy, progress=False)
    assert contents(copy) == before
    assert not list(copy.parent.glob("*partial*"))


@pytest.mark.filterwarnings("ignore:The corpus is small")
def test_an_open_space_outlives_a_rebuild(copy):
    old = phrasespace.load(copy)
    new = phrasespace.build(["green light, red light"], copy, min_count=1, progress=False)
    assert (len(old.concordance("red tape")), new.count("red tape")) == (70, 0)


def test_a_save_killed_between_its_renames_still_opens(copy):
    copy.rename(copy.with_name(".copy.old"))
    assert phrasespace.load(copy).count("red tape") == 70


KILLED_SAVES = """
import itertools, os, signal, sys
import numpy as np
from phrasespace import storage

def save(number):
    with storage.writing(sys.argv[1], "vectors") as folder:
        folder.save_array("first", np.full(3, number))
        folder.save_array("second", np.full(3, number))

def count(event, _):
    changes = event in ("open", "os.rename", "os.remove", "os.rmdir", "os.mkdir")
    if changes and next(calls) == last:
        os.kill(os.getpid(), signal.SIGKILL)

for last in itertools.count():
    save(1)
    if not os.fork():
        calls = itertools.count()
        sys.addaudithook(count)
        save(2)
        os._exit(0)
    killed = os.wait()[1]
    folder = storage.Folder.open(sys.argv[1])
    print(killed, folder.array("first")[0], folder.array("second")[0], flush=True)
    if not killed:
        break
"""


def test_a_kill_at_any_step_of_a_save_leaves_the_old_folder_or_the_new(tmp_path):
    command = [sys.executable, "-W", "ignore", "-c", KILLED_SAVES, tmp_path / "model"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert len(lines) > 10
    assert list(dict.fromkeys(lines)) == [f"{signal.SIGKILL} 1 1", f"{signal.SIGKILL} 2 2", "0 2 2"]
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


FULL_DISK = """
import resource, sys
from phrasespace.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
main()
"""


def test_a_disk_that_fills_leaves_the_old_space_and_says_so(copy, write):
    before, text = contents(copy), write("a.txt", "\n".join(planted_documents()))
    command = [sys.executable, "-c", FULL_DISK, "build", text, "-o", copy]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1] == (
        f"Error: {copy} could not be written: File too large. What was there is unchanged."
    )
    assert contents(copy) == before
    assert sorted(path.name for path in copy.parent.iterdir()) == ["a.txt", "copy"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("name", ["table.parquet", "array.npy"])
def test_a_full_disk_is_one_error_whoever_was_writing(tmp_path, name):
    def save():
        with storage.writing(tmp_path / "model", "vectors") as folder:
            (folder.path / name).symlink_to("/dev/full")
            folder.save_table("table", table := pl.DataFrame({"n": range(10_000)}))
            folder.save_array("array", table.to_numpy())

    with pytest.raises(phrasespace.PhrasespaceError, match="not be written: No space") as caught:
        save()
    assert caught.value.errno == errno.ENOSPC
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("manifest.json", lambda data: data[:100], "manifest.json is missing or cut"),
        ("manifest.json", lambda data: data.replace(b'"files"', b'"x"'), "no valid 'files'"),
        ("tokens.npy", lambda data: bytes(len(data)), "tokens.npy cannot be read"),
        ("idioms.parquet", lambda data: data[:-99] + bytes(99), "idioms.parquet does not end"),
    ],
)
def test_damage_that_keeps_the_size_is_named(copy, name, damage, message):
    (copy / name).write_bytes(damage((copy / name).read_bytes()))
    with pytest.raises(InputError, match=f"is damaged: .*{message}"):
        phrasespace.load(copy)


def test_a_newer_format_is_not_replaced(copy):
    manifest = json.loads((copy / "manifest.json").read_text()) | {"format_version": 99}
    (copy / "manifest.json").write_text(json.dumps(manifest))
    before = contents(copy)
    with pytest.raises(InputError, match=r"format version 99.*not replaced"):
        phrasespace.build(["red tape"], copy)
    assert contents(copy) == before


def test_other_peoples_files_are_never_replaced(copy, write):
    for kept in (write("mine/manifest.json", "{}"), write("copy/notes.txt", "mine")):
        with pytest.raises(InputError, match="not replaced"):
            phrasespace.build(["red tape"], kept.parent)
        assert kept.exists()


def test_two_writers_cannot_share_a_target(copy):
    with storage.writing(copy, "space"), pytest.raises(InputError, match="Another process"):
        phrasespace.build(["red tape"], copy)


def test_what_cannot_be_opened_says_why(copy, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        phrasespace.load(tmp_path / "nothing")
    with pytest.raises(InputError, match="not a phrasespace space"):
        phrasespace.load(tmp_path)
    (copy / "tokens.npy").write_bytes(b"cut")
    with pytest.raises(InputError, match=r"tokens\.npy has 3 bytes"):
        phrasespace.load(copy)
    (copy / "tokens.npy").unlink()
    with pytest.raises(InputError, match=r"tokens\.npy is missing"):
        phrasespace.load(copy)
    manifest = json.loads((copy / "manifest.json").read_text()) | {"format_version": 99}
    (copy / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="format version 99"):
        phrasespace.load(copy)


@pytest.mark.parametrize(
    "options",
    [{"workers": 0}, {"min_count": 0}, {"exponent": 2}, {"language": "English"}, {"format": "xml"}],
)
def test_impossible_settings_are_refused_at_once(tmp_path, options):
    with pytest.raises(InputError, match=next(iter(options))):
        phrasespace.build(["red tape"], tmp_path / "space", **options)
    assert not list(tmp_path.iterdir())
