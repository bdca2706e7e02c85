"""Runs the loop for a run in progress, whose state lives in the store between events."""

import os
import time
from contextlib import nullcontext, suppress
from typing import NamedTuple

from hardwon.errors import InvalidInputError, StoreBusyError
from hardwon.loop import Loop
from hardwon.model.consulting import Exclusive, consult
from hardwon.model.questions import Queued
from hardwon.project import Project
from hardwon.recall import delivery, wording
from hardwon.step import Advice, Step, Tools
from hardwon.workspace import SPOOL, Workspace

WAIT = 0.3  # seconds that an agent may be kept waiting for a locked store


class LiveRun(NamedTuple):
    """Who an event is from."""

    id: str
    folder: str = ""
    tools: Tools | None = None
    host: str = ""
    can_file: bool = True


def answer(workspace: Workspace, run: LiveRun, steps: list[Step], exclusive: Exclusive = nullcontext) -> Advice | None:
    """One answer for the steps of one event. `exclusive` is held while the store is used, and not while a model is."""
    with exclusive():
        try:
            answers, notices = _recorded(workspace, run, steps)
        except StoreBusyError:
            answers, notices = _unrecorded(workspace, run, steps), []

    def resume(queued: Queued, reply: object) -> None:
        state = workspace.runs.load(run.id, queued.agent, workspace.settings.calls_kept)
        advice = Loop(workspace, state, run.folder, tools=run.tools).resume(queued.question, reply)
        answers.append(delivery.hold(state, advice) if any(step.mute for step in steps) else advice)
        workspace.runs.save(state, [])

    with suppress(StoreBusyError):  # what the rules had to say is worth more than the model's part
        consult(workspace, run.id, resume, exclusive, time.monotonic() + workspace.settings.model_timeout)
    return _combined([advice for advice in answers if advice], notices)


def _recorded(workspace: Workspace, run: LiveRun, steps: list[Step]) -> tuple[list[Advice | None], list[str]]:
    starting = any(step.kind == "start" and not step.agent for step in steps)
    with workspace.database.transaction():
        warning = _refresh(workspace, starting)
        spooled = _spooled(workspace.spool_folder)
        for _, spooled_run, step in spooled:
            _handle(workspace, run._replace(id=spooled_run, tools=None), [step])
        answers = _handle(workspace, run, steps)
        notices = workspace.runs.take_notices(run.id) if any(step.kind != "action" for step in steps) else []
    if spooled:
        from hardwon.store.spool import discard

        discard([path for path, _, _ in spooled])
    return answers, [*notices, warning] if warning and starting else notices


def _unrecorded(workspace: Workspace, run: LiveRun, steps: list[Step]) -> list[Advice | None]:
    """A locked store delays what is recorded, and never the answer."""
    from hardwon.store.spool import put

    # What this run did while the store was locked is replayed in memory, so that a pause is still only once.
    earlier = [step for _, spooled_run, step in _spooled(workspace.spool_folder) if spooled_run == run.id]
    with workspace.database.discarding_writes():
        answers = _handle(workspace, run, earlier + steps)[len(earlier) :]
    kept = [step for step, advice in zip(steps, answers, strict=True) if advice or step.kind == "turn"]
    put(workspace.spool_folder, run.id, kept)
    return answers


def without_store(project: Project, run: str, steps: list[Step]) -> Advice:
    """With no store there are no lessons to show, but a correction is still noticed, and kept for later."""
    from hardwon.capture.corrections import is_correction
    from hardwon.store.spool import put

    corrections = [step for step in steps if step.kind == "turn" and is_correction(step.text)]
    with suppress(OSError):
        put(os.path.join(project.state_folder, SPOOL), run, corrections)
    return Advice(wording.wrap(wording.NUDGE) if corrections else "")


def catch_up(workspace: Workspace) -> None:
    """Take in whatever was put aside while the store was locked."""
    if _spooled(workspace.spool_folder):
        answer(workspace, LiveRun(""), [])


def _refresh(workspace: Workspace, starting: bool) -> str:
    try:
        workspace.refresh()
        if starting and workspace.checkouts.has_absent(workspace.lessons_path):
            from hardwon.capture.sync import recheck_absent

            recheck_absent(workspace)
    except InvalidInputError as error:
        return f"hardwon is using the lessons that it last read. {error}"
    return ""


def _spooled(folder: str) -> list[tuple[str, str, Step]]:
    if not (os.path.isdir(folder) and os.listdir(folder)):
        return []
    from hardwon.store.spool import read

    return read(folder)


def _handle(workspace: Workspace, run: LiveRun, steps: list[Step]) -> list[Advice | None]:
    states = {
        agent: workspace.runs.load(run.id, agent, workspace.settings.calls_kept)
        for agent in {step.agent for step in steps}
    }
    before = {agent: (state.actions, state.to_json()) for agent, state in states.items()}
    loops = {
        agent: Loop(workspace, state, run.folder, tools=run.tools, host=run.host, can_file=run.can_file)
        for agent, state in states.items()
    }
    answers: list[Advice | None] = []
    for step in steps:
        turned_back = step.kind == "skill" and any(
            advice and (advice.denied or advice.paused) for advice in answers[-1:]
        )
        advice, state = None if turned_back else loops[step.agent].handle(step), states[step.agent]
        answers.append(delivery.hold(state, advice) if step.mute else delivery.release(state, step, advice))
    for agent, state in states.items():
        actions, stored = before[agent]
        # Most actions change nothing, and then nothing is written.
        if state.to_json() != stored or any(step.kind in ("start", "turn") for step in steps):
            workspace.runs.save(state, [record for record in state.records if record.number > actions])
    return answers


def _combined(answers: list[Advice], notices: list[str]) -> Advice | None:
    if not answers and not notices:
        return None
    return Advice(
        "\n".join(dict.fromkeys(advice.text for advice in answers if advice.text)),
        any(advice.paused for advice in answers),
        any(advice.denied for advice in answers),
        tuple(lesson for advice in answers for lesson in advice.lessons),
        "\n".join(notices),
        next((advice.diagnosis for advice in answers if advice.diagnosis), ""),
    )
