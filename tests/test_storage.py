import json
import shutil

import pytest
from conftest import planted_documents

import phrasespace
from phrasespace import storage
from phrasespace.corpus import candidates, shards
from phrasespace.errors import InputError
from phrasespace.vectors import contexts, counting


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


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
