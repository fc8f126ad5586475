import itertools
import math
import re
from fractions import Fraction
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phrasespace
from phrasespace import MatrixModel
from phrasespace.errors import InputError, PhrasespaceWarning, UnknownTermError
from phrasespace.matrices import constructions, gated, grammars, products
from phrasespace.matrices.automata import Arc, WeightedAutomaton, read_openfst
from phrasespace.matrices.spectral import learn_automaton
from phrasespace.ragged import Ragged

seeds, strings = st.integers(0, 10**6), st.text("abc", min_size=1, max_size=7)


def random_model(seed, size=3):
    rng = np.random.default_rng(seed)
    matrices, (alpha, beta) = rng.standard_normal((3, size, size)), rng.standard_normal((2, size))
    return MatrixModel(
        dict(zip("abc", matrices, strict=True)), alpha=alpha, beta=beta, splitting="characters"
    )


def all_strings(alphabet, longest):
    return ["".join(s) for n in range(longest + 1) for s in itertools.product(alphabet, repeat=n)]


def numeric_gradient(function, array, step=1e-6):
    result = np.zeros(array.shape)
    for at in np.ndindex(array.shape):
        kept = array[at]
        array[at] = kept + step
        above = function()
        array[at] = kept - step
        result[at] = (above - function()) / (2 * step)
        array[at] = kept
    return result


@given(seeds, strings)
def test_every_read_out_matches_the_plain_product(seed, text):
    model = random_model(seed)
    product = reduce(np.matmul, (model[symbol] for symbol in text))
    scalar = model.alpha @ product @ model.beta
    np.testing.assert_allclose(model.matrix(text).plain(), product, atol=1e-9)
    np.testing.assert_allclose(model.vector(text).plain(), model.alpha @ product, atol=1e-9)
    np.testing.assert_allclose(model.encode(text), product.ravel(), rtol=1e-5, atol=1e-6)
    assert model.scalar(text) == pytest.approx(scalar)
    assert (model.accepts(text, scalar - 1e-6), model.accepts(text, scalar + 1e-6)) == (True, False)


@pytest.mark.parametrize("scale", [0.01, 50])
def test_ten_thousand_words_stay_finite_and_usable(scale):
    turn = np.array([[math.cos(0.1), math.sin(0.1)], [-math.sin(0.1), math.cos(0.1)]])
    model = MatrixModel({"a": scale * turn, "b": np.diag([scale, -scale])})
    text = "a " * 10_000
    expected = np.linalg.matrix_power(turn, 10_000)
    np.testing.assert_allclose(model.encode(text), expected.ravel() / 2**0.5, atol=1e-5)
    assert model.log_scalar(text) == pytest.approx(
        (1, 10_000 * math.log(scale) + math.log(expected[0, 1]))
    )
    assert (model.accepts(text, 0), model.accepts(text, 1)) == (True, scale > 1)
    assert model.similarity(text + "a b", text + "b a") == pytest.approx(math.cos(0.2), abs=1e-4)


def test_unknown_symbols_and_saving(tmp_path):
    model = random_model(0)
    model.save(tmp_path / "m")
    opened = phrasespace.load(tmp_path / "m")
    assert opened.scalar("cab") == model.scalar("cab")
    assert len(opened.most_similar("a")) == 2
    with pytest.warns(PhrasespaceWarning, match="'x'"):
        np.testing.assert_array_equal(opened.encode("axb"), model.encode("ab"))
    with pytest.raises(UnknownTermError, match="'x'"):
        model.scalar("axb")
    with pytest.raises(InputError, match="square"):
        MatrixModel({"a": [[1, 2]]})


@pytest.mark.parametrize("targets", [False, True])
def test_the_gradient_matches_finite_differences(targets):
    model, weights = random_model(1), np.array([0.5, -1, 2])
    texts, ends = (
        Ragged.of([np.array([0, 1, 0, 2]), np.array([], int), np.array([1])]),
        (model.alpha, model.beta),
    )

    def loss():
        scalars = products.scalars(texts, model.matrices, *ends)
        return ((scalars - weights) ** 2).sum() / 2 if targets else scalars @ weights

    found = np.zeros_like(model.matrices)
    products.add_gradient(texts, model.matrices, *ends, weights, found, targets=targets)
    np.testing.assert_allclose(found, numeric_gradient(loss, model.matrices), atol=1e-5)


