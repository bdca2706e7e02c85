"""The facts that `evidence/account.py` adds up. It only reads."""

from collections import defaultdict
from functools import cached_property
from typing import Any

from hardwon.matching.mistakes import EARLIER_CD, HOOK, PATH, RULE, is_missing_path
from hardwon.matching.signatures import GAP
from hardwon.store.database import Database
from hardwon.store.runs import ACTED

GATE = "its gate"  # a showing's `why`, when a gate had its say
# Each run once. One that was followed live and also read by `learn` is live, with its live date.
_RUNS = f"""(
    SELECT run, max(live) AS live, coalesce(min(at) FILTER (WHERE live = 1), min(at)) AS at, max(seen_at) AS seen_at,
        max(acted) AS acted, sum(tokens) AS tokens, min(place) AS place
    FROM (
        SELECT run, 1 AS live, started_at AS at, seen_at, {ACTED} AS acted, tokens, rowid AS place FROM runs
        UNION ALL SELECT run, live, at, seen_at, acted, tokens, rowid FROM past_runs
    ) AS parts GROUP BY run
)"""
WAS_WITHHELD = "EXISTS (SELECT 1 FROM trials WHERE trials.lesson = {0}.lesson AND trials.run = {0}.run AND withheld)"
_WAS_SHOWN = f"(paused OR NOT {WAS_WITHHELD.format('showings')})"
_WAS_RULED = f"NOT {WAS_WITHHELD.format('rulings')}"
_PAUSE = "DISTINCT CASE WHEN pause = 0 THEN -rowid ELSE pause END"
_IS_OF_AN_ERROR = "EXISTS (SELECT 1 FROM fixes JOIN failures USING (mistake) WHERE fixes.lesson = id)"


