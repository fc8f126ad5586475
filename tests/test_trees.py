import json
import random
from functools import reduce

import numpy as np
import pytest
from test_sketches import conllu

import phrasespace
from phrasespace.composition import grammar
from phrasespace.corpus.sentences import Sentence
from phrasespace.errors import InputError

SCENES = [
    ("dog wolf fox", "bite chase", "man boy girl", "wild hungry"),
    ("man boy girl", "eat peel", "orange apple pear", "juicy ripe"),
    ("man driver", "see fix", "light lamp sign", "traffic road"),
    ("physicist chemist", "measure emit", "light beam ray", "laser infrared"),
]
METHODS = ["clark-pulman", "clark-pulman:arcs", "relational", "grammar", "grammar:3"]


def clause(subject, verb, target, modifier=None):
    start = f"The the DET 2 det | {subject} {subject} NOUN 3 nsubj | {verb} {verb} VERB 0 root | "
    middle = f"{modifier} {modifier} ADJ 5 amod | " if modifier else ""
    return conllu(f"{start}{middle}{target} {target} NOUN 3 obj")


@pytest.fixture(scope="module")
def parsed(tmp_path_factory):
    rng, folder = random.Random(0), tmp_path_factory.mktemp("parsed")
    scenes = (rng.choice(SCENES) for _ in range(1500))
    text = "".join(clause(*(rng.choice(words.split()) for words in scene)) for scene in scenes)
    (folder / "a.conllu").write_text(text)
    with pytest.warns(UserWarning, match="small"):
        return phrasespace.build(
            folder / "a.conllu", folder / "space", vector_size=6, progress=False
        )


@pytest.fixture
def tree(write):
    return lambda *words: phrasespace.read_trees(write("tree.conllu", clause(*words)))[0]


def cosine(a, b):
    return (a * b).sum() / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.mark.parametrize("method", METHODS)
def test_dog_bites_man_is_not_man_bites_dog(parsed, tree, method):
    model = phrasespace.load(parsed, compose=method)
    same = model.similarity("dog bites man", tree("dog", "bite", "man"))
    assert same == pytest.approx(1, abs=1e-5)
    assert model.similarity("dog bites man", "man bites dog") < 0.99
    near = model.most_similar("dog bites man", among=["chemist emits ray", "wolf chases boy"])
    assert near["text"][0] == "wolf chases boy"
    assert "xyzzy" in model.compare([("xyzzy", "dog")])["reason"][0]


def test_clark_pulman_equals_the_explicit_tensors(parsed, tree):
    model = phrasespace.load(parsed, compose="clark-pulman")
    role = {
        name: model.role_vector(model.parser.roles.number(name))
        for name in ("subject", "object", "modifier")
    }

    def tensor(subject, verb, target, modifier):
        s, v, o, m = parsed.observed([subject, verb, target, modifier])
        return reduce(
            np.multiply.outer, [s, role["subject"], v, role["object"], m, role["modifier"], o]
        )

    first, second = ("boy", "eat", "orange", "juicy"), ("man", "peel", "apple", "hungry")
    expected = cosine(tensor(*first), tensor(*second))
    assert model.similarity(tree(*first), tree(*second)) == pytest.approx(expected, abs=1e-4)
    assert "arcs" in model.compare([(tree(*first), "dog bites man")])["reason"][0]


def test_relational_verbs_equal_the_explicit_matrices(build, write, tree):
    uses = [
        ("dog", "bite", "man"),
        ("fox", "bite", "boy"),
        ("dog", "chase", "boy"),
        ("man", "chase", "fox", "wild"),
    ]
    space = build(write("a.conllu", "".join(clause(*use) for use in uses)), weighting="raw")
    contexts = space.words.labels.to_list()

    def noun(word):
        weights = dict(space.count_vector(word).rows())
        vector = np.array([weights.get(context, 0) for context in contexts])
        return vector / np.linalg.norm(vector)

    def sentence(subject, verb, target, modifier=None):
        matrix = sum(np.outer(noun(use[0]), noun(use[2])) for use in uses if use[1] == verb)
        return matrix * np.outer(noun(subject), noun(target) * (noun(modifier) if modifier else 1))

    first, second = ("dog", "bite", "fox", "wild"), ("man", "chase", "boy")
    found = phrasespace.load(space, compose="relational").similarity(tree(*first), tree(*second))
    assert found == pytest.approx(cosine(sentence(*first), sentence(*second)), abs=1e-5)


def test_a_role_filters_the_outer_product():
    rng = np.random.default_rng(0)
    role, (head, dependent) = rng.random((5, 5)), rng.random((2, 4))
    filtered = role * np.outer([*head, 1], [*dependent, 1])
    expected = filtered.sum(axis=1)[:-1] + filtered[-1, :-1]
    np.testing.assert_allclose(grammar.apply_role(role, head[None], dependent[None])[0], expected)


def test_fitting_recovers_a_known_role():
    rng = np.random.default_rng(0)
    role, (heads, dependents) = (
        rng.standard_normal((5, 5), np.float32),
        rng.standard_normal((2, 20_000, 4), np.float32),
    )
    fitted = grammar.fit_role(
        grammar.addition(4), heads, dependents, grammar.apply_role(role, heads, dependents)
    )
    np.testing.assert_allclose(fitted.ravel()[:-1], role.ravel()[:-1], atol=0.02)


def test_finer_roles_part_laser_light_from_traffic_light(parsed):
    table = phrasespace.load(parsed, compose="grammar:4").finer_roles("modifier")
    role = {dependent: number for number, dependent, head, _ in table.rows() if head == "light"}
    assert role["laser"] == role["infrared"] != role["traffic"]
    placed = phrasespace.load(parsed, compose="grammar:4").finer_roles("modifier", ["laser lamp"])
    assert placed.columns == ["role", "dependent", "head"]


def test_plain_sentences_go_through_spacy(parsed, parser, tree):
    model = phrasespace.load(parsed, compose="grammar")
    assert model.similarity(
        "The boy ate a juicy orange.", tree("boy", "eat", "orange", "juicy")
    ) == pytest.approx(1)
    assert model.similarity("The man was chased by a dog.", "dog chases man") == pytest.approx(1)


def test_a_deep_tree_needs_no_recursion(parsed):
    chain = Sentence.of(
        [(" dog", "", "", "", "compound" if n else "root", -bool(n)) for n in range(3000)]
    )
    assert np.isfinite(phrasespace.load(parsed, compose="grammar").encode(chain)).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_corpus_without_trees_names_the_option(space, method):
    with pytest.raises(InputError, match="--parse MODEL"):
        phrasespace.load(space, compose=method)


def test_the_commands(command, parsed, write, tmp_path):
    first = write("a.conllu", clause("dog", "bite", "man") * 2)
    second = write("b.conllu", clause("dog", "bite", "man") + clause("man", "bite", "dog"))
    result = command(
        "similarity", parsed.path, first, second, "--compose", "clark-pulman", "--format", "json"
    )
    assert [row["similarity"] > 0.99 for row in json.loads(result.stdout)] == [True, False]
    command("encode", parsed.path, second, "--compose", "grammar", "-o", tmp_path / "out.npy")
    assert np.load(tmp_path / "out.npy").shape == (2, 6)
    assert "laser" in command("roles", parsed.path, "--examples", 0).stdout
    cyclic = write("c.conllu", clause("dog", "bite", "man").replace("\t0\troot", "\t2\troot"))
    assert "c.conllu, line 3" in command("similarity", parsed.path, cyclic, cyclic, code=1).stderr
