import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from phrasespace.evaluation.estimates import Bootstrap, compare
from phrasespace.evaluation.metrics import METRICS, steiger_z


def partial_spearman(x, y, z):
    ranks = [stats.rankdata(values) for values in (x, y, z)]
    rests = [r - np.polyval(np.polyfit(ranks[2], r, 1), ranks[2]) for r in ranks[:2]]
    return stats.pearsonr(*rests).statistic


PEERS = {
    "pearson": lambda x, y, _: stats.pearsonr(x, y).statistic,
    "spearman": lambda x, y, _: stats.spearmanr(x, y).statistic,
    "kendall": lambda x, y, _: stats.kendalltau(x, y).statistic,
    "partial spearman": partial_spearman,
    "auc": lambda x, y, _: roc_auc_score(y > 0, x),
    "median rank": lambda x, y, _: np.median(x),
    "mae": lambda x, y, _: np.abs(x - y).mean(),
}


@pytest.mark.parametrize("name", PEERS)
@given(seed=st.integers(0, 10**6))
def test_weighted_metrics_match_scipy_on_the_resample_itself(name, seed):
    rng = np.random.default_rng(seed)
    x, y, z = rng.standard_normal((3, 60)).round(seed % 3)
    weights = np.column_stack([np.ones(60, int), rng.poisson(1, 60)])
    found = METRICS[name](x, y, *[z] * (name == "partial spearman"), weights.astype(float))
    for value, column in zip(found, weights.T, strict=True):
        assert value == pytest.approx(PEERS[name](*(np.repeat(v, column) for v in (x, y, z))))


def test_the_interval_matches_scipys_bootstrap():
    rng = np.random.default_rng(0)
    x = rng.standard_normal(200)
    y = x + rng.standard_normal(200)
    theirs = stats.bootstrap(
        (x, y),
        lambda a, b: stats.spearmanr(a, b)[0],
        paired=True,
        method="percentile",
        n_resamples=1000,
        rng=rng,
    )
    assert Bootstrap().estimate("spearman", x, y).interval == pytest.approx(
        tuple(theirs.confidence_interval), abs=0.02
    )


def test_ratings_of_one_item_are_resampled_together():
    x, y = np.random.default_rng(0).standard_normal((2, 30))
    items = np.repeat(np.arange(30), 20)
    together = Bootstrap().estimate("pearson", x[items], y[items], items=items)
    assert together.items == 30
    assert together.interval == pytest.approx(
        Bootstrap().estimate("pearson", x, y).interval, abs=1e-4
    )


def test_steiger_matches_cocor():
    z, p = steiger_z(0.4, 0.5, 0.1, 103)
    assert z == pytest.approx(-0.8887, abs=1e-4)
    assert p == pytest.approx(2 * stats.norm.cdf(z))


@pytest.mark.parametrize(
    ("scores", "gold", "reason"),
    [
        ([np.nan] * 4, [1, 2, 3, 4], "no item"),
        ([np.nan, np.nan, 1, 2], [1, 2, 3, 4], "only 2 items"),
        ([1, 1 - 1e-7, 1, 1 + 2e-7], [1, 2, 3, 4], "constant, but for rounding"),
        ([0, 0, 0, 0], [1, 2, 3, 4], "constant"),
        ([1, 2, 3, 4], [2, 2, 2, 2], "same rating"),
    ],
)
def test_an_undefined_correlation_is_null_with_its_reason(scores, gold, reason):
    estimate = Bootstrap().estimate("spearman", np.array(scores, float), np.array(gold, float))
    assert (estimate.value, *estimate.interval) == (None, None, None)
    assert reason in estimate.reason


def test_identical_models_have_no_z():
    x, y = np.random.default_rng(0).standard_normal((2, 30))
    assert "agree exactly" in compare("pearson", x, x, y).reason
