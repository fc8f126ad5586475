"""The ways of a large build, on a small corpus: every limit is lowered until it is met."""

import itertools
import random
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from conftest import differences, planted_documents
from polars.testing import assert_frame_equal

import phrasespace
from phrasespace import building
from phrasespace.corpus import candidates, index, indexing, leaders, postings, shards
from phrasespace.corpus.association import MEASURES
from phrasespace.errors import InputError, PhrasespaceWarning
from phrasespace.idioms import survey
from phrasespace.storage import Folder, columns, spilling
from phrasespace.storage.resuming import Pieces
from phrasespace.storage.spilling import Spill
from phrasespace.vectors import contexts, links
from phrasespace.web import completion

pytestmark = pytest.mark.filterwarnings("ignore:The corpus is small")


def lower_limits(patch):
    patch.setattr(spilling, "ROWS_AT_ONCE", 1500)
    patch.setattr(spilling, "BYTES_AT_ONCE", 0)
    patch.setattr(postings, "_TOKENS_AT_ONCE", 30_000)
    patch.setattr(postings, "_POSTINGS_AT_ONCE", 10_000)
    patch.setattr(index, "_POSITIONS_AT_ONCE", 200)
    patch.setattr(links, "_HELD_AT_ONCE", 50)
    patch.setattr(links, "_COMMON_WORD", 300)
    patch.setattr(leaders, "FEWEST_CANDIDATES", 0)
    patch.setattr(leaders, "IN_A_BAND", 15)


