"""The runs in which a lesson's `cel:` condition was neither true nor false, and why."""

import time

from hardwon.core.lesson import Lesson
from hardwon.store.database import Database


class UncheckedTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, run: str, lesson: Lesson, reason: str) -> None:
        sql = "INSERT INTO unchecked (lesson, edition, run, at, reason) VALUES (?, ?, ?, ?, ?)"
        self._database.write(sql, lesson.id, lesson.edition, run, time.time(), reason)

    def since(self, moment: float) -> list[tuple[str, int, str, str]]:
        """Return each lesson, edition, run and reason once."""
        return self._database.rows("SELECT DISTINCT lesson, edition, run, reason FROM unchecked WHERE at >= ?", moment)
