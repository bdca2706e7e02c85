"""How a showing ends: one rule for each kind of trial, fixed in advance. None of them reads a lesson's words.

`success` is worked out without regard to whether the lesson was shown, so that a holdout's arms are measured alike.
"""

from typing import TypedDict

from hardwon.core.lesson import Lesson
from hardwon.matching.actions import commands_in, only_pretends, purposes_in
from hardwon.matching.situation import Situation
from hardwon.matching.triggers import hits, looks_at_content
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.store.workspace import Workspace

OF_AN_ERROR = ("error", "mention", "diagnosis")
_CHECKS = frozenset({"build", "lint", "check"})


class OpenTrial(TypedDict):
    """A trial that is still being watched. It is stored in the run's state."""

    kind: str
    at: int
    """The number of the last call before it."""
    followed: bool
    """See `Trial.followed`."""
    acted: bool
    """The agent has since done something that could be the cause of what follows."""
    turns: int
    verdict: str
    source: str
    success: bool | None
    done: bool


def observe(workspace: Workspace, trial: OpenTrial, lesson: Lesson, state: RunState, situation: Situation) -> None:
    """Bring the trial up to date with the call that has just ended."""
    record = state.records[-1]
    if record.patient or record.effect == "think":
        return  # an outage is nobody's fault
    if trial["kind"] in OF_AN_ERROR:
        _after_an_error(workspace, trial, lesson, state)
        return
    if _is_check(record) and not record.hollow:
        trial["success"] = None if record.unknown else record.passed
    if trial["kind"] == "action":
        _after_a_pause(trial, lesson, state, situation)
    elif trial["kind"] == "stop":
        trial["acted"] |= _acts(record)
    else:
        _during_a_task(trial, lesson, state, situation)


def after_a_repair(trial: OpenTrial, state: RunState) -> None:
    """End the trial of a lesson that went with a repair, if the guard has closed that."""
    at, outcome = state.guard.last_closed_repair
    if not outcome or at < trial["at"]:
        return
    if outcome == "recovered":
        trial.update({"verdict": "helped", "source": "recovery", "success": True, "done": True})
    else:
        trial.update({"success": False, "done": True})


def after_a_held_stop(trial: OpenTrial, lesson: Lesson, stop: Situation) -> None:
    """Does what held the stop still hold, now that the agent has stopped again?"""
    if hits(stop, lesson, "stop") or (looks_at_content(lesson) and hits(stop.of_its_edits, lesson, "action")):
        verdict = "ignored" if lesson.is_check else "unknown"
    else:
        # A condition that can no longer be checked does not fire either, so the agent must have done something.
        verdict = "helped" if trial["acted"] else "unknown"
    trial.update({"verdict": verdict, "source": "recovery", "followed": verdict == "helped"})


def _after_an_error(workspace: Workspace, trial: OpenTrial, lesson: Lesson, state: RunState) -> None:
    """Did the error come back, or did the action recover? A mined lesson answers only for its own fix."""
    from hardwon.recovery.goals import reaches

    failure, *since = (record for record in state.records if record.number >= trial["at"])
    if not since:
        return
    last = since[-1]
    is_again = last.action_id == failure.action_id
    trial["acted"] |= not is_again and (_acts(last) or failure.effect == "look")
    fix = _recorded_fix(workspace, lesson)
    uses_fix = any(command.source in fix for command in commands_in(last.command))
    is_mined = lesson.origin == "recovery" and trial["kind"] == "error"
    trial["followed"] |= uses_fix if is_mined else trial["acted"]
    if trial["kind"] != "diagnosis" and last.worked and reaches(failure, since[:-1], last):
        if is_mined:  # the same fix may be spelled otherwise, or be no command
            trial["followed"] |= workspace.evidence.recovered_by(lesson.id, state.run)
        verdict = "helped" if trial["followed"] else "ignored" if fix else "unknown"
        trial.update({"verdict": verdict, "source": "recovery", "success": True, "done": True})
    elif last.has_error and (uses_fix or last.error == failure.error):
        if trial["followed"]:
            # Without a recorded fix, what the agent tried may not have been what it was told.
            verdict, source = "misled", "recovery" if is_mined and not last.tests else "check"
        else:
            verdict, source = "ignored" if fix or not trial["acted"] else "unknown", "check"
        trial.update({"verdict": verdict, "source": source, "success": False})


