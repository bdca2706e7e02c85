"""Events that the store could not take: putting them aside in the spool, and taking them in later."""

import time

from hardwon.core.errors import (
    StoreBusyError,
    StoreDamagedError,
    StoreError,
    StoreUnreachableError,
    StoreUnwritableError,
)
from hardwon.core.step import Advice, Step
from hardwon.loop.events import LiveRun, handle
from hardwon.store.database import LESSONS
from hardwon.store.spool import Spool, Spooled
from hardwon.store.workspace import Workspace
from hardwon.text.words import fingerprint

_MAX_REPLAYED = 200


def put_aside(spool: Spool, run: LiveRun, event: str, steps: list[Step], answers: list[Advice | None]) -> bool:
    """Spool the event, unless it changed nothing. Returns False if it had to be kept and could not be."""
    if not any(answers) and all(step.kind in ("action", "request") for step in steps):
        return True
    source = {"folder": run.folder, "host": run.host, "can_file": run.can_file, "advised": run.advised}
    if "ask" in run.abilities:  # or its question would be taken in as a denial
        source["abilities"] = ["ask"]
    if run.context:
        from hardwon.evidence import variants

        source["context"] = variants.as_context(variants.of(run.context))
    paused = _checksum(steps) if any(advice and advice.paused for advice in answers) else 0
    return spool.put(Spooled(event, run.id, steps, source, paused))


def waiting_steps(spool: Spool, run: str) -> list[Step]:
    """The steps of the latest events that this run has put aside."""
    return [step for event in _waiting(spool, run) for step in event.steps]


def was_paused(spool: Spool, run: str, steps: list[Step]) -> bool:
    """Whether these very calls were paused in an event that is still waiting."""
    checksum = _checksum(steps)
    return any(event.paused == checksum for event in _waiting(spool, run))


def _waiting(spool: Spool, run: str) -> list[Spooled]:
    events = map(spool.read, spool.names(run)[-_MAX_REPLAYED:])
    return [event for event in events if event and event.run == run]


def _checksum(steps: list[Step]) -> int:
    calls = (step.command or f"{step.tool} {dict(step.args)}" for step in steps if step.kind == "action")
    return fingerprint(" ".join(calls))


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
            _take_in(workspace, event, for_agent)
            workspace.questions.take(event.run)  # it is too late for the model's view of it
        workspace.spool.discard(name)
    return True


def _take_in(workspace: Workspace, event: Spooled, for_agent: bool) -> None:
    """Record a spooled event, unless it has been already or its run was erased.

    One that can never be taken in is dropped: it would hold up all later ones, and every command.
    """
    is_due = False
    try:
        with workspace.database.transaction(f"run {event.run}" if for_agent else LESSONS):
            workspace.database.lock(f"run {event.run}")
            is_due = workspace.runs.is_first_delivery(event.id) and not workspace.forgotten.has(event.run)
            if is_due:
                handle(workspace, LiveRun(event.run, **event.source), event.steps, event.id)
    except (StoreBusyError, StoreDamagedError, StoreUnreachableError, StoreUnwritableError):
        raise
    except Exception as error:
        if not is_due:
            raise
        reason = error if isinstance(error, StoreError) else type(error).__name__  # a bug's message may quote the step
        workspace.runs.add_notice(event.run, f"hardwon could not record an earlier event of this run: {reason}")
