import json
import random
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from conftest import TOPICS, topical_sentence

from phrasespace.annotation import moses, selection
from phrasespace.annotation.wordnet import WordNet
from phrasespace.errors import InputError, PhrasespaceWarning
from phrasespace.files import read_lines

pytestmark = pytest.mark.filterwarnings("ignore:This space has no tags")
WORDNET = Path("/usr/share/wordnet")
needs_wordnet = pytest.mark.skipif(not WORDNET.exists(), reason="wordnet-base is not installed")
COUNTS = {
    "traffic light": 40,
    "light traffic": 31,
    "law school": 33,
    "school law": 30,
    "quickly eat": 35,
    "eat quickly": 32,
    "Smith Jones": 40,
    "Jones Smith": 40,
}


@pytest.fixture
def corpus(build):
    return build([f"It is the {phrase} to me." for phrase, n in COUNTS.items() for _ in range(n)])


def entry(source, target, count):
    return f"{source} ||| {target} ||| 0.1 0.1 0.5 0.1 ||| 0-0 ||| 999 {2 * count} {count}\n"


def test_both_orders_must_be_frequent_and_the_commoner_leads(corpus):
    with pytest.warns(PhrasespaceWarning, match="no tags"):
        found = selection.pairs(corpus).select("text_1", "text_2").rows()
    assert found == [("traffic light", "light traffic"), ("quickly eat", "eat quickly")]
    assert "law school" in selection.pairs(corpus, min_count=30)["text_1"]
    with pytest.raises(InputError, match="Lower --min-count"):
        selection.pairs(corpus, min_count=99)


def test_tags_pick_the_noun_phrases(build, write):
    def sentence(*words):
        rows = (
            f"{n}\t{w}\t{w}\t{tag}\t_\t_\t0\troot\t_\t_\n" for n, (w, tag) in enumerate(words, 1)
        )
        return "".join(rows) + "\n"

    text = sentence(("green", "ADJ"), ("light", "NOUN")) * 3
    text += sentence(("light", "ADJ"), ("green", "NOUN")) * 2
    text += sentence(("home", "NOUN"), ("run", "NOUN")) * 3
    text += sentence(("run", "VERB"), ("home", "NOUN")) * 2
    found = selection.pairs(build([write("tagged.conllu", text)]), min_count=2)
    assert found.select("text_1", "text_2", "pattern").rows() == [
        ("green light", "light green", "a-n")
    ]


@needs_wordnet
def test_wordnet_gives_relatives_and_picks_the_noun_phrases(corpus):
    found = selection.pairs(corpus, wordnet=WORDNET)
    assert set(found["text_1"]) == {"traffic light"}
    assert found.select("text_2", "source", "relation").rows()[:4] == [
        ("light traffic", "Corpus_transposed", None),
        ("traffic signal", "WordNet_synonym", None),
        ("stoplight", "WordNet_synonym", None),
        ("light", "WordNet_is-a", "hypernym"),
    ]
    related = list(WordNet(WORDNET).related("steering wheels", synonyms=0))
    assert ("steering system", "WordNet_part-whole", "holonym") in related


def test_a_folder_without_wordnet_is_named(corpus, tmp_path):
    with pytest.raises(InputError, match="not a WordNet folder"):
        selection.pairs(corpus, wordnet=tmp_path)


def test_coaligned_terms_follow_the_thesis(corpus, write, command):
    table = entry("feu", "traffic light", 30) + entry("rare", "traffic light", 29)
    table += entry("rare", "beacon", 90)
    others = "light, the signal, traffic lights, red stop sign, fire, lamp, blaze, stop signal"
    for rank, other in enumerate(others.split(", ")):
        table += entry("feu", other, 20 - rank)
    options = "--phrase-table", write("table", table), "--per-translation", 2, "--format", "json"
    rows = json.loads(command("pairs", corpus.path, *options).stdout)
    assert [row["text_2"] for row in rows] == ["light traffic", "fire", "lamp", "stop signal"]
    with pytest.warns(PhrasespaceWarning, match="try the other --side"):
        selection.pairs(corpus, phrase_table=options[1], side="source", min_pairs=1)


@pytest.mark.parametrize(
    ("line", "message"),
    [("a ||| b ||| 1 1 1 1\n", "3 of the five"), ("a ||| b ||| 1 x ||| 0-0 ||| 1 1\n", "numbers")],
)
def test_a_bad_phrase_table_is_named(write, line, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        list(moses.coaligned(write("table", entry("c", "d", 1) + line), ["b"]))


@pytest.mark.parametrize("folder", ["multimodel-model2", "ptable-with-alignment"])
def test_real_phrase_tables_with_two_or_three_counts(shared, folder):
    path = shared(f"formats/moses/{folder}/phrase-table.gz")
    counts = defaultdict(Counter)
    for source, target, scores, _, totals in (line.split(" ||| ") for line in read_lines(path)):
        # The reader uses the count of both, or p(t|s). This goes by p(s|t).
        joint = round(float(scores.split()[0]) * float(totals.split()[0]))
        counts[source.lower()][target.lower()] += joint
    expected = [sorted(each.keys() - {"the"}) for each in counts.values() if each["the"] >= 5]
    found = [sorted(others) for _, others in moses.coaligned(path, ["the"], min_count=5)]
    assert len(expected) > 2
    assert sorted(found) == sorted(expected)


def test_compounds_are_balanced_over_the_four_classes(build):
    rng = random.Random(1)
    planted = {
        "both literal": ("falcon nest", "birds"),
        "first literal": ("moon heron", "dark"),
        "second literal": ("crimson permit", "office"),
        "neither literal": ("glue lantern", "water"),
    }
    texts = [topical_sentence(rng, topic) for topic in TOPICS for _ in range(900)]
    texts += [topical_sentence(rng, t, phrase) for phrase, t in planted.values() for _ in range(70)]
    space = build(rng.sample(texts, len(texts)), vector_size=12)
    with pytest.warns(PhrasespaceWarning, match="only 1 compound for the class"):
        found = selection.compounds(space, per_class=2)
    assert found.select("class", "phrase").rows() == [(k, v[0]) for k, v in planted.items()]
