import filecmp
import json
import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from conftest import TOPICS

import phrasespace
from phrasespace import PhrasespaceError, PhrasespaceWarning, reproduce
from phrasespace.matrices.training import bigrams, checkpoints, cosmo, kernels, methods, text
from phrasespace.ragged import Ragged
from phrasespace.work import Crew

SMALL = {"size": 6, "workers": 1, "progress": False}


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def objective(space, tmp_path):
    def objective(method, **options):
        _, kind, settings = methods.choose(method, {"size": 6, "start": "normal"} | options)
        return kind(text.Text(space.index, 50, None, 0), settings, tmp_path, Crew())

    return objective


def some_batch(objective):
    sentences = objective.text.held_out().take(np.arange(4))
    return objective.batch(sentences, np.random.default_rng(0))


def product(torch, table, chain):
    result = torch.eye(table.shape[1], dtype=table.dtype)
    for row in chain[chain >= 0]:
        result = result @ table[row]
    return result


def leaf(torch, table):
    return torch.tensor(table, dtype=torch.float64, requires_grad=True)


def assert_gradient(found_loss, found, loss, table):
    loss.backward()
    assert found_loss == pytest.approx(loss.item(), rel=1e-4)
    expected = table.grad.numpy()
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(found, expected, atol=2e-4 * np.abs(expected).max())


@pytest.mark.parametrize("context", ["symmetric", "asymmetric"])
@pytest.mark.parametrize("negatives", ["symmetric", "asymmetric"])
def test_the_published_gradient_matches_autograd(torch, objective, context, negatives):
    model = objective("cosmo", context=context, negatives=negatives, negative=3)
    # Far from the identity, no sigmoid is flat.
    start = np.random.default_rng(1).normal(0, 0.3, (model.rows, 6, 6)).astype(np.float32)
    (chains, drawn), table, loss = some_batch(model), leaf(torch, start), 0
    for chain, words in zip(chains, drawn, strict=True):
        centre = table[chain[2 if context == "symmetric" else 0]]
        others = table[words + model.size].sum(0)
        wrong = centre @ others + (others @ centre if negatives == "symmetric" else 0)
        loss -= torch.nn.functional.logsigmoid(product(torch, table, chain).sum())
        loss -= torch.nn.functional.logsigmoid(-wrong.sum())
    moved = start.copy()
    found = model.learn(moved, chains, drawn, len(chains))
    assert_gradient(found, start - moved, loss, table)


def test_a_published_window_has_context_matrices_and_the_outside_one(objective):
    model = objective("cosmo", objective="published")
    chains, _ = model.batch(Ragged.of([np.array([7, 8], np.int32)]), np.random.default_rng(0))
    outside = model.outside
    assert chains.tolist() == [
        [outside, outside, 7, 58, outside],
        [outside, 57, 8, outside, outside],
    ]


def test_the_repaired_gradient_matches_autograd(torch, objective):
    model = objective("cosmo", sample=0.0, start="uniform")
    start, (chains, targets) = model.start()["table"], some_batch(model)
    table, loss, identity = leaf(torch, start), 0, torch.eye(6)
    for chain, rows in zip(chains, targets, strict=True):
        context = (product(torch, table, chain) - identity) / math.sqrt((chain >= 0).sum())
        for row, sign in zip(rows, [1, *[-1] * 5], strict=True):
            score = kernels.SHARPNESS * torch.trace((table[row] - identity) @ context)
            loss -= torch.nn.functional.logsigmoid(sign * score)
    sink = np.zeros_like(start)
    into = sink, np.arange(len(sink))
    found = model.products(start, chains, targets, kernels.TRACE, 1.0, into=into)
    assert_gradient(found, sink, loss, table)


