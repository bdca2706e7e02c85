"""Runs the loop over recorded runs, and reports what they have in common."""

from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, NamedTuple

from hardwon import transcripts
from hardwon.capture import inbox, mining, rewording
from hardwon.core.lesson import Lesson
from hardwon.loop.consulting import consult
from hardwon.loop.loop import Loop
from hardwon.matching.mistakes import title
from hardwon.recordings import batches
from hardwon.state.run_state import RunState
from hardwon.store.questions import LEARNING
from hardwon.store.workspace import Workspace
from hardwon.transcripts.reading import Reading

_MAX_MISTAKES = 50


class RepeatedMistake(NamedTuple):
    error: str
    runs: int
    steps: int
    """The calls that failed with it, and those spent between its first failure and a verified recovery."""
    fixes: list[tuple[Lesson, int]]
    """Each lesson, and in how many runs its fix worked."""


class Learned(NamedTuple):
    runs: int
    steps: int
    lessons: list[Lesson]
    """New this time."""
    candidates: list[Lesson]
    """Past corrections, new this time."""
    mistakes: list[RepeatedMistake]
    """In everything that the store has seen, the most repeated first."""
    problems: list[str]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "lessons": [lesson.to_json() for lesson in self.lessons],
            "candidates": [lesson.to_json() for lesson in self.candidates],
            "mistakes": [
                mistake._asdict() | {"fixes": [lesson.to_json() | {"worked": runs} for lesson, runs in mistake.fixes]}
                for mistake in self.mistakes
            ],
        }


def learn(
    workspace: Workspace,
    paths: list[Path],
    progress: Callable[[int, int], None] | None,
    executor: Executor | None = None,
) -> Learned:
    """Mine the runs at `paths` or, with none, the project's own transcripts, and file what they teach.

    Everything is stored under its run and step, so reading a run again adds nothing.
    """
    root = None if paths else Path(workspace.project.root)
    files = transcripts.project_transcripts(root) if root else transcripts.find_files(paths)
    reading = Reading(files, progress, root)
    known = {lesson.id for lesson in workspace.lessons.unreviewed("candidate")}
    wanted = ((run.key, run.steps) for run in reading if not workspace.forgotten.has(run.key))
    mined = batches.mine_in_workers(workspace, wanted, executor) if executor else batches.mine(workspace, wanted)
    runs = steps = 0
    previous = ""
    for key, calls in mined:
        steps += calls
        if key != previous:  # a subagent's file follows its parent's, under the same key
            runs += 1
        previous = key
    new = []
    for mistake in workspace.mistakes.recovered():
        with workspace.database.transaction():
            new += [lesson.id for lesson in mining.admit(workspace, mistake)]
    if workspace.model:
        offered = [lesson for lesson in inbox.candidates(workspace) if lesson.id not in known]
        _reword_with_model(workspace, workspace.lessons.by_ids(new) + offered)
    candidates = [lesson for lesson in workspace.lessons.unreviewed("candidate") if lesson.id not in known]
    mistakes = _repeated_mistakes(workspace)
    return Learned(runs, steps, workspace.lessons.by_ids(new), candidates, mistakes, reading.problems)


def _reword_with_model(workspace: Workspace, lessons: list[Lesson]) -> None:
    with workspace.database.transaction():
        for lesson in lessons:
            rewording.request(workspace, LEARNING, lesson)
    loop = Loop(workspace, RunState(LEARNING), purpose="learn")
    consult(workspace, LEARNING, lambda queued, answer: loop.resume(queued.question, answer))


def _repeated_mistakes(workspace: Workspace) -> list[RepeatedMistake]:
    table = workspace.mistakes
    found: list[RepeatedMistake] = []
    for mistake, runs, steps in table.repeated():
        worked = table.recoveries(mistake)
        filed = table.lessons(mistake)
        lessons = [(workspace.lessons.require(filed[fix]), len(worked[fix])) for fix in worked if fix in filed]
        fixes = [(lesson, count) for lesson, count in lessons if lesson.status == "active"]
        if fixes or len(found) < _MAX_MISTAKES:
            found.append(RepeatedMistake(title(mistake, table.errors(mistake)[0]), runs, steps, fixes))
    return found
