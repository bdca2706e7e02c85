"""Which of the lessons that apply are shown now, and whether the agent is turned back for them."""

from hardwon.core.lesson import Lesson
from hardwon.core.settings import Settings
from hardwon.core.step import Step
from hardwon.matching import triggers
from hardwon.matching.situation import Situation
from hardwon.recall.finder import Match
from hardwon.state.run_state import RunState
from hardwon.store.workspace import Workspace
from hardwon.text.words import fingerprint

_MAX_SHOWINGS = 3


def may_turn_back(lesson: Lesson) -> bool:
    """Whether a person stands behind it or its calls have always failed, and it is more than a reminder."""
    return (lesson.reviewed or (lesson.origin == "recovery" and bool(lesson.breaks))) and not lesson.remind


def without_mending(workspace: Workspace, state: RunState, situation: Situation, matches: list[Match]) -> list[Match]:
    """Drop the hits in which the agent is putting a mistake right."""
    on_files = {
        lesson.id for lesson, hits, _ in matches if not lesson.remind and any(hit.path and hit.holds_up for hit in hits)
    }
    if not on_files:
        return matches
    from hardwon.checks.mending import is_mending

    filed_at = workspace.occurrences.times_in(state.run)
    left = []
    for match in matches:
        lesson = match.lesson
        if lesson.id not in on_files:
            left.append(match)
        elif hits := [hit for hit in match.hits if not is_mending(hit, lesson, situation, filed_at.get(lesson.id, 0))]:
            left.append(match._replace(hits=hits))
    return left


def to_turn_back(
    settings: Settings, state: RunState, step: Step, situation: Situation, matches: list[Match]
) -> list[Match]:
    """Pick the matches that a call or a stop is turned back for: a check's new violations, or a trigger's first match.

    Those past the limit count as turned back too, or the repeated call would be stopped in their turn.
    """
    due = []
    for match in matches:
        lesson = match.lesson
        hits = [hit for hit in match.hits if hit.holds_up]
        if not (hits and settings.pause and may_turn_back(lesson)):
            continue
        if lesson.is_check:
            from hardwon.checks.violations import take_new

            hits = take_new(state.checks, lesson, hits, situation)
        elif not _take_first_match(state, step, lesson):
            hits = []
        if hits:
            due.append(match._replace(hits=hits))
        elif step.kind == "action" and lesson.id not in state.checks.went_ahead:
            state.checks.went_ahead.append(lesson.id)
    due = due[: settings.max_lessons]
    for match in due:
        # Without call ids, the caller gets each answer before it asks again.
        if step.call and not match.lesson.is_check:
            state.showings.unread.setdefault(match.lesson.id, _action(step))
    return due


def to_show(state: RunState, matches: list[Match], limit: int, corrected: bool = False) -> list[Lesson]:
    """Pick the lessons that are due.

    Each is shown once a run, and again when its mistake comes back: its error after a success, or a new correction.
    """
    due, steps = [], set()
    # A trigger that lost out to others gets its turn later. Weaker matches of the text do not.
    for match in (match for rank, match in enumerate(matches) if match.trigger or rank < limit):
        lesson = match.lesson
        shown = state.showings.shown.get(lesson.id, [])
        event = triggers.kind_of(match.trigger).event if match.trigger else None
        has_worked_since = bool(shown) and any(each.number > shown[-1] and each.passed for each in state.records)
        relapsed = event == "error" and has_worked_since
        is_step = event == "skill" and lesson.tier == "skill"
        if is_step:  # a skill's steps are mandatory, so the limit leaves none out
            steps.add(lesson.id)
        if not shown or is_step or (len(shown) < _MAX_SHOWINGS and (relapsed or corrected)):
            due.append(lesson)
    return [lesson for rank, lesson in enumerate(due) if rank < limit or lesson.id in steps]


def _take_first_match(state: RunState, step: Step, lesson: Lesson) -> bool:
    """Whether the lesson is yet to have its one pause. From now on it has had it.

    An agent may ask for several calls in one reply. Until it has seen the pause, its other calls are held too.
    """
    showings = state.showings
    if lesson.id in showings.paused:
        return showings.unread.get(lesson.id, _action(step)) != _action(step)
    showings.paused.append(lesson.id)
    return True


def _action(step: Step) -> int:
    return fingerprint(f"{step.tool} {step.command} {step.path}")
