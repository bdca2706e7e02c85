"""The runs behind each lesson, error and total, with the offending calls and lines, so that no timeline is needed."""

import json
from collections import defaultdict
from typing import Any

from hardwon.evidence.account import KINDS, Account, Run
from hardwon.matching.mistakes import title
from hardwon.store.firings import HAPPENINGS, Firings
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip

Row = dict[str, Any]
MAX_RUNS_OF_ONE = 1_000
_RUNS_OF_ALL = 1_000  # shared among the page's lessons
_FEWEST_RUNS, _MOST_RUNS = 3, 30  # that a lesson gets of those
_RUNS_OF_AN_ERROR = 10
_RUNS_WITH_A_REPEAT = 50
_COSTLIEST = 5
_LINES = 3
_ORDER = (*reversed(HAPPENINGS), "withheld")


class Behind:
    def __init__(self, workspace: Workspace, account: Account, runs: list[Run]) -> None:
        self._firings = Firings(workspace.database)
        self._account = account
        self._runs = {run.id: run for run in runs}

    def lessons(self, ids: list[str], asked: str) -> dict[str, Row]:
        """Give each lesson's runs, and count those that are left out. The lesson that was `asked` for gets more."""
        limit = min(_MOST_RUNS, max(_FEWEST_RUNS, _RUNS_OF_ALL // max(1, len(ids))))
        firings = self._firings.of_lessons([id for id in ids if id != asked], limit)
        firings += self._firings.of_lessons([asked], MAX_RUNS_OF_ONE) if asked else []
        pairs = list({each.lesson for each in firings}), list({each.run for each in firings})
        kept = self._firings.showings(*pairs), self._firings.rulings(*pairs), self._firings.failures(*pairs)
        found: dict[str, Row] = {id: {"runs": [], "runs_left_out": 0} for id in ids}
        for each in firings:
            what = "withheld" if each.is_withheld and each.what != "came_up" else each.what
            lines = _lines(*(rows.get((each.lesson, each.run), []) for rows in kept))
            of_lesson = found[each.lesson]
            of_lesson["runs"].append(self._run(each.run) | {"what": what, "pruned": not each.is_kept, "lines": lines})
            of_lesson["runs_left_out"] = each.of - len(of_lesson["runs"])
        for of_lesson in found.values():
            of_lesson["runs"].sort(key=lambda run: (run["pruned"], _ORDER.index(run["what"]), -(run["at"] or 0)))
        return found

    def errors(self, mistakes: list[str]) -> dict[tuple[str, str], list[Row]]:
        """Give, by error and kind of run, the latest runs that hit it."""
        found = defaultdict(list)
        for mistake, run, call, error in self._firings.of_errors(mistakes):
            known = self._runs.get(run)
            line = _line("came_up", _command(call), error)
            found[mistake, KINDS[known.is_live if known else None]].append(self._run(run) | {"lines": [line]})
        return {key: _latest(runs, _RUNS_OF_AN_ERROR) for key, runs in found.items()}

    def repeats(self, is_live: bool) -> list[Row]:
        """Give the latest runs of one kind that had a repeat, each with the lessons and the errors that it repeated."""
        ids = [run.id for run in self._runs.values() if run.repeated and run.is_live == is_live]
        ids = ids[::-1][:_RUNS_WITH_A_REPEAT]
        lessons: dict[str, list[str]] = {id: [] for id in ids}
        errors: dict[str, list[str]] = {id: [] for id in ids}
        for lesson, outcomes in self._account.outcomes.items():
            for run in lessons.keys() & outcomes.keys():
                lessons[run] += [lesson] if outcomes[run] == "broken" else []
        for run, lesson in self._firings.came_back(ids):
            lessons[run] += [lesson] if lesson not in lessons[run] else []
        again = {mistake: runs for mistake, runs in self._account.repeated_errors.items() if not runs.isdisjoint(ids)}
        for mistake, run, _, error in self._firings.of_errors(list(again)):
            if run in errors and run in again[mistake]:
                errors[run].append(title(mistake, error))
        return [
            self._run(id)
            | {"lessons": lessons[id][:_LINES], "errors": errors[id][:_LINES]}
            | {"more": len(lessons[id][_LINES:] + errors[id][_LINES:])}
            for id in ids
        ]

    def costliest(self) -> list[Row]:
        runs = sorted((run for run in self._runs.values() if run.tokens), key=lambda run: -run.tokens)
        return [self._run(run.id) | {"tokens": run.tokens} for run in runs[:_COSTLIEST]]

    def _run(self, id: str) -> Row:
        run = self._runs.get(id)
        return {"run": id, "at": (run.at or None) if run else None, "recorded": bool(run and not run.is_live)}


def _latest(runs: list[Row], limit: int) -> list[Row]:
    return sorted(runs, key=lambda run: -(run["at"] or 0))[:limit]


def _lines(showings: list[Any], rulings: list[Any], failures: list[Any]) -> list[Row]:
    """List what the lesson fired on in one run, each thing once and the worst first."""
    lines = [_line(outcome, text) for outcome, text in rulings if text]
    told = [
        _line("paused" if paused else "shown", call, error, why)
        for paused, why, call, error in sorted(showings, key=lambda showing: not showing[0])
    ]
    lines += [line for line in told if line["call"]]
    for call, error, evidence in failures:
        recovery = json.loads(evidence or "{}")
        failed = recovery.get("failed") or _command(call)
        lines.append(_line("came_up", failed, error) | {"worked": clip(recovery.get("worked", ""), 200)})
    lines += [line for line in told if not line["call"]]
    distinct: dict[str, Row] = {}
    for line in lines:
        first = distinct.setdefault(line["error"] or line["call"] or line["why"], line)
        first["worked"] = first["worked"] or line["worked"]
    return list(distinct.values())[:_LINES]


def _command(call: str) -> str:
    """For a linter's rule, a failure has the ending of a file in place of its call."""
    return "" if call.startswith(".") and call[1:].isalnum() else call


def _line(what: str, call: str, error: str = "", why: str = "") -> Row:
    return {"what": what, "call": clip(call, 300), "error": clip(error, 200), "why": clip(why, 400), "worked": ""}