class AccountTables:
    def __init__(self, database: Database) -> None:
        self._database = database

    def runs(self, since: float | None = None) -> list[tuple[str, int, float, int, int]]:
        """Return each run's id, whether it is live, its start, whether it made a call, and its tokens; in order.

        With `since`, only the live runs that have been active after that.
        """
        where, values = ("", ()) if since is None else ("WHERE live = 1 AND seen_at > ?", (since,))
        sql = f"SELECT run, live, at, acted, tokens FROM {_RUNS} AS known {where} ORDER BY at, place"
        return self._database.rows(sql, *values)

    def recorded_runs(self) -> set[str]:
        return set(self._database.column("SELECT run FROM past_runs WHERE live = 0 EXCEPT SELECT run FROM runs"))

    def unlisted_runs(self) -> int:
        """Count the runs that left a mistake or a showing and no more, as under an earlier release."""
        traced = "SELECT run FROM failures UNION SELECT run FROM showings"
        listed = "EXCEPT SELECT run FROM runs EXCEPT SELECT run FROM past_runs"
        return int(self._database.value(f"SELECT count(*) FROM ({traced} {listed}) AS unlisted"))

    def first_showing(self) -> float:
        return self._database.value("SELECT min(at) FROM showings") or 0

    def recurring_errors(self) -> list[tuple[str, str, bool]]:
        """Return each error that several runs hit with each of those, and whether that one was the first.

        Runs with no date are the earliest.
        """
        met = "SELECT mistake, run, min(rowid) AS stored FROM failures GROUP BY mistake, run"
        rows = self._database.rows(
            "SELECT mistake, run, nth = 1 FROM (SELECT mistake, run, count(*) OVER (PARTITION BY mistake) AS runs,"
            " row_number() OVER (PARTITION BY mistake ORDER BY coalesce(at, 0), stored) AS nth"
            f" FROM ({met}) AS met LEFT JOIN {_RUNS} AS known USING (run)) AS ranked WHERE runs > 1"
        )
        return [row for row in rows if row[0] not in self._lookalikes]

    def errors(self) -> list[tuple[str, int | None, int, int]]:
        """Return each error that several runs hit, once for each kind of run: its `live`, runs and calls lost."""
        detours = "SELECT coalesce(sum(detour), 0) FROM recoveries WHERE mistake = met.mistake AND run = met.run"
        rows = self._database.rows(
            f"SELECT mistake, live, count(*), sum(calls + ({detours})) FROM (SELECT mistake, run, count(*) AS calls,"
            " count(*) OVER (PARTITION BY mistake) AS runs FROM failures GROUP BY mistake, run) AS met"
            f" LEFT JOIN {_RUNS} AS known USING (run) WHERE runs > 1 GROUP BY mistake, live"
        )
        return [row for row in rows if row[0] not in self._lookalikes]

    @cached_property
    def _lookalikes(self) -> set[str]:
        """The errors that runs share only the words of, as when `ls` misses another path each time.

        One that has a lesson, or that the same call gave each time, has more in common than that.
        """
        unlearned = self._database.rows(
            "SELECT mistake, min(error) FROM failures WHERE mistake NOT IN (SELECT mistake FROM fixes)"
            " GROUP BY mistake HAVING count(*) > 1 AND (min(call) = '' OR min(call) != max(call))"
        )
        return {
            mistake
            for mistake, error in unlearned
            if GAP in error and is_missing_path(error) and not mistake.startswith((RULE, HOOK, PATH, EARLIER_CD))
        }

    def recurrences(self) -> list[tuple[str, str, float, bool, bool]]:
        """Return each occurrence but a lesson's first: its lesson, run and time, and two facts about the lesson.

        Those are whether it is active, and whether it was mined from an error.
        """
        return self._database.rows(
            "SELECT lesson, run, at, is_active, is_mined FROM occurrences JOIN (SELECT id, earliest,"
            f" status = 'active' AS is_active, origin = 'recovery' AND {_IS_OF_AN_ERROR} AS is_mined FROM lessons JOIN"
            " (SELECT lesson, min(rowid) AS earliest FROM occurrences GROUP BY lesson HAVING count(*) > 1) AS firsts"
            " ON id = lesson WHERE status != 'candidate' GROUP BY id, earliest, status, origin) AS recurring"
            " ON id = lesson WHERE occurrences.rowid > earliest"
        )

    def first_corrected(self) -> list[str]:
        """Return the runs that first met a correction or a diagnosis which later came back."""
        firsts = "SELECT min(rowid) FROM occurrences GROUP BY lesson HAVING count(*) > 1"
        return self._database.column(
            f"SELECT DISTINCT run FROM occurrences JOIN lessons ON id = lesson WHERE occurrences.rowid IN ({firsts})"
            f" AND run IN (SELECT run FROM runs UNION ALL SELECT run FROM past_runs)"
            f" AND status != 'candidate' AND NOT (origin = 'recovery' AND {_IS_OF_AN_ERROR})"
        )

    def mistakes_by_lesson(self) -> dict[str, str]:
        """Return the mistake of each mined lesson."""
        return dict(self._database.rows("SELECT lesson, min(mistake) FROM fixes GROUP BY lesson"))

    def rulings(self, lesson: str | None = None) -> list[tuple[str, int, str, str]]:
        """Return each lesson, edition, run and outcome once. A holdout's runs were not told, and are left out."""
        where, values = ("", ()) if lesson is None else ("AND lesson = ?", (lesson,))
        return self._database.rows(
            f"SELECT DISTINCT lesson, edition, run, outcome FROM rulings WHERE {_WAS_RULED} {where}", *values
        )

    def overruled(self, lesson: str, limit: int) -> list[tuple[str, float, str]]:
        return self._database.rows(
            f"SELECT run, at, text FROM rulings WHERE lesson = ? AND text != '' AND {_WAS_RULED}"
            " ORDER BY at DESC, rowid DESC LIMIT ?",
            *(lesson, limit),
        )

    def showings(self, since: float = 0, lesson: str | None = None) -> tuple[int, int, int, int]:
        """Count the showings, the calls and stops turned back, those of them by a gate, and the unfollowed runs.

        The last are the runs with a pause from a release that did not record what came of it.
        """
        where, values = ("", ()) if lesson is None else ("AND lesson = ?", (lesson,))
        ((shown, paused, denied, unfollowed),) = self._database.rows(
            f"SELECT count(*), count({_PAUSE}) FILTER (WHERE paused),"
            f" count({_PAUSE}) FILTER (WHERE paused AND why = ?),"
            " count(DISTINCT run) FILTER (WHERE paused AND pause = 0)"
            f" FROM showings WHERE at > ? AND {_WAS_SHOWN} {where}",
            *(GATE, since, *values),
        )
        return shown, paused, denied, unfollowed

    def times_shown(self, lessons: list[str]) -> dict[str, int]:
        sql = f"SELECT lesson, count(*) FROM showings WHERE lesson IN (?*) AND {_WAS_SHOWN} GROUP BY 1"
        return dict(self._database.rows(sql, lessons))

    def turned_back(self) -> dict[str, dict[str, Any]]:
        """Return, by lesson, its pauses, its gate's refusals, their runs and their latest time."""
        rows = self._database.rows(
            f"SELECT lesson, count({_PAUSE}) FILTER (WHERE why != ?), count({_PAUSE}) FILTER (WHERE why = ?),"
            " count(DISTINCT run), max(at) FROM showings WHERE paused GROUP BY lesson",
            *(GATE, GATE),
        )
        return {lesson: dict(zip(("paused", "denied", "runs", "last"), rest, strict=True)) for lesson, *rest in rows}

    def recurring(self, times: int) -> list[str]:
        """Return the active lessons that have come up so often, or twice with a skill: the reviewed first, by count."""
        return self._database.column(
            "SELECT id FROM lessons"
            " JOIN (SELECT lesson, count(*) AS times, max(skill) AS skill FROM occurrences GROUP BY lesson)"
            " AS counted ON counted.lesson = id WHERE status = 'active' AND (times >= ? OR (times > 1 AND skill != ''))"
            " ORDER BY reviewed DESC, times DESC, id",
            times,
        )

    def triggered(self, but_for: list[str]) -> list[str]:
        """Return the ids of the active lessons that have a trigger of another kind than these."""
        return self._database.column("SELECT DISTINCT lesson FROM triggers WHERE NOT (kind IN (?*))", but_for)

    def runs_fixed(self) -> dict[str, set[str]]:
        """Return, for each mined lesson, the runs in which its own fix worked."""
        runs = defaultdict(set)
        for lesson, run in self._database.rows(
            "SELECT lesson, run FROM fixes JOIN recoveries USING (mistake, fix) WHERE NOT withdrawn"
        ):
            runs[lesson].add(run)
        return runs
