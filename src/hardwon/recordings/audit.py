"""Runs the guard over recorded runs, in a store that lives in memory and is then thrown away."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from hardwon import transcripts
from hardwon.core.diagnosis import Alarm
from hardwon.core.project import Project
from hardwon.core.settings import load
from hardwon.guard.validity import recorded_tools
from hardwon.loop.consulting import consult
from hardwon.loop.loop import Loop
from hardwon.state.run_state import RunState
from hardwon.store.database import IN_MEMORY
from hardwon.store.workspace import Workspace
from hardwon.transcripts.reading import Reading

_MAX_ALARMS = 1_000


class Audited(NamedTuple):
    run: str
    steps: int
    alarms: list[Alarm]
    success: float | None = None

    def to_json(self) -> dict[str, Any]:
        shown = ("step", "type", "label", "evidence", "source", "agent", "outcome")
        return self._asdict() | {"alarms": [{name: getattr(each, name) for name in shown} for each in self.alarms]}


class Audit(NamedTuple):
    runs: list[Audited]
    problems: list[str]
    model_calls: dict[str, int]
    """How many calls to the judge ended in each way."""


def audit(
    project: Project,
    paths: list[Path],
    overrides: dict[str, Any],
    model: object,
    progress: Callable[[int, int], None] | None = None,
    labels: str = "",
) -> Audit:
    """Return the alarms that the guard would have raised in the runs at `paths`. With a `model`, the judge's too."""
    reading = Reading(transcripts.find_files(paths), progress, labels=labels)
    workspace = Workspace(project, IN_MEMORY, settings=load(project.root, overrides | {"guard": "shadow"}))
    workspace.model = model
    try:
        runs = [_audit_run(workspace, str(number), run) for number, run in enumerate(reading)]
        return Audit(runs, reading.problems, workspace.questions.outcomes())
    finally:
        workspace.database.close()


def _audit_run(workspace: Workspace, key: str, run: transcripts.RecordedRun) -> Audited:
    tools = recorded_tools(run.tools)
    loops: dict[str, Loop] = {}
    for step in run.steps:
        if step.agent not in loops:
            loops[step.agent] = Loop(workspace, RunState(key, step.agent), purpose="audit", tools=tools)
        loops[step.agent].handle(step)
        consult(workspace, key, lambda queued, answer: loops[queued.agent].resume(queued.question, answer))
    alarms = [alarm._replace(run=run.id) for alarm in workspace.alarms.latest(_MAX_ALARMS, key)]
    return Audited(run.id, sum(loop.state.actions for loop in loops.values()), alarms, run.success)
