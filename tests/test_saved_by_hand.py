"""Rated files after a spreadsheet, a chat window or a failed export has been at them."""

import json

import numpy as np
import pytest

import phrasespace
from phrasespace.annotation.items import read_items
from phrasespace.corpus.readers.pieces import ReadOptions
from phrasespace.corpus.sources import Sources
from phrasespace.errors import InputError, PhrasespaceWarning
from phrasespace.evaluation.readers import compounds, pairs, sentiment
from phrasespace.sentiment.data import read_scored

SCORED = "phrase,score\nnot good,-0.5\nvery good,0.875\n"
RECORD = dict.fromkeys(
    ["sentence1", "sentence2", "sentence1_binary_parse", "sentence2_binary_parse"], "a"
)


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (read_scored, f"{SCORED}Total,0.375\n"),
        (read_items, f"{SCORED}TOTAL:,0.375\n"),
        (read_scored, "not good\t-0.5\tR+A\t12\nbad\t-1\tA\t7\nTotal\t-1.5\t\t19\n"),
        (pairs.read_wordsim, "Word 1,Word 2,Human (mean)\na,b,1\nc,d,2\nTotal,,3\n"),
        (compounds.read_farahmand, "a b,1,0,0,0\nc d,0,1,0,0\nSum,1,1,0,0\n"),
    ],
)
def test_a_total_row_is_no_item(write, read, text):
    with pytest.warns(PhrasespaceWarning, match=r"left out line \d, the total"):
        assert len(read(write("a.csv", text))) == 2


def test_the_word_total_can_be_rated(write):
    assert read_scored(write("a.csv", f"{SCORED}total,0.1\n")).row(-1) == ("total", 0.1)


def test_a_markdown_fence_is_no_item(write):
    path = write("a.csv", f"```csv\n{SCORED}```\n")
    assert read_items(path)["item"].to_list() == ["not good", "very good"]


@pytest.mark.parametrize(
    "text",
    ['"not good"\t"-0.5"\t"R+A"\t"12"\n', "not good;-0,5;R+A;12\n", "not good,−5E-01,R+A,12.0,\n"],
)
def test_a_tagged_lexicon_is_known_in_any_dialect(write, text):
    assert read_scored(write("a.txt", text)).rows() == [("not good", -0.5, "R+A")]


@pytest.mark.parametrize("text", ["good;0,5\nbad;-0,25\n", "good,0.5\nbad,-0.25\n"])
def test_a_decimal_comma_is_no_separator(write, text):
    assert read_scored(write("a.csv", text)).rows() == [("good", 0.5), ("bad", -0.25)]


def test_a_semicolon_is_text_in_a_single_column(write):
    path = write("a.csv", 'phrase\nwin; lose\n"3,5 stars"\n')
    assert read_items(path)["item"].to_list() == ["win; lose", "3,5 stars"]


def test_judgements_may_be_written_as_decimals(write):
    assert compounds.read_farahmand(write("a.csv", "a b,1.0,0.0,0,0\n")).rows() == [("a b", 0.75)]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (pairs.read_paws, "sentence1\tsentence2\tlabel\n\tb\t1\n", "line 2: a text is empty"),
        (compounds.read_farahmand, ",1,1,1,1\n", "line 1: a text is empty"),
        (sentiment.read_scl, "a\t1\n\t0.5\n", "line 2: a text is empty"),
        (read_scored, f"{SCORED}bad,1_0\n", "line 4: '1_0' is not a number"),
        (pairs.read_gs2011, "p1,meet,system,need,satisfy,7,HIGH\n", "line 1: .*spaces or tabs"),
        (pairs.read_snli, json.dumps(RECORD | {"gold_label": None}), "line 1: .*gold_label"),
        (pairs.read_snli, json.dumps(RECORD | {"gold_label": "yes"}), "line 1: unknown label"),
        (lambda path: list(Sources(path, ReadOptions("jsonl"))), '[\n{"text": "a"}\n]', "jq -c"),
    ],
)
def test_what_would_be_misread_is_refused(write, read, text, message):
    with pytest.raises(InputError, match=message):
        read(write("a.txt", text))


def test_no_break_spaces_and_loose_accents_change_no_vector(build, write):
    space = build(["the café owl sleeps", "a café owl hunts mice"])
    for model in (space, phrasespace.load(write("v.txt", "café 1 2\nowl 3 5\n"))):
        typed, plain = model.encode(["cafe\u0301\xa0owl", "café owl"], unknown="raise")
        np.testing.assert_array_equal(typed, plain)
