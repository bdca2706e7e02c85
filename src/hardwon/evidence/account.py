"""What happened, counted once for `status`, `show`, `review`, escalation and the report.

The facts are those that `loop/tally.py` and the mining record as they happen. For one lesson, a run is at most one of:

broken       A check fired on a call or a stop, and that went through.
went ahead   A trigger with no examples had its pause, and then a call or a stop that it fires on went through.
prevented    Neither, and a check or a gate turned a call back, or held a stop that was then put right.

A run *repeated* a mistake if it broke a check, or met an error, a correction or a diagnosis that was known from before.
A lesson is *shown* each time that it is told, and a *pause* is one call or stop turned back, by however many lessons.

Filing a lesson is no run. A run is live or recorded, never both, and no total mixes the two.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import date, datetime
from functools import cached_property
from typing import Any, NamedTuple

from hardwon.core.lesson import Lesson
from hardwon.evidence.trend import ENOUGH_RUNS, compare
from hardwon.store.account import AccountTables
from hardwon.store.occurrences import BY_HAND, IMPORTED
from hardwon.store.workspace import Workspace
from hardwon.text.words import counted

KINDS = {1: "live", 0: "recorded", None: "unlisted"}  # of run. The last is known only by a mistake or a showing
OUTCOMES = ("prevented", "went_ahead", "broken")  # of two for one lesson and run, the later counts


class Overruled(NamedTuple):
    """A call, or a line of an edit, with which the agent went ahead of a lesson."""

    run: str
    at: float
    text: str
    """Redacted."""


class Run(NamedTuple):
    """One run's line in the account. It may have been `prevented` from one thing and have `broken` another."""

    id: str
    is_live: bool
    at: float
    """When it began, or 0 for a recording that does not say."""
    has_acted: bool
    tokens: int
    met_recurring_error: bool
    met_recurring: bool
    """It met an error, a correction or a diagnosis that several runs met, if only as the first. Trends go by these two:
    a first run has nothing to repeat, so the share that `repeated` rises by itself."""
    repeated: bool
    prevented: bool
    went_ahead: bool
    broken: bool

    @property
    def day(self) -> date:
        return datetime.fromtimestamp(self.at).astimezone().date()


class CameUp(NamedTuple):
    """A lesson's occurrences, by where they were."""

    runs: int
    recorded: int
    filed: int
    """By hand or by an import, outside any run."""

    def __str__(self) -> str:
        parts = [f"in {counted(self.runs, 'run')}"] if self.runs else []
        parts += [f"in {counted(self.recorded, 'recorded run')}"] if self.recorded else []
        parts += [f"{counted(self.filed, 'time')} outside any run"] if self.filed else []
        return " and ".join(parts) or "in no run"


def overruled_calls(workspace: Workspace, lesson_id: str, limit: int = 5) -> list[Overruled]:
    """List the calls or lines with which the agent went ahead of a lesson, the latest first. Pruning takes them."""
    return [Overruled(*row) for row in AccountTables(workspace.database).overruled(lesson_id, limit)]


