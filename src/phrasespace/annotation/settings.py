"""A study's rules and wording."""

from dataclasses import dataclass, fields
from importlib.resources import files
from typing import Any

from phrasespace.errors import check_range

# Accuracy is judged as if on at least this many gold questions, so one early slip is forgiven.
FEWEST_JUDGED = 4
_EARLY_GAP = 2


@dataclass(frozen=True)
class Settings:
    """`instructions` and `consent` are Markdown. `best` and `worst` finish "Which is ...?"."""

    title: str
    instructions: str
    best: str = "best"
    worst: str = "worst"
    consent: str = ""
    answers: int = 8
    per_annotator: int = 0
    gold_every: int = 10
    min_accuracy: float = 0.7
    qualify: int = 0
    completion_code: str = ""
    hold_minutes: float = 15

    def __post_init__(self) -> None:
        for name in ("answers", "gold_every"):
            check_range(name, getattr(self, name), 1, 1_000_000)
        for name in ("per_annotator", "qualify", "hold_minutes"):
            check_range(name, getattr(self, name), 0, 1_000_000)
        check_range("min_accuracy", self.min_accuracy, 0, 1)

    @classmethod
    def of(cls, saved: dict[str, Any]) -> "Settings":
        return cls(**{each.name: saved[each.name] for each in fields(cls)})

    def gold_is_due(self, answered: int, gold_seen: int) -> bool:
        """The qualifying round comes first. Then gold comes thickly, until it can be judged."""
        if gold_seen < self.qualify:
            return True
        later = gold_seen - self.qualify + bool(self.qualify)
        early = 0 if self.qualify else min(later, FEWEST_JUDGED - 1)
        gaps = early * min(_EARLY_GAP, self.gold_every) + (later - early) * self.gold_every
        return answered - gold_seen >= gaps

    def fails(self, gold_seen: int, gold_right: int, gold_questions: int) -> bool:
        judged = max(gold_seen, self.qualify or min(FEWEST_JUDGED, gold_questions))
        return (judged - (gold_seen - gold_right)) / judged < self.min_accuracy


def _instructions(name: str) -> str:
    return (files("phrasespace.annotation") / "instructions" / f"{name}.md").read_text("utf-8")


def for_tuples(*, pairs: bool) -> Settings:
    if pairs:
        title = "How close are these terms in meaning?"
        return Settings(title, _instructions("pairs"), "most related", "least related")
    return Settings("Compare the items", _instructions("items"))


def for_ratings() -> Settings:
    return Settings("How literal is this phrase?", _instructions("ratings"), answers=30)
