"""The runs in which each lesson's mistake happened, and how it was put each time."""

import time
from collections import defaultdict
from typing import NamedTuple

from hardwon.store.database import Database

BY_HAND = "filed "  # starts what stands for the run of an occurrence that was filed outside any
IMPORTED = "import"  # stands for the run in which an imported lesson's mistake happened


class Occurrence(NamedTuple):
    run: str
    at: float
    skill: str
    words: str
    """How it was put that time: the person's words, or the rule as it was filed."""


class OccurrenceTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, id: str, run: str, words: str = "", skill: str = "") -> None:
        """Record that the lesson's mistake happened in a run. Each run counts once."""
        self._database.write(
            "INSERT INTO occurrences (lesson, run, at, skill, words) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            *(id, run, time.time(), skill, words),
        )

    def copy(self, source: str, target: str) -> None:
        """Give one lesson the occurrences of another that has turned out to be the same."""
        self._database.write(
            "INSERT INTO occurrences (lesson, run, at, skill, words) SELECT ?, run, at, skill, words FROM occurrences"
            " WHERE lesson = ? ORDER BY rowid ON CONFLICT DO NOTHING",
            *(target, source),
        )

    def of(self, id: str) -> list[Occurrence]:
        rows = self._database.rows(
            "SELECT run, at, skill, words FROM occurrences WHERE lesson = ? ORDER BY at, rowid", id
        )
        return [Occurrence(*row) for row in rows]

    def of_each(self, ids: list[str]) -> dict[str, list[Occurrence]]:
        """Return the occurrences of many lessons at once, without their words."""
        found = defaultdict(list)
        sql = "SELECT lesson, run, at, skill FROM occurrences WHERE lesson IN (?*) ORDER BY at, rowid"
        for id, run, at, skill in self._database.rows(sql, ids):
            found[id].append(Occurrence(run, at, skill, ""))
        return found

    def times_in(self, run: str) -> dict[str, float]:
        """Return when each lesson's mistake was noted in this run."""
        return dict(self._database.rows("SELECT lesson, at FROM occurrences WHERE run = ?", run))

    def all_said(self) -> list[tuple[str, str]]:
        """Return each occurrence's run and words, in order."""
        return self._database.rows("SELECT run, words FROM occurrences ORDER BY rowid")

    def has_filing(self, run: str, since: float) -> bool:
        """Return whether a lesson has been filed in this run since then. One that was mined does not count."""
        sql = (
            "SELECT 1 FROM occurrences JOIN lessons ON lessons.id = occurrences.lesson"
            " WHERE run = ? AND at > ? AND status = 'active' AND origin IN ('operator', 'agent')"
        )
        return bool(self._database.rows(sql, run, since))

    def said_in(self, run: str) -> list[str]:
        """Return the words behind each occurrence in this run."""
        return self._database.column("SELECT words FROM occurrences WHERE run = ? AND words != ''", run)
