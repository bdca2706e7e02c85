"""What the report asks across the tables. It only reads."""

import json
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from hardwon.store.database import Database


class Showing(NamedTuple):
    run: str
    agent: str
    step: int
    at: float
    lesson: str
    version: int
    paused: bool
    why: str
    call: str


class Overview:
    def __init__(self, database: Database) -> None:
        self._database = database

    def lesson_counts(self) -> dict[str, int]:
        """Count the lessons by status."""
        sql = "SELECT replace(status, 'missing', 'retired'), count(*) FROM lessons GROUP BY 1 ORDER BY 1"
        return dict(self._database.rows(sql))

    def notable_lessons(self, limit: int) -> list[str]:
        """Return the ids of the lessons most worth showing.

        Gated, promoted and tested ones come first, then active ones; among them the most often met, then the newest.
        """
        return self._database.column(
            "SELECT id FROM lessons LEFT JOIN (SELECT lesson, count(*) AS times FROM"
            " (SELECT lesson FROM occurrences UNION ALL SELECT lesson FROM showings) AS met GROUP BY lesson) AS counted"
            " ON counted.lesson = id WHERE status != 'candidate' ORDER BY (tier != 'advice' OR id IN"
            " (SELECT lesson FROM gates WHERE lifted_at IS NULL UNION SELECT lesson FROM replays"
            " UNION SELECT lesson FROM trials WHERE propensity < 1)) DESC,"
            " status = 'active' DESC, coalesce(times, 0) DESC, number DESC LIMIT ?",
            limit,
        )

    def verdict_counts(self, lessons: list[str]) -> dict[str, Counter[str]]:
        """Count each lesson's outcomes by verdict. A showing in a run that never ended is unknown."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for lesson, verdict, times in self._database.rows(
            "SELECT lesson, verdict, count(*) FROM outcomes WHERE standing AND lesson IN (?*) GROUP BY 1, 2"
            " UNION ALL SELECT lesson, 'unknown', count(*) FROM trials WHERE NOT withheld AND lesson IN (?*) AND NOT"
            " EXISTS (SELECT 1 FROM outcomes WHERE outcomes.lesson = trials.lesson AND key = run AND standing)"
            " GROUP BY 1",
            *(lessons, lessons),
        ):
            counts[lesson][verdict] += times
        return counts

    def latest_changes(self, lessons: list[str]) -> dict[str, str]:
        latest = "SELECT max(version) FROM versions WHERE lesson IN (?*) GROUP BY lesson"
        return dict(self._database.rows(f"SELECT lesson, reason FROM versions WHERE version IN ({latest})", lessons))

    def run_dates(self) -> dict[str, float]:
        """Return when each run was first seen live.

        An occurrence's time will not do: it may be when `learn` read the run.
        """
        return dict(
            self._database.rows(
                "SELECT run, min(at) FROM (SELECT run, started_at AS at FROM runs UNION ALL SELECT run, at FROM trials"
                " UNION ALL SELECT run, at FROM showings UNION ALL SELECT run, at FROM alarms"
                " UNION ALL SELECT run, at FROM past_runs WHERE live = 1) AS seen GROUP BY run"
            )
        )

    def repairs(self) -> list[tuple[str, int, int, int]]:
        """Count, for each of the guard's labels, its alarms, those that were delivered, and those that recovered."""
        return self._database.rows(
            "SELECT label, count(*), count(*) FILTER (WHERE delivered),"
            " count(*) FILTER (WHERE delivered AND outcome = 'recovered') FROM alarms GROUP BY 1 ORDER BY 2 DESC, 1"
        )

    def latest_runs(self, limit: int) -> list[str]:
        return self._database.column("SELECT run FROM runs GROUP BY run ORDER BY max(seen_at) DESC, run LIMIT ?", limit)

    def eventful_runs(self, limit: int) -> list[str]:
        """Return the latest runs in which a lesson applied or the guard spoke."""
        return self._database.column(
            "SELECT run FROM (SELECT run, at FROM showings UNION ALL SELECT run, at FROM alarms) AS events"
            " GROUP BY run ORDER BY max(at) DESC, run LIMIT ?",
            limit,
        )

    def recovered_runs(self, limit: int) -> list[str]:
        """Return the runs with the most recoveries that became lessons."""
        return self._database.column(
            "SELECT run FROM recoveries LEFT JOIN fixes USING (mistake, fix) GROUP BY run"
            " ORDER BY count(lesson) DESC, count(*) DESC, run LIMIT ?",
            limit,
        )

    def spending(self, runs: list[str]) -> dict[str, tuple[int, int]]:
        """Return the tokens and microseconds added to each run, with its subagents. Pruned runs are missing."""
        totals: dict[str, tuple[int, int]] = {}
        for run, tokens, state in self._database.rows("SELECT run, tokens, state FROM runs WHERE run IN (?*)", runs):
            tokens_before, microseconds_before = totals.get(run, (0, 0))
            totals[run] = tokens_before + tokens, microseconds_before + json.loads(state).get("microseconds", 0)
        return totals

    def showings(self, runs: list[str]) -> list[Showing]:
        sql = f"SELECT {', '.join(Showing._fields)} FROM showings WHERE run IN (?*) ORDER BY rowid"
        return [Showing(*row) for row in self._database.rows(sql, runs)]

    def rules(self, versions: list[int]) -> dict[int, str]:
        rows = self._database.rows("SELECT version, content FROM versions WHERE version IN (?*)", versions)
        return {version: json.loads(content)["rule"] for version, content in rows}

    def calls(self, run: str) -> list[tuple[str, int, float, str]]:
        """Return each call's agent, number and time, and its record's JSON."""
        return self._database.rows("SELECT agent, number, at, record FROM steps WHERE run = ? ORDER BY rowid", run)

    def turn_times(self, run: str) -> list[tuple[float, bool]]:
        """Return when a person spoke, and whether it looked like a correction."""
        return self._database.rows("SELECT at, candidate != '' FROM turns WHERE run = ? ORDER BY rowid", run)

    def alarms(self, run: str) -> list[tuple[str, int, float, str, str, bool, str]]:
        sql = "SELECT agent, step, at, label, evidence, delivered, outcome FROM alarms WHERE run = ? ORDER BY number"
        return self._database.rows(sql, run)

    def overruled(self, run: str) -> list[tuple[str, float, str, str]]:
        """Return the lesson, time, outcome and text of each call with which the agent went ahead."""
        sql = "SELECT lesson, at, outcome, text FROM rulings WHERE run = ? AND outcome != 'prevented' ORDER BY rowid"
        return self._database.rows(sql, run)

    def errors(self, runs: list[str]) -> list[tuple[str, str, str, int]]:
        """Return each run and mistake, with one wording of it and how often it was hit; in order."""
        return self._database.rows(
            "SELECT run, mistake, min(error), count(*) FROM failures WHERE run IN (?*) GROUP BY run, mistake"
            " ORDER BY min(rowid)",
            runs,
        )

    def recoveries(self, runs: list[str]) -> dict[tuple[str, str], tuple[dict[str, Any], str]]:
        """Return, by run and mistake, what worked and the lesson that it became, if any."""
        rows = self._database.rows(
            "SELECT run, mistake, evidence, coalesce(lesson, '') FROM recoveries LEFT JOIN fixes USING (mistake, fix)"
            " WHERE run IN (?*) ORDER BY 4, fix",
            runs,
        )
        return {(run, mistake): (json.loads(evidence), lesson) for run, mistake, evidence, lesson in rows}
