"""A running study: who is asked what, and what becomes of their answers."""

import json
import secrets
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from phrasespace.annotation.questions import Question
from phrasespace.annotation.settings import Settings
from phrasespace.annotation.store import Store, read_settings
from phrasespace.errors import InputError, PhrasespaceError

LONGEST_NAME = 100
LONGEST_COMMENT = 2000
_UNANSWERED = """NOT EXISTS (SELECT 1 FROM turns
    WHERE annotator = :annotator AND question = questions.id AND state = 'answered')"""
_WANTED = "scored AND taken < :answers"


class UnknownLinkError(PhrasespaceError, LookupError):
    """A link that this study did not give out."""


@dataclass(frozen=True)
class Turn:
    """Where an annotator stands. Without a question they are new, stopped or done."""

    annotator: sqlite3.Row
    number: int | None = None
    question: Question | None = None
    left: int = 0


def new_token() -> str:
    return secrets.token_urlsafe(18)


class Study:
    """Each question goes to a set number of people, and to nobody twice.

    A question that is given out is held for that person. If they stay away it is given to another,
    and a late answer is kept as a spare.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        with store.transaction() as db:
            saved = read_settings(db)
            rows = db.execute("SELECT id, question FROM questions").fetchall()
        if not rows:
            raise InputError(f"{store.path} has no questions. Start it again from the item file.")
        self.questions = {number: Question(**json.loads(text)) for number, text in rows}
        self.settings = Settings.of(saved)
        self.owner: str = saved["owner"]
        self.invitation: str = saved["invitation"]
        self.items = pl.DataFrame(saved["items"]) if saved.get("items") else None
        self.is_best_worst = self.questions[rows[0]["id"]].is_tuple
        self.gold = sum(each.accepted is not None for each in self.questions.values())

    def __enter__(self) -> "Study":
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    def invite(self, name: str = "") -> str:
        """Add an annotator, and return the token of their own link."""
        name, token = " ".join(name.split()), new_token()
        if len(name) > LONGEST_NAME:
            raise InputError(f"A name has at most {LONGEST_NAME} characters.")
        with self.store.transaction() as db:
            if db.execute("SELECT 1 FROM annotators WHERE name = ?", [name]).fetchone():
                raise InputError(f"{name!r} has a link already. The study's owner can find it.")
            db.execute(
                "INSERT INTO annotators (token, name, code) VALUES (?, ?, ?)",
                [token, name or f"guest-{secrets.token_hex(5)}", secrets.token_hex(4).upper()],
            )
        return token

    def annotator(self, token: str) -> sqlite3.Row:
        with self.store.transaction() as db:
            return _annotator(db, token)

    def start(self, token: str) -> None:
        """Record that they have read the instructions, and given any consent that is asked."""
        with self.store.transaction() as db:
            db.execute(
                "UPDATE annotators SET started = coalesce(started, ?) WHERE id = ?",
                [time.time(), _annotator(db, token)["id"]],
            )

    def turn(self, token: str) -> Turn:
        """The question that they are holding, or else the next one."""
        with self.store.transaction() as db:
            person = _annotator(db, token)
            quota = (self.settings.per_annotator or len(self.questions)) - person["answered"]
            if person["stopped"] or person["started"] is None or quota <= 0:
                return Turn(person)
            names = {"annotator": person["id"], "answers": self.settings.answers}
            held = db.execute(
                "UPDATE turns INDEXED BY held SET given = ? "
                "WHERE annotator = ? AND state = 'held' RETURNING question",
                [time.time(), person["id"]],
            ).fetchall()
            number = held[0][0] if held else self._next(db, person, names)
            if number is None:
                return Turn(person)
            (others,) = db.execute(
                f"""SELECT (SELECT count(*) FROM questions WHERE {_WANTED}) - count(*)
                FROM turns CROSS JOIN questions ON id = turns.question
                WHERE annotator = :annotator AND state != 'lapsed' AND {_WANTED}""",
                names,
            ).fetchone()
        return Turn(person, number, self.questions[number], min(others + 1, quota))

    def _release(self, db: sqlite3.Connection) -> None:
        lapsed = db.execute(
            "UPDATE turns SET state = 'lapsed' "
            "WHERE state = 'held' AND given <= ? RETURNING question",
            [time.time() - 60 * self.settings.hold_minutes],
        )
        db.executemany("UPDATE questions SET taken = taken - 1 WHERE id = ?", lapsed.fetchall())

    def _next(self, db: sqlite3.Connection, person: sqlite3.Row, names: dict) -> int | None:
        def least_asked(which: str) -> sqlite3.Row | None:
            query = f"SELECT id FROM questions WHERE {which} AND {_UNANSWERED} ORDER BY taken, id"
            return db.execute(f"{query} LIMIT 1", names).fetchone()

        self._release(db)
        if not (row := least_asked(_WANTED)):
            return None
        if self.settings.gold_is_due(person["answered"], person["gold_seen"]):
            row = least_asked("gold") or row
        db.execute(
            "INSERT OR REPLACE INTO turns (annotator, question, state, given) "
            "VALUES (?, ?, 'held', ?)",
            [person["id"], row[0], time.time()],
        )
        db.execute("UPDATE questions SET taken = taken + 1 WHERE id = ?", row)
        return row[0]

    def answer(self, token: str, number: int, answer: Sequence[int], comment: str = "") -> None:
        """Save an answer. Sending it again changes nothing: the first one stands."""
        with self.store.transaction() as db:
            person = _annotator(db, token)
            turn = self._given(db, person, number)
            if turn["state"] == "answered" or person["stopped"]:
                return
            self.questions[number].check(answer)
            if len(comment) > LONGEST_COMMENT:
                raise InputError(f"A comment has at most {LONGEST_COMMENT:,} characters.")
            db.execute(
                "UPDATE turns SET state = 'answered', received = ?, answer = ?, comment = ? "
                "WHERE annotator = ? AND question = ?",
                [time.time(), json.dumps(answer), comment.strip() or None, person["id"], number],
            )
            if turn["state"] == "lapsed":
                db.execute("UPDATE questions SET taken = taken + 1 WHERE id = ?", [number])
            self._judge(db, person, self.questions[number].is_right(answer))

    def _judge(self, db: sqlite3.Connection, person: sqlite3.Row, right: bool | None) -> None:
        seen, good = person["gold_seen"] + (right is not None), person["gold_right"] + bool(right)
        stopped = right is not None and self.settings.fails(seen, good, self.gold)
        db.execute(
            "UPDATE annotators SET answered = answered + 1, gold_seen = ?, gold_right = ?, "
            "stopped = ? WHERE id = ?",
            [seen, good, stopped, person["id"]],
        )
        if stopped:  # Their answers are kept, and their questions go to other people.
            mine = "annotator = ? AND state"
            db.execute(
                "UPDATE questions SET taken = taken - 1 "
                f"WHERE id IN (SELECT question FROM turns WHERE {mine} != 'lapsed')",
                [person["id"]],
            )
            db.execute(f"UPDATE turns SET state = 'lapsed' WHERE {mine} = 'held'", [person["id"]])

    def answer_given(self, token: str, number: int) -> list[int] | None:
        """What they answered to a question that they were given, if they have."""
        with self.store.transaction() as db:
            return json.loads(self._given(db, _annotator(db, token), number)["answer"] or "null")

    def _given(self, db: sqlite3.Connection, person: sqlite3.Row, number: int) -> sqlite3.Row:
        query = "SELECT * FROM turns WHERE annotator = ? AND question = ?"
        turn = number in self.questions and db.execute(query, [person["id"], number]).fetchone()
        if not turn:
            raise InputError("This question was not given to you.")
        return turn


def _annotator(db: sqlite3.Connection, token: str) -> sqlite3.Row:
    if not (row := db.execute("SELECT * FROM annotators WHERE token = ?", [token]).fetchone()):
        raise UnknownLinkError("This link is not valid. Check that you copied all of it.")
    return row
