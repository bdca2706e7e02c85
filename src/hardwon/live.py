"""Runs the loop for a run in progress, whose state lives in the store between events."""

import os
from contextlib import suppress

from hardwon.errors import InvalidInputError, StoreBusyError
from hardwon.loop import Loop
from hardwon.project import Project
from hardwon.recall import wording
from hardwon.step import Advice, Step
from hardwon.workspace import SPOOL, Workspace

WAIT = 0.3  # seconds that an agent may be kept waiting for a locked store


def answer(workspace: Workspace, run: str, steps: list[Step], folder: str = "") -> Advice | None:
    """One answer for the steps of one event. A locked store delays what is recorded, and never the answer."""
    spool_folder = workspace.spool_folder
    try:
        with workspace.database.transaction():
            warning = _refresh(workspace)
            spooled = _spooled(spool_folder)
            for _, spooled_run, step in spooled:
                _handle(workspace, spooled_run, [step], folder)
            answers = _handle(workspace, run, steps, folder)
            notices = workspace.runs.take_notices(run) if any(step.kind != "action" for step in steps) else []
        if spooled:
            from hardwon.store.spool import discard

            discard([path for path, _, _ in spooled])
    except StoreBusyError:
        from hardwon.store.spool import put

        # What this run did while the store was locked is replayed in memory, so that a pause is still only once.
        earlier = [step for _, spooled_run, step in _spooled(spool_folder) if spooled_run == run]
        with workspace.database.discarding_writes():
            answers = _handle(workspace, run, earlier + steps, folder)[len(earlier) :]
        put(spool_folder, run, [step for step, advice in zip(steps, answers, strict=True) if advice])
        warning, notices = "", []
    if warning and any(step.kind == "start" for step in steps):
        notices.append(warning)
    return _combined([advice for advice in answers if advice], notices)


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
        answer(workspace, "", [])


def _refresh(workspace: Workspace) -> str:
    try:
        workspace.refresh()
    except InvalidInputError as error:
        return f"hardwon is using the lessons that it last read. {error}"
    return ""


def _spooled(folder: str) -> list[tuple[str, str, Step]]:
    if not (os.path.isdir(folder) and os.listdir(folder)):
        return []
    from hardwon.store.spool import read

    return read(folder)


def _handle(workspace: Workspace, run: str, steps: list[Step], folder: str) -> list[Advice | None]:
    states = {agent: workspace.runs.load(run, agent) for agent in {step.agent for step in steps}}
    before = {agent: (state.actions, state.to_json()) for agent, state in states.items()}
    answers = [Loop(workspace, states[step.agent], folder).handle(step) for step in steps]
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
        "\n".join(advice.text for advice in answers),
        any(advice.paused for advice in answers),
        any(advice.denied for advice in answers),
        tuple(lesson for advice in answers for lesson in advice.lessons),
        "\n".join(notices),
    )
