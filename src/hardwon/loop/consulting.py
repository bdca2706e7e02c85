"""Puts the queued questions to the model, with no lock held, and hands the answers back."""

import time
from collections.abc import Callable
from typing import Any

from hardwon.store.questions import Question, Queued
from hardwon.store.workspace import Workspace


def consult(
    workspace: Workspace,
    run: str,
    on_answer: Callable[[Queued, Any], object],
    lock_timeout: float | None = None,
    deadline: float = float("inf"),
) -> None:
    """Ask each of the run's questions, and call `on_answer` in a transaction, with None if the model failed.

    `on_answer` may queue further questions. `deadline`, on the monotonic clock, bounds all of them together: a host
    waits only so long for a hook.
    """
    while waiting := workspace.questions.take(run):
        for queued in waiting:
            answer, outcome = _ask(workspace, queued.question, deadline)
            with workspace.database.session(lock_timeout), workspace.database.transaction(f"run {run}"):
                workspace.questions.note_outcome(queued.call, outcome)
                on_answer(queued, answer)


def _ask(workspace: Workspace, question: Question, deadline: float) -> tuple[Any, str]:
    # These are slow to import, and most events raise no question.
    from hardwon.loop.questions import KINDS
    from hardwon.model import client, prompts

    left = min(workspace.settings.model_timeout, deadline - time.monotonic())
    if left <= 0:
        return None, "timeout"
    kind = KINDS[question.kind]
    prompt = prompts.filled(kind.prompt, question.record, question.details)
    settings = workspace.settings._replace(model_timeout=left)
    return client.ask(workspace.model, settings, prompt, kind.shape, question.kind)
