"""What `review` and `list --stale` would raise, each with the command that settles it."""

import shlex
from typing import Any, NamedTuple

from hardwon.capture import inbox
from hardwon.core.lesson import Lesson
from hardwon.escalate import proposals
from hardwon.evidence import retention, staleness
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip

_ORDER = ("retire", "keep or retire", "accept", "gate", "edit", "promote", "demote", "stale")


class _Decision(NamedTuple):
    lesson: Lesson
    move: str
    why: str
    commands: list[list[str]]
    """The arguments of each command that would settle it."""


def suggest(workspace: Workspace) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """List the decisions to make, the most pressing first, and count what else waits in `review`.

    A lesson gets at most one: a flag outranks a proposal, which outranks being stale.
    """
    program = _program(workspace)
    awaiting = retention.awaiting_decision(workspace)
    found: dict[str, _Decision] = {}
    for lesson in staleness.stale(workspace):
        if not lesson.gate:  # a silent gate is doing its job
            found[lesson.id] = _Decision(
                lesson, "stale", lesson.why, [["retire", lesson.id], ["review", "--accept", lesson.id]]
            )
    for proposal in proposals.pending(workspace).values():
        lesson, commands = proposal.lesson, proposal.commands
        move = "gate" if proposal.to == "gate" else commands[0][0]
        why = proposal.reason + (". Narrow its trigger if those calls were fine, or else gate it" * (len(commands) > 1))
        found[lesson.id] = _Decision(lesson, move, why, commands)
    for lesson in awaiting:
        if lesson.why:
            found[lesson.id] = _flagged(workspace, lesson)
    ordered = sorted(
        found.values(), key=lambda each: (_ORDER.index(each.move), -each.lesson.occurrences, each.lesson.id)
    )
    suggested = [
        {"lesson": lesson.id, "move": move, "why": clip(why, 300)}
        | {"commands": [shlex.join(program + command) for command in commands]}
        for lesson, move, why, commands in ordered
    ]
    return suggested, {
        "unreviewed": sum(not lesson.reviewed for lesson in awaiting),
        "candidates": len(inbox.candidates(workspace)),
        "command": shlex.join([*program, "review"]),
    }


def _flagged(workspace: Workspace, lesson: Lesson) -> _Decision:
    accept = ["review", "--accept", lesson.id]
    retire = ["retire", lesson.id]
    quality, reason = retention.finding(workspace, lesson)
    if quality and lesson.why.endswith(reason):
        if quality == "bad":
            return _Decision(lesson, "retire", reason, [retire])
        return _Decision(lesson, "accept", reason, [accept])
    return _Decision(lesson, "keep or retire", lesson.why, [accept, retire])


def _program(workspace: Workspace) -> list[str]:
    """The start of a command that acts on this store and tenant."""
    words = ["hardwon"]
    if workspace.store and not workspace.database.is_remote:  # a server's URL may hold a password
        words += ["--store", workspace.store]
    if workspace.database.tenant:
        words += ["--tenant", workspace.database.tenant]
    return words
