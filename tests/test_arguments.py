"""A bare string, a generator and odd numbers of workers, wherever the API takes them."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from conftest import TOPICS
from typer.main import get_command
from typer.testing import CliRunner

import phrasespace
from phrasespace import reproduce, training
from phrasespace.annotation import bws, moses, selection
from phrasespace.cli import app
from phrasespace.errors import InputError
from phrasespace.matrices import grammars
from phrasespace.matrices.automata import Arc, WeightedAutomaton
from phrasespace.matrices.spectral import learn_automaton
from phrasespace.web.catalog import Catalog

pytestmark = pytest.mark.filterwarnings("ignore::phrasespace.PhrasespaceWarning")

TEXTS = ["red tape", "night owl"]
SCORED = [("good", 1.0), ("bad", -1.0), ("not good", -0.5), ("not bad", 0.5)]
PHRASES, SCORES = map(list, zip(*SCORED, strict=True))
MATRICES = phrasespace.MatrixModel(
    {word: [[1, len(word)], [0, 2]] for word in " ".join(TEXTS).split()}
)
STEPS = [("q0", "a", "q1"), ("q1", "a", "q0")]
QUIET = {"progress": False}


@pytest.fixture(scope="module")
def at(space, tmp_path_factory):
    """What the calls below work on."""
    folder = tmp_path_factory.mktemp("arguments")
    (folder / "rated.csv").write_text("owl,hawk,5\nowl,pool,1\nred dye,tint,4\nlap,moon,2\n")
    (folder / "corpus.txt").write_text("the owl hunts mice\nthe hawk hunts owls\n")
    (folder / "moses").write_text("".join(f"x ||| {t} ||| 1 ||| ||| 99 99 50\n" for t in TEXTS))
    return SimpleNamespace(
        space=space,
        out=folder / "out",
        mood=phrasespace.fit_sentiment(SCORED, method="bag-of-words"),
        **{path.stem: str(path) for path in folder.iterdir()},
    )


def built(at, corpus, **options):
    return phrasespace.build(corpus, at.out, min_count=1, **QUIET, **options).phrases()


def evaluated(at, models=None, on=None, **options):
    return phrasespace.evaluate(models or [at.space] * 2, on or at.rated, resamples=0, **options)


def trained(at, phrases):
    options = {"phrases": phrases, "vector_size": 2, "epochs": 1, "words": 2000} | QUIET
    return phrasespace.train("cbow", at.space, at.out.with_name("m"), **options).words.keys


def regressor(X, y=SCORES):
    return phrasespace.SentimentRegressor("bag-of-words").fit(X, y)


# Each call, and a list for it. "{name}" stands for an attribute of `at`.
LISTS = {
    "build": (built, ["{corpus}"]),
    "stop_words": (lambda at, x: built(at, at.corpus, stop_words=x), ["owl", "mice"]),
    "encode": (lambda at, x: at.space.encode(x), TEXTS),
    "encode_batches": (lambda at, x: next(at.space.encode_batches(x)), TEXTS),
    "encode_to": (lambda at, x: at.space.encode_to(x, at.out.with_name("a.npy")), TEXTS),
    "similarity": (lambda at, x: at.space.similarity(x, TEXTS), TEXTS),
    "similarity_pairwise": (lambda at, x: at.space.similarity_pairwise(TEXTS, x), TEXTS),
    "compare": (lambda at, x: at.space.compare(x), [TEXTS, TEXTS[::-1]]),
    "most_similar": (lambda at, x: at.space.most_similar(x)["text"], TEXTS),
    "among": (lambda at, x: at.space.most_similar("owl", among=x), TEXTS),
    "observed": (lambda at, x: at.space.observed(x), TEXTS),
    "from_words": (lambda at, x: at.space.from_words(x), TEXTS),
    "frequencies": (lambda at, x: at.space.frequencies(x), TEXTS),
    "knows_every_word": (lambda at, x: at.space.knows_every_word(x), TEXTS),
    "literality": (lambda at, x: at.space.literality(x), TEXTS),
    "literality of matrices": (lambda _, x: MATRICES.literality(x), TEXTS),
    "idioms": (lambda at, x: at.space.idioms(x), TEXTS),
    "cues": (lambda at, x: at.space.cues(x), TEXTS),
    "idioms exclude": (lambda at, x: at.space.idioms(exclude=x), TEXTS),
    "phrases exclude": (lambda at, x: at.space.phrases(exclude=x, top=9), TEXTS),
    "train phrases": (trained, ["the owl", "a hawk"]),
    "evaluate models": (evaluated, ["{space.path}"] * 2),
    "evaluate on": (lambda at, x: evaluated(at, on=x), ["{rated}"]),
    "evaluate compose": (lambda at, x: evaluated(at, compose=x), ["add", "head"]),
    "serve on": (lambda at, x: list(Catalog([at.space], on=x).sets), ["{rated}"]),
    "fit_sentiment": (
        lambda _, x: phrasespace.fit_sentiment(x, method="bow").score("good"),
        SCORED,
    ),
    "sentiment score": (lambda at, x: at.mood.score(x), PHRASES[2:]),
    "sentiment explain": (lambda at, x: at.mood.explain(x), PHRASES[2:]),
    "cross_validate": (
        lambda _, x: phrasespace.cross_validate_sentiment(SCORED, x, folds=2),
        ["constant", "bow"],
    ),
    "regressor X": (lambda _, x: regressor(x).predict(PHRASES), PHRASES),
    "regressor y": (lambda _, x: regressor(PHRASES, x).predict(PHRASES), SCORES),
    "regressor predict": (lambda _, x: regressor(PHRASES).predict(x), PHRASES),
    "vectorizer": (lambda at, x: phrasespace.PhraseVectorizer(at.space).fit_transform(x), TEXTS),
    "scalar": (lambda _, x: MATRICES.scalar(x), TEXTS),
    "learn_automaton": (lambda _, x: learn_automaton(x).scalar("a a"), [("", 1), ("a", 2)]),
    "arcs": (
        lambda _, x: WeightedAutomaton([1], [1], x).to_model().scalar("a a"),
        [Arc(0, "a", 0, 2)],
    ),
    "initial states": (lambda _, x: "a" in grammars.from_automaton(STEPS, x, ["q1"]), ["q0"]),
    "final states": (lambda _, x: "a" in grammars.from_automaton(STEPS, ["q0"], x), ["q1"]),
    "equal_runs": (lambda _, x: "aa" in grammars.equal_runs(x), ["a", "b"]),
    "bws tuples": (lambda _, x: bws.tuples(x, factor=0.5), TOPICS["birds"]),
    "coaligned": (lambda at, x: list(moses.coaligned(at.moses, x)), TEXTS),
    "pairs terms": (
        lambda at, x: selection.pairs(at.space, terms=x, phrase_table=at.moses, wordnet=None),
        TEXTS,
    ),
}
# These say that they need a list, or take the string for a file's name.
REFUSE_A_STRING = {"stop_words", "similarity_pairwise", "compare", "fit_sentiment", "regressor X"}
REFUSE_A_STRING |= {"regressor predict", "vectorizer", "learn_automaton", "bws tuples"}


def plain(result):
    if isinstance(result, pl.DataFrame):
        return result.rows()
    return result if isinstance(result, list) else np.ravel(result).tolist()


def case(at, name):
    call, items = LISTS[name]
    return call, [each.format(**vars(at)) if isinstance(each, str) else each for each in items]


@pytest.mark.parametrize("name", LISTS)
def test_a_generator_gives_what_a_list_gives(at, name):
    call, items = case(at, name)
    np.testing.assert_equal(plain(call(at, iter(items))), plain(call(at, items)))


@pytest.mark.parametrize("name", [name for name in LISTS if name not in ("regressor y", "arcs")])
def test_a_bare_string_is_one_item_or_is_refused(at, name):
    call, (first, *_) = case(at, name)
    if name in REFUSE_A_STRING:
        with pytest.raises(InputError):
            call(at, "red tape")
    else:
        np.testing.assert_equal(plain(call(at, first)), plain(call(at, [first])))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MATRICES.matrix(TEXTS), "one text"),
        (lambda: phrasespace.fit_sentiment(["a1", "b2"]), "Row 1 is not a text and its score"),
        (lambda: grammars.from_automaton(STEPS, "start", ["q1"]), "list of states"),
        (lambda: bws.score(iter(SCORED)), "file's name"),
        (lambda: bws.tuples([*TOPICS["birds"], None]), "empty text"),
    ],
)
def test_a_list_of_the_wrong_things_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_recipes_take_one_model_or_a_generator(monkeypatch):
    recipe = SimpleNamespace(run=lambda inputs: inputs.given_models)
    monkeypatch.setitem(reproduce.RECIPES, "probe", recipe)
    assert (
        reproduce.run("probe", models="a b")
        == reproduce.run("probe", models=iter(["a b"]))
        == ["a b"]
    )


WORKERS = {
    "build": lambda at, n: built(at, at.corpus, workers=n),
    "train": lambda at, n: (
        phrasespace.train(
            "cbow", at.space, at.out.with_name("m"), workers=n, words=2000, vector_size=2, **QUIET
        ).words.keys
    ),
    "fit_sentiment": lambda _, n: phrasespace.fit_sentiment(SCORED, iterations=2, workers=n).score(
        PHRASES
    ),
    "cross_validate": lambda _, n: phrasespace.cross_validate_sentiment(
        SCORED, "bow", folds=2, workers=n
    ),
    "regressor": lambda _, n: (
        phrasespace.SentimentRegressor("bow", workers=n).fit(PHRASES, SCORES).predict(PHRASES)
    ),
}


@pytest.mark.parametrize("name", WORKERS)
def test_minus_one_worker_means_every_core(at, name):
    assert plain(WORKERS[name](at, -1)) == plain(WORKERS[name](at, 1))
    with pytest.raises(InputError, match="workers must be at least 1, or -1"):
        WORKERS[name](at, 0)


COMMANDS = [
    "build {corpus} -o {out}",
    "distill teacher {corpus} -o {out}",
    "sentiment fit {rated} -o {out}-mood",
    "sentiment cross-validate {rated}",
    *(f"train {method} {{space.path}} -o {{out}}" for method in training.METHODS),
]


@pytest.mark.parametrize("workers", [0, -2])
def test_every_command_refuses_other_numbers_of_workers(at, workers):
    for line in COMMANDS:
        words = [word.format(**vars(at)) for word in line.split()]
        result = CliRunner().invoke(app, [*words, "--workers", str(workers)])
        assert "workers must be at least 1" in str(result.exception), line


def test_no_command_with_workers_is_left_out():
    def names(group):
        for name, command in group.commands.items():
            if hasattr(command, "commands"):
                yield from (f"{name} {each}" for each in names(command))
            elif any(each.name == "workers" for each in command.params):
                yield name

    for name in names(get_command(app)):
        assert any(line.startswith(name) for line in COMMANDS), name
