"""Runs lessons over recorded runs, in a store that lives in memory and is then thrown away."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hardwon.core.errors import InvalidInputError
from hardwon.core.gate import Gate
from hardwon.core.lesson import Lesson
from hardwon.core.step import Step, Tools
from hardwon.guard.arguments import as_served
from hardwon.guard.validity import recorded_tools
from hardwon.instructions.dating import Dates
from hardwon.instructions.source import Source
from hardwon.loop.lookout import Firing, Lookout
from hardwon.loop.loop import Loop
from hardwon.matching.triggers import for_events
from hardwon.recordings.hits import Detail, PastHit, describe
from hardwon.state.run_state import RunState
from hardwon.store.database import IN_MEMORY
from hardwon.store.fixed import FixedIndex, FixedLessons
from hardwon.store.workspace import Workspace
from hardwon.transcripts import RecordedRun
from hardwon.transcripts.reading import Reading
from hardwon.transcripts.shared_past import RANDOM_ID_CHARS

_CALLS_REMEMBERED = 200_000


class Tested(NamedTuple):
    id: str
    rule: str
    hits: list[PastHit]
    written_at: float = 0
    """When its adopted rule was written, going by git. 0 if that is not known."""
    failures: Mapping[str, int] = {}
    """How often its `cel:` condition failed, for each reason."""

    def to_json(self) -> dict[str, Any]:
        hits = [hit.to_json() for hit in self.hits]
        return {"id": self.id, "rule": self.rule, "hits": hits, "unchecked": dict(self.failures)}


class Backtest(list[Tested]):
    """Each lesson with its hits, and what was looked at."""

    def __init__(self) -> None:
        self.runs: set[str] = set()
        """Their keys."""
        self.key_of: dict[str, str] = {}
        """The key of each run that has a hit, by its id."""
        self.results: dict[str, float] = {}
        """The result of each run that has one, by its key."""
        self.calls = 0
        self.problems: list[str] = []


def lessons_to_test(workspace: Workspace, ids: list[str]) -> list[Lesson]:
    """List those named or, with none, the active ones that can fire. A trap is told by its own rules, and left out."""
    if not ids:
        active = workspace.lessons.active()
        return [each for each in active if can_fire(each) and (each.reviewed or not each.remind)]
    named = [workspace.lessons.require(id) for id in ids]
    if lesson := next((each for each in named if not can_fire(each)), None):
        raise InvalidInputError(
            f"Lesson {lesson.id} has no trigger that a recording could show. Add one: hardwon edit {lesson.id} --when …"
        )
    return list({lesson.id: lesson for lesson in named}.values())


def can_fire(lesson: Lesson) -> bool:
    return bool(for_events(lesson.triggers, "action", "stop", "error", "prompt", "skill"))


def backtest(
    workspace: Workspace,
    lessons: Sequence[Lesson | Gate],
    reading: Reading,
    max_calls: float = float("inf"),
    detail: Detail = "",
    tools: Tools | None = None,
) -> Backtest:
    """Find every call and stop at which each lesson, or gate, would have fired. No run is begun past `max_calls`.

    Arguments are converted as an adapter converts them, by the schemas of these `tools` or else of the run's own.
    """
    dates = Dates(workspace.project)
    result = Backtest()
    failures: dict[str, Counter[str]] = defaultdict(Counter)
    for each in lessons:
        source = Source.parse(each.source) if isinstance(each, Lesson) else None
        id = each.id if isinstance(each, Lesson) else each.lesson
        result.append(Tested(id, each.rule, [], dates.written_at(source) if source else 0, failures[id]))
    by_id = {tested.id: tested for tested in result}
    scratch = _scratch_store(workspace, lessons)
    calls_seen: set[int] = set()
    try:
        for run in reading:
            if result.calls >= max_calls and run.key not in result.runs:
                break
            with workspace.database.session():  # only for this, so that other threads have the store meanwhile
                if workspace.forgotten.has(run.key):
                    continue
            if run.success is not None:
                result.results[run.key] = run.success
            replay = _Replay(scratch, _converted(run, tools), calls_seen, result)
            for id, hit in replay.hits(detail):
                by_id[id].hits.append(hit._replace(before_rule=0 < hit.at < by_id[id].written_at))
                result.key_of[run.id] = run.key
            for id, reason in replay.failures():
                failures[id][reason] += 1
    finally:
        scratch.database.close()
    result.problems = reading.problems
    return result


def _converted(run: RecordedRun, tools: Tools | None) -> RecordedRun:
    if not (schemas := (tools or recorded_tools(run.tools)).schemas):
        return run
    return run._replace(steps=(step._replace(args=as_served(step.args, schemas.get(step.tool))) for step in run.steps))


def _scratch_store(workspace: Workspace, lessons: Iterable[Lesson | Gate]) -> Workspace:
    scratch = Workspace(workspace.project, IN_MEMORY, settings=workspace.settings)
    with scratch.database.transaction():
        for each in lessons:
            if isinstance(each, Gate):
                scratch.gates.turn_on(each)
            else:
                scratch.lessons.save(each._replace(status="active", reviewed=True), "to test")
    scratch.lessons, scratch.index = FixedLessons(scratch.database, scratch.index), FixedIndex(scratch.database)
    return scratch


class _Replay:
    """One run, whose agents have a loop each. A fork opens with another run's calls, which are its past and no hits."""

    def __init__(self, scratch: Workspace, run: RecordedRun, calls_seen: set[int], totals: Backtest) -> None:
        self._scratch = scratch
        self._run = run
        self._calls_seen = calls_seen
        self._totals = totals
        self._loops: dict[str, tuple[Loop, Lookout]] = {}
        self._copied: set[tuple[str, int]] = set()
        self._last_call = ""
        self._at = 0.0

    def hits(self, detail: Detail) -> Iterator[tuple[str, PastHit]]:
        for firing in self._firings():
            if (firing.step.agent, firing.number) not in self._copied:
                yield firing.lesson, describe(firing, self._run.id, self._last_call, self._at, detail)

    def failures(self) -> list[tuple[str, str]]:
        return [failure for _, lookout in self._loops.values() for failure in lookout.failures]

    def _firings(self) -> Iterator[Firing]:
        for step in self._run.steps:
            loop, lookout = self._loop_of(step.agent)
            loop.handle(step)
            self._at = step.at or self._at
            if step.kind == "action":
                self._count(step, lookout.calls)
            yield from lookout.take()
        for _, lookout in self._loops.values():
            lookout.close_calls()
            yield from lookout.take()
        if not self._copied:
            self._totals.runs.add(self._run.key)

    def _loop_of(self, agent: str) -> tuple[Loop, Lookout]:
        if agent not in self._loops:
            loop = Loop(self._scratch, RunState(self._run.key, agent), purpose="backtest", context=self._run.context)
            loop.lookout = Lookout(loop.advisor)
            self._loops[agent] = loop, loop.lookout
        return self._loops[agent]

    def _count(self, call: Step, number: int) -> None:
        self._last_call = call.call
        # Only a host forks a session. In an application's logs, a cached reply brings the same id to other runs.
        place = () if self._run.is_a_hosts else (self._run.key, number)
        identity = hash((call.call, call.path, call.command, place))
        if len(call.call) >= RANDOM_ID_CHARS and identity in self._calls_seen:
            self._copied.add((call.agent, number))
            return
        if len(self._calls_seen) > _CALLS_REMEMBERED:
            self._calls_seen.clear()
        self._calls_seen.add(identity)
        self._totals.calls += 1
        self._totals.runs.add(self._run.key)
