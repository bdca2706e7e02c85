"""What `review` and `list --stale` would raise, each with the command that settles it."""

import shlex
from typing import Any

from hardwon.capture import inbox
from hardwon.core.lesson import Lesson
from hardwon.escalate import proposals
from hardwon.evidence import retention, staleness
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip

_ORDER = ("retire", "keep or retire", "accept", "gate", "promote", "demote", "stale")


def suggest(workspace: Workspace) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """At most one for each lesson, the most pressing first; and how much else waits in `review`."""
    program, awaiting = _program(workspace), retention.awaiting_decision(workspace)
    found: dict[str, tuple[Lesson, str, str, list[list[str]]]] = {}
    for lesson in (each for each in staleness.stale(workspace) if not each.gate):  # a silent gate is doing its job
        found[lesson.id] = lesson, "stale", lesson.why, [["retire", lesson.id]]
    proposed = proposals.pending(workspace)
    for lesson in workspace.lessons.by_ids(list(proposed)):
        to, reason = proposed[lesson.id]
        command = ["demote", lesson.id] if to == "advice" else ["promote", lesson.id, "--to", to]
        found[lesson.id] = lesson, "gate" if to == "gate" else command[0], reason, [command]
    for lesson in (each for each in awaiting if each.why):
        found[lesson.id] = lesson, *_flagged(workspace, lesson)
    ordered = sorted(found.values(), key=lambda each: (_ORDER.index(each[1]), -each[0].occurrences, each[0].id))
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


def _flagged(workspace: Workspace, lesson: Lesson) -> tuple[str, str, list[list[str]]]:
    accept, retire = ["review", "--accept", lesson.id], ["retire", lesson.id]
    quality, reason = retention.finding(workspace, lesson)
    if quality and lesson.why.endswith(reason):
        return ("retire", reason, [retire]) if quality == "bad" else ("accept", reason, [accept])
    return "keep or retire", lesson.why, [accept, retire]


def _program(workspace: Workspace) -> list[str]:
    """So that a pasted command acts on this store and tenant. A server's URL may hold a password, and is left out."""
    store = [] if not workspace.store or workspace.database.is_remote else ["--store", workspace.store]
    return ["hardwon", *store, *["--tenant", workspace.database.tenant] * bool(workspace.database.tenant)]
