"""Recognizes the work that puts a mistake right, which its own lesson must not hold up."""

from typing import TYPE_CHECKING

from hardwon.checks.history import live_history
from hardwon.core.lesson import Lesson
from hardwon.matching.edits.edit import Edit
from hardwon.matching.kind import Hit
from hardwon.matching.situation import Situation
from hardwon.matching.triggers import hits, looks_at_content

if TYPE_CHECKING:
    from hardwon.matching.shell.command import Command


def is_mending(hit: Hit, lesson: Lesson, situation: Situation, filed_at: float) -> bool:
    """Whether the hit is the agent mending a file. `filed_at` is when this run filed the lesson, if it did."""
    if not hit.path or not hit.holds_up:
        return False
    if hit.command and restores(hit.command):
        return True
    if not hit.line and looks_at_content(lesson):
        return _shrinks_an_offender(hit, lesson, situation)
    if hit.line:
        return hit.edit is not None and situation.history.undoes_own_edit(hit.edit, hit.text, hit.is_removed)
    # The person has just corrected what the agent did to this file.
    history = live_history(situation)
    return filed_at > 0 and filed_at >= history.turn_began and hit.path in history.written("run")


def restores(command: "Command") -> bool:
    """Whether it is git putting a file back as it was committed."""
    arguments = command.arguments
    if arguments.program.name not in ("git restore", "git checkout") or arguments.has("--source"):
        return False
    revisions = arguments.operands[1 : arguments.dashes] if arguments.dashes is not None else []
    return revisions in ([], ["HEAD"])


def _shrinks_an_offender(hit: Hit, lesson: Lesson, situation: Situation) -> bool:
    """Whether the file already had what it must not, and gets shorter: 900 lines come down to 500 in several edits."""
    edit = next(iter(hit.edits_in(situation)), None)
    if not edit or len(edit.added) >= len(edit.removed) or all(each.kind != "contains" for each in lesson.only):
        return False
    as_it_was = Situation(root=situation.root, edits=[Edit(edit.path, "", edit.old)], history=lambda: situation.history)
    return bool(hits(as_it_was, lesson, "action", "pause"))
