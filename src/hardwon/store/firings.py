"""The runs behind the report's lessons and errors, and what was kept of each. It only reads, and many at a time."""

from collections import defaultdict
from typing import Any, NamedTuple

from hardwon.store.account import WAS_WITHHELD
from hardwon.store.database import Database
from hardwon.store.occurrences import BY_HAND, IMPORTED

HAPPENINGS = ("shown", "paused", "came_up", "prevented", "went_ahead", "broken")  # of two in a run, the later counts
_RANK = " ".join(f"WHEN '{name}' THEN {rank}" for rank, name in enumerate(HAPPENINGS))


class Firing(NamedTuple):
    lesson: str
    run: str
    what: str
    """One of HAPPENINGS."""
    is_kept: bool
    is_withheld: bool
    of: int
    """How many runs the lesson has in all."""


class Firings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_lessons(self, lessons: list[str], limit: int) -> list[Firing]:
        """Return up to `limit` runs for each lesson, in which it fired or its mistake came up.

        Runs that are still kept come first. Among them each kind of happening takes its turn, with its latest run.
        """
        rows = self._database.rows(
            f"""
            WITH met AS (
                SELECT lesson, run, at, CASE WHEN paused THEN 1 ELSE 0 END AS what FROM showings WHERE lesson IN (?*)
                UNION ALL SELECT lesson, run, at, CASE outcome {_RANK} END FROM rulings WHERE lesson IN (?*)
                UNION ALL SELECT lesson, run, at, {HAPPENINGS.index("came_up")} FROM occurrences
                    WHERE lesson IN (?*) AND run != ? AND substr(run, 1, {len(BY_HAND)}) != ?
            ), paired AS (
                SELECT lesson, run, max(what) AS what,
                    coalesce((SELECT at FROM past_runs WHERE run = met.run AND live = 0), max(at)) AS at,
                    EXISTS (SELECT 1 FROM runs WHERE run = met.run)
                        OR EXISTS (SELECT 1 FROM past_runs WHERE run = met.run AND live = 0) AS is_kept
                FROM met GROUP BY lesson, run
            ), turns AS (
                SELECT *, row_number() OVER (PARTITION BY lesson, is_kept, what ORDER BY at DESC, run) AS turn
                FROM paired
            ), placed AS (
                SELECT *, count(*) OVER (PARTITION BY lesson) AS runs,
                    row_number() OVER (PARTITION BY lesson ORDER BY is_kept DESC, turn, what DESC) AS place FROM turns
            )
            SELECT lesson, run, what, is_kept, {WAS_WITHHELD.format("placed")}, runs FROM placed WHERE place <= ?
            ORDER BY lesson, place
            """,
            *(lessons, lessons, lessons, IMPORTED, BY_HAND, limit),
        )
        return [
            Firing(lesson, run, HAPPENINGS[what], bool(is_kept), bool(is_withheld), runs)
            for lesson, run, what, is_kept, is_withheld, runs in rows
        ]

    def showings(self, lessons: list[str], runs: list[str]) -> dict[tuple[str, str], list[Any]]:
        """Return, by lesson and run, each showing's `paused`, `why`, `call` and `error`."""
        return self._paired("SELECT lesson, run, paused, why, call, error FROM showings", "rowid", lessons, runs)

    def rulings(self, lessons: list[str], runs: list[str]) -> dict[tuple[str, str], list[Any]]:
        """Return, by lesson and run, each ruling's `outcome` and `text`."""
        return self._paired("SELECT lesson, run, outcome, text FROM rulings", "rowid", lessons, runs)

    def failures(self, lessons: list[str], runs: list[str]) -> dict[tuple[str, str], list[Any]]:
        """Return, by mined lesson and run, each failure's `call` and `error`, and the evidence of the lesson's fix."""
        recovery = "SELECT evidence FROM recoveries WHERE mistake = fixes.mistake AND fix = fixes.fix"
        select = f"SELECT lesson, run, call, error, ({recovery} AND run = failures.run)"
        return self._paired(f"{select} FROM fixes JOIN failures USING (mistake)", "failures.rowid", lessons, runs)

    def of_errors(self, mistakes: list[str]) -> list[tuple[str, str, str, str]]:
        """Return each of these errors with each run that hit it, and one of that run's calls and error lines."""
        first = "SELECT min(rowid) FROM failures WHERE mistake IN (?*) GROUP BY mistake, run"
        return self._database.rows(f"SELECT mistake, run, call, error FROM failures WHERE rowid IN ({first})", mistakes)

    def came_back(self, runs: list[str]) -> list[tuple[str, str]]:
        """Return each of these runs with each lesson whose mistake came up in it, and had come up before."""
        return self._database.rows(
            "SELECT run, lesson FROM occurrences AS later WHERE run IN (?*) AND EXISTS"
            " (SELECT 1 FROM occurrences WHERE lesson = later.lesson AND rowid < later.rowid) AND NOT EXISTS"
            " (SELECT 1 FROM fixes JOIN failures USING (mistake) WHERE lesson = later.lesson) ORDER BY rowid",
            runs,
        )

    def _paired(self, select: str, order: str, lessons: list[str], runs: list[str]) -> dict[tuple[str, str], list[Any]]:
        # `|| ''` keeps the planner from trying every lesson with every run.
        sql = f"{select} WHERE lesson IN (?*) AND run || '' IN (?*) ORDER BY {order}"
        paired = defaultdict(list)
        for lesson, run, *rest in self._database.rows(sql, lessons, runs):
            paired[lesson, run].append(rest)
        return paired
