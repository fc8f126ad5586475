import random

import numpy as np
import polars as pl
import pytest
from conftest import TOPICS, planted_documents, topical_sentence
from sklearn.linear_model import LogisticRegression

import phrasespace
from phrasespace import PhrasespaceError
from phrasespace.idioms import weights


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """One literal pair of words in several spellings, and one phrase with two uses."""
    rng, documents = random.Random(1), planted_documents()
    uses = [("owl nest", "birds"), ("“hawk wing,”", "birds"), ("falcon-egg", "birds")]
    uses += [
        ("heron beak", "birds"),
        ("heronbeak", "birds"),
        ("paper glue", "craft"),
        ("paper glue", "water"),
    ]
    documents += [topical_sentence(rng, topic, phrase) for phrase, topic in uses for _ in range(30)]
    path = tmp_path_factory.mktemp("cues") / "space"
    return phrasespace.build(documents, path, vector_size=12, progress=False)


def test_quotation_marks_and_fused_spellings_lower_a_score(marked):
    table = marked.cues(["owl nest", "hawk wing", "falcon egg", "heron beak"])
    assert (table["cue_quoted"] > 0.2).to_list() == [False, True, False, False]
    assert (table["cue_fused"] > 0.2).to_list() == [False, False, True, True]
    assert table["score"][0] > table["score"][1:].max()
    account = marked.explain("hawk wing")
    assert account.cues.filter(cue="quoted")["effect"][0] < 0
    assert weights.logistic(weights.DEFAULT.level + account.cues["effect"].sum()) == pytest.approx(
        account.score
    )
    assert "it is put in quotation marks" in str(account)


def test_occurrences_run_from_literal_to_idiomatic(marked):
    lines = marked.concordance("paper glue", sort="literality", width=3)
    crafty = (lines["left"] + " " + lines["right"]).str.contains_any(TOPICS["craft"])
    assert crafty.to_list() == [True] * 30 + [False] * 30
    assert lines["literality"].is_sorted(descending=True)
    shown = marked.explain("paper glue", examples=4).examples["literality"].to_list()
    assert shown[1] > 0.6 > 0.4 > shown[2]
    with pytest.raises(PhrasespaceError, match="one word"):
        marked.concordance("glue", sort="literality")


def test_the_fit_matches_scikit_learn():
    rng = np.random.default_rng(0)
    cues = rng.normal(size=(200, 3)) * [1, 5, 0.2] + 2
    gold = (cues[:, 0] + rng.normal(size=200) > 2).astype(float)
    scaled = (cues - cues.mean(axis=0)) / cues.std(axis=0)
    peer = LogisticRegression(C=1 / (200 * weights._PENALTY), tol=1e-9).fit(scaled, gold)
    fitted = weights.Weights.fit(cues, gold)
    assert fitted.slopes == pytest.approx(peer.coef_[0] / cues.std(axis=0), abs=1e-3)
    assert fitted.level == pytest.approx(peer.intercept_[0], abs=1e-3)


def test_a_user_s_ratings_refit_the_weights(build, write):
    """These raters call a quoted phrase literal, which is the default's opposite."""
    rng, rated = random.Random(0), {}
    documents = planted_documents()
    for topic, words in TOPICS.items():
        for number in range(5):
            phrase = " ".join(words[2 * number : 2 * number + 2][::-1])
            rated[phrase] = number % 2
            documents += [
                topical_sentence(rng, topic, f'"{phrase}"' if number % 2 else phrase)
                for _ in range(20)
            ]
    space = build(documents, vector_size=12)
    path = write("rated.csv", "phrase,score\n" + "".join(f"{p},{s}\n" for p, s in rated.items()))
    default, refitted = (space.idioms(list(rated), ratings=each) for each in (None, path))
    assert np.corrcoef(default["score"], list(rated.values()))[0, 1] < -0.5
    assert np.corrcoef(refitted["score"], list(rated.values()))[0, 1] > 0.9
    assert refitted.select((pl.col("low") < pl.col("score")).all()).item()
    assert space.idioms(ratings=path)["score"].is_sorted()


