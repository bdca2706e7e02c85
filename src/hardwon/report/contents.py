"""Everything on the page, as JSON types. Each list has a limit, and `left_out` counts what went over it."""

import os
import time
from collections import Counter
from statistics import median
from typing import Any

from hardwon.core.lesson import Lesson, Trigger
from hardwon.curate import summary
from hardwon.evidence import effect
from hardwon.evidence.account import KINDS, OUTCOMES, Account, CameUp, by_day
from hardwon.matching.mistakes import title
from hardwon.report import decisions, repeats, timelines
from hardwon.store.overview import Overview
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip

MAX_LESSONS = 500
_MAX_ROWS = 50  # of each other table
_RUNS_COSTED = 2_000
_MAX_TRIGGERS = 5


def gather(workspace: Workspace, run: str = "") -> dict[str, Any]:
    """Read the page's contents from the store. `run` is a run whose timeline must be among them."""
    overview = Overview(workspace.database)
    account = Account(workspace)
    runs = account.runs()
    counts = overview.lesson_counts()
    errors = _errors(account)
    corrections = account.corrections()
    blocked = _blocked(account)
    suggested, waiting = decisions.suggest(workspace)
    tables: dict[str, list[dict[str, Any]]] = {
        "decisions": suggested[:_MAX_ROWS],
        "mistakes": [_mistake(workspace, account, *row) for row in errors[:_MAX_ROWS]],
        "corrections": [{"lesson": id, "runs": times} for id, times in corrections[:_MAX_ROWS]],
        "blocked": blocked[:_MAX_ROWS],
    }
    # Every lesson that another table names is on the page, so that its link leads somewhere.
    named = [row["lesson"] for rows in tables.values() for row in rows if row["lesson"]]
    ids = list(dict.fromkeys(named + overview.notable_lessons(MAX_LESSONS)))[:MAX_LESSONS]
    lessons = [_lesson(workspace, account, lesson) for lesson in workspace.lessons.by_ids(ids)]
    lessons.sort(key=lambda each: (each["status"] != "active", -each["shown"], -each["occurrences"]))
    live = account.of_live_runs(runs)
    costliest = [row for row in errors if row[1] == errors[0][1]]
    return {
        "project": os.path.basename(workspace.project.root),
        "tenant": workspace.database.tenant,
        "remote": workspace.database.is_remote,
        "written_at": time.time(),
        "keep_days": workspace.settings.keep_days,
        "totals": {
            "lessons": counts,
            "live_runs": live["runs"],
            "recorded_runs": len(runs) - live["runs"],
            "unlisted_runs": account.tables.unlisted_runs(),
            **{name: live[name] for name in ("repeated", *OUTCOMES, "unfollowed", "shown", "denied")},
            "paused": live["paused"] - live["denied"],
            "lost_calls": sum(steps for *_, steps in costliest),
            "repeated_errors": len(costliest),
        },
        "days": by_day(runs),
        "before_and_after": account.before_and_after(runs),
        "repeats": repeats.series(runs),
        **tables,
        "waiting": waiting,
        "lessons": lessons,
        "outcomes": workspace.evidence.counts(),
        "holdout": effect.estimate(workspace.evidence.overall_tallies()).to_json(),
        "repairs": [dict(zip(("label", "alarms", "told", "recovered"), r, strict=True)) for r in overview.repairs()],
        "added": _added(overview),
        "timelines": timelines.chosen(workspace, overview, {each.id: each.at for each in runs}, run),
        "left_out": {
            "lessons": sum(counts.values()) - counts.get("candidate", 0) - len(lessons),
            "decisions": len(suggested[_MAX_ROWS:]),
            "mistakes": len(errors[_MAX_ROWS:]),
            "corrections": len(corrections[_MAX_ROWS:]),
            "blocked": len(blocked[_MAX_ROWS:]),
        },
    }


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


def _listed(triggers: tuple[Trigger, ...]) -> list[str]:
    listed = [clip(str(trigger), 120) for trigger in triggers[:_MAX_TRIGGERS]]
    return [*listed, "…"] if len(triggers) > _MAX_TRIGGERS else listed


def _lesson(workspace: Workspace, account: Account, lesson: Lesson) -> dict[str, Any]:
    evidence = summary.of_lesson(workspace, lesson, account)
    whole = ("id", "category", "origin", "status", "tier", "reviewed", "occurrences", "is_check", "remind")
    return {
        **{name: getattr(lesson, name) for name in whole},
        **{name: clip(getattr(lesson, name), 300) for name in ("mistake", "cause", "gate")},
        **{name: evidence[name] for name in ("claims", "strength", "outcomes", "holdout", "shown", *OUTCOMES)},
        "came_up": str(CameUp(**evidence["came_up"])),
        "rule": clip(lesson.rule, 600),
        "topic": clip(lesson.topic, 80),
        "tags": [clip(tag, 40) for tag in lesson.tags[:10]],
        "when": _listed(lesson.triggers),
        "only": _listed(lesson.only),
        "unless": _listed(lesson.unless),
        "recoveries": len(evidence["recoveries"]),
        "latest_change": clip(evidence["history"][-1]["what"], 300),
    }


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
