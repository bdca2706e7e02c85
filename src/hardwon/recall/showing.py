"""Which of the lessons that apply are shown now, and whether the action waits for them."""

import re

from hardwon.core.lesson import Lesson, Trigger
from hardwon.core.step import Step
from hardwon.matching.actions import effect
from hardwon.matching.triggers import ACTION_KINDS, Situation
from hardwon.recall.finder import Match
from hardwon.state.run_state import RunState
from hardwon.text.words import fingerprint

_MAX_SHOWINGS = 3
_FORBIDS_USE = (
    r"(?:never|not|n['’]t|avoid)(?: \w+,?){0,3} "
    r"(?:read|open|cat|print|view|look|grep|access|run|commit|add)(?:ing)?\b(?!-)"
)


def to_pause(state: RunState, step: Step, situation: Situation, matches: list[Match], limit: int) -> list[Lesson]:
    """Trusted lessons whose trigger is this very action, and that have not had their one pause.

    An agent may ask for several calls in one reply. Until it has seen the pause, its other calls are held too.
    """
    action = fingerprint(f"{step.tool} {step.command} {step.path}")
    waiting = [
        lesson
        for lesson, trigger, _ in matches
        if lesson.reviewed
        and trigger
        and trigger.kind in ACTION_KINDS
        and not is_harmless(step, lesson.rule, trigger, situation)
        and (lesson.id not in state.showings.paused or state.showings.unread.get(lesson.id, action) != action)
    ]
    due = waiting[:limit]
    for lesson in due:
        if lesson.id not in state.showings.paused:
            state.showings.paused.append(lesson.id)
            if step.call:  # without call ids, the caller gets each answer before it asks again
                state.showings.unread[lesson.id] = action
    # The ones that did not fit must not turn the repeated call back in their turn.
    state.showings.paused += [lesson.id for lesson in waiting[limit:] if lesson.id not in state.showings.paused]
    return due


def to_show(state: RunState, matches: list[Match], limit: int, corrected: bool = False) -> list[Lesson]:
    """Once a run, and again when the mistake comes back: its error after a success, or a new correction."""
    due = []
    # A trigger that lost out to others gets its turn later. Weaker matches of the text do not.
    for lesson, trigger, _ in (match for rank, match in enumerate(matches) if match.trigger or rank < limit):
        shown = state.showings.shown.get(lesson.id, [])
        relapsed = bool(shown and trigger and trigger.kind == "error") and any(
            record.number > shown[-1] and not record.failed for record in state.records
        )
        is_step = lesson.tier == "skill" and trigger is not None and trigger.kind == "skill"
        if not shown or is_step or (len(shown) < _MAX_SHOWINGS and (relapsed or corrected)):
            due.append(lesson)
    return due[:limit]


def is_harmless(step: Step, rule: str, trigger: Trigger, situation: Situation) -> bool:
    """A rule about a path is about changing it, unless it says otherwise. Agents read a file before they edit it."""
    if trigger.kind != "path" or re.search(_FORBIDS_USE, rule.lower()):
        return False
    return not situation.changes(trigger.value) if step.command else effect(step) == "look"
