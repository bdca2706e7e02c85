"""What `review` and `list --stale` would raise, each with the commands that settle it and one that says no."""

import shlex
from typing import Any, NamedTuple

from hardwon.capture import inbox
from hardwon.core.lesson import Lesson
from hardwon.curate import review
from hardwon.escalate import proposals
from hardwon.evidence import retention, staleness
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip

_ORDER = ("retire", "keep or retire", "accept", "gate", "edit", "promote", "demote", "stale")
_KEEP, _DECLINE, _DROP = "No, keep it, and do not ask again", "No, and do not ask again", "No, retire it"


class _Decision(NamedTuple):
    lesson: Lesson
    move: str
    why: str
    proposal: proposals.Proposal | None = None


def suggest(workspace: Workspace, limit: int) -> tuple[list[dict[str, Any]], int, dict[str, Any]]:
    """List the most pressing decisions, count them all, and count what else waits in `review`.

    A lesson gets at most one: a flag outranks a proposal, which outranks being stale.
    """
    start = program(workspace)
    in_question = review.in_question(workspace)
    found: dict[str, _Decision] = {}
    for lesson in staleness.stale(workspace):
        if not lesson.gate:  # a silent gate is doing its job
            found[lesson.id] = _Decision(lesson, "stale", lesson.why)
    for id, proposal in proposals.pending(workspace).items():
        move = "gate" if proposal.to == "gate" else proposal.commands[0][0]
        found[id] = _Decision(proposal.lesson, move, proposal.reason, proposal)
    for lesson in in_question:
        if lesson.pending:  # only `review` asks whether it belongs in this checkout
            found.pop(lesson.id, None)
        elif lesson.why:
            found[lesson.id] = _flagged(workspace, lesson)
    ordered = sorted(
        found.values(), key=lambda each: (_ORDER.index(each.move), -each.lesson.occurrences, each.lesson.id)
    )
    waiting = {
        "unreviewed": sum(not lesson.reviewed for lesson in in_question),
        "candidates": len(inbox.candidates(workspace)),
        "command": f"{start} review",
    }
    return [_worded(each, start) for each in ordered[:limit]], len(ordered), waiting


def _flagged(workspace: Workspace, lesson: Lesson) -> _Decision:
    quality, reason = retention.finding(workspace, lesson)
    if quality and lesson.why.endswith(reason):
        return _Decision(lesson, "retire" if quality == "bad" else "accept", reason)
    return _Decision(lesson, "keep or retire", lesson.why)


def _worded(decision: _Decision, start: str) -> dict[str, Any]:
    lesson, move, why, proposal = decision
    choices = [{"label": label, "command": f"{start} {shlex.join(words)}"} for label, words in _choices(decision)]
    yes = [choice["command"] for choice in choices[:-1]]
    if proposal and proposal.has_both_remedies:
        why += ". Narrow its trigger if those calls were fine, or else gate it"
    keep, retire = f"{start} review --accept {lesson.id}", f"{start} retire {lesson.id}"
    commands = {"stale": [retire, keep], "keep or retire": [keep, retire]}.get(move, yes)
    return {"lesson": lesson.id, "move": move, "why": clip(why, 300), "commands": commands, "choices": choices}


def _choices(decision: _Decision) -> list[tuple[str, list[str]]]:
    """List the answers, each with its command's arguments. The last says no."""
    id, proposal = decision.lesson.id, decision.proposal
    accept, decline = ["review", "--accept", id], ["review", "--decline", id]
    if proposal:
        labels = ("Narrow it", "Gate it") if proposal.has_both_remedies else ("Yes",)
        no = (_DECLINE, decline) if decision.lesson.reviewed else (_DROP, ["retire", id])
        return [*zip(labels, proposal.commands, strict=True), no]
    if decision.move == "accept":
        return [("Yes", accept), (_DROP, ["retire", id])]
    if not decision.lesson.reviewed and decision.move != "stale":
        return [("Keep it in the lessons file", accept), (_DROP, ["retire", id])]
    return [("Retire it", ["retire", id]), (_KEEP, decline)]


def program(workspace: Workspace) -> str:
    """The start of a command that acts on this store and tenant."""
    words = ["hardwon"]
    if workspace.store and not workspace.database.is_remote:  # a server's URL may hold a password
        words += ["--store", workspace.store]
    if workspace.database.tenant:
        words += ["--tenant", workspace.database.tenant]
    return shlex.join(words)