def test_the_gated_recurrence_is_a_matrix_product_with_the_right_gradient():
    table, weights = np.random.default_rng(0).random((4, gated.row_size(3))), np.array([1.0, -2])
    texts = Ragged.of([np.array([0, 1, 2, 1, 3]), np.array([2])])
    product = reduce(np.matmul, (gated.as_matrix(table[word]) for word in texts[0]))
    assert gated.totals(texts, table[:, None])[0, 0] == pytest.approx(product[0, -1])
    expected = numeric_gradient(lambda: gated.totals(texts, table[:, None])[:, 0] @ weights, table)
    np.testing.assert_allclose(gated.gradient(texts, table, weights), expected, atol=1e-6)


@given(seeds, strings)
def test_vector_models_are_simulated(seed, text):
    vectors = dict(zip("abc", np.random.default_rng(seed).standard_normal((3, 4)), strict=True))
    words, spaced = [vectors[symbol] for symbol in text], " ".join(text)
    for construct, expected in [
        (constructions.addition, [*sum(words), 1]),
        (constructions.multiplication, np.prod(words, axis=0)),
        (constructions.convolution, np.fft.ifft(np.fft.fft(words).prod(axis=0)).real),
    ]:
        np.testing.assert_allclose(construct(vectors).vector(spaced).plain(), expected, atol=1e-8)


@given(seeds, strings)
def test_the_join_and_theorem_3_1(seed, text):
    first, second = random_model(seed), random_model(seed + 1, 2)
    joined, product = constructions.join(first, second), first.matrix(text).plain()
    np.testing.assert_allclose(
        joined.matrix(text).plain()[:3], np.pad(product, [(0, 0), (0, 2)]), atol=1e-9
    )
    assert joined.scalar(text) == pytest.approx(first.scalar(text) + second.scalar(text))
    first.alpha[: seed % 4] = 0
    changed = constructions.with_unit_readout(first)
    assert changed.matrix(text).plain()[0, 3] == pytest.approx(first.scalar(text), abs=1e-8)


@given(st.integers(0, 3), st.integers(0, 3))
def test_the_copy_matrix(source, target):
    expected = [5, 6, 7, 8]
    expected[target] = expected[source]
    assert ([5, 6, 7, 8] @ constructions.copy_matrix(4, source, target)).tolist() == expected


def test_grammars_against_their_definitions():
    ends_in_ab = grammars.from_automaton(
        [(0, s, 0) for s in "abc"] + [(0, "a", 1), (1, "b", "end")], [0], ["end"]
    )
    palindromes, runs = grammars.palindromes("abc"), grammars.equal_runs()
    both = palindromes & grammars.from_automaton([(0, "a", 0), (0, "b", 0)], [0], [0])
    for text in all_strings("abc", 6):
        assert (text in ends_in_ab) == text.endswith("ab")
        assert (text in palindromes) == (text == text[::-1])
        assert (text in runs) == (text in ("abc", "aabbcc"))
        assert (text in both) == (text == text[::-1] and "c" not in text)
    assert "x" not in palindromes


def test_grammars_are_exact_where_floats_are_not():
    half = "abcab" * 100
    assert half + half[::-1] in grammars.palindromes("abc")
    assert half + "ab" + half[::-1] not in grammars.palindromes("abc")
    graded = grammars.GradedMatrixGrammar({"a": [[Fraction(1, 3)]]}, [1], [2])
    assert graded("a" * 900) == Fraction(2, 3**900)
    assert graded.to_model().scalar("a a") == pytest.approx(2 / 9)


def sum_over_paths(automaton, text):
    def from_state(state, rest):
        if not rest:
            return automaton.final[state]
        return sum(
            w * from_state(j, rest[1:])
            for i, s, j, w in automaton.arcs
            if (i, s) == (state, rest[0])
        )

    return sum(weight * from_state(state, text) for state, weight in enumerate(automaton.initial))


