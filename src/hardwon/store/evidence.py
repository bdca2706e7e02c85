"""Trials, outcomes, replays and contradictions."""

import json
import time
from typing import Any, NamedTuple, cast

from hardwon.core.step import NO_VARIANT, Variant
from hardwon.store.database import Database
from hardwon.store.mistakes import Recovery

# When a run's outcome is reported more than once, the source further along this list has the last word.
# Only earlier releases took a `correction` for a verdict.
_SOURCES = ("check", "recovery", "result", "agent", "correction", "report")
VERDICTS = ("helped", "misled", "ignored", "unknown")
_ENOUGH_RESULTS = 10
_RECOVERIES_READ = 5


def authority(verdict: str, source: str) -> int:
    """Of two outcomes for one run, the higher stands. A mere lack of any sign is the lowest."""
    return -1 if (verdict, source) == ("unknown", "check") else _SOURCES.index(source)


class Trial(NamedTuple):
    """A lesson's trigger fired in a run. However often it did, and in whichever subagent, that is one trial."""

    lesson: str
    edition: int
    run: str
    kind: str
    """Why it was shown, and so which rule decides its outcome.

    It held up an `action` or a `stop`; its trigger fired on an `error`, a `diagnosis`, a `prompt` or a skill, or the
    `start`; it is a `trap`; an error made `mention` of its words; or it came with the `task` in some other way.
    """
    withheld: bool
    propensity: float
    """The chance that it had of being shown. 1 outside a holdout."""
    context: list[int]
    followed: bool = False
    """The run did work that it is about: a call that it fires on, an edit in its scope, or a change of course."""
    model: str = ""
    prompt_version: str = ""


class Outcome(NamedTuple):
    lesson: str
    key: str
    """The run or, for a report about none, its context. Each key counts once."""
    verdict: str
    source: str
    context: list[int]
    at: float = 0
    variant: Variant = NO_VARIANT
    """That of its trial. It is filled in when the outcome is stored."""


class Tally(NamedTuple):
    """Finished trials that were alike."""

    withheld: bool
    propensity: float
    success: bool | None
    """None when the run gave no sign either way."""
    trials: int
    variant: Variant = NO_VARIANT


class EvidenceTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def open_trial(self, trial: Trial) -> None:
        """Record a trial. If the run has one already, its assignment stands, with the new kind and context."""
        self._database.write(
            "INSERT INTO trials (lesson, edition, run, kind, withheld, propensity, context, at, model, prompt_version)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (lesson, edition, run)"
            " DO UPDATE SET kind = excluded.kind, context = excluded.context WHERE trials.kind != 'trap'",
            *(trial.lesson, trial.edition, trial.run, trial.kind, trial.withheld, trial.propensity),
            *(json.dumps(trial.context), time.time(), trial.model, trial.prompt_version),
        )

    def trials(self, run: str) -> list[Trial]:
        return self._trials("WHERE run = ? ORDER BY at, rowid", run)

    def last_shown(self, lesson: str | None = None) -> Trial | None:
        """Return the latest trial that was not withheld, of this lesson or of any."""
        if lesson is None:
            found = self._trials("WHERE NOT withheld ORDER BY at DESC LIMIT 1")
        else:
            found = self._trials("WHERE NOT withheld AND lesson = ? ORDER BY at DESC LIMIT 1", lesson)
        return found[0] if found else None

    def close_trial(self, lesson: str, run: str, followed: bool, success: bool | None) -> None:
        self._database.write(
            "UPDATE trials SET closed = TRUE, followed = followed OR ?, success = coalesce(?, success), changed_at = ?"
            " WHERE lesson = ? AND run = ? AND kind != 'trap'",
            *(followed, success, time.time(), lesson, run),
        )

    def close_traps_trial(self, lesson: str, run: str, was_avoided: bool) -> None:
        """A trap is measured by whether the run fell into it, which nothing later in the run undoes."""
        self._database.write(
            "UPDATE trials SET closed = TRUE, success = coalesce(success, TRUE) AND ?, changed_at = ?"
            " WHERE lesson = ? AND run = ? AND kind = 'trap'",
            *(was_avoided, time.time(), lesson, run),
        )

    def set_result(self, run: str, success: bool) -> None:
        """Close a run's trials with the run's own result, which overrides what their rules measured."""
        sql = "UPDATE trials SET closed = TRUE, result = ?, changed_at = ? WHERE run = ?"
        self._database.write(sql, success, time.time(), run)

    def close_abandoned(self, before: float) -> None:
        """Close the trials that were opened before this time, in runs that never ended.

        They count as unknown. Leaving them open would hide that one arm crashes more often.
        """
        where = "WHERE NOT closed AND at < ?"
        has_any = self._database.rows(f"SELECT 1 FROM trials {where} LIMIT 1", before)
        if has_any and self._database.lock("pruning", wait=False):
            self._database.write(f"UPDATE trials SET closed = TRUE, changed_at = at {where}", before)

    def tallies(self, lesson: str, edition: int) -> list[Tally]:
        """Count the lesson's finished, randomized trials."""
        return self._tallies("lesson = ? AND edition = ?", lesson, edition)

    def overall_tallies(self) -> list[Tally]:
        """Count the first randomized trial of each run, since two in one run are not independent."""
        return self._tallies("rowid IN (SELECT min(rowid) FROM trials WHERE propensity < 1 GROUP BY run)")

    def runs_fired(self, since: float) -> dict[str, int]:
        """Count, for each lesson, the runs in which it fired."""
        return dict(self._database.rows("SELECT lesson, count(*) FROM trials WHERE at > ? GROUP BY lesson", since))

    def tested(self) -> list[str]:
        """Return the ids of the lessons that have been in a holdout or a replay."""
        return self._database.column("SELECT lesson FROM trials WHERE propensity < 1 UNION SELECT lesson FROM replays")

    def add_outcome(self, outcome: Outcome) -> bool:
        """Record an outcome in place of the one that stands for its lesson and key.

        Returns False if it changes nothing: it is a repeat, or its source is weaker than the standing one's.
        """
        where = "WHERE lesson = ? AND key = ? AND standing"
        self._database.lock(f"run {outcome.key}")
        if _is_worked_out_help(outcome) and self._was_broken(outcome.lesson, outcome.key):
            outcome = outcome._replace(verdict="ignored")
        standing = self._database.rows(f"SELECT verdict, source FROM outcomes {where}", outcome.lesson, outcome.key)
        for verdict, source in standing:
            outranked = authority(verdict, source) > authority(outcome.verdict, outcome.source)
            if outranked or (verdict, source) == (outcome.verdict, outcome.source):
                return False
        self._database.write(f"UPDATE outcomes SET standing = FALSE {where}", outcome.lesson, outcome.key)
        of_trial = "coalesce((SELECT {} FROM trials WHERE run = ? AND lesson = ? ORDER BY at DESC LIMIT 1), '')"
        self._database.write(
            "INSERT INTO outcomes (lesson, key, verdict, source, context, at, standing, model, prompt_version)"
            f" VALUES (?, ?, ?, ?, ?, ?, TRUE, {of_trial.format('model')}, {of_trial.format('prompt_version')})",
            *(outcome.lesson, outcome.key, outcome.verdict, outcome.source, json.dumps(outcome.context), time.time()),
            *(outcome.key, outcome.lesson) * 2,
        )
        return True

    def withdraw_help(self, lesson: str, run: str) -> None:
        """A check that one agent of the run kept, and another then broke, has not helped."""
        if (standing := self.outcomes_of(run).get(lesson)) and _is_worked_out_help(standing):
            self.add_outcome(standing._replace(verdict="ignored"))

    def withdraw_verdict(self, lesson: str, run: str) -> None:
        """A lesson that had nothing against the run was neither followed nor ignored, unless somebody says so."""
        standing = self.outcomes_of(run).get(lesson)
        if standing and (standing.verdict == "ignored" or _is_worked_out_help(standing)):
            sql = "UPDATE outcomes SET verdict = 'unknown' WHERE lesson = ? AND key = ? AND standing"
            self._database.write(sql, lesson, run)

    def _was_broken(self, lesson: str, run: str) -> bool:
        sql = "SELECT 1 FROM rulings WHERE lesson = ? AND run = ? AND outcome = 'broken' LIMIT 1"
        return bool(self._database.rows(sql, lesson, run))

    def telling(self, lesson: str, limit: int, by_a_person: bool = False) -> list[Outcome]:
        """Return the lesson's latest outcomes that were `helped` or `misled`, oldest first."""
        whose = " AND source = 'report'" if by_a_person else ""
        rows = self._database.rows(
            "SELECT key, verdict, source, context, at, model, prompt_version FROM outcomes"
            f" WHERE lesson = ? AND standing{whose} AND verdict IN ('helped', 'misled')"
            " ORDER BY at DESC, rowid DESC LIMIT ?",
            *(lesson, limit),
        )
        return [
            Outcome(lesson, key, verdict, source, json.loads(context), at, (model, prompt_version))
            for key, verdict, source, context, at, model, prompt_version in reversed(rows)
        ]

    def with_telling(self, lessons: list[str]) -> set[str]:
        """Return those of these lessons for which `telling` has anything, counting only people for a reviewed one."""
        return set(
            self._database.column(
                "SELECT id FROM lessons WHERE id IN (?*) AND (SELECT 1 FROM outcomes WHERE lesson = id AND standing"
                " AND (source = 'report' OR NOT reviewed) AND verdict IN ('helped', 'misled') LIMIT 1) = 1",
                lessons,
            )
        )

    def misleading(self) -> list[str]:
        """Return the ids of the lessons that have misled at least once."""
        return self._database.column("SELECT DISTINCT lesson FROM outcomes WHERE standing AND verdict = 'misled'")

    def verdicts(self, run: str) -> dict[str, str]:
        """Return each lesson's standing verdict in this run."""
        return dict(self._database.rows("SELECT lesson, verdict FROM outcomes WHERE key = ? AND standing", run))

    def outcomes_of(self, run: str) -> dict[str, Outcome]:
        """Return each lesson's standing outcome in this run, without its context."""
        rows = self._database.rows("SELECT lesson, verdict, source FROM outcomes WHERE key = ? AND standing", run)
        return {lesson: Outcome(lesson, run, verdict, source, []) for lesson, verdict, source in rows}

    def add_doubt(self, lesson: str, run: str) -> None:
        """Record that a correction in this run seemed to oppose the lesson."""
        self._add_remark(lesson, run, "doubted", "correction")

    def doubts(self) -> dict[str, int]:
        """Count, for each lesson, the runs that have put it in doubt since a person last dismissed that."""
        return dict(
            self._database.rows(
                "SELECT lesson, count(DISTINCT key) FROM outcomes AS doubts WHERE verdict = 'doubted' AND NOT EXISTS"
                " (SELECT 1 FROM outcomes WHERE lesson = doubts.lesson AND verdict = 'dismissed' AND at >= doubts.at)"
                " GROUP BY lesson"
            )
        )

    def dismiss(self, lesson: str) -> None:
        """Record that a person has seen the outcomes and the doubts so far, and stands by the lesson."""
        self._add_remark(lesson, "", "dismissed", "report")

    def dismissed_at(self, lesson: str) -> float | None:
        sql = "SELECT max(at) FROM outcomes WHERE lesson = ? AND verdict = 'dismissed'"
        return cast(float | None, self._database.value(sql, lesson))

    def recoveries(self, lesson: str) -> list[Recovery]:
        """Return a few of the recoveries that a mined lesson's fix made."""
        sql = "SELECT evidence FROM fixes JOIN recoveries USING (mistake, fix) WHERE lesson = ? LIMIT ?"
        return [Recovery(**json.loads(each)) for each in self._database.column(sql, lesson, _RECOVERIES_READ)]

    def recovered_by(self, lesson: str, run: str) -> bool:
        """Return whether the run got past a mistake by a mined lesson's fix."""
        sql = "SELECT 1 FROM fixes JOIN recoveries USING (mistake, fix) WHERE lesson = ? AND run = ?"
        return bool(self._database.rows(sql, lesson, run))

    def counts(self, lesson: str | None = None, since: float = 0) -> dict[str, int]:
        """Count outcomes by verdict, of one lesson or of all. A showing in a run that never ended is unknown."""
        where, values = ("at > ?", (since,)) if lesson is None else ("at > ? AND lesson = ?", (since, lesson))
        rows = self._database.rows(
            f"SELECT verdict, count(*) FROM outcomes WHERE standing AND {where} GROUP BY 1", *values
        )
        counts = dict.fromkeys(VERDICTS, 0) | dict(rows)
        counts["unknown"] += self._database.value(
            f"SELECT count(*) FROM trials WHERE NOT withheld AND {where} AND NOT EXISTS"
            " (SELECT 1 FROM outcomes WHERE outcomes.lesson = trials.lesson AND key = run AND standing)",
            *values,
        )
        return counts

    def counts_apart(self, lessons: list[str]) -> dict[str, dict[Variant, dict[str, int]]]:
        """As `counts`, for each of these lessons and each variant that it was shown to."""
        counts: dict[str, dict[Variant, dict[str, int]]] = {}
        for lesson, model, prompt_version, verdict, times in self._database.rows(
            "SELECT lesson, model, prompt_version, verdict, count(*) FROM outcomes WHERE standing AND lesson IN (?*)"
            " GROUP BY 1, 2, 3, 4 UNION ALL SELECT lesson, model, prompt_version, 'unknown', count(*) FROM trials"
            " WHERE NOT withheld AND lesson IN (?*) AND NOT EXISTS"
            " (SELECT 1 FROM outcomes WHERE outcomes.lesson = trials.lesson AND key = run AND standing)"
            " GROUP BY 1, 2, 3",
            *(lessons, lessons),
        ):
            of_lesson = counts.setdefault(lesson, {})
            of_lesson.setdefault((model, prompt_version), dict.fromkeys(VERDICTS, 0))[verdict] += times
        return counts

    def run_of_report(self, digest: str, run: str) -> str:
        """Return the run that this file was first reported for, so that reporting it again cannot blame another."""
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
        """Record that a person has seen what there is against the lesson, and wants it all the same."""
        self._database.write("INSERT INTO kept (lesson, edition) VALUES (?, ?) ON CONFLICT DO NOTHING", lesson, edition)

    def all_kept(self) -> set[tuple[str, int]]:
        return set(self._database.rows("SELECT lesson, edition FROM kept"))

    def is_kept(self, lesson: str, edition: int) -> bool:
        return bool(self._database.rows("SELECT 1 FROM kept WHERE lesson = ? AND edition = ?", lesson, edition))

    def dismiss_contradictions(self, lesson: str) -> None:
        self._database.write("UPDATE contradictions SET dismissed = TRUE WHERE lesson = ?", lesson)

    def contradictions(self) -> list[tuple[str, str]]:
        """Return the newer and the older lesson of each undismissed pair in which both are still active."""
        return self._database.rows(
            "SELECT lesson, other FROM contradictions WHERE NOT dismissed"
            " AND (SELECT count(*) FROM lessons WHERE id IN (lesson, other) AND status = 'active') = 2"
        )

    def _add_remark(self, lesson: str, run: str, what: str, source: str) -> None:
        """A remark is kept among the outcomes, to be erased with them. It never stands, so no count includes it."""
        self._database.write(
            "INSERT INTO outcomes (lesson, key, verdict, source, context, at, standing)"
            " VALUES (?, ?, ?, ?, '[]', ?, FALSE)",
            *(lesson, run, what, source, time.time()),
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
            "SELECT withheld, propensity, result, success, count(*), model, prompt_version FROM trials"
            f" WHERE closed AND propensity < 1 AND {where} GROUP BY 1, 2, 3, 4, 6, 7",
            *values,
        )
        # Where runs are rated, the ratings are the measure: an unrated run's last check would only dilute them.
        # Failures alone are no sign of that, since a crash is reported as one.
        reported = [(result, trials) for _, _, result, _, trials, _, _ in rows if result is not None]
        is_rated = any(result for result, _ in reported) and sum(trials for _, trials in reported) >= _ENOUGH_RESULTS
        counts: dict[Tally, int] = {}
        for withheld, propensity, result, success, trials, model, prompt_version in rows:
            measure = result if is_rated or result is not None else success
            key = Tally(
                bool(withheld), propensity, None if measure is None else bool(measure), 0, (model, prompt_version)
            )
            counts[key] = counts.get(key, 0) + trials
        return [key._replace(trials=counts[key]) for key in sorted(counts, key=str)]


def _is_worked_out_help(outcome: Outcome) -> bool:
    """Whether it is a `helped` that nobody gave as their verdict."""
    return outcome.verdict == "helped" and outcome.source in _SOURCES[: _SOURCES.index("agent")]
