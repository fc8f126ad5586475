import random

import numpy as np
import pytest
from conftest import TOPICS, planted_documents, topical_sentence

from phrasespace.errors import InputError, UnknownTermError


def row(space, phrase):
    return space.idioms([phrase]).row(0, named=True)


def test_the_planted_idiom_leads_the_list(space):
    table = space.idioms()
    assert table.columns[:7] == "phrase count score low high literality_1 literality_2".split()
    assert table.row(0)[:2] == ("red tape", 70)
    assert table["score"].is_sorted()
    assert table["score"][0] < 0.35 < 0.8 < row(space, "swimming pool")["score"]
    assert ((table["low"] >= 0) & (table["low"] < table["score"])).all()
    assert ((table["score"] < table["high"]) & (table["high"] <= 1)).all()


def test_each_word_has_its_own_literality(space):
    owl = row(space, "night owl")
    assert owl["literality_1"] > 0.8 > 0.2 > owl["literality_2"]


def test_names_and_boilerplate_are_flagged_and_left_out(space):
    flags = dict(space.idioms(flagged=True).select("phrase", "flag").rows())
    assert (flags["Hawk Ribbon"], flags["falcon glue"]) == ("name", "boilerplate")
    assert not {"Hawk Ribbon", "falcon glue"} & set(space.idioms()["phrase"])
    assert "like a name" in str(space.explain("hawk ribbon"))


def test_fragments_are_flagged(build):
    rng = random.Random(1)
    longer = [topical_sentence(rng, "water", "crimson staple heron") for _ in range(80)]
    space = build([*planted_documents(), *longer], vector_size=12, min_count=5)
    flags = dict(space.idioms(flagged=True, containing="staple").select("phrase", "flag").rows())
    assert flags["crimson staple"] == flags["staple heron"] == "fragment"
    assert flags["crimson staple heron"] is None


def test_a_rare_literal_phrase_is_uncertain_and_not_an_idiom(build):
    rng = random.Random(2)
    rare = [topical_sentence(rng, "birds", "hawk nest") for _ in range(2)]
    space = build([*planted_documents(), *rare], min_count=5)
    seldom, often = row(space, "hawk nest"), row(space, "swimming pool")
    assert seldom["score"] > 0.6
    assert seldom["high"] - seldom["low"] > 2 * (often["high"] - often["low"])


def test_a_frequent_idiom_does_not_make_its_words_literal(build):
    rng = random.Random(3)
    flood = [topical_sentence(rng, "office", "red tape") for _ in range(3000)]
    space = build([*planted_documents(), *flood], vector_size=12, min_count=5)
    assert row(space, "red tape")["score"] < 0.35


def test_scoring_later_agrees_with_the_build(space):
    listed = space.idioms(flagged=True)
    again = space.idioms(listed["phrase"])
    for column in ("count", "score", "low", "high", "literality_1"):
        np.testing.assert_allclose(again[column], listed[column], atol=1e-4)


def test_each_given_phrase_has_a_row_and_never_a_made_up_score(space):
    given = ["Red-Tapes", "tape red", "red xyzzy", "red", "", "of the", "Red-Tapes"]
    table = space.idioms(given)
    assert table["phrase"].to_list() == given
    assert table["score"].is_null().to_list() == [False, True, True, True, True, True, False]
    assert table["reason"].is_null().to_list() == table["score"].is_not_null().to_list()
    assert "'xyzzy' does not occur" in table["reason"][2]
    assert space.idioms([]).is_empty()
    assert len(space.idioms("red tape")) == 1


def test_list_controls(space):
    assert "red tape" not in space.idioms(exclude=["red tapes"])["phrase"]
    assert space.idioms(containing="owl", length=2)["phrase"].to_list() == ["night owl"]
    assert space.idioms(min_count=71, length=2).is_empty()
    assert len(space.idioms(top=1)) == 1
    with pytest.raises(InputError, match="one row each"):
        space.idioms(["red tape"], min_count=9)


def test_explain_gives_the_evidence(space):
    account = space.explain("red tapes", topn=3)
    assert (account.phrase, account.verdict, account.unlisted) == ("red tape", "idiomatic", None)
    assert account.score == row(space, "red tape")["score"]
    assert account.words["weight"].sum() == pytest.approx(1)
    assert {"Hawk Ribbon", *TOPICS["office"]} >= set(
        account.as_used["text"].str.extract(r"(Hawk Ribbon|\w+)")
    )
    assert set(account.as_composed["text"]) <= {*TOPICS["colour"], *TOPICS["craft"]}
    assert account.examples["match"].to_list() == ["red tape"] * 5
    assert f"Score {account.score:.2f}" in str(account)
    with pytest.raises(UnknownTermError, match="'tape red' does not occur"):
        space.explain("tape red")