def test_pretrained_vectors_stand_in_for_the_corpus_s_own(build, space, write):
    rng, documents = np.random.default_rng(0), planted_documents()
    # These vectors put crafts, colours and offices together, so that red tape is literal.
    centres = dict(zip(TOPICS, rng.normal(size=(4, 20))[[0, 0, 0, 1, 2, 3]], strict=True))
    rows = (
        f"{w} {' '.join(map(str, centres[t] + rng.normal(0, 0.1, 20)))}\n"
        for t in TOPICS
        for w in TOPICS[t]
    )
    borrowed = build(documents, vector_size=12, vectors=write("v.txt", "".join(rows)))
    own, other = (each.cues("red tape")["literality_1"][0] for each in (space, borrowed))
    assert own < 0.3 < 0.7 < other
    with pytest.raises(PhrasespaceError, match="another language"):
        build(documents, vectors=write("fr.txt", "rouge 1 2\nhibou 2 1\n"))


def parsed(*tokens):
    """Each token is form/lemma/tag/head/relation."""
    rows = (token.split("/") for token in tokens)
    return "".join(
        f"{n}\t{form}\t{lemma}\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"
        for n, (form, lemma, tag, head, relation) in enumerate(rows, 1)
    )


FORMS = {
    "painted the owl": ["painted/paint/VERB/0/root", "the/the/DET/3/det", "owl/owl/NOUN/1/obj"],
    "paints all those owls": [
        "paints/paint/VERB/0/root",
        "all/all/DET/4/det",
        "those/those/DET/4/det",
        "owls/owl/NOUN/1/obj",
    ],
    "owls were painted": [
        "owls/owl/NOUN/3/nsubj:pass",
        "were/be/AUX/3/aux:pass",
        "painted/paint/VERB/0/root",
    ],
    "wrapped it up": ["wrapped/wrap/VERB/0/root", "it/it/PRON/1/obj", "up/up/ADP/1/compound:prt"],
    "wrap up": ["wrap/wrap/VERB/0/root", "up/up/ADP/1/compound:prt"],
}


def test_a_parsed_corpus_allows_gaps(build, write):
    rng, sentences = random.Random(0), []

    def sentence(topic, start):
        words = [f"{w}/{w}/NOUN/1/conj" for word in rng.sample(TOPICS[topic], 6) for w in [word]]
        return parsed(*start, *[token for word in words for token in (",/,/PUNCT/1/punct", word)])

    for topic in TOPICS:
        sentences += [sentence(topic, ["so/so/ADV/0/root"]) for _ in range(700)]
    for text, tokens in FORMS.items():
        sentences += [sentence("office" if "owl" in text else "craft", tokens) for _ in range(70)]
    rng.shuffle(sentences)
    text = "".join(f"# newdoc id = {n}\n{each}\n" for n, each in enumerate(sentences))
    space = build(write("corpus.conllu", text), vector_size=12)
    assert [space.count(each) for each in ("paint the owl", "painted owls", "wrap up")] == [
        210,
        210,
        140,
    ]
    assert set(space.concordance("paint the owls")["match"]) == set(list(FORMS)[:3])
    assert space.concordance("wrap up", sort="match")["match"].to_list()[69:71] == [
        "wrap up",
        "wrapped it up",
    ]
    listed = space.idioms(containing="owl")
    assert listed.select("phrase", "count").rows() == [("paint the owl", 210)]
    asked = space.idioms(["paint the owls", "wrap up"])
    assert asked["score"][0] == pytest.approx(listed["score"][0])
    assert asked["literality_3"][0] < 0.3 < 0.6 < asked["literality_1"][1]
    assert space.explain("paint the owls").unlisted is None
    assert space.idioms(containing="owl", exclude=["painted the owl"]).is_empty()
