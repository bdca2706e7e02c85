"""What happened in a run, in order, with what hardwon said and why."""

import json
from collections import Counter
from itertools import groupby
from typing import Any

from hardwon.core.errors import InvalidInputError
from hardwon.state.call import CallRecord
from hardwon.store.account import GATE
from hardwon.store.overview import Overview, Showing
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip

Event = dict[str, Any]
MAX_RUNS = 20
MAX_EVENTS = 60
_EVENTS_IF_ASKED = 5_000
_AROUND = 2  # calls kept on each side of what hardwon did, in a run that is too long to give whole


def chosen(workspace: Workspace, overview: Overview, began: dict[str, float], asked: str) -> list[dict[str, Any]]:
    """Choose the runs for the page, and return their timelines.

    First comes the one asked for, then the latest in which hardwon did something, other live ones, and recorded ones.
    `began` has the date of each run in the account.
    """
    dates = overview.run_dates()
    if asked and asked not in dates and asked not in began and not overview.errors([asked]):
        raise InvalidInputError(f"Nothing is stored about the run {asked[:80]!r}.")
    wanted = overview.eventful_runs(MAX_RUNS) + overview.latest_runs(MAX_RUNS) + overview.recovered_runs(MAX_RUNS)
    if asked:
        wanted.insert(0, asked)
    runs = list(dict.fromkeys(wanted))[:MAX_RUNS]
    showings = overview.showings(runs)
    spent = overview.spending(runs)
    recorded = _recorded_events(overview, [run for run in runs if run not in dates])
    timelines = []
    for run in runs:
        events = recorded.get(run)
        if not events:
            events = _live_events(workspace, overview, run, [each for each in showings if each.run == run])
        limit = _EVENTS_IF_ASKED if run == asked else MAX_EVENTS
        tokens, microseconds = spent.get(run, (None, 0))
        timelines.append(
            {"run": run, "at": dates.get(run) or began.get(run) or None, "recorded": run in recorded}
            | {"tokens": tokens, "seconds": microseconds / 1e6 or None}
            | {"counts": dict(Counter(event["kind"] for event in events)), "events": _abridged(events, limit)}
        )
    return timelines


def _live_events(workspace: Workspace, overview: Overview, run: str, showings: list[Showing]) -> list[Event]:
    calls = overview.calls(run)
    ended = {(agent, number): at for agent, number, at, _ in calls}
    events = [{"kind": "turn", "at": at, "correction": bool(flagged)} for at, flagged in overview.turn_times(run)]
    events += [_call(agent, at, stored) for agent, _, at, stored in calls]
    events += [
        {"kind": "alarm", "agent": clip(agent, 40), "label": label, "text": clip(evidence, 200)}
        | {"told": bool(delivered), "outcome": outcome}
        | {"at": max(at, ended.get((agent, step), 0))}  # a call is stored after the answer to it
        for agent, step, at, label, evidence, delivered, outcome in overview.alarms(run)
    ]
    withheld = {trial.lesson for trial in workspace.evidence.trials(run) if trial.withheld}
    verdicts = workspace.evidence.verdicts(run)
    rules = overview.rules(list({each.version for each in showings}))
    for each in showings:
        kind = _kind_of_showing(each, withheld)
        events.append(
            {"kind": kind, "at": max(each.at, ended.get((each.agent, each.step), 0)), "agent": clip(each.agent, 40)}
            | {"lesson": each.lesson, "text": clip(rules[each.version], 240), "why": clip(each.why, 400)}
            | {"call": each.call}
            | {"outcome": verdicts.get(each.lesson, "") if kind in ("shown", "paused") else ""}
        )
    events += [
        {"kind": outcome, "at": at, "lesson": lesson, "text": text}
        for lesson, at, outcome, text in overview.overruled(run)
        if lesson not in withheld
    ]
    return sorted(events, key=lambda event: event["at"])


def _kind_of_showing(showing: Showing, withheld: set[str]) -> str:
    if showing.why == GATE and showing.paused:
        return "denied"
    if showing.paused:
        return "paused"
    return "withheld" if showing.lesson in withheld else "shown"


def _call(agent: str, at: float, stored: str) -> Event:
    record = CallRecord(**{name: value for name, value in json.loads(stored).items() if name in CallRecord._fields})
    return {
        "kind": "call",
        "at": at,
        "agent": clip(agent, 40),
        "text": clip(record.action, 160),
        "failed": record.failed,
        "error": clip(record.error, 160),
    }


def _recorded_events(overview: Overview, runs: list[str]) -> dict[str, list[Event]]:
    """The events of runs that `learn` read, of which only the errors and their fixes are known."""
    recoveries = overview.recoveries(runs)
    events: dict[str, list[Event]] = {run: [] for run in runs}
    for run, mistake, error, times in overview.errors(runs):
        recovery, lesson = recoveries.get((run, mistake), ({}, ""))
        failed = clip(recovery.get("failed", ""), 160)
        events[run].append({"kind": "error", "text": failed, "error": error, "times": times})
        if recovery:
            events[run].append({"kind": "fix", "text": clip(recovery["worked"], 160), "lesson": lesson})
    return events


def _abridged(events: list[Event], limit: int) -> list[Event]:
    """Keep at most `limit` events, with a `gap` for each stretch that is left out.

    What hardwon did is kept first, starting with one event for each lesson; then the calls around it; then the end.
    """
    ours = [place for place in reversed(range(len(events))) if events[place]["kind"] not in ("call", "turn")]
    firsts = {events[place].get("lesson"): place for place in ours}
    near = [place + side * step for step in range(1, _AROUND + 1) for place in ours for side in (-1, 1)]
    wanted = [*firsts.values(), *ours, *near, *reversed(range(len(events)))]
    kept = set([place for place in dict.fromkeys(wanted) if 0 <= place < len(events)][:limit])
    abridged: list[Event] = []
    for is_kept, places in groupby(range(len(events)), kept.__contains__):
        stretch = [events[place] for place in places]
        abridged += stretch if is_kept else [{"kind": "gap", "events": len(stretch)}]
    return abridged