@pytest.mark.parametrize("method", ["cmow", "hybrid"])
def test_the_cmow_gradient_matches_autograd(torch, objective, method):
    model = objective(method, negative=3)
    start = np.random.default_rng(1).normal(0, 0.35, (model.rows, 6, 6)).astype(np.float32)
    (chains, targets), table, loss = some_batch(model), leaf(torch, start), 0
    assert ((chains >= 0).sum(axis=1) <= 10).all()
    for chain, rows in zip(chains, targets, strict=True):
        scores = (table[rows] * product(torch, table, chain)).sum((1, 2))
        if method == "hybrid":
            scores = scores + (table[rows + 100] * table[chain[chain >= 0] + 100].sum(0)).sum(
                (1, 2)
            )
        loss -= torch.nn.functional.logsigmoid(scores[0])
        loss -= torch.nn.functional.logsigmoid(-scores[1:]).mean()
    found, rows, sink = model.gradient(start, chains, targets, 1.0)
    whole = np.zeros_like(start)
    whole[rows] = sink
    assert_gradient(found, whole, loss, table)


def test_the_regression_gradient_matches_autograd(torch, objective):
    model = objective("pmi")
    start, pairs = model.start()["table"], model.bigrams.held_out()[:20]
    table = leaf(torch, start)
    loss = sum(
        ((table[a] @ table[b + 50]).flatten() @ table[-1].flatten() - float(gold)) ** 2
        for a, b, gold in pairs
    )
    moved = start.copy()
    found = model.regress(moved, pairs, len(pairs), len(pairs))
    model.close()
    assert_gradient(found, start - moved, loss, table)


def test_bigrams_match_a_plain_count(space, tmp_path, monkeypatch):
    monkeypatch.setattr(bigrams, "_TOKENS_AT_ONCE", 10_000)
    corpus = text.Text(space.index, 1000, None, 0)
    words = space.index.form_words[space.index.tokens].tolist()
    single = Counter(word for word in words if word >= 0)
    total, table = single.total(), bigrams.Bigrams(corpus, tmp_path, Crew(2))
    expected = {
        (a, b): math.log(n * total / single[a] / single[b]) / math.log(total / n)
        for (a, b), n in Counter(pairwise(words)).items()
        if min(a, b) >= 0
    }
    rows = np.concatenate([table.held_out(), *(table.block(n, 3) for n in range(3))])
    table.close()
    assert {(a, b): npmi for a, b, npmi in rows.tolist()} == pytest.approx(expected, abs=1e-6)
    assert list(tmp_path.iterdir()) == []


def test_an_epoch_and_the_held_out_text_have_every_sentence_once(space):
    corpus = text.Text(space.index, 1000, None, 3)
    parts = [corpus.held_out(), *(corpus.block(n, 7, epoch=2) for n in range(7))]
    found = Counter(tuple(part[n]) for part in parts for n in range(len(part)))
    words = space.index.form_words[space.index.tokens]
    sentences = (each[each >= 0] for each in np.split(words, np.flatnonzero(words == -2)))
    assert found == Counter(tuple(each) for each in sentences if len(each))


def test_centres_are_distinct_and_capped_in_each_sentence():
    sentences = Ragged.ranges(np.zeros(3, int), np.array([9, 2, 40]))
    centres = text.choose_centres(sentences, 4, np.random.default_rng(0))
    assert np.bincount(sentences.rows[np.unique(centres)]).tolist() == [4, 2, 4]


def topic_gap(model):
    """How much more alike two words are within a topic than between topics."""
    scores = model.similarity(TOPICS["birds"], TOPICS["birds"] + TOPICS["water"])
    return scores[:, :12][~np.eye(12, dtype=bool)].mean() - scores[:, 12:].mean()


@pytest.mark.parametrize("method", ["cosmo", "joint"])
def test_the_default_objective_learns_topics_that_its_start_lacks(space, tmp_path, method):
    model = phrasespace.train(method, space, tmp_path / "m", sample=0.0, **SMALL)
    assert topic_gap(model) > 0.5 > 0.1 > topic_gap(model.untrained())
    assert set(model.most_similar("owl", topn=3)["text"]) < set(TOPICS["birds"])
    assert model.similarity("red owl", "owl red") < 0.9999
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


