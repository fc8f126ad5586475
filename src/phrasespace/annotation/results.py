"""What a study has gathered: its answers, scores, progress and reliability."""

import json
from functools import cached_property
from typing import Any

import polars as pl

from phrasespace.annotation import ratings, scaling
from phrasespace.annotation.answers import Answers
from phrasespace.annotation.items import with_details, with_pairs
from phrasespace.annotation.panel import Panel
from phrasespace.annotation.study import Study
from phrasespace.errors import InputError, check_choice

EXPORTS = {
    "scores": "the rated set, ready to evaluate models on",
    "answers": "the answers that count",
    "all-answers": "every answer, with why it counts or not",
    "annotators": "each person's work, gold accuracy and completion code",
}
LIVE_TRIALS = 20
_TURNS = {
    "annotator": pl.String,
    "stopped": pl.Int64,
    "scored": pl.Int64,
    "question": pl.Int64,
    "answer": pl.String,
    "comment": pl.String,
    "given": pl.Float64,
    "received": pl.Float64,
}
_PEOPLE = {
    **dict.fromkeys(["annotator", "status", "code", "token"], pl.String),
    **dict.fromkeys(["answers", "gold"], pl.Int64),
    "accuracy": pl.Float64,
}


class Results:
    """A study as it stands now. It may be read while the study is being served."""

    def __init__(self, study: Study) -> None:
        self.study = study
        with study.store.transaction() as db:
            turns = db.execute(
                """SELECT name, stopped, scored, turns.question, answer, comment, given, received
                FROM turns JOIN annotators ON annotators.id = annotator
                JOIN questions ON questions.id = turns.question WHERE state = 'answered'"""
            ).fetchall()
            people = db.execute(
                """SELECT name, CASE WHEN stopped THEN 'stopped' WHEN started THEN 'started'
                ELSE 'invited' END, code, token, answered, gold_seen, 1.0 * gold_right / gold_seen
                FROM annotators ORDER BY id"""
            ).fetchall()
        self._turns = pl.DataFrame(list(map(tuple, turns)), _TURNS, orient="row").sort("received")
        self.annotators = pl.DataFrame(list(map(tuple, people)), _PEOPLE, orient="row")
        if code := study.settings.completion_code:
            self.annotators = self.annotators.with_columns(code=pl.lit(code))

    @cached_property
    def all_answers(self) -> pl.DataFrame:
        """Only a question's first answers count, and none from a person who was stopped."""
        place = (1 - pl.col("stopped")).cum_sum().over("question")
        status = (
            pl.when(pl.col("stopped") == 1)
            .then(pl.lit("stopped"))
            .when(pl.col("scored") == 0)
            .then(pl.lit("gold"))
            .when(place > self.study.settings.answers)
            .then(pl.lit("surplus"))
            .otherwise(pl.lit("counted"))
        )
        time = pl.from_epoch(pl.col("received").cast(pl.Int64)).dt.to_string("%Y-%m-%dT%H:%M:%SZ")
        seconds = (pl.col("received") - pl.col("given")).round(1)
        about = self._turns.select(
            "annotator", "comment", status=status, time=time, seconds=seconds
        )
        return self._choices().hstack(about.drop("comment") if self.study.is_best_worst else about)

    def _choices(self) -> pl.DataFrame:
        questions = self.study.questions
        turns = self._turns.select("question", "answer").iter_rows()
        given = ((questions[number].items, json.loads(answer)) for number, answer in turns)
        if self.study.is_best_worst:
            size = max(len(each.items) for each in questions.values())
            names = [*(f"Item{n + 1}" for n in range(size)), "BestItem", "WorstItem"]
            schema: dict[str, Any] = dict.fromkeys(names, pl.String)
            rows = [
                [*items, *[None] * (size - len(items)), items[best], items[worst]]
                for items, (best, worst) in given
            ]
        else:
            size = max(len(each.parts) for each in questions.values())
            names = ["rating", *(f"literality_{n}" for n in range(1, size))]
            schema = {"item": pl.String} | dict.fromkeys(names, pl.Int64)
            rows = [[*items, *answer, *[None] * (size - len(answer))] for items, answer in given]
        return pl.DataFrame(rows, schema, orient="row")

    @cached_property
    def answers(self) -> pl.DataFrame:
        counted = self.all_answers.filter(status="counted").drop("status")
        # A gold tuple may be longer than the others.
        unused = [c.name for c in counted if c.name.startswith("Item") and c.has_nulls()]
        return counted.drop(unused)

    def progress(self) -> dict[str, int]:
        questions = sum(each.scored for each in self.study.questions.values())
        return {
            "counted": len(self.answers),
            "needed": questions * self.study.settings.answers,
            "questions": questions,
            "left_out": len(self.all_answers) - len(self.answers),
        }

    @cached_property
    def _panel(self) -> Panel:
        return Panel.screen(ratings.read_ratings(self.answers))

    def reliability(self) -> pl.DataFrame:
        """Split-half correlations, or the raters' agreement. No rows while it is too early."""
        if self.answers.is_empty():
            return pl.DataFrame()
        if self.study.is_best_worst:
            table = scaling.split_half(Answers.of(self.answers), LIVE_TRIALS)
            return table.drop_nulls("pearson").select("pearson", "spearman", "items")
        return self._panel.agreement().drop_nulls("alpha")

    def scores(self) -> pl.DataFrame:
        """Best-worst scores are from 0 to 1, as BiRD's are. Ratings are from 0 to 5."""
        if self.answers.is_empty():
            raise InputError("There is no answer to score yet.")
        if not self.study.is_best_worst:
            return ratings.scores_of(self._panel, self.study.items)
        items = self.study.items
        if items is None:
            asked = (each.items for each in self.study.questions.values() if each.scored)
            items = with_pairs(pl.DataFrame({"item": sorted(set().union(*asked))}))
        return with_details(scaling.scores(Answers.of(self.answers), scale="unit"), items)

    def export(self, name: str) -> pl.DataFrame:
        """The table scores, answers, all-answers or annotators."""
        check_choice("table", name, EXPORTS)
        if name == "annotators":
            people = self.annotators.drop("token")
            if self.study.is_best_worst or self.answers.is_empty():
                return people
            verdicts = self._panel.raters.select("annotator", "agreement", "kept")
            return people.join(verdicts, "annotator", "left", maintain_order="left")
        if name == "scores":
            return self.scores()
        return self.answers if name == "answers" else self.all_answers
