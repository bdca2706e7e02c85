"""Errors that runs have hit, and the changes that were seen to fix them."""

import json
from collections import Counter
from typing import Any, NamedTuple

from hardwon.store.database import Database
from hardwon.store.lessons import MOST_COUNTED

_SIGHTING_COLUMNS = {
    "failures": "mistake, run, step, error, call",
    "recoveries": "mistake, fix, run, detour, evidence, form, withdrawn",
    "testimonies": "mistake, run, fix, words",
}
_LATEST = 60  # of a mistake's failures or recoveries: all that a live step reads, however long the history
UNFIXED = ""  # in place of a fix, for the lesson of a mistake that has none
OF_A_FORM = "form "  # starts a fix that changed only the form of an argument


class Failure(NamedTuple):
    run: str
    error: str
    call: str
    """The command or the tool that failed, if that was kept. For a linter's rule, the file's ending."""


class Recovery(NamedTuple):
    """One run's way out of a mistake."""

    fix: str
    """Equal for two recoveries that made the same change."""
    advice: str
    direct: bool
    """The error itself points at this change, so one sighting is enough to believe it."""
    error: str
    failed: str
    worked: str
    steps: list[str] = []  # noqa: RUF012
    """The calls between a repair and the recovery that the guard verified."""
    run_first: str = ""
    """The line that was run before the call was tried again, if that was the fix."""


class Testimony(NamedTuple):
    """Where the words of a failure or a recovery came from, in a run that served a customer. All are checksums."""

    ids: list[int]
    """What shows whom the run served."""
    opening: int
    """The person's first turn, if the call was a shell line or SQL. Without ids, it tells two runs apart."""
    known: list[int]
    """The application's words: the names of tools, parameters, programs and options."""
    own: list[int]
    """The words that the run did not have from anywhere else."""
    echoed: list[int]
    """Those that it had from its person, from a result, or as a call's value."""


def run_of_sighting(table: str, row: Any) -> str:
    """Return the run of one of the rows that `sightings` gives."""
    return str(row[_SIGHTING_COLUMNS[table].split(", ").index("run")])


class MistakeTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_failure(self, mistake: str, run: str, step: str, error: str, call: str = "") -> None:
        sql = "INSERT INTO failures (mistake, run, step, error, call) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        self._database.write(sql, mistake, run, step, error, call)

    def discount(self, mistake: str, run: str) -> None:
        """Keep a run's failures from counting towards a trap."""
        self._database.write("UPDATE failures SET call = '' WHERE mistake = ? AND run = ? AND call != ''", mistake, run)

    def latest(self, mistake: str) -> list[Failure]:
        """Return the mistake's latest failures, the last first."""
        sql = "SELECT run, error, call FROM failures WHERE mistake = ? ORDER BY rowid DESC LIMIT ?"
        return [Failure(*row) for row in self._database.rows(sql, mistake, _LATEST)]

    def of_run(self, run: str) -> list[str]:
        return self._database.column("SELECT DISTINCT mistake FROM failures WHERE run = ?", run)

    def only_said_in(self, mistake: str, run: str) -> set[str]:
        """Return the failed calls and the advice that no other run has for this mistake."""
        said = self._database.rows("SELECT run, call FROM failures WHERE mistake = ?", mistake)
        for other, evidence in self._database.rows("SELECT run, evidence FROM recoveries WHERE mistake = ?", mistake):
            recovery = Recovery(**json.loads(evidence))
            said += [(other, recovery.run_first or recovery.advice), (other, recovery.worked)]
        return {text for each, text in said if each == run and text} - {text for each, text in said if each != run}

    def add_recovery(self, mistake: str, run: str, recovery: Recovery, detour: int, form: str = "") -> None:
        """Record a run's way out of a mistake. One with the guard's verified steps replaces an earlier one.

        `detour` counts the calls between the first failure and the success that were not that failure again.
        `form` describes the malformed call, if the fix was to an argument's form.
        """
        evidence = json.dumps(recovery._asdict(), ensure_ascii=False)
        self._database.write(
            "INSERT INTO recoveries (mistake, fix, run, detour, evidence, form) VALUES (?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (mistake, fix, run) DO UPDATE SET evidence = excluded.evidence WHERE ?",
            *(mistake, recovery.fix, run, detour, evidence, form, bool(recovery.steps)),
        )

    def add_testimony(self, mistake: str, run: str, fix: str, testimony: Testimony) -> None:
        """Record where the words of a recovery came from or, with `UNFIXED`, those of the failure."""
        sql = "INSERT INTO testimonies (mistake, run, fix, words) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
        self._database.write(sql, mistake, run, fix, json.dumps(testimony))

    def testimonies(self, mistake: str) -> list[tuple[str, Testimony]]:
        """Return the latest, each with its run."""
        sql = "SELECT run, words FROM testimonies WHERE mistake = ? ORDER BY rowid DESC LIMIT ?"
        return [(run, Testimony(*json.loads(words))) for run, words in self._database.rows(sql, mistake, 2 * _LATEST)]

    def set_withdrawn(self, run: str, withdrawn: bool) -> list[str]:
        """Set a run's recoveries aside, or count them again. Returns the mistakes for which that changes anything."""
        where = "WHERE run = ? AND withdrawn != ?"
        mistakes = self._database.column(f"SELECT DISTINCT mistake FROM recoveries {where}", run, withdrawn)
        if mistakes:
            self._database.write(f"UPDATE recoveries SET withdrawn = ? {where}", withdrawn, run, withdrawn)
        return sorted(mistakes)

    def support(self, lessons: list[str]) -> dict[str, bool]:
        """Say, of each lesson that has recoveries behind it, whether any is from a run that has not failed."""
        found = "EXISTS (SELECT 1 FROM recoveries WHERE mistake = fixes.mistake AND fix = fixes.fix AND {})"
        sql = (
            f"SELECT lesson, {found.format('NOT withdrawn')} FROM fixes WHERE lesson IN (?*) AND {found.format('TRUE')}"
        )
        rows = self._database.rows(sql, lessons) if lessons else []
        return {lesson: any(stands for other, stands in rows if other == lesson) for lesson, _ in rows}

    def forms(self, mistake: str, fix: str) -> list[str]:
        """Return the `form` of the fix's latest recoveries."""
        sql = "SELECT form FROM recoveries WHERE mistake = ? AND fix = ? AND NOT withdrawn ORDER BY rowid DESC LIMIT ?"
        return self._database.column(sql, mistake, fix, _LATEST)

    def sightings(self) -> dict[str, list[Any]]:
        """Return every failure and recovery, for another store's `add_sightings`."""
        return {
            table: self._database.rows(f"SELECT {columns} FROM {table} ORDER BY rowid")
            for table, columns in _SIGHTING_COLUMNS.items()
        }

    def add_sightings(self, sightings: dict[str, list[Any]]) -> None:
        """Take in what another store's `sightings` returned."""
        for table, columns in _SIGHTING_COLUMNS.items():
            for row in sightings[table]:
                marks = ", ".join("?" * len(row))
                values = (*row[:-1], bool(row[-1])) if table == "recoveries" else row  # SQLite's flags are numbers
                sql = f"INSERT INTO {table} ({columns}) VALUES ({marks}) ON CONFLICT DO NOTHING"
                self._database.write(sql, *values)
        for run in {row[2] for row in sightings["recoveries"] if row[-1]}:  # it may have been read without its result
            self.set_withdrawn(run, True)

    def has_recurred(self, mistake: str) -> bool:
        """Return whether more than one run has hit the mistake."""
        first = "SELECT min(run) FROM failures WHERE mistake = ?"
        sql = f"SELECT 1 FROM failures WHERE mistake = ? AND run > ({first}) LIMIT 1"
        return bool(self._database.rows(sql, mistake, mistake))

    def errors(self, mistake: str) -> list[str]:
        """Return the ways in which the mistake's error has lately been worded, the commonest first."""
        times = Counter(failure.error for failure in self.latest(mistake))
        return sorted(times, key=lambda error: (-times[error], error))

    def recoveries(self, mistake: str) -> dict[str, list[Recovery]]:
        """Return the mistake's latest recoveries by fix, one for each run; the fix that worked most often first."""
        fixes: dict[str, list[Recovery]] = {}
        sql = "SELECT run, evidence FROM recoveries WHERE mistake = ? AND NOT withdrawn ORDER BY rowid DESC LIMIT ?"
        for _, evidence in sorted(self._database.rows(sql, mistake, _LATEST)):
            recovery = Recovery(**json.loads(evidence))
            fixes.setdefault(recovery.fix, []).append(recovery)
        return dict(sorted(fixes.items(), key=lambda item: (-len(item[1]), item[0])))

    def fixes(self, mistake: str, limit: int = _LATEST) -> dict[str, int]:
        """Count, among so many of the latest recoveries, the runs in which each fix worked; the most first."""
        latest = "SELECT fix FROM recoveries WHERE mistake = ? AND NOT withdrawn ORDER BY rowid DESC LIMIT ?"
        sql = f"SELECT fix, count(*) FROM ({latest}) AS latest GROUP BY fix ORDER BY 2 DESC, 1"
        return dict(self._database.rows(sql, mistake, limit))

    def repeated(self) -> list[tuple[str, int, int]]:
        """Return each mistake seen in several runs, with how many and the steps that it cost; most runs first."""
        rows = self._database.rows(
            "SELECT mistake, count(DISTINCT run) AS runs, count(*) +"
            " (SELECT coalesce(sum(detour), 0) FROM recoveries WHERE recoveries.mistake = failures.mistake) AS steps"
            " FROM failures GROUP BY mistake HAVING count(DISTINCT run) > 1 ORDER BY runs DESC, steps DESC, mistake"
        )
        return [(mistake, runs, int(steps)) for mistake, runs, steps in rows]

    def link(self, mistake: str, fix: str, lesson: str) -> None:
        """Record the lesson that a fix became."""
        sql = "INSERT INTO fixes (mistake, fix, lesson) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        self._database.write(sql, mistake, fix, lesson)

    def lessons(self, mistake: str) -> dict[str, str]:
        """Return the lesson that each of the mistake's fixes became."""
        return dict(self._database.rows("SELECT fix, lesson FROM fixes WHERE mistake = ?", mistake))

    def times_worked(self, lesson: str) -> int:
        """Count the runs in which the lesson's fix worked, up to `MOST_COUNTED`."""
        runs = "SELECT 1 FROM fixes JOIN recoveries USING (mistake, fix) WHERE lesson = ? AND NOT withdrawn LIMIT ?"
        return int(self._database.value(f"SELECT count(*) FROM ({runs}) AS runs", lesson, MOST_COUNTED))

    def uncounted_runs(self, mistake: str, lesson: str) -> list[str]:
        """Return the runs that hit the mistake, and are not yet among the lesson's occurrences.

        A fleet's whole history is gone through only if most of the latest failures are uncounted, as for a new lesson.
        """
        latest = self._database.column(
            "SELECT run FROM failures WHERE mistake = ? ORDER BY rowid DESC LIMIT ?", mistake, _LATEST
        )
        counted = self._database.column("SELECT run FROM occurrences WHERE lesson = ? AND run IN (?*)", lesson, latest)
        uncounted = [run for run in latest if run not in counted]
        if 2 * len(uncounted) < _LATEST:
            return sorted(set(uncounted))
        return self._database.column(
            "SELECT run FROM failures WHERE mistake = ? EXCEPT SELECT run FROM occurrences WHERE lesson = ? ORDER BY 1",
            *(mistake, lesson),
        )

    def evidence(self, lesson: str) -> list[dict[str, Any]]:
        """Return the recoveries behind a mined lesson."""
        sql = "SELECT run, evidence FROM fixes JOIN recoveries USING (mistake, fix) WHERE lesson = ? AND NOT withdrawn"
        rows = self._database.rows(f"{sql} ORDER BY run", lesson)
        return [{"run": run} | json.loads(evidence) for run, evidence in rows]
