"""A study's SQLite file. A transaction that has ended is on the disk."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from phrasespace.errors import InputError
from phrasespace.files import PathLike

FORMAT_VERSION = 1
_APPLICATION = int.from_bytes(b"phrs")
_MAGIC = b"SQLite format 3\0"
_SCHEMA = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE questions (
    id INTEGER PRIMARY KEY,
    question TEXT NOT NULL,
    scored INTEGER NOT NULL,
    gold INTEGER NOT NULL,
    taken INTEGER NOT NULL DEFAULT 0  -- Answers that count, and turns that are being held.
);
CREATE INDEX wanted ON questions (taken, id) WHERE scored;
CREATE INDEX golden ON questions (taken, id) WHERE gold;
CREATE TABLE annotators (
    id INTEGER PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL UNIQUE,
    code TEXT NOT NULL,
    started REAL,  -- When they accepted the instructions and any consent text.
    answered INTEGER NOT NULL DEFAULT 0,
    gold_seen INTEGER NOT NULL DEFAULT 0,
    gold_right INTEGER NOT NULL DEFAULT 0,
    stopped INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE turns (
    annotator INTEGER NOT NULL REFERENCES annotators,
    question INTEGER NOT NULL REFERENCES questions,
    state TEXT NOT NULL CHECK (state IN ('held', 'lapsed', 'answered')),
    given REAL NOT NULL,
    received REAL,
    answer TEXT,
    comment TEXT,
    PRIMARY KEY (annotator, question)
) WITHOUT ROWID;
CREATE INDEX held ON turns (annotator, given) WHERE state = 'held'
"""


def is_store(path: object) -> bool:
    if not isinstance(path, str | Path) or not Path(path).is_file():
        return False
    with open(path, "rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


class Store:
    """One connection, which threads take in turn. Other processes may open the file too."""

    def __init__(self, path: PathLike, *, create: bool = False) -> None:
        self.path, self._lock = Path(path), threading.Lock()
        if not self.path.exists():
            if not create:
                raise InputError(f"{path} does not exist.")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(0o600)  # It holds everyone's links.
        try:
            self._connection = sqlite3.connect(
                self.path, timeout=30, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            self._prepare(create)
        except (sqlite3.Error, OSError) as error:
            cause = error.__cause__ or error
            raise InputError(f"{path} cannot be opened as a study: {cause}.") from cause

    def _prepare(self, create: bool) -> None:
        with self.transaction() as db:
            application, version, changes = (
                db.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version", "schema_version")
            )
            if create and not changes:
                for statement in _SCHEMA.split(";"):
                    db.execute(statement)
                db.execute(f"PRAGMA application_id = {_APPLICATION}")
                db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            elif application != _APPLICATION:
                raise InputError(f"{self.path} is not a phrasespace study, so it is left alone.")
            elif version > FORMAT_VERSION:
                raise InputError(
                    f"{self.path} has format version {version}, and this release reads up to "
                    f"version {FORMAT_VERSION}. Upgrade phrasespace."
                )
        self._connection.execute("PRAGMA journal_mode = WAL")
        self._connection.execute("PRAGMA synchronous = FULL")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield self._connection
        except sqlite3.DatabaseError as error:
            # This is no mistake of an annotator's, so their page keeps the answer to send again.
            raise OSError(
                f"{self.path} could not be read or written: {error}. Nothing in it was changed."
            ) from error

    def close(self) -> None:
        with self._lock:
            self._connection.close()


def read_settings(db: sqlite3.Connection) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in db.execute("SELECT * FROM settings")}


def write_settings(db: sqlite3.Connection, settings: dict[str, Any]) -> None:
    rows = [(name, json.dumps(value)) for name, value in settings.items()]
    db.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)