@pytest.mark.parametrize("method", ["pmi", "cmow", "hybrid"])
def test_a_model_encodes_the_product_of_its_words(space, tmp_path, method):
    model = phrasespace.train(method, space, tmp_path / "m", epochs=2, **SMALL)
    record = model.info()["training"]
    assert record["held_out_loss"] < record["untrained_loss"]
    vector = model.encode("Red owls!")
    np.testing.assert_allclose(vector[:36], (model["red"] @ model["owl"]).ravel(), atol=1e-5)
    assert len(vector) == (72 if method == "hybrid" else 36)


def interrupt_after_a_checkpoint(monkeypatch):
    save = checkpoints.Checkpoint.save

    def save_and_stop(self, *arguments):
        save(self, *arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints.Checkpoint, "save", save_and_stop)


@pytest.mark.parametrize("method", ["cosmo", "joint", "hybrid", "ordered"])
def test_a_resumed_run_gives_the_same_bytes(space, tmp_path, monkeypatch, method):
    options = SMALL | {"epochs": 3, "size": None if method == "ordered" else 6}
    phrasespace.train(method, space, tmp_path / "whole", **options)
    with monkeypatch.context() as patch:
        interrupt_after_a_checkpoint(patch)
        with pytest.raises(KeyboardInterrupt), pytest.warns(PhrasespaceWarning, match="--resume"):
            phrasespace.train(method, space, tmp_path / "m", **options)
    with pytest.raises(PhrasespaceError, match="unfinished run"):
        phrasespace.train(method, space, tmp_path / "m", **options)
    with pytest.raises(PhrasespaceError, match="another run, with seed 0"):
        phrasespace.train(method, space, tmp_path / "m", resume=True, seed=1, **options)
    phrasespace.train(method, space, tmp_path / "m", resume=True, **options)
    for file in (tmp_path / "whole").iterdir():
        assert filecmp.cmp(file, tmp_path / "m" / file.name, shallow=False), file.name
    assert not (tmp_path / "m.checkpoint").exists()


def test_divergence_keeps_the_last_good_checkpoint(space, tmp_path, monkeypatch):
    options = SMALL | {"epochs": 3}
    with pytest.raises(PhrasespaceError, match=r"diverged.*No checkpoint was saved"):
        phrasespace.train("cosmo", space, tmp_path / "m", learning_rate=100.0, **options)
    with monkeypatch.context() as patch:
        interrupt_after_a_checkpoint(patch)
        with pytest.raises(KeyboardInterrupt), pytest.warns(PhrasespaceWarning):
            phrasespace.train("cosmo", space, tmp_path / "m", **options)
    with pytest.raises(PhrasespaceError, match=r"diverged.*last good checkpoint"):
        phrasespace.train("cosmo", space, tmp_path / "m", learning_rate=100, resume=True, **options)
    model = phrasespace.train("cosmo", space, tmp_path / "m", resume=True, **options)
    assert np.isfinite(model.matrices).all()


def test_training_stops_when_the_held_out_loss_does(space, tmp_path, monkeypatch):
    run = cosmo.Repaired.run
    monkeypatch.setattr(cosmo.Repaired, "run", lambda *given: run(*given[:-1], 0.0))
    model = phrasespace.train("cosmo", space, tmp_path / "m", epochs=50, patience=2, **SMALL)
    assert model.info()["training"]["epochs"] == 3


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("cosmo", {"size": 1}, "size must be from 2"),
        ("cosmo", {"window": 1.5}, "whole number"),
        ("cosmo", {"learning_rate": math.nan}, "learning_rate must be"),
        ("cosmo", {"start": "zero"}, "Choose from: normal"),
        ("cosmo", {"objective": "repaired", "batch_size": 5}, "no option batch_size"),
        ("pmi", {"window": 3}, "pmi has no option window"),
        ("cbow", {"size": 3}, "cbow has no option size"),
    ],
)
def test_impossible_settings_are_refused_before_training(space, tmp_path, method, options, message):
    with pytest.raises(PhrasespaceError, match=message):
        phrasespace.train(method, space, tmp_path / "m", **options)
    assert list(tmp_path.iterdir()) == []


