import random

import numpy as np
import pytest
from conftest import TOPICS, planted_documents, topical_sentence
from scipy.stats import spearmanr

import phrasespace
from phrasespace import reproduce
from phrasespace.composition.senses import chinese_whispers
from phrasespace.errors import InputError, PhrasespaceWarning
from phrasespace.idioms import listing, methods
from phrasespace.vectors.exemplars import Exemplars


@pytest.fixture(scope="module")
def cranes(tmp_path_factory):
    """A crane is a bird three times in four, and otherwise a paper one."""
    rng = random.Random(5)
    lines = [topical_sentence(rng, topic, "crane") for topic in ["birds"] * 240 + ["craft"] * 80]
    path = tmp_path_factory.mktemp("cranes") / "space"
    return phrasespace.build([*planted_documents(), *lines], path, vector_size=12, progress=False)


def test_exemplars_are_the_content_words_of_the_sentence(build):
    space = build(["Far away. The old owl, of the barn, sleeps. Next one"])
    exemplars = Exemplars.of_word(space.model, space.index.known_term("owl").words[0])
    words = space.index.words["word"].gather(exemplars.bags.values)
    assert dict(zip(words, exemplars.weights, strict=True)) == pytest.approx(
        {"old": 1, "barn": 1 / 4, "sleep": 1 / 6}
    )


def test_chinese_whispers_finds_two_cliques():
    graph = np.kron(np.eye(2), np.ones((5, 5))) - np.eye(10)
    graph[4, 5] = graph[5, 4] = 1
    classes = chinese_whispers(graph, seed=0)
    assert len(set(classes[:5])) == len(set(classes[5:])) == 1 < len(set(classes))


def test_senses_are_the_planted_ones(cranes):
    table = cranes.senses("cranes", examples=1)
    assert table["share"].to_list() == [0.75, 0.25]
    for words, topic in zip(table["words"], ("birds", "craft"), strict=True):
        assert set(words.split(", ")) <= set(TOPICS[topic])
    assert table.equals(cranes.senses("crane", examples=1))


def test_a_neighbour_chooses_the_exemplars(cranes):
    table = cranes.senses("crane", beside="glue")
    assert len(table) == 64
    assert table["score"].is_sorted(descending=True)
    assert not (table["left"] + table["right"]).str.contains("|".join(TOPICS["birds"])).any()


@pytest.mark.parametrize("how", ["dynamic", "dynamic:10:multiply", "guided", "guided:5:multiply"])
def test_a_paper_crane_loses_its_feathers(cranes, how):
    chosen, static = (phrasespace.load(cranes, compose=name) for name in (how, "static"))
    assert (
        chosen.similarity("paper crane", "feather")
        < static.similarity("paper crane", "feather") - 0.2
    )
    assert (
        chosen.similarity("hawk crane", "feather")
        > chosen.similarity("paper crane", "feather") + 0.4
    )


def test_all_the_exemplars_make_the_static_prototype(cranes):
    texts = ["paper crane", "the owl", "of the", "red tape glue"]
    for op in ("add", "multiply"):
        dynamic = phrasespace.load(cranes, compose=f"dynamic:percent=100:op={op}:backoff=0")
        static = phrasespace.load(cranes, compose=f"static:{op}")
        np.testing.assert_allclose(
            *(m.encode(texts, unknown="zero") for m in (dynamic, static)), atol=1e-5
        )


def test_without_guidance_each_sense_counts_equally(cranes):
    senses, static = (phrasespace.load(cranes, compose=name) for name in ("senses", "static"))
    assert senses.similarity("crane", "glue") > static.similarity("crane", "glue") + 0.2


def test_prototypes_need_a_space(write):
    with pytest.raises(InputError, match="needs a space"):
        phrasespace.load(write("v.txt", "a 1 2\n"), compose="dynamic")


@pytest.mark.parametrize(
    "method", [*methods.CONSTITUENT, "weighted", "multiply", "dynamic", "guided"]
)
def test_every_method_tells_the_idiom_from_the_literal_phrase(space, method):
    table = space.idioms(["red tape", "swimming pool", "tape red", "owl"], method=method.upper())
    assert table["score"].is_null().to_list() == table["reason"].is_not_null().to_list()
    assert table["score"][2:].is_null().all()
    assert 0 <= (table["score"][0] or 0) < table["score"][1] - 0.3 <= 0.7
    assert table["low"].is_null().all()
    assert space.idioms(method=method)["score"].drop_nulls().is_sorted()


