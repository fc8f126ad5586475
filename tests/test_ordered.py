import os
import subprocess
import sys
from functools import reduce

import numpy as np
import pytest
from conftest import TOPICS, planted_documents
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

import phrasespace
from phrasespace import PhrasespaceError, PhrasespaceWarning
from phrasespace.corpus.readers.pieces import ReadOptions
from phrasespace.corpus.sampling import sample_texts
from phrasespace.corpus.sources import Sources
from phrasespace.matrices.ordered import from_corpus, recurrence, vocabulary
from phrasespace.matrices.ordered.sharing import shared
from phrasespace.ragged import Ragged
from phrasespace.work import Crew

SHAPE = recurrence.Shape(added=5, memory=6, total=8)
TEXTS = Ragged.of([np.array(each) for each in ([0, 1, 2, 1, 3], [2], [3, 3], [1, 0, 2])])
NAMES = [
    "[UNK]",
    "a",
    "ab",
    "abc",
    "##b",
    "##c",
    "##bcd",
    "e",
    "##e",
    "中",
    ",",
    "'",
    ".",
    "#",
    "##σ",
]


@pytest.fixture(scope="module")
def model(space, tmp_path_factory):
    return phrasespace.train("ordered", space, tmp_path_factory.mktemp("o") / "m", progress=False)


def parameters():
    random = np.random.default_rng(0)
    return random.standard_normal((4, SHAPE.row), np.float32), random.random((4, 2), np.float32)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("sizes", [(300, 428, 428), (200, 330, 400), (7, 0, 7), (6, 3, 9)])
def test_strips_cover_a_total_of_any_shape(sizes, compiled, monkeypatch):
    monkeypatch.setattr(recurrence, "worth_compiling", lambda _: compiled)
    shape, random = recurrence.Shape(*sizes), np.random.default_rng(0)
    table = random.integers(-127, 128, (4, shape.row), np.int8)
    factors = random.random((4, 5), np.float32) / np.float32([100, 100, 100, 1, 1])
    scaled = table * np.repeat(factors[:, :3], [shape.added, shape.memory, shape.memory], axis=1)
    matrices = list(map(shape.matrix, scaled, factors[:, 3:]))
    rows = [reduce(np.matmul, [matrices[w] for w in TEXTS[n]])[0] for n in range(4)]
    found = np.empty((4, shape.total), np.float32)
    recurrence.run(TEXTS, table, factors, shape, found)
    np.testing.assert_allclose(found, np.array(rows)[:, -shape.total :], atol=1e-5)


def test_the_recurrence_is_the_explicit_matrix_product():
    table, gates = parameters()
    matrices = [SHAPE.matrix(row, gate) for row, gate in zip(table, gates, strict=True)]
    expected = [reduce(np.matmul, [matrices[w] for w in TEXTS[n]])[0, -8:] for n in range(4)]
    np.testing.assert_allclose(recurrence.totals(TEXTS, table, gates, SHAPE), expected, atol=1e-5)


def test_the_pytorch_twin_and_autograd_agree_with_the_kernels():
    torch = pytest.importorskip("torch")
    from phrasespace.matrices.ordered import student

    table, gates = parameters()
    back = np.random.default_rng(1).standard_normal((4, 8), np.float32)
    leaf = torch.tensor(table, requires_grad=True)
    totals = student.totals(TEXTS, leaf[:, :5], leaf[:, 5:], torch.tensor(gates), SHAPE)
    (totals * torch.tensor(back)).sum().backward()
    np.testing.assert_allclose(
        totals.detach(), recurrence.totals(TEXTS, table, gates, SHAPE), atol=1e-5
    )
    np.testing.assert_allclose(
        leaf.grad, recurrence.gradient(TEXTS, table, gates, SHAPE, back), atol=1e-5
    )


