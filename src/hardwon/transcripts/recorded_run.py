"""A run as every reader gives it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from hardwon.core.step import NO_CONTEXT, Context, Step
from hardwon.transcripts.facts import Facts, context_of, task_of
from hardwon.transcripts.labels import Labels, with_result


class RecordedRun(NamedTuple):
    """One conversation or episode, as a log recorded it."""

    id: str
    """The id that its source gives it, or else the file's name and its position there."""
    key: str
    """The same whenever and wherever this run is read. For Claude Code it is the session id, as in the hooks,
    so a subagent's file has the key of its parent's."""
    steps: Iterable[Step]
    """To be read once, before the next run is asked for."""
    tools: Sequence[Any] = ()
    """The definitions of the agent's tools, where the log has them."""
    is_a_hosts: bool = False
    """Whether a coding agent's host wrote it, and not some application."""
    success: float | None = None
    """How the task went, from 0 to 1, if the log was read with labels and this run has one."""
    task: str = ""
    """The log's own id for the task, which attempts at it share."""
    context: Context = NO_CONTEXT


def described(run: RecordedRun, facts: Facts, labels: Labels | None) -> RecordedRun:
    """Add what the log says about the run. Its result is read only if labels were asked for."""
    success = labels.read(facts) if labels else None
    return run._replace(
        steps=run.steps if success is None else with_result(run.steps, success),
        tools=facts["tools"] if facts.get("tools") and isinstance(facts["tools"], list) else (),
        success=success,
        task=task_of(facts),
        context=context_of(facts, labels.field if labels else ""),
    )