def assert_same_data(first, second):
    for name in first.manifest["files"]:
        stem, kind = name.split(".")
        if kind == "npy":
            np.testing.assert_allclose(
                first.array(stem), second.array(stem), 1e-5, 1e-6, err_msg=name
            )
        else:
            assert_frame_equal(
                first.table(stem),
                second.table(stem),
                check_row_order=stem != "candidates",
                check_column_order=False,
            )
    assert first.manifest["corpus"] == second.manifest["corpus"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        lower_limits(patch)
        path = tmp_path_factory.mktemp("large") / "space"
        yield phrasespace.build(planted_documents(), path, vector_size=12, progress=False)


def test_a_build_in_parts_holds_what_a_build_in_one_piece_does(space, large):
    assert_same_data(space.index.folder, large.index.folder)


@pytest.mark.parametrize("name", ["conllu", "raw"])
def test_a_vocabulary_in_parts_is_the_whole_one(build, shared, monkeypatch, name):
    if name == "raw":
        rng = random.Random(0)
        words = ["".join(rng.choices("abcÉ", k=rng.randint(1, 4))) for _ in range(400)]
        words += ["took", "take", "Taking", "taken", "up", "cats", "cat", "the", ",", "."]
        corpus = [" ".join(rng.choices(words, k=300)) for _ in range(12)]
    else:
        corpus = min(shared("formats/conllu").glob("en*.conllu*"))
    monkeypatch.setattr(shards, "SHARD_CHARACTERS", 2000 if name == "raw" else 100_000)
    whole = build(corpus, vector_size=4, min_count=5).index.folder
    monkeypatch.setattr(spilling, "ROWS_AT_ONCE", len(whole.array("form_words")) // 3)
    parts = build(corpus, vector_size=4, min_count=5).index.folder
    assert_same_data(whole, parts)


def test_a_very_common_first_word_is_shared_out_by_the_second(build, monkeypatch):
    rng = random.Random(0)
    text = [" ".join(rng.choices(["xx", "yy", "zz", "ww", "of"], [9, 2, 1, 1, 1], k=2000))]
    whole = build(text).phrases()
    monkeypatch.setattr(candidates, "_OCCURRENCES_AT_ONCE", 200)
    monkeypatch.setattr(index, "_POSITIONS_AT_ONCE", 100)
    space = build(text)
    assert max(block.parts for block in candidates.first_word_blocks(space.index, 1)) > 2
    assert_frame_equal(space.phrases(), whole)


@pytest.mark.parametrize("measure", MEASURES)
def test_the_leaders_are_the_head_of_the_whole_ranking(space, large, measure):
    assert 15 <= len(leaders.leaders(large.index, measure, None, None)) + 1 < len(space.phrases())
    for top, min_count, length in itertools.product((0, 14, 40), (None, 7, 16), (None, 2, 4)):
        options = {"measure": measure, "min_count": min_count, "length": length, "top": top}
        assert_frame_equal(large.phrases(**options), space.phrases(**options))
    options = {"measure": measure, "containing": "owl", "exclude": ["night owl"], "top": 3}
    assert_frame_equal(large.phrases(**options), space.phrases(**options))


def test_saved_and_cut_sketches_are_the_counted_ones(space, large):
    saved = np.flatnonzero(np.diff(large.index.folder.array("link_offsets")))
    common = large.index.words["word"][int(saved[0])]
    for word, versus in ((common, None), ("owl", common), ("the", None)):
        whole = space.sketch(word, versus=versus)
        assert_frame_equal(large.sketch(word, versus=versus), whole)
        assert_frame_equal(large.sketch(word, versus=versus, top=7), whole.head(7))
        few = whole.filter(pl.int_range(pl.len()).over("relation") < 3)
        assert_frame_equal(large.sketch(word, versus=versus, per_relation=3), few)
    relation, collocate, count, _ = space.sketch(common).row(0)
    assert len(large.concordance(common, collocate=collocate, relation=relation)) == count
    behind = {"term": common, "relation": relation}
    assert_frame_equal(large.concordance(**behind, top=3), space.concordance(**behind).head(3))
    assert large.count("of the") == " ".join(planted_documents()).lower().count("of the ")


def test_a_table_read_in_part_gives_what_the_whole_does(space, monkeypatch):
    monkeypatch.setattr(columns, "ROWS_TO_A_READ", 1)
    monkeypatch.setattr(columns, "ROW_GROUP", 2)
    for query in (
        lambda s: s.concordance("red tapes", top=1, width=1),
        lambda s: s.idioms(["night owls", "zzz", "red tape", "swim pool"]),
        lambda s: s.sketch("owl", top=2),
        lambda s: s.concordance("owl", collocate="night", top=2),
        lambda s: s.most_similar("hawks", 3),
    ):
        assert_frame_equal(query(phrasespace.load(space.path)), query(space))
    words = phrasespace.load(space.path).index.words
    rows = np.array([77, 2, 77, 3, len(space.index.counts) - 1])
    assert words.gather("word", rows).equals(space.index.words["word"].gather(rows))
    assert not words._heads


def test_rare_words_have_means_though_they_are_no_context(build, monkeypatch):
    monkeypatch.setattr(contexts, "CONTEXT_WORDS", 50)
    space = build(planted_documents(), vector_size=12, min_count=5)
    assert len(space.index.folder.array("context_vectors")) == 50 < space.model.size
    idiom, literal = space.idioms(["red tape", "swimming pool"])["score"]
    assert idiom < literal


@pytest.mark.parametrize("rows", [7, 60, 1000])
def test_a_spill_sorts_and_groups_as_a_table_does(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(spilling, "ROWS_AT_ONCE", rows)
    rng = np.random.default_rng(rows)
    table = pl.DataFrame({"a": rng.zipf(2, 200), "b": rng.choice(["x", "é", "Z", ""], 200)})
    table = table.with_row_index()
    spill = Spill.of(table.iter_slices(20), Folder(tmp_path, {}))
    assert any(tmp_path.iterdir()) == (rows < 200)
    keys = -pl.col("a"), "b"
    assert_frame_equal(pl.concat(spill.sorted(*keys)), table.sort(keys, maintain_order=True))
    groups = list(spill.grouped("a"))
    assert sum(group["a"].n_unique() for group in groups) == table["a"].n_unique()
    assert_frame_equal(pl.concat(groups).sort("index"), table)


KILLED = """
import os, signal, sys
import phrasespace
from conftest import planted_documents
from phrasespace.corpus import shards

def texts():
    yield from planted_documents()[:2000]
    os.kill(os.getpid(), signal.SIGKILL)

shards.SHARD_CHARACTERS = 100_000
phrasespace.build(texts(), sys.argv[1], vector_size=12, workers=1)
"""


def count_calls(monkeypatch, module, name, fail_at=None):
    calls, real = [], getattr(module, name)

    def counted(*args, **kwargs):
        calls.append(args)
        if len(calls) == fail_at:
            raise KeyboardInterrupt
        return real(*args, **kwargs)

    counted.__name__ = name
    monkeypatch.setattr(module, name, counted)
    return calls


def test_a_killed_build_resumes_from_its_shards(tmp_path, monkeypatch):
    path = tmp_path / "space"
    killed = subprocess.run([sys.executable, "-c", KILLED, path], cwd=Path(__file__).parent)
    assert killed.returncode == -signal.SIGKILL
    with pytest.raises(InputError, match="unfinished"):
        phrasespace.load(path)
    kept = Pieces(tmp_path / ".space.partial/work/shards")
    first, *others = kept.names()
    (kept.path / first / "tokens.npy").write_bytes(b"cut")

    monkeypatch.setattr(shards, "SHARD_CHARACTERS", 100_000)
    written = count_calls(monkeypatch, indexing, "write_shard")
    phrasespace.build(planted_documents(), path, vector_size=12, progress=False)
    assert len(others) > 1
    assert len(written) + len(others) == written[-1][0].number + 1
    assert [each.name for each in tmp_path.iterdir()] == ["space"]
    fresh = phrasespace.build(planted_documents(), tmp_path / "new", vector_size=12, progress=False)
    assert differences(path, fresh.path) == []


@pytest.mark.parametrize("change", ["nothing", "a setting", "the text"])
def test_a_stopped_build_keeps_only_the_steps_that_still_hold(tmp_path, monkeypatch, change):
    monkeypatch.setattr(shards, "SHARD_CHARACTERS", 50_000)
    monkeypatch.setattr(candidates, "_OCCURRENCES_AT_ONCE", 5_000)
    texts, options = planted_documents()[:800], {"vector_size": 5, "progress": False, "workers": 1}
    blocks = count_calls(monkeypatch, survey, "_contiguous", fail_at=3)
    with pytest.warns(PhrasespaceWarning, match="is kept"), pytest.raises(KeyboardInterrupt):
        phrasespace.build(texts, tmp_path / "resumed", **options)

    options |= {"window": 2} if change == "a setting" else {}
    texts[-1] += " Zebra." * (change == "the text")
    written = count_calls(monkeypatch, indexing, "write_shard")
    steps = count_calls(monkeypatch, building, "save_thesaurus")
    resumed = phrasespace.build(texts, tmp_path / "resumed", **options)
    assert (len(written), len(steps)) == (change == "the text", change != "nothing")
    everything = len(candidates.first_word_blocks(resumed.index, 5))
    assert len(blocks) - 3 == everything - 2 * (change == "nothing")
    fresh = phrasespace.build(texts, tmp_path / "fresh", **options)
    assert differences(resumed.path, fresh.path) == []


def test_a_large_space_offers_its_commonest_terms(space, monkeypatch):
    every = completion.Terms.of_space(space).complete("", 10**6)
    monkeypatch.setattr(completion, "MOST_TERMS", 60)
    offered = completion.Terms.of_space(space).complete("", 10**6)
    assert 50 < len(offered) < 60 < len(every)
    assert_frame_equal(offered, every.head(len(offered)))


def test_two_workers_may_make_one_piece(tmp_path):
    pieces = Pieces(tmp_path)

    def write(number, folder):
        folder.save_array("number", np.array([number]))
        if number == 1:
            pieces.make(write, ("piece", 2))

    assert pieces.open(pieces.make(write, ("piece", 1))).array("number") == 2
    assert [path.name for path in tmp_path.iterdir()] == ["piece"]
