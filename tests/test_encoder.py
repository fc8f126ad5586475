import numpy as np
import polars as pl
import pytest
from conftest import TOPICS

import phrasespace
from phrasespace import encoder
from phrasespace.errors import InputError, PhrasespaceWarning, UnknownTermError


def test_encode_shapes(space):
    vectors = space.encode(text for text in ["owl", "Owls!", "red tape"])
    assert (vectors.dtype, vectors.shape) == (np.float32, (3, 12))
    np.testing.assert_array_equal(vectors[0], vectors[1])
    np.testing.assert_array_equal(space.encode("red tape"), vectors[2])
    assert space.encode([]).shape == (0, 12)
    assert np.linalg.norm(space.encode("owl", normalize_embeddings=True)) == pytest.approx(1)
    with pytest.raises(InputError, match="Text 2 is not a string"):
        space.encode(["owl", None])


def test_unknown_texts_are_never_silent(space, monkeypatch):
    monkeypatch.setattr(encoder.texts, "BATCH", 2)
    texts = ["owl", "xyzzy", "", "owl plugh", "?!"]
    with pytest.warns(PhrasespaceWarning, match="3 of 5 texts .* 'plugh'") as warnings:
        vectors = space.encode(texts)
    assert len(warnings) == 1
    assert np.isnan(vectors).all(axis=1).tolist() == [False, True, True, False, True]
    assert not space.encode(["xyzzy"], unknown="zero").any()
    with pytest.raises(UnknownTermError, match="Text 2: 'xyzzy'"):
        space.encode(texts, unknown="raise")
    with pytest.raises(UnknownTermError, match="'xyzzy' does not occur"):
        space.similarity("owl", "xyzzy")


def test_a_rare_word_says_how_to_keep_it(build):
    space = build(["owl hawk nest", "owl hawk egg", "red tape", "red tape"], min_count=2)
    with pytest.raises(UnknownTermError, match=r"'egg' occurs 1 time, .* --min-count 1"):
        space.most_similar("egg")


def test_similarity_of_texts_lists_and_arrays(space):
    close = space.similarity("owl", "hawk")
    assert isinstance(close, float)
    assert close > 0.5 > space.similarity("owl", "clerk")
    left, right = ["owl", "glue"], ["hawk", "tape", "clerk"]
    matrix = space.similarity(space.encode(left), space.encode(right))
    assert matrix.shape == (2, 3)
    assert matrix[0, 0] == pytest.approx(close)
    np.testing.assert_allclose(space.similarity(left, right), matrix)


def test_compare_keeps_every_pair(space):
    table = space.compare([("owl", "hawk"), ("owl", "xyzzy"), ("", "")])
    assert table["similarity"].is_null().to_list() == [False, True, True]
    assert table["reason"].to_list()[1:] == [
        "'xyzzy' does not occur in the corpus.",
        "'' has no words.",
    ]


def test_an_idiom_is_near_what_it_means(space):
    assert space.similarity("red tape", "paperwork") > space.similarity("red tape", "crimson")
    assert space.similarity("tape red", "paperwork") < space.similarity("tape red", "crimson")


def test_neighbours(space):
    near = space.most_similar("hawk", topn=5)
    assert near.columns == ["text", "similarity"]
    assert set(near["text"]) <= set(TOPICS["birds"]) - {"hawk"}
    with pytest.warns(PhrasespaceWarning, match="cannot be ranked"):
        among = space.most_similar("hawk", among=["glue paper", "xyzzy", "a falcon nest"])
    assert among["text"].to_list() == ["a falcon nest", "glue paper"]
    several = space.most_similar(["owl", "hawk"], topn=5)
    assert several.filter(query="hawk")["text"].to_list() == near["text"].to_list()


@pytest.mark.parametrize("topn", [1, 7, 500, None])
def test_nearest_matches_a_full_sort(monkeypatch, topn):
    monkeypatch.setattr(encoder.neighbours, "_SCORES_AT_ONCE", 3_000)
    rng = np.random.default_rng(0)
    queries, vectors = (encoder.unit(rng.standard_normal((n, 9), np.float32)) for n in (4, 200))
    labels = pl.Series(map(str, range(200)))
    barred = [list(range(0, 200, query + 2)) for query in range(4)]
    parts = [(labels[:130], vectors[:130]), (labels[130:], vectors[130:])]
    found = encoder.nearest(queries, parts, topn, barred)
    for query, scores in enumerate(queries @ vectors.T):
        expected = [str(row) for row in np.argsort(-scores) if row not in barred[query]]
        assert found.filter(query=query)["text"].to_list() == expected[:topn]


@pytest.mark.parametrize("compose", [None, "add", "tensor"])
def test_a_table_of_pairs_gives_the_reasons_that_single_pairs_do(space, compose):
    model = phrasespace.load(space, compose=compose)
    pairs = [("owl", "qqq zzz"), ("zzz qqq", "xxx"), ("?!", "qqq"), ("owl", "hawk"), ("qqq", "owl")]
    singly = [model.compare([pair])["reason"][0] for pair in pairs]
    assert model.compare(pairs)["reason"].to_list() == singly
