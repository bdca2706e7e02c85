"""A mistake that keeps coming back, fixed or not, becomes a trap: a line that is told before it happens again."""

import time
from collections import Counter

from hardwon.capture import mined_checks, mining
from hardwon.capture.vouching import Vouched
from hardwon.core.lesson import Lesson, Trigger
from hardwon.matching import mistakes, shapes
from hardwon.matching.actions import commands_in
from hardwon.matching.endings import glob_for
from hardwon.matching.signatures import GAP
from hardwon.recovery import sentences
from hardwon.store.mistakes import UNFIXED, Failure, Recovery
from hardwon.store.traps import OPENING, Trap
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip

_MOST_STEPS_IN_A_RUN = 3  # one bad run does not make a trap costly


def admit(workspace: Workspace, mistake: str, has_recurred: bool) -> list[Lesson]:
    """Bring the mistake's trap up to date, if it has earned one. Returns its lesson, if that is new."""
    table = workspace.mistakes
    vouched = Vouched(workspace, mistake)
    failures = [failure for failure in vouched.failures if failure.call]
    is_rule = mistake.startswith(mistakes.RULE)
    runs = Counter(failure.run for failure in failures)
    if len(runs) < 2 or not vouched.can_be_named:
        return []
    known = workspace.traps.get(mistake)
    if workspace.settings.frozen and not known:
        return []
    filed = table.lessons(mistake)
    recoveries = vouched.recoveries
    fix = next((fix for fix in recoveries if fix in filed), UNFIXED)
    worked = recoveries.get(fix) or next(iter(recoveries.values()), [])
    call = _typical_call(failures, is_rule)
    errors = [failure.error for failure in failures if failure.error] or [""]
    error = _typical_message(errors) if is_rule else errors[0]
    line = sentences.for_trap(mistake, call, error, worked[0].advice if worked else "", is_verified=fix != UNFIXED)
    lesson, is_new = next(iter(workspace.lessons.for_a_step([filed.get(fix, "")])), None), False
    if not lesson and not workspace.settings.frozen and _is_worth_telling(mistake, failures, len(runs)):
        lesson, is_new = mining.file(workspace, mistake, UNFIXED, _unfixed(mistake, call, error, line))
    if not lesson:
        return []
    if fix == UNFIXED and lesson.status == "superseded" and not lesson.reviewed and len(filed) == 1:
        workspace.lessons.save(lesson := lesson._replace(status="active"), "its fix was forgotten")
    if fix != UNFIXED and UNFIXED in filed:
        _give_way(workspace, filed[UNFIXED], lesson)
    mining.count_occurrences(workspace, mistake)

    trap = known or Trap(mistake)
    trap.lesson, trap.line, trap.place = lesson.id, line, call if is_rule else OPENING
    trap.cost = sum(min(count, _MOST_STEPS_IN_A_RUN) + 1 for count in runs.values()) + len(worked)
    if has_recurred or not known:
        trap.wake(time.time())
    if not is_rule and not mistake.startswith(mistakes.PATH):
        verified = worked[0] if worked and fix != UNFIXED else None
        trap.cure = _cure(verified) if verified else 0
        commands = [failure for failure in failures if failure.call not in vouched.tools]
        if vouched.tools.intersection(lesson.breaks):  # an earlier release took the tool for a program
            mined_checks.withdraw(workspace, trap, "it named a tool as a command")
        else:
            lesson = mined_checks.update(workspace, trap, lesson, commands, verified)
    workspace.traps.put(trap)
    return [lesson] if is_new else []


def _typical_call(failures: list[Failure], is_rule: bool) -> str:
    """Name as much of the call as most of the runs had in common."""
    by_run = {failure.run: failure for failure in failures}.values()
    calls = Counter(each.call if is_rule else mined_checks.suspect(each) or each.call for each in by_run)
    commonest, runs = calls.most_common(1)[0]
    if 2 * runs > len(by_run):
        return commonest
    starts = Counter(" ".join(call.split()[:2]) for call in calls.elements())
    return starts.most_common(1)[0][0]


def _typical_message(messages: list[str]) -> str:
    """One id may stand for many rules. Give the shortest of the messages that start as most do."""
    starts = Counter(message.partition(" ")[0] for message in messages)
    return min(messages, key=lambda message: (-starts[message.partition(" ")[0]], len(message)))


def _is_worth_telling(mistake: str, failures: list[Failure], runs: int) -> bool:
    """Whether a mistake with no verified fix will come again, and is more than the same words by chance."""
    error = failures[0].error
    if mistake.startswith(mistakes.PATH) or (mistake.startswith(mistakes.RULE) and GAP in mistake):
        return runs >= 3
    if mistake.startswith((mistakes.RULE, mistakes.HOOK)) or mistake == mistakes.EARLIER_CD:
        return True
    if mistakes.missing_name(error):
        return True
    commands = commands_in(failures[0].call)
    if not mistakes.is_unknown_option(error) and any(command.effect == "look" for command in commands):
        return False  # looking for something is how an agent finds out that it is not there
    if any(command.stdin or command.arguments.values("code") for command in commands):
        return False  # the code was written for this one call
    is_refused = mined_checks.names_the_call(failures[0])
    if GAP in error and mistakes.is_unknown_name(error) and not is_refused:
        return False  # what was not there is an id or a path, and another each time
    by_call: dict[str, set[str]] = {}
    for failure in failures:
        by_call.setdefault(mined_checks.suspect(failure) or failure.call, set()).add(failure.run)
    needed = 2 if mistakes.is_unknown_option(error) else 3
    is_a_tests_output = any(command.purpose == "test" for command in commands) and not is_refused
    return max(map(len, by_call.values())) >= needed + 2 * is_a_tests_output


def _unfixed(mistake: str, call: str, error: str, line: str) -> Lesson:
    """Its triggers say where it is told, and are for when a person accepts it. Until then the trap decides."""
    is_rule = mistake.startswith(mistakes.RULE)
    return Lesson(
        sentences.for_rule(line, call) if is_rule else line,
        category="convention",
        topic=clip(mistakes.title(mistake, error), 60),
        when=(Trigger("path", glob_for(call)) if is_rule else mined_checks.AT_START,),
        remind=True,
        origin="recovery",
        reviewed=False,
    )


def _give_way(workspace: Workspace, id: str, fixed: Lesson) -> None:
    """Close the lesson that said that no fix was verified."""
    unfixed = workspace.lessons.get(id)
    if unfixed and unfixed.status == "active" and not unfixed.reviewed:
        workspace.lessons.save(unfixed._replace(status="superseded"), f"replaced by {fixed.id}")


def _cure(recovery: Recovery) -> int:
    """Find what a call has in it only if it follows the fix."""
    if first := commands_in(recovery.run_first):
        return shapes.step(first[-1])
    failed = {mark for command in commands_in(recovery.failed) for mark in shapes.marks_of(command)}
    marks = [mark for command in commands_in(recovery.worked)[-1:] for mark in shapes.marks_of(command)]
    if recovery.fix.startswith("in "):
        marks.insert(0, recovery.fix)
    return shapes.checksum(next((mark for mark in marks if mark not in failed), "")) if set(marks) - failed else 0
