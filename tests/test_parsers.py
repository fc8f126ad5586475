"""Properties of the parsers: what is written comes back, and damage is named and never a crash."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phrasespace import tables
from phrasespace.annotation import answers, items, moses, questions, ratings
from phrasespace.corpus.readers import plain
from phrasespace.corpus.readers.pieces import ReadOptions
from phrasespace.corpus.sentences import read_trees
from phrasespace.corpus.sources import Sources
from phrasespace.errors import InputError
from phrasespace.evaluation.readers import compounds, own, pairs, sentiment
from phrasespace.matrices.automata import read_openfst
from phrasespace.sentiment.data import read_scored
from phrasespace.vectors.formats import read_vectors

pytestmark = pytest.mark.filterwarnings("ignore::phrasespace.PhrasespaceWarning")

WORD = st.text("abé中.'#", min_size=1, max_size=4).map("w{}".format)
TREE = st.recursive(WORD, lambda below: st.tuples(below, below), max_leaves=8)
# Each word after the root takes an earlier one as its head.
SENTENCE = st.lists(st.tuples(WORD, st.integers(0, 99)), min_size=1, max_size=6).map(
    lambda rows: [(word, n and head % n + 1) for n, (word, head) in enumerate(rows)]
)
SNLI = {
    "gold_label": "neutral",
    **dict.fromkeys(["sentence1", "sentence2"], "a b"),
    **dict.fromkeys(["sentence1_binary_parse", "sentence2_binary_parse"], "( a b )"),
}


def corpus(path, **options):
    return [piece for _, piece in Sources(path, ReadOptions(**options))]


ANSWERS = "Item1,Item2,Item3,BestItem,WorstItem,worker\na,b,c,a,c,x\nb,c,d,d,b,y\n"
SAMPLES = {
    "corpus.txt": (corpus, "One, two.\nThree\n\nFour-\nfive\n"),
    "corpus.jsonl": (corpus, '{"id": 1, "text": "a b"}\n{"id": "x", "text": "c"}\n'),
    "corpus.csv": (corpus, 'id,text\n1,"a, b"\n2,c\n'),
    "corpus.vert": (corpus, '<doc id="a">\n<s>\nA\ta\tDT\t1\t2\tdet\nb\tb\tNN\t2\t0\troot\n</s>\n'),
    "trees.conllu": (
        read_trees,
        "1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_\n1\ta\ta\tDET\t_\t_\t2\tdet\t_\t_\n"
        "2\tb\tb\tNOUN\t_\t_\t0\troot\t_\t_\n",
    ),
    "pairs.csv": (tables.read_pairs, "text_1,text_2\na,b\nc,d\n"),
    "own.csv": (own.read_own, "text_1,text_2,score,source,reason\na,b,1,x,\nc,d,0.5,y,\n"),
    "scored.tsv": (read_scored, "good\t1\nbad\t-1\nnot bad\t0.5\nTotal\t0.5\n"),
    "opposing.txt": (read_scored, "not good\t-0.5\tR+A\t12\nbad\t-1\tA\t7\n"),
    "sst.txt": (read_scored, "(3 (2 not) (1 bad))\n(0 awful)\n"),
    "snli.jsonl": (pairs.read_snli, json.dumps(SNLI)),
    "turney.txt": (pairs.read_turney, "a n\nb n\n" + "c\n" * 7),
    "gs.txt": (pairs.read_gs2011, "participant a b\np1 meet system need satisfy 7 HIGH\n"),
    "reddy.txt": (compounds.read_reddy, "#word a\nend-n user-n\t3 1 4 0.5 4.2 0.8 18\n"),
    "farahmand.csv": (compounds.read_farahmand, "red tape,1,1,0,1\nlaw school,0,0,0,0\n"),
    "items.csv": (items.read_items, "phrase,source,score\na b,x,1\nc d,y,0\n"),
    "items.txt": (items.read_items, "(a, b)\n(c, d)\n"),
    "tuples.csv": (answers.read_tuples, ANSWERS),
    "answers.csv": (answers.read_answers, ANSWERS),
    "gold.csv": (lambda path: questions.gold_tuples(path, "utf-8"), ANSWERS),
    "ratings.csv": (ratings.read_ratings, "rater,item,rating,word1\nx,a b,1,2\ny,a b,5,\n"),
    "moses.txt": (
        lambda path: list(moses.coaligned(path, ["a"], min_count=1)),
        "x ||| a ||| 1 1 0.5 1 ||| 0-0 ||| 4 4\nx ||| b ||| 1 1 1 1 ||| 0-0 ||| 4 4 2\n",
    ),
    "automaton.txt": (read_openfst, "0\t1\ta\t0.5\n1\t1\t<eps>\t2\n1\t0.25\n"),
    "word2vec.txt": (read_vectors, "2 3\na 1 2 3\nb 0.5 -1 1e-3\n"),
    "glove.txt": (read_vectors, "a 1 2 3\nb 0.5 -1 1e-3\n"),
    "word2vec.bin": (read_vectors, "2 2\na \0\0\0?\0\0\0@\nb \0\0@@\0\0\0?\n"),
}
DAMAGE = [
    *(bytes([each]) for each in b"\t\n\r ,;|\"'#()<>[]{}_-.01\0\xff"),
    *(each.encode() for each in ["", "nan", "1e999", "null", "²", "\xa0", "\u2028", "\\ud800"]),
    b"9" * 20,
    b"9" * 5000,
]


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parsers")

    def save(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=20)
@given(
    edits=st.lists(
        st.tuples(st.integers(0, 200), st.sampled_from([0, 1, 3, 200]), st.sampled_from(DAMAGE)),
        max_size=3,
    )
)
def test_a_damaged_file_is_read_or_refused_by_name(save, name, edits):
    read, content = SAMPLES[name][0], SAMPLES[name][1].encode()
    for at, length, new in edits:
        at %= len(content) + 1
        content = content[:at] + new + content[at + length :]
    try:
        read(save(name, content))
    except InputError as error:
        message = str(error)
    else:
        return
    assert edits
    assert name in message
    assert len(message) < 1000


def test_a_fasttext_file_may_be_cut_anywhere(save):
    gensim = pytest.importorskip("gensim.models")
    path = save("fasttext.bin", b"")
    model = gensim.FastText([["owl", "hawk"]], vector_size=2, min_count=1, bucket=2, workers=1)
    gensim.fasttext.save_facebook_model(model, str(path))
    whole = path.read_bytes()
    assert sorted(read_vectors(path).keys) == ["hawk", "owl"]
    for size in range(4, whole.rindex(struct.pack("<qq", 2, 2)) - 1):  # The rest is not used.
        with pytest.raises(InputError, match=r"fasttext\.bin .*cut"):
            read_vectors(save("fasttext.bin", whole[:size]))


@given(st.lists(st.lists(st.lists(WORD, min_size=1), min_size=1), min_size=1), st.integers(1, 30))
def test_plain_documents_come_back_from_blocks_of_any_size(save, documents, size):
    text = "\n \n".join("\n".join(map(" ".join, lines)) for lines in documents)
    found = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plain, "PIECE_CHARACTERS", size)
        for name, content in corpus(save("a.txt", text), format="text"):
            found += [content] if name else [found.pop() + content]
    assert [[line.split() for line in each.split("\n")] for each in found] == documents


@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1), st.booleans())
def test_json_lines_come_back(save, texts, escaped):
    lines = (json.dumps({"text": text}, ensure_ascii=escaped) for text in texts)
    assert [piece.content for piece in corpus(save("a.jsonl", "\n".join(lines)))] == texts


@given(st.lists(SENTENCE, min_size=1, max_size=3))
def test_trees_come_back_from_conllu_and_vertical_files(save, sentences):
    def written(row, end):
        rows = (
            "".join(row.format(n=n, word=w, head=h) for n, (w, h) in enumerate(each, 1)) + end
            for each in sentences
        )
        return "".join(rows)

    conllu = save("a.conllu", written("{n}\t{word}\t_\tX\t_\t_\t{head}\tdep\t_\t_\n", "\n"))
    vertical = save("a.vert", written("{word}\t{n}\t{head}\n", "</s>\n"))
    for pieces in (corpus(conllu), corpus(vertical, columns="word,index,head")):
        found = [
            [(token[0].strip(), token[5] and n + token[5]) for n, token in enumerate(tokens, 1)]
            for _, tokens in pieces
        ]
        assert found == sentences


def phrases_of(tree):
    """Each node's words, children first."""
    if isinstance(tree, str):
        return [tree]
    left, right = map(phrases_of, tree)
    return [*left, *right, f"{left[-1]} {right[-1]}"]


