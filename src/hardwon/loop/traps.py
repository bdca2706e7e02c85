"""Tells the project's recurring mistakes ahead of time: as a run opens, or at the first edit of a kind of file."""

import os

from hardwon.core.lesson import Lesson
from hardwon.core.step import Advice, Step
from hardwon.loop.advisor import Advisor
from hardwon.matching.endings import ending_of
from hardwon.recall import wording
from hardwon.store.traps import OPENING, Trap

_MAX_TRAPS = 5
_MAX_RULES = 15


def at_opening(advisor: Advisor) -> Advice | None:
    if advisor.state.agent or advisor.settings.brief == "off":
        return None
    return _tell(advisor, OPENING, wording.TRAPS, _MAX_TRAPS)


def at_edit(advisor: Advisor, step: Step) -> Advice | None:
    situation = advisor.situation(step)
    for path in [step.path] if step.path else [path for role, path in situation.files if role == "write"]:
        ending = ending_of(path)
        is_first = ending and ending not in advisor.state.mining.told and situation.in_project(path)
        if is_first and (advice := _tell(advisor, ending, wording.rules_for(ending), _MAX_RULES)):
            return advice
    return None


def _tell(advisor: Advisor, place: str, heading: str, limit: int) -> Advice | None:
    """List a place's traps within their budget, once for each context."""
    workspace, mining = advisor.workspace, advisor.state.mining
    if not advisor.tells_traps or place in mining.told:
        return None
    mining.told.append(place)
    traps = [trap for trap in workspace.traps.awake(place, 2 * limit) if _still_stands(advisor, trap)][:limit]
    if not traps:
        return None
    lessons = {lesson.id: lesson for lesson in workspace.lessons.for_a_step([trap.lesson for trap in traps])}
    lines, shown = [], []
    left = wording.TRAP_TOKENS - wording.tokens(wording.wrap(heading))
    for trap in traps:
        lesson = lessons[trap.lesson]
        line = wording.trap(lesson.rule if lesson.reviewed else trap.line, lesson, advisor.tells_ids)
        is_told_anyway = lesson.reviewed and lesson.remind
        if is_told_anyway or lesson.id in advisor.state.showings.shown or wording.tokens(line) >= left:
            continue
        left -= wording.tokens(line) + 1  # a withheld line's room stays empty
        if _put_on_trial(advisor, lesson._replace(why=f"it keeps happening in {place or 'this project'}")):
            lines.append(line)
            shown.append(lesson)
            if trap.shape and trap.mistake not in mining.unresolved:
                mining.watched[trap.mistake] = [trap.shape, trap.cure]
    if not advisor.state.agent and place not in mining.aged:
        mining.aged.append(place)
        _age(advisor, place)
    advice = advisor.advise([], "\n".join([heading, *lines])) if lines else None
    return advice._replace(lessons=tuple(shown)) if advice else None


def _still_stands(advisor: Advisor, trap: Trap) -> bool:
    kind, _, path = trap.mistake.partition(":")
    return kind != "path" or not os.path.exists(os.path.join(advisor.workspace.project.root, path))


def _put_on_trial(advisor: Advisor, lesson: Lesson) -> bool:
    """Record the showing, and return whether a holdout lets it be shown."""
    is_shown = True
    if advisor.settings.holdout or any(advisor.variant):
        from hardwon.evidence.trials import begin_for_trap

        is_shown = begin_for_trap(advisor.workspace, advisor.state.run, lesson, advisor.variant)
    if not is_shown:
        advisor.withheld.append(lesson)
    advisor.state.showings.add(lesson.id, advisor.state.actions)
    advisor.note_showing(lesson)
    return is_shown


def _age(advisor: Advisor, place: str) -> None:
    for trap in advisor.workspace.traps.age(place):
        from hardwon.capture.mined_checks import withdraw

        withdraw(advisor.workspace, trap, f"it was not needed in {trap.patience} runs")
