"""Puts the queued questions, and hands the answers back."""

import time
from collections.abc import Callable
from typing import Any

from hardwon.store.questions import Queued
from hardwon.store.workspace import Workspace


def consult(
    workspace: Workspace,
    run: str,
    on_answer: Callable[[Queued, Any], object],
    lock_timeout: float | None = None,
    deadline: float = float("inf"),
) -> None:
    """`on_answer` gets None if the model failed. It is called in a transaction, and may queue further questions.

    `deadline`, on the monotonic clock, bounds all of them together: a host waits only so long for a hook.
    """
    while waiting := workspace.questions.take(run):
        from hardwon.model.client import ask

        for queued in waiting:
            left = min(workspace.settings.model_timeout, deadline - time.monotonic())
            answer, outcome = (
                ask(workspace.model, workspace.settings._replace(model_timeout=left), queued.question)
                if left > 0
                else (None, "timeout")
            )
            with workspace.database.session(lock_timeout), workspace.database.transaction(f"run {run}"):
                workspace.questions.note_outcome(queued.call, outcome)
                on_answer(queued, answer)
