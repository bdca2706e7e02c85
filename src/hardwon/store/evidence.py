"""Trials, outcomes, replays and contradictions."""

import json
import time
from typing import Any, NamedTuple

from hardwon.store.database import Database

# When a run's outcome is reported more than once, the source further along this list has the last word.
SOURCES = ("check", "result", "recovery", "agent", "correction", "report")


class Trial(NamedTuple):
    """A lesson's trigger fired in a run. However often it did, and in whichever subagent, that is one trial."""

    lesson: str
    edition: int
    run: str
    kind: str
    """`task`, `action`, `error` or `diagnosis`: which rule decides its outcome."""
    withheld: bool
    propensity: float
    """The chance that it had of being shown. 1 outside a holdout."""
    context: list[int]
    followed: bool = False


class Outcome(NamedTuple):
    lesson: str
    key: str
    """The run or, for a report about none, its context. Each key counts once."""
    verdict: str
    source: str
    context: list[int]
    at: float = 0


class Tally(NamedTuple):
    """Finished trials that were alike."""

    withheld: bool
    propensity: float
    success: bool | None
    """None when the run gave no sign either way."""
    trials: int


class EvidenceTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def open_trial(self, trial: Trial) -> None:
        """If it fires again in the run, the assignment stands and the latest kind and context apply."""
        self._database.write(
            "INSERT INTO trials (lesson, edition, run, kind, withheld, propensity, context, at) VALUES"
            " (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (lesson, edition, run)"
            " DO UPDATE SET kind = excluded.kind, context = excluded.context",
            *(trial.lesson, trial.edition, trial.run, trial.kind, trial.withheld, trial.propensity),
            *(json.dumps(trial.context), time.time()),
        )

    def trials(self, run: str) -> list[Trial]:
        return self._trials("WHERE run = ? ORDER BY at, rowid", run)

    def last_shown(self, lesson: str | None = None) -> Trial | None:
        where, values = ("", ()) if lesson is None else ("AND lesson = ?", (lesson,))
        return next(iter(self._trials(f"WHERE NOT withheld {where} ORDER BY at DESC LIMIT 1", *values)), None)

    def close_trial(self, lesson: str, run: str, followed: bool, success: bool | None) -> None:
        self._database.write(
            "UPDATE trials SET closed = TRUE, followed = followed OR ?, success = coalesce(?, success), changed_at = ?"
            " WHERE lesson = ? AND run = ?",
            *(followed, success, time.time(), lesson, run),
        )

    def set_result(self, run: str, success: bool) -> None:
        sql = "UPDATE trials SET closed = TRUE, result = ?, changed_at = ? WHERE run = ?"
        self._database.write(sql, success, time.time(), run)

    def close_abandoned(self, before: float) -> None:
        """A run that never ended counts as no success. Leaving it out would flatter whichever arm crashes."""
        where = "WHERE NOT closed AND at < ?"
        if self._database.rows(f"SELECT 1 FROM trials {where} LIMIT 1", before) and self._database.lock(
            "pruning", False
        ):
            self._database.write(f"UPDATE trials SET closed = TRUE, changed_at = at {where}", before)

    def tallies(self, lesson: str, edition: int) -> list[Tally]:
        return self._tallies("lesson = ? AND edition = ?", lesson, edition)

    def overall_tallies(self) -> list[Tally]:
        """The first randomized trial of each run, since two in one run are not independent."""
        return self._tallies("rowid IN (SELECT min(rowid) FROM trials WHERE propensity < 1 GROUP BY run)")

    def runs_fired(self, since: float) -> dict[str, int]:
        return dict(self._database.rows("SELECT lesson, count(*) FROM trials WHERE at > ? GROUP BY lesson", since))

    def runs_ignored(self) -> dict[str, list[str]]:
        runs: dict[str, list[str]] = {}
        for lesson, run in self._database.rows(
            "SELECT lesson, key FROM outcomes WHERE standing AND verdict = 'ignored'"
        ):
            runs.setdefault(lesson, []).append(run)
        return runs

    def tested(self) -> list[str]:
        """The lessons that have been in a holdout or a replay."""
        return self._database.column("SELECT lesson FROM trials WHERE propensity < 1 UNION SELECT lesson FROM replays")

    def add_outcome(self, outcome: Outcome) -> bool:
        """Record an outcome in place of the one that stands for its lesson and key.

        Returns False if it changes nothing: it is a repeat, or its source is weaker than the standing one's.
        """
        where = "WHERE lesson = ? AND key = ? AND standing"
        self._database.lock(f"run {outcome.key}")
        standing = self._database.rows(f"SELECT verdict, source FROM outcomes {where}", outcome.lesson, outcome.key)
        for verdict, source in standing:
            outranked = verdict != "unknown" and SOURCES.index(source) > SOURCES.index(outcome.source)
            if outranked or outcome.verdict == "unknown" or (verdict, source) == (outcome.verdict, outcome.source):
                return False
        self._database.write(f"UPDATE outcomes SET standing = FALSE {where}", outcome.lesson, outcome.key)
        self._database.write(
            "INSERT INTO outcomes (lesson, key, verdict, source, context, at, standing)"
            " VALUES (?, ?, ?, ?, ?, ?, TRUE)",
            *(outcome.lesson, outcome.key, outcome.verdict, outcome.source, json.dumps(outcome.context), time.time()),
        )
        return True

    def telling(self, lesson: str, limit: int) -> list[Outcome]:
        """The latest outcomes that were `helped` or `misled`, oldest first."""
        rows = self._database.rows(
            "SELECT key, verdict, source, context, at FROM outcomes WHERE lesson = ? AND standing"
            " AND verdict IN ('helped', 'misled') ORDER BY at DESC, rowid DESC LIMIT ?",
            *(lesson, limit),
        )
        return [Outcome(lesson, key, said, by, json.loads(context), at) for key, said, by, context, at in rows[::-1]]

    def misleading(self) -> list[str]:
        return self._database.column("SELECT DISTINCT lesson FROM outcomes WHERE standing AND verdict = 'misled'")

    def verdicts(self, run: str) -> dict[str, str]:
        return dict(self._database.rows("SELECT lesson, verdict FROM outcomes WHERE key = ? AND standing", run))

    def counts(self, lesson: str | None = None, since: float = 0) -> dict[str, int]:
        """Outcomes by verdict. A showing in a run that never ended is unknown."""
        where, values = ("at > ?", (since,)) if lesson is None else ("at > ? AND lesson = ?", (since, lesson))
        rows = self._database.rows(
            f"SELECT verdict, count(*) FROM outcomes WHERE standing AND {where} GROUP BY 1", *values
        )
        counts = dict.fromkeys(("helped", "misled", "ignored", "unknown"), 0) | dict(rows)
        counts["unknown"] += self._database.value(
            f"SELECT count(*) FROM trials WHERE NOT withheld AND {where} AND NOT EXISTS"
            " (SELECT 1 FROM outcomes WHERE outcomes.lesson = trials.lesson AND key = run)",
            *values,
        )
        return counts

    def run_of_report(self, digest: str, run: str) -> str:
        """The run that this file was first reported for, so that reporting it again cannot blame another."""
        self._database.write("INSERT INTO reports (digest, run) VALUES (?, ?) ON CONFLICT DO NOTHING", digest, run)
        return str(self._database.value("SELECT run FROM reports WHERE digest = ?", digest))

    def add_replay(self, lesson: str, edition: int, result: dict[str, Any]) -> None:
        sql = "INSERT INTO replays (lesson, edition, at, result) VALUES (?, ?, ?, ?)"
        self._database.write(sql, lesson, edition, time.time(), json.dumps(result))

    def replays(self, lesson: str, edition: int) -> list[dict[str, Any]]:
        sql = "SELECT result FROM replays WHERE lesson = ? AND edition = ? ORDER BY at, rowid"
        return [json.loads(result) for result in self._database.column(sql, lesson, edition)]

    def add_contradiction(self, lesson: str, other: str) -> None:
        """Record that two lessons disagree, unless that is known the other way round."""
        if not self._database.rows("SELECT 1 FROM contradictions WHERE lesson = ? AND other = ?", other, lesson):
            sql = "INSERT INTO contradictions (lesson, other, dismissed) VALUES (?, ?, FALSE) ON CONFLICT DO NOTHING"
            self._database.write(sql, lesson, other)

    def keep(self, lesson: str, edition: int) -> None:
        """A person has seen what there is against the lesson, and wants it all the same."""
        self._database.write("INSERT INTO kept (lesson, edition) VALUES (?, ?) ON CONFLICT DO NOTHING", lesson, edition)

    def all_kept(self) -> set[tuple[str, int]]:
        return set(self._database.rows("SELECT lesson, edition FROM kept"))

    def is_kept(self, lesson: str, edition: int) -> bool:
        return bool(self._database.rows("SELECT 1 FROM kept WHERE lesson = ? AND edition = ?", lesson, edition))

    def dismiss_contradictions(self, lesson: str) -> None:
        self._database.write("UPDATE contradictions SET dismissed = TRUE WHERE lesson = ?", lesson)

    def contradictions(self) -> list[tuple[str, str]]:
        """The newer lesson and the older, where both are still active."""
        return self._database.rows(
            "SELECT lesson, other FROM contradictions WHERE NOT dismissed"
            " AND (SELECT count(*) FROM lessons WHERE id IN (lesson, other) AND status = 'active') = 2"
        )

    def _trials(self, clause: str, *values: object) -> list[Trial]:
        rows = self._database.rows(f"SELECT {', '.join(Trial._fields)} FROM trials {clause}", *values)
        trials = []
        for row in rows:
            fields = dict(zip(Trial._fields, row, strict=True))
            fields["context"] = json.loads(fields["context"])
            trials.append(Trial(**fields))
        return trials

    def _tallies(self, where: str, *values: object) -> list[Tally]:
        rows = self._database.rows(
            "SELECT withheld, propensity, coalesce(result, success), count(*) FROM trials"
            f" WHERE closed AND propensity < 1 AND {where} GROUP BY 1, 2, 3 ORDER BY 1, 2, 4",
            *values,
        )
        return [Tally(bool(held), chance, None if won is None else bool(won), n) for held, chance, won, n in rows]
