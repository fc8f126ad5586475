import gzip

import numpy as np
import polars as pl
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from hypothesis import given
from hypothesis import strategies as st

import phrasespace
from phrasespace.errors import InputError, PhrasespaceWarning
from phrasespace.vectors import formats

BODY = "cat 1 0.5 -2e-1\nCat 0 1 0\nnew_york 3 3 3\nnew 1 0 0\nyork 0 0 1\n"


@pytest.mark.parametrize(
    "content",
    [
        f"5 3\n{BODY}",
        BODY,
        "\ufeff5 3\r\n" + BODY.replace("\n", " \r\n\r\n"),
        "5\t3\n" + BODY.replace(" ", "\t").rstrip(),
        BODY.replace("new_york", "new york").replace("cat ", " cat  "),
        gzip.compress(BODY.encode()),
    ],
)
def test_text_files_as_people_save_them(write, content):
    model = phrasespace.load(write("vectors.txt", content))
    found = model.encode(["cat", "Cat", "CAT", "New York", "york, (new)", "new-york"])
    expected = [[1, 0.5, -0.2], [0, 1, 0], [1, 0.5, -0.2], [3, 3, 3], [1, 0, 1], [1, 0, 1]]
    np.testing.assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("lee_fasttext.vec", {}),
        ("crime-and-punishment.vec", {}),
        ("word2vec_pre_kv_c", {}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("test_glove.txt", {"no_header": True}),
        ("lee_fasttext.bin", None),
        ("lee_fasttext_new.bin", None),
        ("crime-and-punishment.bin", None),
    ],
)
def test_other_tools_files_match_gensim(shared, name, options):
    path = str(shared(f"formats/vectors/{name}"))
    if options is None:
        theirs = load_facebook_vectors(path)
    else:
        theirs = KeyedVectors.load_word2vec_format(path, **options)
    keys = theirs.index_to_key + ["zzunseen"] * (options is None)
    model = phrasespace.load(path)
    np.testing.assert_allclose(model.encode(keys), theirs[keys], atol=1e-6)
    expected = [key for key, _ in theirs.most_similar(keys[9], topn=5)]
    assert model.most_similar(keys[9], topn=5)["text"].to_list() == expected


@given(st.integers(0, 10**6), st.sampled_from(formats.FORMATS), st.integers(2, 9))
def test_what_is_written_is_read_back_exactly(tmp_path_factory, seed, format, size):
    rng = np.random.default_rng(seed)
    keys = ["10", "é", '"', "#", "a\xa0b", "nan"][: rng.integers(1, 7)]
    vectors = rng.standard_normal((len(keys), size), np.float32) * 10.0 ** rng.integers(-9, 9)
    path = tmp_path_factory.mktemp("vectors") / "file"
    formats.write_vectors([(pl.Series(keys), vectors.astype(np.float32))], path, format)
    found = formats.read_vectors(path)
    assert found.keys == keys
    np.testing.assert_array_equal(found.vectors, vectors.astype(np.float32))


def test_rows_cross_the_blocks_of_a_large_file(write, monkeypatch):
    monkeypatch.setattr(formats, "_BLOCK", 50)
    monkeypatch.setattr(formats, "_LONGEST_LINE", 100)
    rows = [f"w{n} {n} 1" for n in range(200)]
    assert formats.read_vectors(write("a", "\n".join(rows))).vectors[:, 0].tolist() == [*range(200)]
    with pytest.raises(InputError, match="line 201: 'x'"):
        formats.read_vectors(write("b", "\n".join([*rows, "last 1 x"])))


@pytest.mark.parametrize("name", ["out.txt", "out.bin", "out.vec.gz"])
def test_gensim_loads_an_exported_space(space, tmp_path, name):
    count = space.export(tmp_path / name)
    theirs = KeyedVectors.load_word2vec_format(tmp_path / name, binary=name == "out.bin")
    assert len(theirs) == count
    np.testing.assert_allclose(
        theirs[["owl", "red_tape"]], space.observed(["owl", "red tape"]), atol=1e-5
    )
    np.testing.assert_array_equal(
        phrasespace.load(tmp_path / name).encode("red tape"), theirs["red_tape"]
    )


BINARY = b"2 3\n" + b"".join(word + np.float32([0.1, 2, -3]).tobytes() for word in (b"a ", b"b "))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (f"9 3\n{BODY}", "promises 9 vectors, and there are 5.*cut"),
        (f"2 3\n{BODY}", "promises 2 vectors, and there are 5"),
        (f"5 4\n{BODY}", "line 2: 3 values where 4"),
        (BODY[:-5], "line 5: 1 value where 3 .* cut"),
        (BODY.replace("0 1 0", "0.5 1 0 0.5"), "line 2: 4 values where 3"),
        (BODY.replace(" ", ","), "line 1: .*','"),
        ("5 3\n" + BODY.replace(" ", ";"), "line 2: .*';'"),
        (BODY.replace("3 3 3", "3 nan 3"), "line 3: 'nan' is not a finite number"),
        ("Just some text.\n", "no space, model or vector file"),
        (BINARY[:-3], "cut.*vector 2"),
        (formats._FASTTEXT_MAGIC + bytes(20), "fastText.*cut"),
        (gzip.compress(BODY.encode() * 50)[:-20], "cut or damaged"),
    ],
)
def test_bad_files_name_their_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        phrasespace.load(write("vectors.txt", content))


def test_a_repeated_key_is_reported(write):
    with pytest.warns(PhrasespaceWarning, match=r"repeats 1 key \(cat\)"):
        assert phrasespace.load(write("v.txt", BODY + "cat 9 9 9\n")).encode("cat")[0] == 1


@pytest.mark.parametrize("method", ["skipgram", "cbow", "fasttext"])
def test_training_keeps_phrases_as_tokens(space, tmp_path, method):
    model = phrasespace.train(
        method,
        space,
        tmp_path / "m",
        phrases=["the owl"],
        vector_size=16,
        epochs=20,
        progress=False,
    )
    counts = dict(zip(model.words.keys, model.words.counts, strict=True))
    assert counts["red_tape"] == 70
    assert counts["the_owl"] == space.count("the owl")
    assert counts["tape"] == space.count("tape") - 70
    np.testing.assert_array_equal(model.encode("Red-Tapes"), model.observed("red tape"))
    assert model.similarity("owls", "hawk") > model.similarity("owls", "clerk")
    assert model.encode("falconry", unknown="zero").any() == (method == "fasttext")
    if method != "fasttext":
        idiom, literal = model.literality(["red tape", "swimming pool"])
        assert idiom < literal
    assert phrasespace.load(tmp_path / "m").info()["settings"]["method"] == method


def test_a_model_never_replaces_a_space(space):
    with pytest.raises(InputError, match="is a space"):
        phrasespace.train("cbow", space, space.path)


def test_bare_carriage_returns_are_not_read_as_one_row(write):
    with pytest.raises(phrasespace.PhrasespaceError, match="line 1: its lines end in a bare"):
        phrasespace.load(write("v.txt", "red 1 2\rtape 3 4\r"))