def test_a_slow_method_says_what_it_ranks(space, monkeypatch):
    monkeypatch.setattr(listing, "MOST_RESCORED", 2)
    with pytest.warns(PhrasespaceWarning, match="first 2 of"):
        assert len(space.idioms(method="dynamic")) == 2


def test_a_rated_phrase_is_never_scored_by_a_fit_that_saw_it():
    rng = np.random.default_rng(0)
    words, gold = rng.random((30, 2)), rng.random(30)

    def scores(gold):
        return methods.constituent_scores(
            "comb", words, methods.Rated([""] * 30, gold, np.arange(30)), words
        )

    changed = scores(np.concatenate([[9], gold[1:]])) != scores(gold)
    assert not changed[0]
    assert changed.sum() == 20


@pytest.mark.parametrize("method", ["add", "weighted"])
def test_fitting_follows_the_users_ratings(space, write, method):
    phrases = ["red tape", *space.phrases(top=60, length=3)["phrase"]]
    if method == "weighted":
        phrases = [f"the {word}" for words in TOPICS.values() for word in words]
    for follows in ("word1", "word2") if method == "add" else ("modifier", "head"):
        rated = space.idioms(phrases, method=follows).select("phrase", "score")
        path = write("rated.tsv", rated.write_csv(separator="\t"))
        fitted, expected = (
            space.idioms(["night owl"], **options)["score"][0]
            for options in ({"method": method, "ratings": path}, {"method": follows})
        )
        assert fitted == pytest.approx(expected, abs=0.1)
    with pytest.raises(InputError, match=r"Only 1 of the 2 .* needs 12"):
        space.idioms(
            ["night owl"], method=method, ratings=write("few.tsv", "red tape\t1\nno such\t5\n")
        )


def test_the_fits_of_human_scores(shared):
    table = reproduce.run("talk-human-fits", data=shared("gold"))
    assert table["all_rows"].to_list() == pytest.approx(
        [0.973, 0.970, 0.976, 0.804, 0.720], abs=5e-4
    )
    rated = phrasespace.read_dataset("reddy", shared("gold"))
    words, gold = rated.select("gold_1", "gold_2").to_numpy() / 5, rated["gold"].to_numpy() / 5
    for name, weights in methods.HUMAN_WEIGHTS.items():
        assert methods.fit(name, words, gold) == pytest.approx(weights, abs=1e-3)


@pytest.mark.filterwarnings("ignore:.*as published")
def test_the_talks_recipes_run_on_files_in_their_formats(build, write, tmp_path):
    rng = random.Random(0)
    topics, rated, lines = list(TOPICS), [], []
    for number in range(24):
        own = topics[number % 6]
        phrase, literal = " ".join(TOPICS[own][2 + number // 6 :: 5]), number % 4 < 2
        lines += [
            topical_sentence(rng, own if literal else topics[(number + 1) % 6], phrase)
            for _ in range(20)
        ]
        rated.append((phrase, own, 1 + 3 * literal))
    space = build([*planted_documents(), *lines], vector_size=12, min_count=5)
    write(
        "reddy2011/MeanAndDeviations.clean.txt",
        "".join(f"{p}\t{g} 0 {g} 0 {g} 0 0\n" for p, _, g in rated),
    )
    write("disco2011/disco.txt", "".join(f"EN_ADJ_NN\t{p}\t{20 * g}\n" for p, _, g in rated))
    pairs = [(a, b, 1 + 6 * (s == t)) for a, s, _ in rated[:6] for b, t, _ in rated[6:12]]
    write(
        "mitchell-lapata2010/mitchell_data.txt",
        "".join(f"p compoundnouns 0 {a} {b} {g}\n" for a, b, g in pairs),
    )

    def run(name):
        return reproduce.run(name, space=space, data=tmp_path)

    gold = [g for _, _, g in rated]
    expected = spearmanr(space.idioms([p for p, _, _ in rated])["literality_1"], gold)[0]
    assert run("talk-words")["spearman"][0] == pytest.approx(expected)
    *models, random_baseline = run("talk-phrases")["spearman"]
    assert min(models[:6]) > 0.7 > 0.1 > abs(random_baseline)
    assert run("talk-disco")["spearman"][:2].min() > 0.7
    assert run("talk-senses")["add"].min() > 0.4
    assert run("talk-dynamic")["add"][:6].min() > 0.4
