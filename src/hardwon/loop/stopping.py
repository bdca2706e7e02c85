"""What lessons have to say when the agent is about to end its turn."""

from typing import TYPE_CHECKING

from hardwon.core.step import Advice, Step
from hardwon.loop.advisor import Advisor
from hardwon.recall import wording
from hardwon.store.index import NEEDS_BASELINE, SELF_REVIEW

if TYPE_CHECKING:
    from hardwon.recall.finder import Match

_MAX_REVIEWS = 10


def for_broken_lessons(advisor: Advisor, step: Step) -> Advice | None:
    """Hold the stop for a lesson that the turn has broken. One that may not hold it is told at the next turn."""
    if (matches := unmended(advisor, step)) is None:
        return None
    from hardwon.recall import showing

    situation = advisor.situation(step)
    holding = [match for match in matches if advisor.settings.pause and showing.may_turn_back(match.lesson)]
    to_tell = advisor.not_loaded([m for m in matches if m not in holding and not m.lesson.self_review], situation)
    advisor.state.checks.to_tell = [match.lesson.id for match in to_tell]
    due = showing.to_turn_back(advisor.settings, advisor.state, step, situation, holding)
    advice = advisor.turn_back(due, situation, wording.HOLD if advisor.works_on_files else wording.HOLD_REPLY)
    if not advice:
        return None
    advisor.held += [(step, lesson) for lesson in advice.lessons]
    return advice._replace(denied=True)


def unmended(advisor: Advisor, step: Step) -> "list[Match] | None":
    """Find the lessons that fire on the turn as it stands. None if this stop is not one to try them at."""
    if not _may_hold(advisor, step, "stop", NEEDS_BASELINE):
        return None
    from hardwon.recall import at_stop, showing

    situation = advisor.situation(step)
    matches = advisor.ungated(at_stop.broken(advisor.workspace, situation))
    matches = showing.without_mending(advisor.workspace, advisor.state, situation, matches)
    advisor.met += [(step, match) for match in matches]
    return matches


def for_self_review(advisor: Advisor, step: Step) -> Advice | None:
    """Ask the agent, once in a turn, to read its work against the reminders that a person has had to repeat."""
    if not advisor.settings.pause or not _may_hold(advisor, step, SELF_REVIEW):
        return None
    from hardwon.recall import at_stop

    situation = advisor.situation(step)
    asked = advisor.state.checks.reviews_asked
    touched = [] if asked else at_stop.to_review(advisor.workspace, situation)
    asked += [lesson.id for lesson in touched]
    due = [lesson._replace(why="self-review") for lesson in touched[:_MAX_REVIEWS]]
    lessons = advisor.open_trials(due, "task", "")
    lead = wording.REVIEW if advisor.works_on_files else wording.REVIEW_REPLY
    advice = advisor.advise(lessons, lead=lead, turns_back=True) if lessons else None
    return advice._replace(denied=True) if advice else None


def _may_hold(advisor: Advisor, step: Step, *needs: str) -> bool:
    """Whether the main agent can be sent back, and some lesson has one of these rows in the index."""
    is_open = advisor.settings.retrieval and step.ran and not advisor.state.agent
    return is_open and any(map(advisor.workspace.index.has, needs))