@given(seeds, st.text("abc", max_size=4), st.sampled_from(["log", "real"]))
def test_automata_agree_with_a_sum_over_paths(tmp_path_factory, seed, text, semiring):
    model = random_model(seed)
    if semiring == "log":
        model.matrices, model.alpha, model.beta = map(
            np.abs, (model.matrices, model.alpha, model.beta)
        )
    automaton, path = WeightedAutomaton.of(model), tmp_path_factory.mktemp("fst") / "a.txt"
    automaton.save(path, semiring=semiring)
    again = read_openfst(path, semiring=semiring).to_model(splitting="characters")
    assert model.scalar(text) == pytest.approx(sum_over_paths(automaton, text))
    assert again.scalar(text) == pytest.approx(model.scalar(text))


def test_openfst_text_as_its_tools_print_it(write):
    path = write("a.txt", "3 1 a a 0.5\n3\t1\ta\ta\t1.5\n1 1 <eps> <eps> 2\n1 0 b b\n\n0 3.5\n")
    expected = (math.exp(-0.5) + math.exp(-1.5)) / (1 - math.exp(-2)) * math.exp(-3.5)
    assert read_openfst(path).to_model().scalar(["a b", "a"]) == pytest.approx([expected, 0])
    for text, message in [
        ("0 1 a b 1\n", "line 1: an arc"),
        ("0 1 a\nx\n", "line 2: a state"),
        ("0 1 a z\n", "'z'"),
    ]:
        with pytest.raises(InputError, match=message):
            read_openfst(write("bad.txt", text))
    with pytest.raises(InputError, match="infinite"):
        read_openfst(write("loop.txt", "0 0 <eps>\n0 1 a\n1\n")).to_model()
    with pytest.raises(InputError, match="negative"):
        WeightedAutomaton([1], [-1], []).to_openfst()


def test_a_drawing_quotes_its_symbols():
    drawing = WeightedAutomaton([1, 0], [0, 0.5], [Arc(0, 'a"b', 1, 2)]).to_dot()
    assert '0 -> 1 [label="a\\"b/2"];' in drawing
    assert '1 [label="1, 0, 0.5", peripheries=2];' in drawing


@pytest.mark.parametrize("seed", range(5))
def test_spectral_learning_recovers_an_automaton(seed):
    model, seen, unseen = random_model(seed), all_strings("abc", 4), ["abcabcab", "cccccca"]
    learned = learn_automaton(zip(seen, model.scalar(seen), strict=True), splitting="characters")
    assert learned.size == 3
    np.testing.assert_allclose(learned.scalar(unseen), model.scalar(unseen), rtol=1e-6)


def test_spectral_learning_names_what_it_lacks():
    with pytest.raises(InputError, match="the empty string has no score"):
        learn_automaton({"a": 1})
    with pytest.warns(PhrasespaceWarning, match="'a b' has no score"):
        learn_automaton({"": 1, "a": 2, "b": 3, "a a": 4})


def test_the_commands(command, write, tmp_path):
    rows = "".join(
        f"{text or '<eps>'}\t{int('0' + text.replace('a', '0').replace('b', '1'), 2)}\n"
        for text in all_strings("ab", 3)
    )
    options = ["--splitting", "characters"]
    assert (
        "2 states"
        in command(
            "automaton", "learn", write("t.tsv", rows), "-o", tmp_path / "a", *options
        ).stderr
    )
    assert (
        "45.000"
        in command(
            "automaton", "score", tmp_path / "a", "babbab", "--semiring", "real", *options
        ).stdout
    )
    assert command("automaton", "draw", tmp_path / "a", "--semiring", "real").stdout.startswith(
        "digraph"
    )


def test_the_manuals_examples(capsys):
    text = (Path(__file__).parents[1] / "docs/matrices.md").read_text(encoding="utf-8")
    for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(block, {})
    assert "digraph" in capsys.readouterr().out
