import math
import random
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from phrasespace.corpus import candidates, postings, shards
from phrasespace.corpus.association import MEASURES, Counts
from phrasespace.corpus.readers import pieces, plain
from phrasespace.errors import InputError, UnknownTermError


def counts_of(space, **options):
    return dict(space.phrases(**options).select("phrase", "count").rows())


@pytest.mark.parametrize("min_count", [1, 3])
def test_counts_match_brute_force_across_tiny_shards(build, write, monkeypatch, min_count):
    monkeypatch.setattr(shards, "SHARD_CHARACTERS", 200)
    monkeypatch.setattr(plain, "PIECE_CHARACTERS", 37)
    monkeypatch.setattr(postings, "_POSTINGS_AT_ONCE", 100)
    monkeypatch.setattr(postings, "_TOKENS_AT_ONCE", 300)
    monkeypatch.setattr(candidates, "_OCCURRENCES_AT_ONCE", 100)
    rng = random.Random(min_count)
    runs = [rng.choices(["xx", "yy", "zz", "ww", "of"], k=rng.randint(1, 30)) for _ in range(80)]
    text = "".join(" ".join(run) + rng.choice([". ", ", ", "\n", "\n\n"]) for run in runs)
    grams = Counter(
        " ".join(run[i : i + n]) for run in runs for n in (2, 3, 4) for i in range(len(run) - n + 1)
    )
    space = build(write("a.txt", text), min_count=min_count)
    assert counts_of(space) == {
        gram: count
        for gram, count in grams.items()
        if count >= min_count and "of" not in (gram[:2], gram[-2:])
    }
    assert all(space.count(gram) == count for gram, count in list(grams.items())[:100])
    assert space.info()["corpus"]["documents"] == text.strip().count("\n\n") + 1


def test_one_long_line_is_read_whole(build, write, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_CHARACTERS", 100_000)
    line = "red tape binds clerks " * (pieces.PIECE_CHARACTERS // 10) + "zebra"
    for corpus in (write("line.txt", line), [line]):
        space = build(corpus)
        assert space.count("clerks red") == pieces.PIECE_CHARACTERS // 10 - 1
        assert space.count("zebra") == space.info()["corpus"]["documents"] == 1


def test_forms_count_as_one_phrase_in_its_commonest_spelling(build):
    space = build(
        [
            "A couch-potato sat. Two couch potatoes sat. The Couch Potato sat. Couch potatoes sit.",
            "Some couch potatoes. A couch. Potato soup. A couch, potato and couch\npotato. A couch",
            "potato farm. He spilled the beans. Spill the beans. It took place. It takes place.",
            "A swimming pool. They swim pool lengths.",
        ]
    )
    found = counts_of(space, min_count=2)
    assert found["couch potatoes"] == space.count("COUCH-POTATO") == 5
    assert found["spilled the beans"] == space.count("spilling the beans") == 2
    assert space.count("take place") == space.count("taken place") == 2
    assert space.count("swimming pool") == 1


def test_lemmas_can_be_turned_off_and_follow_the_language(build):
    assert build(["red tape and red tapes bind"], lemmas="none").count("red tape") == 1
    german = build(["Die roten Fäden laufen. Ein roter Faden läuft."], language="de", stop_words=[])
    assert german.count("rote Faden") == 2


def test_stop_words_come_from_frequency_in_other_languages(build):
    rng = random.Random(0)
    nouns = [f"nomo{letter}{other}" for letter in "abcdefgh" for other in "abcdefgh"]
    texts = [" ".join(f"la {noun} de" for noun in rng.sample(nouns, 5)) for _ in range(200)]
    with pytest.warns(UserWarning, match="no lemma dictionary"):
        space = build([*texts, *["nomoaa nomobb"] * 3], language="xx", min_count=3)
    assert counts_of(space, length=2) == {"nomoaa nomobb": 3}


def measure(name, phrase, *words, total=10_000, prefix=None):
    counts = Counts(
        np.array([phrase], float), np.array([words], float), np.array([prefix or words[0]]), total
    )
    return MEASURES[name](counts)[0]


def test_measures_against_their_definitions():
    assert measure("logdice", 5, 5, 5) == 14
    assert measure("logdice", 10, 100, 60) == 11
    assert measure("pmi", 10, 100, 60) == pytest.approx(math.log2(10 * 10_000 / 6000))
    assert measure("pmi", 2, 10, 20, 30) == pytest.approx(math.log2(2 * 10_000**2 / 6000))
    assert measure("npmi", 7, 7, 7) == measure("npmi", 7, 7, 7, 7) == pytest.approx(1)
    assert measure("npmi", 1, 100, 100) == pytest.approx(0, abs=1e-9)
    table = [[10, 90], [50, 9850]]
    expected = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    assert measure("log-likelihood", 10, 100, 60) == pytest.approx(expected)
    assert measure("log-likelihood", 1, 2000, 2000) < 0


@pytest.mark.parametrize("name", MEASURES)
def test_measures_survive_repetition_and_share_one_min_count(build, name):
    space = build(["a a a a a a b", *["c d"] * 2, *["e f"] * 3, *["g h"] * 4], stop_words=[])
    table = space.phrases(measure=name)
    assert table["score"].is_finite().all()
    assert table["score"].is_sorted(descending=True)
    assert counts_of(space, measure=name, min_count=3, length=2) == {"a a": 5, "e f": 3, "g h": 4}


def test_controls(space):
    assert set(counts_of(space, containing="Tapes", length=2)) == {"red tape"}
    assert "red tape" not in counts_of(space, exclude=["RED-TAPES", "never seen"])
    with pytest.raises(InputError, match="--min-count 2"):
        space.phrases(min_count=2)
    with pytest.raises(InputError, match="--parse"):
        space.phrases(pattern="ADJ NOUN")
    with pytest.raises(InputError, match="Choose from: log-likelihood"):
        space.phrases(measure="dice")


def test_concordance_sorts_and_samples(build):
    space = build(["b z fox m", "a z Fox k", "c y foxes l", "The U.S. fox"])
    assert space.concordance("fox", sort="left", top=3)["left"].to_list() == ["c y", "a z", "b z"]
    assert space.concordance("fox", sort="right")["right"].to_list() == ["k", "l", "m", ""]
    assert space.concordance("fox", sort="match")["match"][0] == "Fox"
    assert space.concordance("fox", width=1)["left"][0] == "z"
    assert space.concordance("u.s. fox")["match"].to_list() == ["U.S. fox"]
    assert space.concordance("fox z").is_empty()
    samples = {tuple(space.concordance("fox", sample=2, seed=seed)["source"]) for seed in range(9)}
    assert len(samples) > 1
    assert all(len(set(sample)) == 2 for sample in samples)
    assert space.concordance("fox", sample=2).equals(space.concordance("fox", sample=2))


def test_an_unknown_word_gets_a_suggestion(space):
    with pytest.raises(UnknownTermError, match=r"'crimsen' does not occur.*'crimson'"):
        space.concordance("crimsen tape")
