"""Puts the queued questions, and hands the answers back."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from hardwon.model.questions import Queued
from hardwon.workspace import Workspace

Exclusive = Callable[[], AbstractContextManager[object]]


def consult(
    workspace: Workspace, run: str, on_answer: Callable[[Queued, Any], object], exclusive: Exclusive = nullcontext
) -> None:
    """`on_answer` gets None if the model failed. It is called in a transaction, and may queue further questions."""
    while waiting := workspace.questions.take(run):
        from hardwon.model.client import ask

        for queued in waiting:
            answer, outcome = ask(workspace.model, workspace.settings, queued.question)
            with exclusive(), workspace.database.transaction():
                workspace.questions.note_outcome(queued.call, outcome)
                on_answer(queued, answer)
