"""Puts recorded runs through the loop: here, or on an executor's workers, each with a store in its own memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any, NamedTuple

from hardwon.capture.inbox import add_candidate
from hardwon.core.project import Project
from hardwon.core.settings import Settings
from hardwon.core.step import Step
from hardwon.guard.validity import recorded_tools
from hardwon.loop.loop import Loop
from hardwon.state.run_state import RunState
from hardwon.store.database import IN_MEMORY
from hardwon.store.giving_way import in_turns, unhurried
from hardwon.store.mistakes import run_of_sighting
from hardwon.store.workspace import Workspace
from hardwon.transcripts.recorded_run import RecordedRun

Runs = Iterable[RecordedRun]
_SOME_HOST = "recorded"
_STEPS_IN_A_TASK = 2_000
_TASKS_IN_FLIGHT = 64


class Findings(NamedTuple):
    calls: list[tuple[str, int]]
    mistakes: dict[str, list[Any]]
    corrections: list[tuple[str, str]]
    worked: list[tuple[int, str]]


def mine(workspace: Workspace, runs: Runs) -> Iterator[tuple[str, int]]:
    """Put each run through the loop, and yield its key and how many calls it made."""
    for run in runs:
        yield run.key, _mine_run(workspace, run)


def _mine_run(workspace: Workspace, run: RecordedRun) -> int:
    host, tools = _SOME_HOST if run.is_a_hosts else "", recorded_tools(run.tools)
    loops: dict[str, Loop] = {}

    def handle(step: Step) -> None:
        if step.agent not in loops:
            state = RunState(run.key, step.agent)
            loops[step.agent] = Loop(workspace, state, purpose="learn", tools=tools, host=host, context=run.context)
        loops[step.agent].handle(step)

    in_turns(workspace.database, run.steps, handle)
    return sum(loop.state.actions for loop in loops.values())


def mine_in_workers(workspace: Workspace, runs: Runs, executor: Executor) -> Iterator[tuple[str, int]]:
    """Put the runs through the loop on the executor's workers, and yield each one's key and how many calls it made.

    Findings are stored in the order of the runs, whichever worker finishes first.
    """
    # Workers are not told where the store is: its URL holds a password.
    settings = workspace.settings._replace(store="", server="", model="", model_url="")
    waiting: deque[Future[Findings]] = deque()
    try:
        for task in _tasks(runs):
            waiting.append(executor.submit(_mine_in_memory, settings, task))
            while len(waiting) >= _TASKS_IN_FLIGHT or (waiting and waiting[0].done()):
                yield from _store_findings(workspace, waiting.popleft().result())
        while waiting:
            yield from _store_findings(workspace, waiting.popleft().result())
    finally:
        for future in waiting:
            future.cancel()


def _tasks(runs: Runs) -> Iterator[list[RecordedRun]]:
    """Group whole runs into tasks of about `_STEPS_IN_A_TASK` steps."""
    task = []
    size = 0
    for run in runs:
        picklable = [step._replace(args=dict(step.args)) for step in unhurried(run.steps)]  # a proxy does not pickle
        task.append(run._replace(steps=picklable, context=dict(run.context)))
        size += len(picklable)
        if size >= _STEPS_IN_A_TASK:
            yield task
            task = []
            size = 0
    if task:
        yield task


def _mine_in_memory(settings: Settings, task: Runs) -> Findings:
    scratch = Workspace(Project(".", ""), IN_MEMORY, settings=settings)
    try:
        calls = list(mine(scratch, task))
        return Findings(calls, scratch.mistakes.sightings(), scratch.occurrences.all_said(), scratch.traps.all_worked())
    finally:
        scratch.database.close()


def _store_findings(workspace: Workspace, findings: Findings) -> list[tuple[str, int]]:
    by_run: dict[str, dict[str, list[Any]]] = {
        run: {table: [] for table in findings.mistakes} for run, _ in findings.calls
    }
    for table, rows in findings.mistakes.items():
        for row in rows:
            by_run[run_of_sighting(table, row)][table].append(row)
    writes: list[Callable[[], object]] = [partial(workspace.mistakes.add_sightings, each) for each in by_run.values()]
    writes += [
        partial(workspace.traps.note_worked, [shape], set(map(int, steps.split()))) for shape, steps in findings.worked
    ]
    writes += [partial(add_candidate, workspace, run, words) for run, words in findings.corrections]
    in_turns(workspace.database, writes, lambda write: write())
    return findings.calls
