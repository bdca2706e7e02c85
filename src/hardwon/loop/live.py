"""Answers an event of a run in progress, whatever state the store is in."""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from hardwon.core.errors import (
    InvalidInputError,
    StoreBusyError,
    StoreDamagedError,
    StoreError,
    StoreUnreachableError,
    StoreUnwritableError,
)
from hardwon.core.patience import stretched
from hardwon.core.settings import known_programs
from hardwon.core.step import Advice, Step
from hardwon.loop.events import LiveRun, add_waiting_time, handle
from hardwon.loop.loop import Loop
from hardwon.recall import delivery
from hardwon.recall.delivery import combined
from hardwon.store.database import EVENTS_IN_PROGRESS, WAIT
from hardwon.store.workspace import Workspace

if TYPE_CHECKING:
    from hardwon.store.questions import Queued

__all__ = ["LiveRun", "answer"]

_SECONDS_FOR_OTHER_RUNS = 0.05  # of an agent's time, for taking in the events that they have put aside
_LONGEST_ID = 500


def answer(workspace: Workspace, run: LiveRun, steps: list[Step]) -> Advice | None:
    """One answer for the steps of one event. Trouble with the store delays what is recorded, and never the agent."""
    if len(run.id) > _LONGEST_ID:
        raise InvalidInputError(f"A run's id can have at most {_LONGEST_ID} characters.")
    known_programs.take_from(workspace.settings)
    event = os.urandom(8).hex()
    EVENTS_IN_PROGRESS.add(event)
    try:
        try:
            answers, notices = _from_store(workspace, run, steps, event)
        except StoreDamagedError:  # it has been set aside, so a second try gets a new one
            answers, notices = _from_store(workspace, run, steps, event)
    except StoreError as error:
        from hardwon.loop import offline

        workspace.questions.take(run.id)
        advice = offline.answer(workspace.project, workspace.spool, run, steps, event, workspace)
        return advice._replace(trouble=error)
    finally:
        EVENTS_IN_PROGRESS.discard(event)
    if workspace.model:
        answers += _from_model(workspace, run, mute=any(step.mute for step in steps))
    return combined(answers, notices)


def _from_store(
    workspace: Workspace, run: LiveRun, steps: list[Step], event: str
) -> tuple[list[Advice | None], list[str]]:
    """The advice for each step, and the notices for the person. The run's earlier events are taken in first."""
    with workspace.database.session(WAIT):
        has_backlog = bool(workspace.spool.names())
        try:
            if has_backlog and not _catch_up(workspace, run.id, workspace.settings.store_timeout / 4):
                raise StoreUnreachableError("This run's earlier events are still being taken in.")
            answers, notices = _recorded(workspace, run, steps, event)
        except (StoreBusyError, StoreUnwritableError) as error:
            from hardwon.loop import offline

            workspace.questions.take(run.id)
            answers = offline.answer_by_reading(workspace, run, steps, event)
            if isinstance(error, StoreUnwritableError) and steps[0].kind in ("start", "turn"):
                return answers, [f"hardwon: {error}"]
            return answers, []
        workspace.spool.keep_gates(workspace.gates.last_seen)
        if has_backlog:
            with suppress(StoreError):
                _catch_up(workspace, None, stretched(_SECONDS_FOR_OTHER_RUNS))
    return answers, notices


def _catch_up(workspace: Workspace, run: str | None, seconds: float) -> bool:
    from hardwon.loop.backlog import catch_up

    return catch_up(workspace, run, seconds, for_agent=True)


def _recorded(
    workspace: Workspace, run: LiveRun, steps: list[Step], event: str
) -> tuple[list[Advice | None], list[str]]:
    """Handle the event in one transaction. Returns the advice for each step, and the notices for the person."""
    started = time.perf_counter_ns()
    starting = any(step.kind == "start" and not step.agent for step in steps)
    reads = []
    if workspace.database.is_remote:
        from hardwon.loop.reads import likely_reads

        reads = likely_reads(workspace, run.id, steps)
    with workspace.database.transaction(f"run {run.id}", reads):
        shows_nothing = all(map(_went_well, steps))
        warning = "" if shows_nothing else _refresh_lessons(workspace)
        answers = handle(workspace, run, steps, event, started)
        notices = workspace.runs.take_notices(run.id) if any(step.kind != "action" for step in steps) else []
    if starting and warning:
        notices.append(warning)
    if workspace.database.recovery_notice:
        notices.append(f"hardwon: {workspace.database.recovery_notice}")
        workspace.database.recovery_notice = ""
    return answers, notices


def _went_well(step: Step) -> bool:
    if step.kind != "result" or not step.ok:
        return False
    from hardwon.matching.results.reader import has_failed

    return not has_failed(step)


def _refresh_lessons(workspace: Workspace) -> str:
    """Bring the store up to date with the lessons file. Returns a warning if that cannot be read."""
    from hardwon.lessonfile.refresh import refresh

    try:
        refresh(workspace)
    except InvalidInputError as error:
        return f"hardwon is using the lessons that it last read. {error}"
    return ""


def _from_model(workspace: Workspace, run: LiveRun, mute: bool) -> list[Advice | None]:
    """Put the questions that the event raised, and return the advice that comes of their answers."""
    from hardwon.loop.consulting import consult

    answers: list[Advice | None] = []
    waiting_since = time.perf_counter_ns()

    def resume(queued: "Queued", reply: object) -> None:
        nonlocal waiting_since
        state = workspace.runs.load(run.id, queued.agent, workspace.settings.calls_kept)
        loop = Loop(workspace, state, run.folder, tools=run.tools, host=run.host, context=run.context)
        advice = loop.resume(queued.question, reply)
        if loop.advisor.withheld and not run.host:
            answers.append(Advice(withheld=tuple(loop.advisor.withheld)))
        answers.append(delivery.hold(state, advice) if mute else advice)
        waiting_since = add_waiting_time(state, waiting_since)
        workspace.runs.save(state, [])

    with suppress(StoreError):  # what the rules had to say is worth more than the model's part
        consult(workspace, run.id, resume, WAIT, time.monotonic() + workspace.settings.model_timeout)
    return answers