def test_the_contrastive_gradient_matches_autograd():
    torch = pytest.importorskip("torch")
    arrays = np.random.default_rng(0).normal(size=(2, 6, 4))
    both = torch.tensor(arrays, requires_grad=True)
    left, right = torch.nn.functional.normalize(both, dim=2)
    scores = from_corpus.SHARPNESS * left @ right.T
    loss = torch.nn.functional.cross_entropy(scores, torch.arange(6), reduction="sum")
    loss.backward()
    found, *gradients = from_corpus.contrast(*arrays)
    assert found == pytest.approx(loss.item())
    np.testing.assert_allclose(gradients, both.grad, atol=1e-4)


@pytest.fixture(scope="module")
def wordpiece():
    tokenizer = Tokenizer(models.WordPiece({n: i for i, n in enumerate(NAMES)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return tokenizer, vocabulary.choose_pieces(tokenizer, [])[0]


@given(st.lists(st.text("abcdeABÉé中文 \t\n,.'#\u00a0\u0301\u200bΣ😀", max_size=14), max_size=5))
def test_pieces_match_the_tokenizers_library(wordpiece, texts):
    tokenizer, ours = wordpiece
    cut = ours.cut(texts)
    for number, text in enumerate(texts):
        ids = tokenizer.encode(text).ids
        assert (cut.rows[number] + 1).tolist() == [each for each in ids if each]
        assert (cut.unknown == number).sum() == ids.count(0)
    assert len(cut.unknown_words()) == len(cut.unknown)


def test_odd_text_keeps_its_row(wordpiece):
    cut = wordpiece[1].cut(["a\0e", "\ud800 ab", "b" * 5000 + " e", "ﷺ" * 50, "\U0010ffff", "abc"])
    assert [cut.rows[n].tolist() for n in range(6)] == [[0, 6], [1], [6], [], [], [2]]


def test_a_text_is_the_product_of_its_words_matrices(model):
    words = "the red owl , a hawk's night-lamp".split()
    product = reduce(np.matmul, map(model.matrix, words))
    vector = model.encode(" ".join(words))
    np.testing.assert_allclose(vector, product[0, -len(vector) :], atol=1e-5)


def test_order_counts_and_meaning_stays(model, space, tmp_path):
    assert 0.5 < model.similarity("owl hawk", "hawk owl") < 0.97
    assert (
        model.similarity("owl hawk", "falcon nest")
        > model.similarity("owl hawk", "pool lane") + 0.3
    )
    assert set(model.most_similar("owl", topn=3)["text"]) < set(TOPICS["birds"])
    record = model.info()["training"]
    assert record["held_out_loss"] < record["untrained_loss"]
    plain = phrasespace.train("ordered", space, tmp_path / "m", order=False, progress=False)
    assert plain.similarity("owl hawk", "hawk owl") == pytest.approx(1)


def test_forms_of_a_text_get_one_vector(model):
    first, *others = model.encode(["red tape", "Red-Tape.", "'red  tape'", "ＲＥＤ\ttape"])
    np.testing.assert_allclose(others, [first] * 3, atol=1e-6)


def test_one_text_a_batch_and_a_stream_agree(model, tmp_path, monkeypatch):
    texts = planted_documents() * 2
    whole = model.encode(texts)
    monkeypatch.setattr(model, "batch", 700)
    assert model.encode_to(iter(texts), tmp_path / "v.npy") == whole.shape
    for other in (np.load(tmp_path / "v.npy"), model.encode(texts), model.encode(iter(texts))):
        np.testing.assert_array_equal(other, whole)
    np.testing.assert_allclose(
        [model.encode(texts[9]), *model.encode(texts[9:10])], whole[[9, 9]], atol=1e-5
    )


def test_plain_python_and_each_compiled_way_agree(model, monkeypatch):
    texts = ["Owl, hawk's nest.", "", "xyzzy.", "owl\0plugh", "\ud800 pool", "ﷺ red", "ÿ" * 300]

    def answer(model, given, **options):
        with pytest.warns(PhrasespaceWarning) as caught:
            return model.encode(given, **options), [str(each.message) for each in caught]

    few, general = answer(model, texts), answer(model, texts, unknown="nan")
    many = answer(model, texts * 400)[0]
    monkeypatch.setattr("phrasespace.matrices.ordered.model.worth_compiling", lambda _: False)
    plain = answer(phrasespace.load(model.folder.path), texts)
    assert few[1] == general[1] == plain[1]
    for other in (general[0], plain[0], many[: len(texts)], many[-len(texts) :]):
        np.testing.assert_allclose(other, few[0], atol=1e-5)
    lengths = np.linalg.norm(model.encode(["owl", "red tape"], normalize_embeddings=True), axis=1)
    assert lengths == pytest.approx([1, 1])


def test_shared_work_keeps_its_order_and_passes_on_errors():
    assert shared(lambda n: n * n, range(200), 3) == [n * n for n in range(200)]
    with pytest.raises(ZeroDivisionError):
        shared(lambda n: 1 / (n - 150), range(200), 3)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="There is no fork here.")
def test_a_forked_process_encodes_without_its_parents_threads(model):
    script = (
        f"import os, phrasespace; model = phrasespace.load({str(model.folder.path)!r}); "
        "texts = ['owl hawk nest'] * 9000; whole = model.encode(texts); child = os.fork(); "
        "os._exit(os.wait()[1] > 0 if child else int((model.encode(texts) != whole).any()))"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)


def test_a_long_text_is_read_to_its_end(model):
    start = "owl hawk " * 20_000
    first, second = model.encode([start, start + "pool " * 40_000])
    assert np.isfinite(second).all()
    assert model.similarity(first, second) < 0.9


def test_empty_and_unknown_texts_are_reported(model):
    with pytest.warns(PhrasespaceWarning, match="4 of 5 texts had no known word.*'plugh'"):
        vectors = model.encode(["", "xyzzy", "?!", "xyzzy.", "owl plugh"])
    assert np.isnan(vectors).all(axis=1).tolist() == [True] * 4 + [False]
    for text in ("", "xyzzy", "owl xyzzy"):
        with pytest.warns(PhrasespaceWarning):
            model.encode(text)
    with pytest.raises(PhrasespaceError, match="no vector for 'xyzzy'"):
        model.similarity("xyzzy", "plugh")
    with pytest.raises(PhrasespaceError, match="Text 2 is not a string"):
        model.encode(["owl", None])


def test_code_for_sentence_transformers_runs(model):
    torch = pytest.importorskip("torch")
    util = pytest.importorskip("sentence_transformers.util")
    texts = ["owl nest", "pool lane", "red dye"]
    found = model.encode(
        sentences=texts, batch_size=2, convert_to_tensor=True, show_progress_bar=False
    )
    assert torch.allclose(model.similarity(found, found), util.cos_sim(found, found), atol=1e-5)
    assert model.similarity_pairwise(texts, texts) == pytest.approx([1] * 3)
    query = model.encode_query("hawk", convert_to_tensor=True, normalize_embeddings=True)
    assert util.semantic_search(query, found)[0][0]["corpus_id"] == 0
    assert util.paraphrase_mining(model, [*texts, "hawk nest"])[0][1:] == [0, 3]
    with pytest.raises(PhrasespaceError, match="precision='int8'"):
        model.encode(texts, precision="int8")


def test_the_transformer_learns_order_in_a_pipeline(model):
    pairs = [(a, b) for a in TOPICS["birds"] for b in TOPICS["water"]]
    texts, labels = [" ".join(p[::step]) for p in pairs for step in (1, -1)], [0, 1] * len(pairs)
    pipeline = clone(make_pipeline(phrasespace.PhraseVectorizer(model), LogisticRegression()))
    assert pipeline.fit(texts[:200], labels[:200]).score(texts[200:], labels[200:]) > 0.9
    with pytest.warns(PhrasespaceWarning):
        assert not pipeline[0].transform(["xyzzy"]).any()


def test_a_smaller_sample_is_the_start_of_a_larger_one():
    def sample(size, workers):
        sources, sizes = (
            Sources(planted_documents(), ReadOptions()),
            {"sentences": size, "pairs": size, "phrases": 5, "words": 5},
        )
        return sample_texts(sources, sizes, language="en", seed=0, crew=Crew(workers))

    small, large, text = sample(20, 1), sample(50, 2), "\n".join(planted_documents()).lower()
    assert small["sentences"] == large["sentences"][:20]
    assert len(set(large["pairs"])) == 50
    assert all(each in text for texts in large.values() for each in texts)


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    """A static model with planted topics. Its tokenizer is not WordPiece."""
    library = pytest.importorskip("sentence_transformers")
    words = ["[UNK]", *(word for topic in TOPICS.values() for word in topic)]
    random, path = np.random.default_rng(0), tmp_path_factory.mktemp("teacher")
    centres = np.repeat(random.normal(size=(6, 24)), list(map(len, TOPICS.values())), axis=0)
    vectors = np.vstack([np.full(24, 0.01), centres + random.normal(0, 0.6, centres.shape)])
    tokenizer = Tokenizer(models.WordLevel({w: n for n, w in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    module = StaticEmbedding(tokenizer, embedding_weights=vectors.astype(np.float32))
    library.SentenceTransformer(modules=[module]).save(str(path))
    return path


def test_a_student_follows_its_teacher_and_runs_without_pytorch(teacher, tmp_path, command, write):
    corpus = write("corpus.txt", "\n\n".join(planted_documents()))
    command("distill", teacher, corpus, "-o", tmp_path / "m", "--texts", 3000)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["corpus.txt", "m"]
    texts = [" ".join(words[n : n + 2]) for words in TOPICS.values() for n in (0, 4, 8)]
    model = phrasespace.load(tmp_path / "m")
    ours, theirs = (
        each.similarity(texts, texts).ravel() for each in (model, phrasespace.load(teacher))
    )
    assert np.corrcoef(ours, theirs)[0, 1] > 0.85
    assert (
        model.similarity("the owl of the pool and a red lamp", "the pool of the owl and a red lamp")
        < 0.99
    )
    assert np.isfinite(model.encode("xyzzy")).all()
    script = (
        f"import sys, phrasespace; model = phrasespace.load({str(tmp_path / 'm')!r}); "
        "model.encode(['owl'] * 999); "
        "assert not {'torch', 'tokenizers', 'phrasespace.space'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_distilling_resumes_without_asking_the_teacher_again(teacher, tmp_path, monkeypatch):
    from phrasespace.matrices.ordered import distilling

    def run(name, **options):
        settings = {"texts": 1000, "workers": 1, "progress": False} | options
        return phrasespace.distill(teacher, planted_documents(), tmp_path / name, **settings)

    def stop(*_, **__):
        raise KeyboardInterrupt

    whole = run("whole")
    with monkeypatch.context() as patch:
        patch.setattr(distilling.Course, "fit_all", stop)
        with pytest.raises(KeyboardInterrupt), pytest.warns(PhrasespaceWarning, match="--resume"):
            run("m")
    monkeypatch.setattr(distilling.Teacher, "_encode", stop)
    monkeypatch.setattr(distilling.Course, "fit_sums", stop)
    np.testing.assert_array_equal(run("m", resume=True).table, whole.table)


def test_a_teacher_that_cannot_be_loaded_is_named_first(teacher, tmp_path):
    def unread():
        yield "one text"
        raise AssertionError("the corpus was read")

    with pytest.raises(PhrasespaceError, match=r"cannot load '.*absent'"):
        phrasespace.distill(tmp_path / "absent", unread(), tmp_path / "m")
    with pytest.raises(PhrasespaceError, match="distinct sentences, and distilling needs 100"):
        phrasespace.distill(teacher, ["The owl has a nest.", "So has a hawk."], tmp_path / "m")
    assert list(tmp_path.iterdir()) == []
