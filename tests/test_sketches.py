import json
import math
from collections import Counter

import numpy as np
import pytest
from conftest import TOPICS

from phrasespace.errors import InputError
from phrasespace.vectors import links, sketches

UD = """\
Old old ADJ 2 amod | men man NOUN 3 nsubj | built build VERB 0 root | big big ADJ 5 amod | \
houses house NOUN 3 obj | of of ADP 7 case | stone stone NOUN 5 nmod | and and CCONJ 9 cc | \
wood wood NOUN 7 conj"""
SPACY = """\
Old old ADJ 2 amod | men man NOUN 3 nsubj | built build VERB 0 ROOT | big big ADJ 5 amod | \
houses house NOUN 3 dobj | of of ADP 5 prep | stone stone NOUN 6 pobj | and and CCONJ 7 cc | \
wood wood NOUN 7 conj"""


def conllu(sentence):
    rows = [token.split() for token in sentence.split("|")]
    lines = (
        f"{n}\t{w}\t{lemma}\t{tag}\t_\t_\t{h}\t{r}\t_\t_\n"
        for n, (w, lemma, tag, h, r) in enumerate(rows, 1)
    )
    return "".join(lines) + "\n"


def entries(table):
    return {(relation, collocate): count for relation, collocate, count, *_ in table.rows()}


@pytest.mark.parametrize("sentence", [UD, SPACY])
def test_both_label_sets_give_one_sketch(build, write, sentence):
    space = build(write("a.conllu", conllu(sentence) * 2))
    assert entries(space.sketch("houses")) == {
        ("modifier", "big"): 2,
        ("object of", "build"): 2,
        ("_ of X", "stone"): 2,
    }
    assert entries(space.sketch("stone")) == {("X of _", "house"): 2, ("and/or", "wood"): 2}
    assert entries(space.sketch("build")) == {("subject", "man"): 2, ("object", "house"): 2}
    assert entries(space.sketch("old")) == {("modifies", "man"): 2}
    assert space.sketch("old")["score"].to_list() == [14]


def test_a_real_treebank_matches_a_slow_twin(build, shared):
    path = shared("formats/conllu/en_ewt-ud-dev.conllu")
    expected = Counter()
    for block in path.read_text().split("\n\n"):
        rows = {
            row[0]: row
            for row in (line.split("\t") for line in block.split("\n"))
            if row[0].isdigit()
        }
        expected.update(
            rows[row[6]][2].lower()
            for row in rows.values()
            if row[2] == "service" and row[7] in ("obj", "nsubj:pass")
        )
    found = build(path).sketch("service", relation="object of")
    assert dict(found.select("collocate", "count").rows()) == {
        verb: count for verb, count in expected.items() if verb not in ("have", "do")
    }


def test_raw_text_gets_relations_from_positions(build):
    space = build(
        [
            "They built the house. We build a house of stone, the roof of the house.",
            "A big house and garden. Big house prices. A garden or a house. Big, house",
        ]
    )
    table = space.sketch("house")
    assert entries(table) == {
        ("X _", "big"): 2,
        ("X the _", "build"): 2,
        ("and/or", "garden"): 2,
        ("_ X", "price"): 1,
        ("_ of X", "stone"): 1,
        ("X of _", "roof"): 1,
    }
    assert table.filter(collocate="big")["score"][0] == pytest.approx(14 + math.log2(4 / (2 + 3)))
    for relation, collocate, count, _ in table.rows():
        assert len(space.concordance("house", collocate=collocate, relation=relation)) == count
    with pytest.raises(InputError, match=r"Choose from: .*X of _"):
        space.sketch("house", relation="object of")
    with pytest.raises(InputError, match="one word"):
        space.sketch("big house")


def test_log_dice_never_passes_14(build, write):
    twice = "very very ADV 3 advmod | very very ADV 3 advmod | big big ADJ 0 root"
    spaces = (
        build(write("a.conllu", conllu(twice) + conllu(UD)), stop_words=[]),
        build(["x x x x y x"]),
    )
    for space, word in zip(spaces, ("very", "x"), strict=True):
        assert space.sketch(word)["score"].max() <= 14


def test_the_difference_between_two_sketches(build):
    space = build(["strong tea. strong tea. strong wind. powerful wind. powerful engine"])
    table = space.sketch("strong", versus="powerful")
    assert table["collocate"].to_list() == ["tea", "engine", "wind"]
    assert table["difference"][0] > 0 > table["difference"][1]
    assert table.row(0)[2:4] == (2, 0)
    assert table["score_2"][0] is None


def test_the_thesaurus_matches_all_pairs_compared_slowly(space):
    def profile(word):
        table = space.sketch(word, min_count=2)
        return {(r, c): score for r, c, _, score in table.rows() if score > 0}

    owl = profile("owl")
    found = dict(space.thesaurus("owl", top=None).select("word", "similarity").rows())
    for word in (*TOPICS["birds"][1:], "night", "clerk"):
        other = profile(word)
        shared = sum(owl[c] + other[c] - (owl[c] - other[c]) ** 2 / 50 for c in owl if c in other)
        assert found.get(word, 0) == pytest.approx(
            shared / (sum(owl.values()) + sum(other.values())), abs=1e-4
        )
    assert set(space.thesaurus("hawk", top=5)["word"]) <= set(TOPICS["birds"])
    with pytest.raises(InputError, match="stop word"):
        space.thesaurus("the")


def test_a_sampled_profile_scores_like_the_whole(space):
    word = sketches.one_word(space.index, "night")
    whole = links.collocations(space.relations, word)
    sample = space.index.postings.take(np.array([word]), 400)
    counted = links.count_links(space.relations, sample)
    sampled = links.scored(space.relations, *counted, space.index.counts[[word]] / 400)
    commonest = whole.counts.argmax()
    (score,) = sampled.scores[sampled.contexts == whole.contexts[commonest]]
    assert score == pytest.approx(whole.scores[commonest], abs=0.4)


def test_the_commands(command, space):
    def rows(*arguments):
        return json.loads(command(*arguments, "--format", "json").stdout)

    assert entries(space.sketch("owl")) == {
        (r["relation"], r["collocate"]): r["count"] for r in rows("sketch", space.path, "owl")
    }
    assert len(rows("sketch", space.path, "owl", "--lines", "night", "--relation", "X _")) == 70
    assert "difference" in command("sketch", space.path, "owl", "--versus", "hawk").stdout
    assert len(rows("thesaurus", space.path, "owl", "--top", 3)) == 3
    assert "Sense 1" in command("senses", space.path, "owl").stdout
    assert "owl beside moon" in command("senses", space.path, "owl", "--beside", "moon").stdout
    assert "--parse" in command("roles", space.path, code=1).stderr