def test_the_commands_take_a_trained_model(space, tmp_path, command, write):
    model = tmp_path / "m"
    said = command(
        "train", "cosmo", space.path, "-o", model, "--size", 6, "--objective", "published"
    )
    assert "held-out loss went from" in said.stderr
    pairs = write("pairs.csv", "owl,hawk,5\nowl,pool,1\nred dye,tint,4\nlap,moon,2\nfee,egg,0\n")
    rows = json.loads(command("evaluate", model, "--on", pairs, "--format", "json").stdout)
    assert {str(model), f"{model} untrained"} < {row["model"] for row in rows}
    assert "commonest words" in command("similar", model, "xyzzy", code=1).stderr
    command("export", model, "-o", tmp_path / "v.txt")
    exported = phrasespace.load(tmp_path / "v.txt").encode("owl")
    np.testing.assert_allclose(exported, phrasespace.load(model)["owl"].ravel(), atol=1e-5)


def test_the_tree_lstm_in_batches_equals_plain_recursion(torch):
    from phrasespace.matrices.training import lms

    trees = [lms.read_tree(p) for p in ("( ( a b ) ( c ( d e ) ) )", "f", "( g ( h ) )")]
    network, vectors = lms.Network(4, 3), torch.randn(8, 4)
    lifted = network.lift(vectors)
    a, b, c, d, e, f, g, h = torch.stack([lifted, 0 * lifted], 1)[:, None]
    join = network.join
    expected = torch.cat([join(join(a, b), join(c, join(d, e))), f, join(g, h)])[:, 0]
    assert torch.allclose(network.roots(trees, vectors), expected, atol=1e-6)
    assert [lms.read_tree(bad) for bad in ("( a b", "a b", "( a b c )", ") a", "")] == [None] * 5


def test_lms_learns_from_parsed_pairs(torch, space, tmp_path, write):
    rng, topics = np.random.default_rng(0), list(TOPICS.values())
    rows = []
    for first, second in rng.integers(2, size=(300, 2)):
        parses = ["( the ( {} {} ) )".format(*rng.choice(topics[n], 2)) for n in (first, second)]
        label = "entailment" if first == second else "contradiction"
        record = {"gold_label": label, "sentence1": "", "sentence2": ""}
        rows.append(record | {f"sentence{n + 1}_binary_parse": p for n, p in enumerate(parses)})
    path = write("pairs.jsonl", "\n".join(map(json.dumps, rows)))
    model = phrasespace.train("lms", space, tmp_path / "m", pairs=path, **SMALL)
    assert model.info()["training"]["held_out_accuracy"] > 0.9
    assert not np.allclose(model["owl"], model.untrained()["owl"], atol=0.003)
    rows[4]["sentence2_binary_parse"] = "( a b"
    write("pairs.jsonl", "\n".join(map(json.dumps, rows)))
    with pytest.raises(PhrasespaceError, match="line 5: a parse is not a binary tree"):
        phrasespace.train("lms", space, tmp_path / "m", pairs=path)


def test_the_recipes_train_and_measure(shared, build):
    space, data = (
        build(shared("corpus/onestop.txt.zst"), vector_size=8, min_count=5),
        shared("gold"),
    )
    table = reproduce.run("table-5.3", space=space, data=data, size=10_000)
    assert table["start"].to_list() == ["uniform", "narrow", "normal"]
    assert table["published_sts14"][2] == 39.8
    assert 20 < table["sts14"][2] < 60
