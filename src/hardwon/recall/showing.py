"""Which of the lessons that apply are shown now, and whether the action waits for them."""

from hardwon.lesson import Lesson
from hardwon.matching.triggers import ACTION_KINDS
from hardwon.matching.words import fingerprint, words
from hardwon.recall.finder import Match
from hardwon.run import RunState
from hardwon.step import Step

_MAX_SHOWINGS = 3
_READING = frozenset("read reading open opening cat print view look grep search access".split())


def to_pause(state: RunState, step: Step, matches: list[Match], limit: int) -> list[Lesson]:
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
        and not (trigger.kind == "path" and is_harmless_look(step, lesson.rule))
        and (lesson.id not in state.paused or state.unread.get(lesson.id, action) != action)
    ]
    due = waiting[:limit]
    for lesson in due:
        if lesson.id not in state.paused:
            state.paused.append(lesson.id)
            if step.call:  # without call ids, the caller gets each answer before it asks again
                state.unread[lesson.id] = action
    # The ones that did not fit must not turn the repeated call back in their turn.
    state.paused += [lesson.id for lesson in waiting[limit:] if lesson.id not in state.paused]
    return due


def to_show(state: RunState, matches: list[Match], limit: int, corrected: bool = False) -> list[Lesson]:
    """Once a run, and again when the mistake comes back: its error after a success, or a new correction."""
    due = []
    # A trigger that lost out to others gets its turn later. Weaker matches of the text do not.
    for lesson, trigger, _ in (match for rank, match in enumerate(matches) if match.trigger or rank < limit):
        shown = state.shown.get(lesson.id, [])
        relapsed = bool(shown and trigger and trigger.kind == "error") and any(
            record.number > shown[-1] and not record.failed for record in state.records
        )
        is_step = lesson.tier == "skill" and trigger is not None and trigger.kind == "skill"
        if not shown or is_step or (len(shown) < _MAX_SHOWINGS and (relapsed or corrected)):
            due.append(lesson)
    return due[:limit]


def is_harmless_look(step: Step, rule: str) -> bool:
    """Agents read a file before they edit it. The pause is kept for the edit, unless reading is what is wrong."""
    from hardwon.matching.actions import effect

    return effect(step) == "look" and _READING.isdisjoint(words(rule))
