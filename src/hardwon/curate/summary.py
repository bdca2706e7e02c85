"""The evidence as people read it: one lesson's three claims, and the whole project's status."""

import time
from collections import Counter
from typing import Any

from hardwon.capture import inbox
from hardwon.core.lesson import Lesson
from hardwon.curate import review
from hardwon.evidence import staleness, variants
from hardwon.evidence.account import Account, CameUp
from hardwon.evidence.effect import Effect
from hardwon.evidence.strength import strength
from hardwon.store.hypotheses import HypothesisTable
from hardwon.store.reviews import Reviews
from hardwon.store.workspace import Workspace

UNTESTED = "untested"
_REPEATS_SHOWN = 5


def of_lesson(workspace: Workspace, lesson: Lesson, account: Account | None = None) -> dict[str, Any]:
    """Gather a lesson's figures and its three claims, and the records behind them."""
    account = account or Account(workspace)
    figures = account.of_lesson(lesson)
    evidence = workspace.evidence
    outcomes = evidence.counts(lesson.id)
    effect = variants.estimate(evidence.tallies(lesson.id, lesson.edition))
    replays = evidence.replays(lesson.id, lesson.edition)
    recoveries = workspace.mistakes.evidence(lesson.id)
    fixed_in = account.split({each["run"] for each in recoveries})
    claimed = claims(lesson, CameUp(**figures["came_up"]), replays, fixed_in, effect, outcomes)
    if lesson.id in HypothesisTable(workspace.database).every():
        claimed["failed"] = _claim("observed", "a failed run in the logs, which a model put down to this")
    return {
        **figures,
        **unchecked(workspace, lesson=lesson.id),
        "claims": claimed,
        "strength": round(strength(workspace, lesson).value, 3),
        "outcomes": outcomes,
        "holdout": effect.to_json(),
        "variants": variants.rows(effect, evidence.counts_apart([lesson.id]).get(lesson.id, {})),
        "replays": replays,
        "history": [{"at": at, "what": what} for at, what in workspace.lessons.history(lesson.id)],
        "reviews": [review._asdict() for review in Reviews(workspace.database).of(lesson.id)],
        "seen": [occurrence._asdict() for occurrence in workspace.occurrences.of(lesson.id)],
        "showings": workspace.runs.showings(lesson.id),
        "recoveries": recoveries,
    }


def of_project(workspace: Workspace) -> dict[str, Any]:
    """Sum up the project over the last `keep_days` days."""
    days = workspace.settings.keep_days
    since = time.time() - days * 86_400
    account = Account(workspace)
    live = account.runs(since)
    in_all, repeats = account.repeats(live, since)
    worst = [workspace.lessons.require(id) for id in list(repeats)[:_REPEATS_SHOWN]]
    waiting = review.waiting(workspace)
    overall = variants.estimate(workspace.evidence.overall_tallies())
    return {
        "days": days,
        **account.of_live_runs(live, since),
        **unchecked(workspace, since),
        "lessons": workspace.lessons.count_active(),
        "repeats": in_all,
        "most_repeated": [{"id": each.id, "rule": each.rule, "repeats": repeats[each.id]} for each in worst],
        "outcomes": workspace.evidence.counts(since=since),
        "repairs": workspace.alarms.outcomes(since),
        "holdout": overall.to_json() | {"share": workspace.settings.holdout, "summary": str(overall)},
        "decisions": {
            "flagged": [{"id": lesson.id, "why": lesson.why} for lesson in waiting if lesson.why],
            "unreviewed": sum(not lesson.why for lesson in waiting),
            "candidates": len(inbox.candidates(workspace)),
            "stale": len(staleness.stale(workspace)),
        },
    }


def unchecked(workspace: Workspace, since: float = 0, lesson: str = "") -> dict[str, Any]:
    """Count the runs in which a `cel:` condition failed, and give the reasons. What an edit has mended is left out."""
    rows = [row for row in workspace.unchecked.since(since) if lesson in ("", row[0])]
    lessons = workspace.lessons.by_ids(list({id for id, *_ in rows}))
    current = {(each.id, each.edition) for each in lessons if each.status == "active"}
    rows = sorted(row for row in rows if row[:2] in current)
    reasons = Counter((id, reason) for id, _, _, reason in rows).most_common()
    return {
        "unchecked": len({run for _, _, run, _ in rows}),
        "unchecked_because": [{"id": id, "reason": reason, "runs": runs} for (id, reason), runs in reasons],
    }


def claims(
    lesson: Lesson, came_up: CameUp, replays: list[Any], fixed_in: CameUp, effect: Effect, outcomes: dict[str, int]
) -> dict[str, dict[str, str]]:
    """Word a lesson's three claims, each with its verdict and its evidence."""
    return {
        "failed": _failed(lesson, came_up),
        "cause": _cause(replays, fixed_in),
        "transfer": _transfer(effect, outcomes),
    }


def _claim(verdict: str, evidence: str = "") -> dict[str, str]:
    return {"verdict": verdict, "evidence": evidence}


def _failed(lesson: Lesson, came_up: CameUp) -> dict[str, str]:
    """The claim that something went wrong."""
    match lesson.origin:
        case "recovery":
            return _claim("observed", f"an error or a diagnosis {came_up}")
        case "operator" if lesson.occurrences == came_up.filed == 1:  # the released wording of a first report
            return _claim("reported", "by a person, in 1 run")
        case "operator":
            return _claim("reported", f"by a person, {came_up}")
    return _claim(UNTESTED, "only the agent says so" if lesson.origin == "agent" else "it came from a file")


def _cause(replays: list[dict[str, Any]], recoveries: CameUp) -> dict[str, str]:
    """The claim that the lesson names the cause, which only a replay tests."""
    if replays:
        conclusive = [replay for replay in replays if replay["verdict"] != "inconclusive"]
        latest = (conclusive or replays)[-1]
        return _claim(latest["verdict"], "in a replay, " + latest["summary"].partition(": ")[2])
    if any(recoveries):
        return _claim(UNTESTED, f"a recovery followed the fix {recoveries}, but there was no control")
    return _claim(UNTESTED)


def _transfer(effect: Effect, outcomes: dict[str, int]) -> dict[str, str]:
    """The claim that the lesson helps in other runs, which only a holdout tests."""
    if effect.verdict == "mixed":
        return _claim(effect.verdict, f"in a holdout, it {variants.differences(effect)}")
    if effect.verdict != UNTESTED:
        return _claim(effect.verdict, "in a holdout, " + str(effect).partition(": ")[2])
    counts = ", ".join(f"{count} {verdict}" for verdict, count in outcomes.items() if count)
    return _claim(UNTESTED, f"when shown: {counts}; but there was no holdout to compare with" if counts else "")
