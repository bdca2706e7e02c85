"""Who decided what about each lesson, and when."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from hardwon.store.database import Database
from hardwon.store.gate_format import read_gate

_GATES = "SELECT lesson, gate FROM gates WHERE lifted_at IS NULL"


class Review(NamedTuple):
    at: float
    by: str
    what: str


class Reviews:
    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def recording(self, reviewer: str) -> Iterator[None]:
        """Put down to the reviewer each version that is made meanwhile, and each gate that is turned on or off.

        Call with the lessons' lock held, so that nobody else can have made them.
        """
        database = self._database
        newest = database.value("SELECT max(version) FROM versions") or 0
        before = dict(database.rows(_GATES))
        yield
        database.write(
            "INSERT INTO reviews (lesson, at, reviewer, decision)"
            " SELECT lesson, at, ?, reason FROM versions WHERE version > ? ORDER BY version",
            *(reviewer, newest),
        )
        after = dict(database.rows(_GATES))
        for lesson in sorted(before.keys() - after.keys()):
            self.add(lesson, reviewer, "gate turned off")
        for lesson, gate in sorted(after.items() - before.items()):
            self.add(lesson, reviewer, f"gate turned on: {read_gate(gate).kind}")  # a sync must not carry its command

    def add(self, lesson: str, reviewer: str, decision: str) -> None:
        sql = "INSERT INTO reviews (lesson, at, reviewer, decision) VALUES (?, ?, ?, ?)"
        self._database.write(sql, lesson, time.time(), reviewer, decision)

    def of(self, lesson: str) -> list[Review]:
        sql = "SELECT at, reviewer, decision FROM reviews WHERE lesson = ? ORDER BY at, rowid"
        return [Review(*row) for row in self._database.rows(sql, lesson)]
