"""Runs the loop for a run in progress, whose state lives in the store between events."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from hardwon.core.errors import (
    InvalidInputError,
    StoreBusyError,
    StoreDamagedError,
    StoreError,
    StoreUnreachableError,
    StoreUnwritableError,
)
from hardwon.core.step import Advice, Step, Tools
from hardwon.lessonfile.refresh import refresh
from hardwon.loop.loop import Loop
from hardwon.matching.outputs import has_failed
from hardwon.recall import delivery
from hardwon.state.run_state import RunState
from hardwon.store.database import LESSONS, WAIT
from hardwon.store.questions import Queued
from hardwon.store.spool import Spool, Spooled
from hardwon.store.workspace import Workspace

_CATCHING_UP = 0.05  # seconds of an agent's time that may go to other runs' events
_REPLAYED = 200
_LONGEST_ID = 500


class LiveRun(NamedTuple):
    """Who an event is from."""

    id: str
    folder: str = ""
    tools: Tools | None = None
    host: str = ""
    can_file: bool = True
    advised: bool = True
    """False for an event from a time when the agent could be shown no lessons."""

    def spooled(self, event: str, steps: list[Step]) -> Spooled:
        source = {name: getattr(self, name) for name in ("folder", "host", "can_file", "advised")}
        return Spooled(event, self.id, steps, source)


def answer(workspace: Workspace, run: LiveRun, steps: list[Step]) -> Advice | None:
    """One answer for the steps of one event. Trouble with the store delays what is recorded, and never the agent."""
    if len(run.id) > _LONGEST_ID:
        raise InvalidInputError(f"A run's id can have at most {_LONGEST_ID} characters.")
    event = os.urandom(8).hex()
    try:
        try:
            answers, notices = _from_store(workspace, run, steps, event)
        except StoreDamagedError:
            answers, notices = _from_store(workspace, run, steps, event)
    except StoreError as error:
        from hardwon.loop import offline

        workspace.questions.take(run.id)
        advice = offline.answer(workspace.project, workspace.spool, run, steps, event, workspace)
        return advice._replace(trouble=error)
    if workspace.model:
        answers += _after_the_model(workspace, run, mute=any(step.mute for step in steps))
    return combined([advice for advice in answers if advice], notices)


def _after_the_model(workspace: Workspace, run: LiveRun, mute: bool) -> list[Advice | None]:
    from hardwon.loop.consulting import consult

    answers = []

    asked = time.perf_counter_ns()

    def resume(queued: Queued, reply: object) -> None:
        nonlocal asked
        state = workspace.runs.load(run.id, queued.agent, workspace.settings.calls_kept)
        advice = Loop(workspace, state, run.folder, tools=run.tools).resume(queued.question, reply)
        answers.append(delivery.hold(state, advice) if mute else advice)
        asked = _charge(state, asked)
        workspace.runs.save(state, [])

    with suppress(StoreError):  # what the rules had to say is worth more than the model's part
        consult(workspace, run.id, resume, WAIT, time.monotonic() + workspace.settings.model_timeout)
    return answers


def catch_up(
    workspace: Workspace, run: str | None = None, seconds: float = float("inf"), for_agent: bool = False
) -> bool:
    """Take in what was put aside, each event once and in order. Returns whether there was time for all of it.

    Commands lock the lessons before a run. Only an agent may do it the other way round, since it soon gives way.
    """
    deadline = time.monotonic() + seconds
    for name in workspace.spool.names(run):
        if time.monotonic() > deadline:
            return False
        if event := workspace.spool.read(name):
            _deliver(workspace, event, for_agent)
            workspace.questions.take(event.run)  # it is too late for the model's view of it
        workspace.spool.discard(name)
    return True


def _deliver(workspace: Workspace, event: Spooled, for_agent: bool) -> None:
    """An event that can never be taken in is dropped: it would hold up all later ones, and every command."""
    taken_up = False
    try:
        with workspace.database.transaction(f"run {event.run}" if for_agent else LESSONS):
            workspace.database.lock(f"run {event.run}")
            if taken_up := workspace.runs.is_first_delivery(event.id) and not workspace.forgotten.has(event.run):
                handle(workspace, LiveRun(event.run, **event.source), event.steps, event.id)
    except (StoreBusyError, StoreDamagedError, StoreUnreachableError, StoreUnwritableError):
        raise
    except Exception as error:
        if not taken_up:
            raise
        reason = error if isinstance(error, StoreError) else type(error).__name__  # a bug's message may quote the step
        workspace.runs.add_notice(event.run, f"hardwon could not record an earlier event of this run: {reason}")


def _from_store(
    workspace: Workspace, run: LiveRun, steps: list[Step], event: str
) -> tuple[list[Advice | None], list[str]]:
    with workspace.database.session(WAIT):
        has_backlog = bool(workspace.spool.names())
        try:
            if has_backlog and not catch_up(workspace, run.id, workspace.settings.store_timeout / 4, for_agent=True):
                raise StoreUnreachableError("This run's earlier events are still being taken in.")
            answers, notices = _recorded(workspace, run, steps, event)
        except (StoreBusyError, StoreUnwritableError) as error:
            workspace.questions.take(run.id)
            unwritable = isinstance(error, StoreUnwritableError) and steps[0].kind in ("start", "turn")
            return _unrecorded(workspace, run, steps, event), [f"hardwon: {error}"] * unwritable
        workspace.spool.keep_gates(workspace.gates.last_seen)
        if has_backlog:
            with suppress(StoreError):
                catch_up(workspace, seconds=_CATCHING_UP, for_agent=True)
    return answers, notices


def _recorded(
    workspace: Workspace, run: LiveRun, steps: list[Step], event: str
) -> tuple[list[Advice | None], list[str]]:
    started = time.perf_counter_ns()
    starting = any(step.kind == "start" and not step.agent for step in steps)
    with workspace.database.transaction(f"run {run.id}"):
        shows_nothing = all(step.kind == "result" and step.ok and not has_failed(step) for step in steps)
        warning = "" if shows_nothing else _refresh(workspace, starting)
        answers = handle(workspace, run, steps, event, started)
        notices = workspace.runs.take_notices(run.id) if any(step.kind != "action" for step in steps) else []
    recovery_notice, workspace.database.recovery_notice = workspace.database.recovery_notice, ""
    return answers, [
        *notices,
        *[warning] * (starting and bool(warning)),
        *[f"hardwon: {recovery_notice}"] * bool(recovery_notice),
    ]


def _unrecorded(workspace: Workspace, run: LiveRun, steps: list[Step], event: str) -> list[Advice | None]:
    """The answer from a store that can only be read."""
    # What this run has put aside is replayed in memory, so that a pause is still only once.
    earlier = waiting_steps(workspace.spool, run.id)
    with workspace.database.discarding_writes():
        answers = handle(workspace, run, earlier + steps)[len(earlier) :]
    if worth_keeping(steps, answers) and not workspace.spool.put(run.spooled(event, steps)):
        # With nowhere to note a pause, it would be made again at every try.
        return [advice and advice._replace(paused=False) for advice in answers]
    return answers


def waiting_steps(spool: Spool, run: str) -> list[Step]:
    events = map(spool.read, spool.names(run)[-_REPLAYED:])
    return [step for event in events if event and event.run == run for step in event.steps]


def worth_keeping(steps: list[Step], answers: list[Advice | None]) -> bool:
    return any(answers) or any(step.kind not in ("action", "request") for step in steps)


def _refresh(workspace: Workspace, starting: bool) -> str:
    try:
        refresh(workspace)
        if starting and workspace.has_files and workspace.checkouts.has_absent(workspace.lessons_path):
            from hardwon.lessonfile.reconcile import recheck_absent

            recheck_absent(workspace)
    except InvalidInputError as error:
        return f"hardwon is using the lessons that it last read. {error}"
    return ""


def handle(
    workspace: Workspace, run: LiveRun, steps: list[Step], event: str = "", started: int = 0
) -> list[Advice | None]:
    """`started` is the performance counter when an agent began to wait for this, if one is waiting."""
    taken = {
        agent: workspace.runs.take(run.id, agent, workspace.settings.calls_kept) for agent in {s.agent for s in steps}
    }
    states = {agent: state for agent, (state, _) in taken.items()}
    if event and event in [state.last_event for state in states.values()]:
        return []  # it was committed, and the connection was lost before we heard so
    before = {agent: (state.actions, stored or state.to_json()) for agent, (state, stored) in taken.items()}
    loops = {
        agent: Loop(
            workspace, state, run.folder, tools=run.tools, host=run.host, can_file=run.can_file, advised=run.advised
        )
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
        if state.actions > actions or state.to_json() != stored or any(s.kind in ("start", "turn") for s in steps):
            state.last_event = event
            started = started and _charge(state, started)
            stored = workspace.runs.save(state, [record for record in state.records if record.number > actions])
        workspace.runs.put_back(state, stored)
    return answers


def _charge(state: RunState, since: int) -> int:
    """Add the time since then to the run's total. Returns the moment to count on from."""
    now = time.perf_counter_ns()
    state.microseconds += (now - since) // 1000
    return now


def combined(answers: list[Advice], notices: list[str]) -> Advice | None:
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
