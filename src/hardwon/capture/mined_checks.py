"""A mined lesson earns a check from its own history, and loses it when the history proves it wrong.

Such a check pauses with no review, because the call would fail anyway.
"""

import json
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from hardwon.core.lesson import Lesson, Trigger
from hardwon.matching import mistakes, shapes
from hardwon.matching.actions import commands_in
from hardwon.matching.endings import file_name
from hardwon.matching.signatures import GAP
from hardwon.sanitize.secrets import REDACTED
from hardwon.state.run_state import RunState
from hardwon.store.mistakes import Failure, Recovery
from hardwon.store.traps import Trap
from hardwon.store.workspace import Workspace

if TYPE_CHECKING:
    from hardwon.matching.shell.command import Command

AT_START = Trigger("start", "")
_RUNS = 3


def suspect(failure: Failure) -> str:
    """Give the shape of the call that is to blame: up to the word that the error names, or else its whole head."""
    return _suspect(failure.call, failure.error)


def names_the_call(failure: Failure) -> bool:
    """Whether the error says that a word of the call is not there."""
    return any(_named_shape(command, failure.error) for command in commands_in(failure.call)[-1:])


@lru_cache(maxsize=256)  # most of a mistake's failures are alike
def _suspect(call: str, error: str) -> str:
    commands = commands_in(call)
    return (_named_shape(commands[-1], error) or shapes.name(commands[-1])) if commands else ""


def _named_shape(command: "Command", error: str) -> str:
    """Give the call up to the program, subcommand or option that the error says is not there, if it says that."""
    words = shapes.head(command)
    named = set(re.findall(r"[\w./:-]*\w", error))
    if words[0] == mistakes.missing_name(error):
        return words[0]
    if not mistakes.is_unknown_name(error):
        return ""
    for option in shapes.options(command):
        if option in named or (option.lstrip("-") in named and mistakes.is_unknown_option(error)):
            return " ".join([*shapes.owner_of_options(command), option])
    blamed = [number for number, word in enumerate(words) if number and word.removeprefix("-m ") in named]
    return " ".join(words[: blamed[-1] + 1]) if blamed else ""


def update(workspace: Workspace, trap: Trap, lesson: Lesson, failures: list[Failure], fix: Recovery | None) -> Lesson:
    """Note which call the trap is about, and give its lesson the check that it has earned, if it has."""
    if lesson.breaks and trap.shape:
        return lesson
    by_shape: dict[str, dict[str, str]] = defaultdict(dict)
    for failure in failures:
        by_shape[suspect(failure)].setdefault(failure.run, failure.call)
    by_shape.pop("", None)
    if not by_shape:
        return lesson
    shape = max(by_shape, key=lambda each: len(by_shape[each]))
    first = commands_in(fix.run_first)[-1:] if fix else ()
    trap.shape, trap.needs = shapes.checksum(shape), shapes.step(first[0]) if first else 0
    may_change = lesson.status == "active" and not lesson.reviewed and not workspace.settings.frozen
    if not may_change or len(by_shape[shape]) < _RUNS or _is_refuted(workspace, trap):
        return lesson
    if not _is_the_calls_fault(trap, next(each for each in failures if suspect(each) == shape), fix):
        return lesson
    if checked := _with_check(lesson, shape, list(by_shape[shape].values()), fix):
        workspace.lessons.save(checked, f"earned a check: it failed in {len(by_shape[shape])} runs")
    return checked or lesson


def _is_the_calls_fault(trap: Trap, failure: Failure, fix: Recovery | None) -> bool:
    """Most errors are about how things stood: from another folder, or on another branch, the same call works."""
    if trap.mistake == mistakes.EARLIER_CD or trap.mistake.startswith(mistakes.HOOK):
        return False
    return bool(fix or mistakes.missing_name(failure.error)) or names_the_call(failure)


