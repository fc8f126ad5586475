"""A panel of raters: how far each agrees with the rest, and how far they all agree."""

import math
from dataclasses import dataclass

import polars as pl

from phrasespace.errors import check_range

# The threshold of Ramisch et al.'s filtered sets.
MIN_AGREEMENT = 0.5
# A correlation on fewer ratings than this says nothing about a rater.
FEWEST_RATINGS = 9
FEWEST_SHARED = 5
_QUESTION = "item", "scale"
_RATING = pl.col("rating")


def _spearman(other: str) -> pl.Expr:
    return pl.corr("rating", other, method="spearman").fill_nan(None)


def _with_rest(ratings: pl.DataFrame) -> pl.DataFrame:
    """The ratings that somebody else gave too, each beside the mean of the others."""
    shared = ratings.filter(pl.len().over(_QUESTION) > 1)
    rest = (_RATING.sum().over(_QUESTION) - _RATING) / (pl.len().over(_QUESTION) - 1)
    return shared.with_columns(rest=rest.round(9))


def _agreements(ratings: pl.DataFrame) -> pl.DataFrame:
    # One who always gives the same rating, where the others do not, agrees with nobody.
    judged = (pl.len() >= FEWEST_RATINGS) & (pl.col("rest").n_unique() > 1)
    agreement = pl.when(judged).then(_spearman("rest").fill_null(0))
    return _with_rest(ratings).group_by("annotator").agg(agreement=agreement)


@dataclass(frozen=True)
class Panel:
    """`ratings` and `kept` have annotator, item, scale and rating. `raters` says who was kept."""

    ratings: pl.DataFrame
    kept: pl.DataFrame
    raters: pl.DataFrame

    @classmethod
    def screen(
        cls,
        ratings: pl.DataFrame,
        min_agreement: float = MIN_AGREEMENT,
        max_deviation: float | None = None,
    ) -> "Panel":
        """The worst go first, since a careless rater lowers everyone else's agreement.

        Two raters always stay: if they disagree, nothing shows which is wrong.
        """
        check_range("min_agreement", min_agreement, -1, 1)
        check_range("max_deviation", max_deviation, 0)
        kept, verdicts = ratings, []
        while True:
            raters = _agreements(kept).sort("agreement", "annotator")
            failing = raters.filter(pl.col("agreement") < min_agreement)
            if failing.is_empty() or len(raters) <= 2:
                break
            worst = failing.head(math.ceil(len(failing) / 4))
            verdicts.append(worst.with_columns(kept=False))
            kept = kept.join(worst, "annotator", "anti", maintain_order="left")
        if max_deviation is not None:
            kept = kept.filter((_RATING - _RATING.mean().over(_QUESTION)).abs() <= max_deviation)
        everyone = ratings.group_by("annotator", maintain_order=True).agg(
            items=pl.col("item").n_unique()
        )
        judged = pl.concat([*verdicts, raters.with_columns(kept=True)])
        table = everyone.join(judged, "annotator", "left", maintain_order="left").with_columns(
            pl.col("kept").fill_null(True),
            reason=pl.when(pl.col("agreement").is_null()).then(pl.lit("too few ratings to judge")),
        )
        return cls(ratings, kept, table.sort("agreement", nulls_last=True, maintain_order=True))

    @property
    def scales(self) -> list[str]:
        """phrase, and then literality_1 and so on."""
        return sorted({"phrase", *self.ratings["scale"].unique()}, key=lambda s: (len(s), s))

    def agreement(self) -> pl.DataFrame:
        """For each scale and for all: Spearman between raters and with the rest, and alpha."""
        parts = {scale: self.kept.filter(scale=scale) for scale in self.scales} | {"all": self.kept}
        return pl.concat(_figures(part, scale) for scale, part in parts.items())


def _figures(ratings: pl.DataFrame, scale: str) -> pl.DataFrame:
    numbered = ratings.select(
        "rating",
        annotator=pl.col("annotator").rank("dense"),
        question=pl.struct(_QUESTION).rank("dense"),
    )
    pairs = numbered.join(numbered, "question").filter(
        pl.col("annotator") != pl.col("annotator_right")
    )
    shared = _with_rest(ratings)

    def correlations(table: pl.DataFrame, other: str) -> pl.Series:
        """For each rater, the mean over their partners who share enough ratings."""
        groups = table.group_by(pl.col("^annotator.*$")).agg(pl.len(), rho=_spearman(other))
        enough = groups.filter(pl.col("len") >= FEWEST_SHARED)
        return enough.group_by("annotator").agg(pl.mean("rho"))["rho"]

    between = correlations(pairs, "rating_right")
    figures = {
        "between_raters": between.mean(),
        "highest": between.max(),
        "with_rest": correlations(shared, "rest").mean(),
        "alpha": _alpha(shared),
        "deviation": shared.group_by(_QUESTION).agg(_RATING.std())["rating"].mean(),
    }
    counts = {"scale": scale, "raters": ratings["annotator"].n_unique(), "ratings": len(ratings)}
    # Polars sums groups in the order that its threads finish, which changes the last digits.
    return pl.DataFrame([counts | figures]).with_columns(pl.col(*figures).cast(pl.Float64).round(9))


def _alpha(shared: pl.DataFrame) -> float | None:
    """Krippendorff's alpha on an interval scale: 1 less the variance within items over all."""
    within, overall = shared.select(
        within=_RATING.var().over(_QUESTION).mean(), overall=_RATING.var()
    ).row(0)
    return 1 - within / overall if overall else None