def bracketed(tree, leaf, node):
    if isinstance(tree, str):
        return leaf.format(tree)
    return node.format(*(bracketed(each, leaf, node) for each in tree))


@given(TREE)
def test_every_node_of_a_sentiment_tree_is_a_phrase(save, tree):
    table = sentiment.read_sst(save("a.txt", bracketed(tree, "(4 {})", "(0 {} {})")), phrases=True)
    assert table.rows() == [(each, -1 if " " in each else 1) for each in phrases_of(tree)]


@given(TREE)
def test_a_binary_parse_joins_the_right_nodes(tree):
    lms = pytest.importorskip("phrasespace.matrices.training.lms")
    parse = bracketed(tree, "{}", "( {} {} )")
    nodes, joins = lms.read_tree(parse)
    for left, right, _ in joins:
        nodes.append(f"{nodes[left]} {nodes[right]}")
    assert sorted(nodes) == sorted(phrases_of(tree))
    assert lms.read_tree(f"{parse} )") is lms.read_tree(f"( {parse}") is None


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(".,"))
def test_numbers_come_back_unless_the_comma_is_ambiguous(value, point):
    cell, row = repr(value).replace(".", point), tables.Row(1, [])
    whole, _, decimals = cell.lstrip("-").partition(",")
    if len(decimals) == 3 and decimals.isdigit() and 0 < int(whole) < 1000:
        with pytest.raises(InputError, match="thousands"):
            tables.number(cell, row, Path("a"))
    else:
        assert tables.number(cell, row, Path("a")) == value


@given(st.lists(st.tuples(st.sampled_from("xy"), st.sampled_from("abc"), st.integers(1, 3))))
def test_coaligned_terms_match_a_plain_count(save, entries):
    entries = [("x", "a", 1), *entries]
    lines = (f"{source} ||| {word} ||| 1 1 1 1 ||| ||| 9 9 {n}" for source, word, n in entries)
    counts = np.zeros((128, 128))
    for source, word, count in entries:
        counts[ord(source), ord(word)] += count
    expected = [
        ("a", sorted((w for w in "bc" if row[ord(w)]), key=lambda w: -row[ord(w)]))
        for row in counts
        if row[ord("a")] >= 3
    ]
    assert list(moses.coaligned(save("a.txt", "\n".join(lines)), ["a"], min_count=3)) == expected
