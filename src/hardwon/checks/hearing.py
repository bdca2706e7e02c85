"""Prompts and replies are not stored. So conditions on them are tried as they are said, and those met are noted."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from hardwon.core.errors import InvalidInputError, OutOfTimeError
from hardwon.matching.situation import Situation
from hardwon.matching.triggers import kind_of
from hardwon.state.run_state import RunState
from hardwon.store.index import BY_PROMPT, BY_REPLY, NEEDS_BASELINE
from hardwon.store.workspace import Workspace

if TYPE_CHECKING:
    from hardwon.matching.kind import Conditional


def note_turn(workspace: Workspace, state: RunState, gates: "Sequence[Conditional]", situation: Situation) -> None:
    state.checks.prompt_meets = _conditions_met(workspace, gates, situation, "prompt")


def note_baseline(workspace: Workspace, state: RunState, gates: "Sequence[Conditional]") -> None:
    """Note what is already uncommitted as a turn begins, if a lesson or a gate will ask."""
    if _gates_need_baseline(gates) or (workspace.settings.retrieval and workspace.index.has(NEEDS_BASELINE)):
        from hardwon.checks.worktree import Worktree

        Worktree(workspace.project, state.run).begin_turn()


def note_reply(workspace: Workspace, state: RunState, gates: "Sequence[Conditional]", situation: Situation) -> None:
    state.checks.reply_meets = _conditions_met(workspace, gates, situation, "reply")


def _gates_need_baseline(gates: "Sequence[Conditional]") -> bool:
    if not gates:
        return False
    from hardwon.matching.indexing import needs_baseline

    return any(map(needs_baseline, gates))


def _conditions_met(workspace: Workspace, gates: "Sequence[Conditional]", situation: Situation, kind: str) -> list[str]:
    """List the values of the lessons' and gates' `prompt` or `reply` conditions that hold here."""
    if kind == "prompt":
        ids = workspace.index.triggered(BY_PROMPT, situation.prompt_stems)
    else:
        ids = workspace.index.triggered(BY_REPLY, set())
    owners: list[Conditional] = [*workspace.lessons.to_try(ids), *gates]
    conditions = {trigger for owner in owners for trigger in (*owner.only, *owner.unless) if trigger.kind == kind}
    met = []
    for trigger in sorted(conditions):
        with suppress(OutOfTimeError, InvalidInputError):
            if kind_of(trigger).holds(situation, trigger.value):
                met.append(trigger.value)
    return met