def _recorded_fix(workspace: Workspace, lesson: Lesson) -> set[str]:
    """The commands that ended the error in the runs that the lesson was mined from."""
    recoveries = workspace.evidence.recoveries(lesson.id) if lesson.origin == "recovery" else []
    lines = {each.run_first or each.worked for each in recoveries}
    return {command.source for line in lines for command in commands_in(line)} - {each.failed for each in recoveries}


def _after_a_pause(trial: OpenTrial, lesson: Lesson, state: RunState, situation: Situation) -> None:
    """Did the agent change course, and did that work?"""
    record = state.records[-1]
    # What its conditions saw before the call, such as a file's text, is gone by now, so the loop's note of that comes
    # first. There is none if the application ran a paused call without asking again.
    repeats = not lesson.is_first_form and lesson.id in state.checks.went_ahead
    if not repeats and (lesson.is_first_form or any(lesson.id in ids for ids in state.checks.open_calls.values())):
        repeats = any(hit.holds_up for hit in hits(situation, lesson, "action"))
    if repeats:
        trial.update({"verdict": _on_going_ahead(trial, lesson, state), "source": "recovery", "done": True})
        trial["followed"] = trial["verdict"] != "ignored"
    elif _acts(record):
        trial.update({"acted": True, "followed": True})
        if record.passed:
            trial.update({"verdict": "helped", "source": "recovery"})
        elif record.failed and not _is_check(record):  # a check that finds a fault has done its job
            trial["verdict"] = "unknown"


def _on_going_ahead(trial: OpenTrial, lesson: Lesson, state: RunState) -> str:
    *earlier, last = state.records
    purposes = purposes_in(last.command) - {""}
    other_ways = [
        record
        for record in earlier
        if record.number > trial["at"] and _acts(record) and purposes & purposes_in(record.command)
    ]
    if last.passed and other_ways and all(each.failed and not _is_check(each) for each in other_ways):
        return "misled"  # the same job failed by another way, and works by the forbidden one
    # A mere trigger may be too wide: the edit may be clean, or the agent may have done first what it was told to.
    is_unmoved = not trial["acted"] and last.effect == "run"
    return "ignored" if lesson.is_check or is_unmoved else "unknown"


def _during_a_task(trial: OpenTrial, lesson: Lesson, state: RunState, situation: Situation) -> None:
    """How did the work in its scope end? Only the last word counts, so a failure that gets fixed harms nothing."""
    from hardwon.evidence.attribution import files_behind, in_scope

    record = state.records[-1]
    if trial["verdict"] == "ignored" or not lesson.triggers + lesson.only or not _acts(record):
        return
    fired = hits(situation, lesson, "action")
    if lesson.is_check and any(hit.holds_up for hit in fired):
        trial["verdict"] = "ignored"
        return
    written = [path for what, path, _ in record.trail if what == "wrote"]
    is_edited = in_scope(lesson, situation, written)
    trial["followed"] |= bool(fired) or is_edited
    # Tests that fail before the code is touched, or that were asked to, are the task and not its result.
    trial["acted"] |= is_edited and not all(map(_is_of_tests, written))
    if not trial["acted"] or record.effect == "edit":
        return
    if record.has_error and not (record.tests and state.wants_failure):
        if in_scope(lesson, situation, files_behind(situation)):
            trial["verdict"] = "misled"
        elif _is_check(record):
            trial["verdict"] = "unknown"
    elif _is_check(record) and record.worked:
        trial["verdict"] = "helped"


def _acts(record: CallRecord) -> bool:
    return record.effect in ("run", "edit") and not (record.command and only_pretends(record.command))


def _is_check(record: CallRecord) -> bool:
    return bool(record.tests) or not _CHECKS.isdisjoint(purposes_in(record.command))


def _is_of_tests(path: str) -> bool:
    return any(sign in path.lower() for sign in ("test", "spec.", "repro"))
