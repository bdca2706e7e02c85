"""Everything on the page, as JSON types. Each list has a limit, and `left_out` counts what went over it."""

import os
import time
from collections import Counter
from statistics import median
from typing import Any

from hardwon.core.errors import InvalidInputError
from hardwon.evidence import variants
from hardwon.evidence.account import KINDS, OUTCOMES, Account, by_day
from hardwon.matching.mistakes import title
from hardwon.report import decisions, lessons, next_step, repeats, timelines
from hardwon.report.behind import Behind
from hardwon.store.overview import Overview
from hardwon.store.workspace import Workspace

MAX_LESSONS = 500
_MAX_ROWS = 50  # of each other table
_RUNS_COSTED = 2_000


def gather(workspace: Workspace, run: str = "", lesson: str = "") -> dict[str, Any]:
    """Read the page's contents from the store. A `run` or a `lesson` that is named comes first, and in more detail."""
    asked = _asked_for(workspace, lesson) if lesson else ""
    overview = Overview(workspace.database)
    account = Account(workspace)
    runs = account.runs()
    counts = overview.lesson_counts()
    errors = _errors(account)
    corrections = account.corrections()
    blocked = _blocked(account)
    behind = Behind(workspace, account, runs)
    suggested, undecided, waiting = decisions.suggest(workspace, _MAX_ROWS)
    hit_in = behind.errors([mistake for mistake, *_ in errors[:_MAX_ROWS]])
    tables: dict[str, list[dict[str, Any]]] = {
        "decisions": suggested,
        "mistakes": [_mistake(workspace, account, *row) | {"latest": hit_in[row[:2]]} for row in errors[:_MAX_ROWS]],
        "corrections": [{"lesson": id, "runs": times} for id, times in corrections[:_MAX_ROWS]],
        "blocked": blocked[:_MAX_ROWS],
    }
    # Every lesson that another table names is on the page, so that its link leads somewhere.
    named = [asked, *(row["lesson"] for rows in tables.values() for row in rows)]
    ids = list(dict.fromkeys(filter(None, named + overview.notable_lessons(MAX_LESSONS))))[:MAX_LESSONS]
    fired_in = behind.lessons(ids, asked)
    listed = [each | fired_in[each["id"]] for each in lessons.described(workspace, overview, account, ids)]
    listed.sort(key=lambda each: (each["id"] != asked, *_weight(each)))
    live = account.of_live_runs(runs)
    costliest = [row for row in errors if row[1] == errors[0][1]]
    recorded_runs = len(runs) - live["runs"]
    compared, series = account.before_and_after(runs), repeats.series(account, runs)
    return {
        "project": os.path.basename(workspace.project.root),
        "tenant": workspace.database.tenant,
        "remote": workspace.database.is_remote,
        "written_at": time.time(),
        "keep_days": workspace.settings.keep_days,
        "program": decisions.program(workspace),
        "asked": {"run": run or None, "lesson": asked or None},
        "next_step": next_step.of(workspace, bool(counts.get("active")), live["runs"], recorded_runs),
        "totals": {
            "lessons": counts,
            "live_runs": live["runs"],
            "recorded_runs": recorded_runs,
            "unlisted_runs": account.tables.unlisted_runs(),
            **{name: live[name] for name in ("repeated", *OUTCOMES, "unfollowed", "shown", "denied")},
            "paused": live["paused"] - live["denied"],
            "lost_calls": sum(steps for *_, steps in costliest),
            "repeated_errors": len(costliest),
        },
        "days": by_day(runs),
        "before_and_after": compared,
        "repeats": series,
        "direction": repeats.direction(series, compared),
        "repeated_in": {"live": behind.repeats(is_live=True), "recorded": behind.repeats(is_live=False)},
        **tables,
        "waiting": waiting,
        "lessons": listed,
        "outcomes": workspace.evidence.counts(),
        "holdout": variants.estimate(workspace.evidence.overall_tallies()).to_json(),
        "repairs": [dict(zip(("label", "alarms", "told", "recovered"), r, strict=True)) for r in overview.repairs()],
        "added": _added(overview) | {"tokens_of_all_runs": live["tokens"], "costliest": behind.costliest()},
        "timelines": timelines.chosen(workspace, overview, {each.id: each.at for each in runs}, run),
        "left_out": {
            "lessons": sum(counts.values()) - counts.get("candidate", 0) - len(listed),
            "decisions": undecided - len(suggested),
            "mistakes": len(errors[_MAX_ROWS:]),
            "corrections": len(corrections[_MAX_ROWS:]),
            "blocked": len(blocked[_MAX_ROWS:]),
        },
    }


def _asked_for(workspace: Workspace, id: str) -> str:
    lesson = workspace.lessons.require(id)
    if lesson.status == "candidate":
        raise InvalidInputError(f"{lesson.id} is only a possible correction so far. Run: hardwon review")
    return lesson.id


def _weight(lesson: dict[str, Any]) -> tuple[int, ...]:
    """Active lessons first, and among them the most broken, shown and met."""
    return lesson["status"] != "active", -lesson["broken"], -lesson["shown"], -lesson["occurrences"]


def _errors(account: Account) -> list[tuple[str, str, int, int]]:
    """List each recurring error with a kind of run, those runs and the calls lost: live runs first, then by cost."""
    rows = [(mistake, KINDS[live], runs, int(steps)) for mistake, live, runs, steps in account.tables.errors()]
    order = list(KINDS.values())
    return sorted(rows, key=lambda row: (order.index(row[1]), -row[3], -row[2], row[0]))


def _blocked(account: Account) -> list[dict[str, Any]]:
    """List what each lesson turned back, and what came of it: the most broken first."""
    pauses = account.tables.turned_back()
    rows = []
    for lesson in {*pauses, *account.outcomes}:
        counts = Counter(account.outcomes.get(lesson, {}).values())
        turned_back = pauses.get(lesson, {"paused": 0, "denied": 0, "runs": 0, "last": None})
        rows.append({"lesson": lesson, **turned_back, **{name: counts[name] for name in OUTCOMES}})
    return sorted(rows, key=lambda row: (-row["broken"], -row["paused"] - row["denied"], row["lesson"]))


def _mistake(workspace: Workspace, account: Account, mistake: str, kind: str, runs: int, steps: int) -> dict[str, Any]:
    table = workspace.mistakes
    worked = table.fixes(mistake)
    filed = table.lessons(mistake)
    active = {lesson.id for lesson in workspace.lessons.by_ids(list(filed.values())) if lesson.status == "active"}
    best = next((fix for fix in worked if filed.get(fix) in active), "")
    error = title(mistake, table.errors(mistake)[0])
    fix = {"lesson": filed.get(best, ""), "worked": account.fixed_in(filed.get(best, ""))[kind]}
    return {"error": error, "kind": kind, "runs": runs, "steps": steps} | fix


def _added(overview: Overview) -> dict[str, Any]:
    """The tokens and time that hardwon added to the latest runs. A run with no time on record is not counted as 0."""
    runs = overview.latest_runs(_RUNS_COSTED + 1)
    spent = overview.spending(runs[:_RUNS_COSTED]).values()
    return {
        "is_sample": len(runs) > _RUNS_COSTED,
        "tokens": _statistics([tokens for tokens, _ in spent]),
        "seconds": _statistics([microseconds / 1e6 for _, microseconds in spent if microseconds]),
    }


def _statistics(values: list[float]) -> dict[str, float] | None:
    if not values:
        return None
    return {"runs": len(values), "total": round(sum(values), 6), "median": median(values), "most": max(values)}
