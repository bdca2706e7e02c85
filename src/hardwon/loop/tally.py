"""Records what came of the lessons that fired in one event. `evidence/account.py` adds these facts up.

It waits for the whole event, since a call that one lesson lets by may be turned back for another, or for another of
the files that it changes. It is imported only when a lesson has fired.
"""

from typing import TYPE_CHECKING

from hardwon.core.lesson import Lesson
from hardwon.core.step import OPENING, Step
from hardwon.loop.advisor import Advisor
from hardwon.text.words import fingerprint

if TYPE_CHECKING:
    from hardwon.matching.kind import Hit

_CALLS_KEPT = 5  # for each lesson, so that a wide trigger does not cost a write at every edit


def record(advisor: Advisor, steps: list[Step], is_turned_back: bool) -> None:
    checks = advisor.state.checks
    for step in steps:
        if step.kind == "stop" and step.ran and checks.open_stops:
            _settle_stops(advisor, is_turned_back)
        elif step.kind == "result" and step.ran and checks.open_calls:
            _settle_calls(advisor, step)
        elif step.kind == "action" and checks.open_calls:
            checks.open_calls.pop(_key(step), None)
    for step, lesson in advisor.held:
        _note_pause(advisor, step, lesson)
    for step, match in [] if is_turned_back else advisor.met:
        hits = [hit for hit in match.hits if hit.holds_up]
        # A check knows a violation, warned of or not. A mere trigger is gone ahead of only after its pause.
        if hits and (match.lesson.is_check or (match.lesson.id in checks.overruled and not match.lesson.remind)):
            _note_overruled(advisor, step, match.lesson, hits[0])
    # To write a waiver on the line after its pause is to insist.
    for step, id, hit in [] if is_turned_back else advisor.waived:
        for lesson in advisor.workspace.lessons.for_a_step([id] if id in checks.overruled else []):
            _note_overruled(advisor, step, lesson, hit)


def record_failures(advisor: Advisor) -> None:
    """Count each expression that failed, once in a run for each reason, and tell whoever runs the agent."""
    noted, run = advisor.state.checks.failures, advisor.state.run
    for id, reason in advisor.failed.items():
        if (checksum := fingerprint(f"{id} {reason}")) in noted:
            continue
        noted.append(checksum)
        for lesson in advisor.workspace.lessons.by_ids([id]):
            advisor.workspace.unchecked.add(run, lesson, reason)
        message = f"Lesson {id} could not be checked: {reason}."
        if advisor.host:
            advisor.workspace.runs.add_notice(run, f"hardwon: {message}")
        else:
            import logging

            logging.getLogger("hardwon").warning("%s", message)


def _note_pause(advisor: Advisor, step: Step, lesson: Lesson) -> None:
    """A call that is turned back has not happened. What holds a stop has, and is yet to be put right."""
    checks = advisor.state.checks
    checks.overruled.setdefault(lesson.id, [])
    if step.kind == "stop":
        checks.open_stops = list(dict.fromkeys([*checks.open_stops, lesson.id]))
        return
    if _can_prevent(lesson):
        advisor.workspace.runs.add_prevented(advisor.state.run, lesson)
    if not advisor.host and not step.call:  # hosts and adapters obey a pause, but an application's own loop need not
        checks.open_calls.setdefault(_key(step), []).append(lesson.id)


def _settle_calls(advisor: Advisor, result: Step) -> None:
    """The result of a call that was turned back shows that it ran, unless that result is our reason."""
    ids = advisor.state.checks.open_calls.get(_key(result), [])
    advisor.state.checks.open_calls = {}
    for lesson in advisor.workspace.lessons.for_a_step([] if OPENING in result.text else ids):
        _note_overruled(advisor, result, lesson, None)


def _settle_stops(advisor: Advisor, is_held: bool) -> None:
    """A lesson that held an earlier stop, and has nothing against this one, has been heeded."""
    checks = advisor.state.checks
    firing = {match.lesson.id for _, match in advisor.met} | {lesson.id for _, lesson in advisor.held}
    for lesson in advisor.workspace.lessons.for_a_step([id for id in checks.open_stops if id not in firing]):
        was_tried = lesson.status == "active" and (advisor.settings.retrieval or lesson.gate)
        if was_tried and _can_prevent(lesson):
            advisor.workspace.runs.add_prevented(advisor.state.run, lesson)
    checks.open_stops = [id for id in checks.open_stops if id in firing and is_held]


def _note_overruled(advisor: Advisor, step: Step, lesson: Lesson, hit: "Hit | None") -> None:
    noted = advisor.state.checks.overruled.setdefault(lesson.id, [])
    if len(noted) >= _CALLS_KEPT:
        return
    from hardwon.checks.places import offence

    text = offence(step, hit)
    if (checksum := fingerprint(f"{lesson.is_check} {text}")) not in noted:
        noted.append(checksum)
        advisor.workspace.runs.add_overruled(advisor.state.run, lesson, text)
        if lesson.is_check:
            advisor.workspace.evidence.withdraw_help(lesson.id, advisor.state.run)


def _can_prevent(lesson: Lesson) -> bool:
    """Whether what it fires on is known to be wrong: by its examples, or because a person has gated it."""
    return lesson.is_check or bool(lesson.gate)


def _key(step: Step) -> str:
    return f"{fingerprint(step.command or f'{step.tool} {dict(step.args)}'):x}"