class Account:
    """The store's figures at one moment. Each part is read when it is first needed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.tables = AccountTables(workspace.database)

    def runs(self, since: float | None = None) -> list[Run]:
        """List every run in order or, with `since`, the live ones that have been active after that."""
        ruled: dict[str, set[str]] = {outcome: set() for outcome in OUTCOMES}
        for outcomes in self.outcomes.values():
            for run, outcome in outcomes.items():
                ruled[outcome].add(run)
        corrected = {run for _, run, _, _, is_mined in self._recurrences if not is_mined}
        repeated = ruled["broken"].union(corrected, *self.repeated_errors.values())
        with_error = {run for _, run, _ in self._recurring_errors}
        flags = (with_error, with_error.union(corrected, self.tables.first_corrected()), repeated, *ruled.values())
        return [
            Run(run, bool(live), at, bool(acted), int(tokens), *(run in runs for runs in flags))
            for run, live, at, acted, tokens in self.tables.runs(since)
        ]

    @cached_property
    def outcomes(self) -> dict[str, dict[str, str]]:
        """What came of each lesson in each run."""
        return _settled(self._rulings)

    def overruled_runs(self, lesson: Lesson) -> set[str]:
        """The runs that broke a check, or went ahead of a trigger, as it now stands."""
        return self._overruled.get((lesson.id, lesson.edition, "broken" if lesson.is_check else "went_ahead"), set())

    def of_lesson(self, lesson: Lesson) -> dict[str, Any]:
        """Count one lesson's runs by outcome, and its showings and pauses."""
        counts = Counter(_settled(self.tables.rulings(lesson.id))[lesson.id].values())
        shown, paused, _, unfollowed = self.tables.showings(lesson=lesson.id)
        figures = {"shown": shown, "paused": paused, "unfollowed": unfollowed}
        return {name: counts[name] for name in OUTCOMES} | figures | {"came_up": self.came_up(lesson)._asdict()}

    def of_live_runs(self, runs: list[Run], since: float = 0) -> dict[str, int]:
        """Add up the live ones among these runs, with the showings and pauses since a moment."""
        figures = dict(zip(("shown", "paused", "denied", "unfollowed"), self.tables.showings(since), strict=True))
        return totals([run for run in runs if run.is_live]) | figures

    def came_up(self, lesson: Lesson) -> CameUp:
        return self.split([occurrence.run for occurrence in self._workspace.occurrences.of(lesson.id)])

    def split(self, runs: Collection[str]) -> CameUp:
        """Count the runs that occurrences name, each kind apart."""
        real = [run for run in runs if run != IMPORTED and not run.startswith(BY_HAND)]
        recorded = len(self._recorded.intersection(real))
        return CameUp(len(real) - recorded, recorded, len(runs) - len(real))

    def repeats(self, live: list[Run], since: float) -> tuple[int, dict[str, int]]:
        """Count the times that an active lesson's mistake came back: in all, and by lesson with the most first.

        Recordings are left out, and an error counts once in a run, however many fixes it has.
        """
        followed = {run.id for run in live}
        mistakes = self.tables.mistakes_by_lesson()
        again = {
            (lesson, run)
            for lesson, run, at, is_active, is_mined in self._recurrences
            if is_active and not is_mined and at > since and run not in self._recorded
        }
        mined = {lesson for lesson, _, _, is_active, is_mined in self._recurrences if is_active and is_mined}
        again |= {(lesson, run) for lesson in mined for run in self.repeated_errors[mistakes[lesson]] & followed}
        again |= {
            (lesson, run)
            for lesson, outcomes in self.outcomes.items()
            for run, outcome in outcomes.items()
            if outcome == "broken" and run in followed
        }
        counts = Counter(lesson for lesson, _ in again)
        in_all = len({(mistakes.get(lesson, lesson), run) for lesson, run in again})
        return in_all, dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))

    def fixed_in(self, lesson: str) -> Counter[str]:
        """Count, by their kind, the runs in which a mined lesson's own fix worked."""
        return Counter(self._kinds.get(run, KINDS[None]) for run in self.runs_fixed.get(lesson, ()))

    @cached_property
    def runs_fixed(self) -> dict[str, set[str]]:
        return self.tables.runs_fixed()

    @cached_property
    def _kinds(self) -> dict[str, str]:
        return {run: KINDS[live] for run, live, *_ in self.tables.runs()}

    def corrections(self) -> list[tuple[str, int]]:
        """List the corrections and diagnoses that came back, each with how often it came up in all; most first."""
        again = Counter(lesson for lesson, _, _, _, is_mined in self._recurrences if not is_mined)
        return sorted(((lesson, times + 1) for lesson, times in again.items()), key=lambda row: (-row[1], row[0]))

    def trend(self, runs: list[Run]) -> dict[str, Any]:
        """Compare the earlier half of these runs with the later, by what was measured alike in all of them.

        No run can break a check before it is filed or after it is closed. So the comparison starts where the newest of
        the broken checks does, and `checks_left_out` counts those that are closed or too new for that.
        """
        acted = [run for run in runs if run.has_acted or run.broken or run.prevented] or runs  # some agents only talk
        breaches = self._breaches({run.id for run in acted})
        latest_start = acted[-2 * ENOUGH_RUNS :][0].at
        since = self._workspace.lessons.checking_since(list(breaches))
        compared = [id for id, at in since.items() if at <= latest_start]
        start = max((since[id] for id in compared), default=0)
        broken = {run for id in compared for run in breaches[id]}
        flags = [run.met_recurring or run.id in broken for run in acted if run.at >= start]
        half = len(flags) // 2
        return compare(flags[:half], flags[half:]) | {"checks_left_out": len(breaches) - len(compared)}

    def _breaches(self, among: set[str]) -> dict[str, list[str]]:
        """For each check that any of these runs broke, those that did."""
        runs = defaultdict(list)
        for lesson, outcomes in self.outcomes.items():
            for run, outcome in outcomes.items():
                if outcome == "broken" and run in among:
                    runs[lesson].append(run)
        return runs

    def before_and_after(self, runs: list[Run]) -> dict[str, Any]:
        """Compare the live runs with the recordings from before hardwon, by what is measured alike in both.

        That is errors: no check ran in a recording. A run that made no call could hit none, and is left out.
        """
        live = [run for run in runs if run.is_live]
        began = min(filter(None, [self.tables.first_showing(), *(run.at for run in live[:1])]), default=float("inf"))
        before = [run for run in runs if not run.is_live and 0 < run.at < began]
        return compare(*([run.met_recurring_error for run in side if run.has_acted] for side in (before, live)))

    @cached_property
    def repeated_errors(self) -> dict[str, set[str]]:
        """For each error, the runs that hit it but the first."""
        runs = defaultdict(set)
        for mistake, run, is_first in self._recurring_errors:
            if not is_first:
                runs[mistake].add(run)
        return runs

    @cached_property
    def _recurring_errors(self) -> list[tuple[str, str, bool]]:
        return self.tables.recurring_errors()

    @cached_property
    def _rulings(self) -> list[tuple[str, int, str, str]]:
        return self.tables.rulings()

    @cached_property
    def _overruled(self) -> dict[tuple[str, int, str], set[str]]:
        runs = defaultdict(set)
        for lesson, edition, run, outcome in self._rulings:
            runs[lesson, edition, outcome].add(run)
        return runs

    @cached_property
    def _recurrences(self) -> list[tuple[str, str, float, bool, bool]]:
        return self.tables.recurrences()

    @cached_property
    def _recorded(self) -> set[str]:
        return self.tables.recorded_runs()


def totals(runs: list[Run]) -> dict[str, int]:
    """Add up runs of one kind."""
    names = ("repeated", *OUTCOMES, "tokens")
    return {"runs": len(runs)} | {name: sum(getattr(run, name) for run in runs) for name in names}


def by_day(runs: list[Run]) -> list[dict[str, Any]]:
    """Give each day's totals, for its recorded and its live runs apart. What needs a live run is None for the first."""
    days = defaultdict(list)
    for run in runs:
        if run.at:
            days[str(run.day), run.is_live].append(run)
    unknown = dict.fromkeys((*OUTCOMES, "tokens"))
    return [
        {"day": day, "recorded": not is_live} | totals(of_day) | ({} if is_live else unknown)
        for (day, is_live), of_day in sorted(days.items())
    ]


def _settled(rulings: list[tuple[str, int, str, str]]) -> dict[str, dict[str, str]]:
    outcomes: dict[str, dict[str, str]] = defaultdict(dict)
    for lesson, _, run, outcome in sorted(rulings, key=lambda ruling: OUTCOMES.index(ruling[3])):
        outcomes[lesson][run] = outcome
    return outcomes