def would_fail(workspace: Workspace, state: RunState, lesson: Lesson, commands: "Sequence[Command]") -> bool:
    """Whether the history behind a mined check that has fired shows that this very call would fail."""
    if lesson.reviewed:  # `ran:` lapses at the next edit, but an install does not
        return not any(
            shapes.checksum(each.value) in state.mining.set_up for each in lesson.unless if each.kind == "ran"
        )
    trap = workspace.traps.of_lesson(lesson.id)
    if not trap or (trap.needs and trap.needs in (*state.mining.set_up, *map(shapes.step, commands))):
        return False
    if time.time() - trap.seen_at > workspace.settings.keep_days * 86_400:
        withdraw(workspace, trap, f"it was not needed for {workspace.settings.keep_days} days")
        return False
    doomed = next((each for each in commands if trap.shape in map(shapes.checksum, shapes.shapes_of(each))), None)
    if not doomed or _may_be_cured(state, trap, doomed, commands[: commands.index(doomed)]):
        return False
    trap.wake(time.time())
    workspace.traps.put(trap)
    return True


def _may_be_cured(state: RunState, trap: Trap, command: "Command", earlier: "Sequence[Command]") -> bool:
    """Whether the line or the run has done something that could end the error, and is not in its history."""
    if any(each.program != "cd" and (each.effect != "look" or command.runs_only_after(each)) for each in earlier):
        return True
    scripts = [each.words[0] for each in command.with_launched()]
    return not trap.needs and bool(state.mining.set_up or set(map(file_name, scripts)) & set(state.mining.edited))


def withdraw_if_refuted(workspace: Workspace, run: str, trap: Trap) -> None:
    if _is_refuted(workspace, trap) and withdraw(workspace, trap, "the call worked"):
        trap.quiet = trap.patience
        workspace.traps.put(trap)
        workspace.runs.add_notice(run, f"hardwon withdrew the check of lesson {trap.lesson}: the call worked.")


def withdraw(workspace: Workspace, trap: Trap, reason: str) -> bool:
    """Take the check off the trap's lesson, if it has one and no person has accepted it. Returns whether it did."""
    workspace.lessons.lock()
    lesson = workspace.lessons.get(trap.lesson)
    if not lesson or lesson.reviewed or not lesson.breaks:
        return False
    when = tuple(trigger for trigger in lesson.when if trigger.kind != "command")
    plain = lesson._replace(when=when or (AT_START,), only=(), unless=(), breaks=(), allows=(), remind=not when)
    workspace.lessons.save(plain, f"check withdrawn: {reason}")
    return True


def _is_refuted(workspace: Workspace, trap: Trap) -> bool:
    """Whether the call has ever worked, other than after the step that it needs."""
    worked = workspace.traps.worked_after([trap.shape])
    return trap.shape in worked and trap.needs not in worked[trap.shape]


def _with_check(lesson: Lesson, shape: str, calls: list[str], fix: Recovery | None) -> Lesson | None:
    """Write the check, with the real calls as its examples. None if the language cannot tell them apart."""
    from hardwon.lessonfile.drafts import sanitize_lesson
    from hardwon.matching import examples, validation

    if REDACTED in shape or GAP in shape:
        return None
    checked = lesson._replace(
        when=(*(each for each in lesson.when if each != AT_START), Trigger("command", shape)),
        breaks=tuple(dict.fromkeys(calls))[:_RUNS],
        remind=False,
    )
    if fix and (first := commands_in(fix.run_first)):
        step = shapes.name(first[-1])
        after_it = json.dumps({"command": calls[0], "ran": [fix.run_first]}, ensure_ascii=False)
        checked = checked._replace(unless=(Trigger("ran", step),), allows=(after_it,))
    elif fix and fix.worked:
        # `command:` sees through a launcher and an alias, which is just what such a fix changes.
        exception = Trigger("args", f"/^{re.escape(fix.worked.split()[0])}( |$)/")
        plain = checked._replace(allows=(fix.worked,))
        forms = [plain, plain._replace(unless=(exception,)), checked]
        checked = next(form for form in forms if form is checked or not examples.failures(form))
    checked = sanitize_lesson(checked)
    return None if validation.problem(checked) or examples.failures(checked) else checked
