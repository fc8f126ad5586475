"""Several models on several sets, side by side, with controls and tests between them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from threading import Lock

import numpy as np
import polars as pl

from phrasespace.encoder import Encoder, PairScorer
from phrasespace.errors import InputError, check_choice
from phrasespace.evaluation import datasets, predictions, protocols
from phrasespace.evaluation.datasets import DATASETS, Dataset
from phrasespace.evaluation.estimates import Bootstrap, Estimate, compare
from phrasespace.evaluation.metrics import CORRELATIONS
from phrasespace.evaluation.protocols import PROTOCOLS, Result, Trial
from phrasespace.files import PathLike
from phrasespace.work import Crew

MISSING = ("skip", "fill", "strict")
INTRINSIC_PHRASES = 1000
RESULT_SCHEMA = {
    **dict.fromkeys(["set", "subset", "model", "metric"], pl.String),
    **dict.fromkeys(["value", "low", "high", "p"], pl.Float64),
    **dict.fromkeys(["covered", "items"], pl.Int64),
    **dict.fromkeys(["protocol", "reason"], pl.String),
}

Rated = tuple[str, Dataset, pl.DataFrame]


def find_sets(names: Sequence[PathLike], data: PathLike | None, encoding: str) -> list[Rated]:
    """Read every set now, so that a missing one is named before any work starts."""
    found: dict[str, Rated] = {}
    for given in map(str, names):
        if given.lower() == "intrinsic":
            found[given] = given, Dataset("intrinsic", (), pl.DataFrame, "", ""), pl.DataFrame()
            continue
        known = _present(data) if given.lower() == "all" else datasets.names_for(given)
        if not known and (Path(given).exists() or Path(given).suffix):
            found[given] = given, *datasets.read_rated_file(Path(given), encoding)
        elif not known:
            check_choice("set", given, ["all", "intrinsic", *DATASETS])
        for name in known:
            if DATASETS[name].task == "raw":
                raise InputError(f"{name} has answers or ids, and no rated texts to score.")
            found[name] = name, DATASETS[name], datasets.read_dataset(name, data)
    return list(found.values())


def _present(data: PathLike | None) -> list[str]:
    names = [
        n for n, each in DATASETS.items() if each.task != "raw" and datasets.is_present(n, data)
    ]
    if not names:
        raise InputError(
            f"There is no known set in {datasets.data_folder(data)}. Name the folder with --data "
            f"or {datasets.DATA_VARIABLE}, or run `phrasespace datasets fetch`."
        )
    return names


@dataclass(frozen=True)
class Evaluation:
    """`counted` is a model whose corpus gives the frequencies, where the others have none."""

    models: Mapping[str, PairScorer]
    bootstrap: Bootstrap
    missing: str = "skip"
    counted: PairScorer | None = None
    # Sets are judged in parallel, but another library's model need not be safe in threads.
    _predicting: Lock = field(default_factory=Lock)

    def run(self, sets: Sequence[Rated], crew: Crew) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The results, and each model's prediction for each item."""
        results, items = zip(*crew.track("Evaluating", self._one_set, sets), strict=True)
        return pl.concat(results), pl.concat(items, how="diagonal")

    def _one_set(self, rated: Rated) -> tuple[pl.DataFrame, pl.DataFrame]:
        name, dataset, table = rated
        trial = Trial(
            dataset, self._phrases() if dataset.task == "intrinsic" else table, self.bootstrap
        )
        if dataset.task == "phrases":
            sources = [*filter(None, [self.counted]), *self.models.values()]
            trial = replace(
                trial, frequencies=predictions.frequencies(sources, table["phrase"].to_list())
            )
        scores: dict[str, np.ndarray] = {}
        rows: list[tuple[str, Result]] = []
        for label, model in self.models.items():
            try:
                with self._predicting:
                    scores[label] = self._predict(model, trial)
            except InputError as error:  # This kind of model cannot do this kind of task.
                unfit = Estimate(0, len(trial.table), reason=str(error))
                rows.append((label, Result("all", dataset.task, dataset.metric, unfit)))
            else:
                rows += [(label, each) for each in self._judge(trial, scores[label])]
        rows += [*self._controls(trial), *self._tests(trial, scores)]
        # Like results stand together, so that models can be read against each other.
        order = {key: n for n, key in enumerate(dict.fromkeys(result[:3] for _, result in rows))}
        rows.sort(key=lambda row: order[row[1][:3]])
        values = [
            (
                name,
                subset,
                label,
                metric,
                e.value,
                *e.interval,
                e.p,
                e.covered,
                e.items,
                protocol,
                e.reason,
            )
            for label, (subset, protocol, metric, e) in rows
        ]
        shown = trial.table.select(
            pl.selectors.by_name(
                "text_1", "text_2", "phrase", "year", "subset", "split", "gold", require_all=False
            )
        )
        items = [
            shown.select(
                pl.lit(name).alias("set"), pl.lit(label).alias("model"), pl.all()
            ).with_columns(prediction=pl.Series(each).fill_nan(None))
            for label, each in scores.items()
        ]
        return pl.DataFrame(values, RESULT_SCHEMA, orient="row"), pl.concat(
            items or [pl.DataFrame()]
        )

    def _phrases(self) -> pl.DataFrame:
        """For the intrinsic task: a sample of the first model's phrases that has any."""
        known = (m.phrase_entries() for m in self.models.values() if isinstance(m, Encoder))
        if not (phrases := next(filter(None, known), None)):
            raise InputError("The intrinsic task needs a model with observed vectors for phrases.")
        order = np.random.default_rng(self.bootstrap.seed).permutation(len(phrases))
        return pl.DataFrame({"phrase": phrases})[np.sort(order[:INTRINSIC_PHRASES])]

    def _predict(self, model: PairScorer, trial: Trial) -> np.ndarray:
        task, table = trial.dataset.task, trial.table
        if task == "intrinsic":
            return predictions.observed_ranks(model, table["phrase"].to_list())
        if task == "sentiment":
            return predictions.probe(model, table, self.bootstrap.seed)
        if task == "phrases":
            return predictions.rounded(
                predictions.as_encoder(model).literality(table["phrase"].to_list())
            )
        model = model.ignoring_case() if task == "words" else model
        return predictions.pair_scores(
            model, table, strict=self.missing == "strict" or task == "words"
        )

    def _filled(self, trial: Trial, scores: np.ndarray) -> np.ndarray:
        """A pair without a score counts as unrelated, and a phrase is put at the median."""
        lacking = np.isnan(scores)
        if self.missing != "fill" or lacking.all():
            return scores
        return np.where(
            lacking, 0 if "text_1" in trial.table.columns else np.nanmedian(scores), scores
        )

    def _judge(self, trial: Trial, scores: np.ndarray) -> Iterator[Result]:
        protocol = PROTOCOLS[trial.dataset.task]
        if self.missing != "fill":
            strict = self.missing == "strict" and "text_1" in trial.table.columns
            suffix = "; every word known" * strict
            yield from (r._replace(protocol=r.protocol + suffix) for r in protocol(trial, scores))
            return
        # Coverage is still what the model itself scored.
        plain = protocol(replace(trial, bootstrap=Bootstrap(0)), scores)
        for result, own in zip(protocol(trial, self._filled(trial, scores)), plain, strict=True):
            yield result._replace(estimate=replace(result.estimate, covered=own.estimate.covered))

    def _controls(self, trial: Trial) -> Iterator[tuple[str, Result]]:
        task, table = trial.dataset.task, trial.table
        if task == "sentiment":
            constant = predictions.probe(None, table, self.bootstrap.seed)
            results = protocols.sentiment(trial, constant, constant=True)
            yield from (("control: constant", result) for result in results)
        elif task == "phrases":
            if trial.frequencies is not None:
                results = protocols.phrases(trial, np.log1p(trial.frequencies), on_scale=False)
                yield from (("control: frequency", result) for result in results)
            constant = np.full(len(table), np.median(trial.gold) / (trial.dataset.highest or 1))
            yield from (
                ("control: constant", r) for r in protocols.point_difference(trial, constant)
            )
        elif task == "intrinsic":
            encoder = next(
                m for m in self.models.values() if isinstance(m, Encoder) and m.phrase_entries()
            )
            size = sum(len(vectors) for _, vectors in encoder.vocabulary())
            chance = (
                np.random.default_rng(self.bootstrap.seed).integers(size, size=len(table)) + 1.0
            )
            yield from (("control: chance", r) for r in protocols.intrinsic(trial, chance))
        else:
            results = PROTOCOLS[task](trial, predictions.word_overlap(table))
            yield from (("control: word overlap", result) for result in results)

    def _tests(self, trial: Trial, scores: dict[str, np.ndarray]) -> Iterator[tuple[str, Result]]:
        """Steiger's Z for each two models, on the items that all the models cover."""
        metric = trial.dataset.metric
        if len(scores) < 2 or metric not in CORRELATIONS or trial.dataset.task == "intrinsic":
            return
        scores = {label: self._filled(trial, each) for label, each in scores.items()}
        rows = dict(trial.groups("split")).get("test", np.arange(len(trial.table)))
        common = np.where(np.isnan(sum(scores.values())), np.nan, 1)[rows]
        protocol = (
            f"{'pooled ' * (trial.dataset.task == 'sts')}{metric}, on the items that all cover"
        )
        for (a, first), (b, second) in combinations(scores.items(), 2):
            estimate = compare(metric, first[rows] * common, second[rows], trial.gold[rows])
            yield f"{a} vs {b}", Result("all", protocol, "steiger z", estimate)
