"""Whether a call ran a gate's check, and what that shows. hardwon only watches for the check, and never runs it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hardwon.core.step import Step
from hardwon.matching.results.reader import command_status
from hardwon.matching.situation import Situation
from hardwon.state.call import CallRecord

if TYPE_CHECKING:
    from hardwon.matching.shell.command import Command


def result(check: str, step: Step, record: CallRecord, commands: "Sequence[Command]") -> bool | None:
    """Whether the check passed in this call. None if it was not run, or the call does not say."""
    if not step.command:  # the check may be a tool
        tool = step.tool.lower()
        return not record.failed if check.lower() in (tool, tool.rpartition("__")[2]) else None
    statuses = {command_status(step, run) for run in _last_runs(check, commands)}
    if "failed" in statuses:
        return False
    return True if statuses == {"passed"} else None


def comes_first(check: str, commands: "Sequence[Command]", gated: "Command | None") -> bool:
    """Whether the shell itself runs the gated command only once the check has passed, as in `check && action`."""
    if not gated:
        return False
    runs = _runs(check, commands)
    return bool(runs) and all(any(map(gated.runs_only_after, each)) for each in runs)


def edits_after(check: str, situation: Situation, record: CallRecord) -> bool:
    """Whether the call changed the project's files, after the check if it ran that too."""
    if not situation.command:
        is_edit = record.effect == "edit" and not record.failed
        return is_edit and (not situation.path or situation.is_in_project(situation.path))
    last = max((run.bit for run in _last_runs(check, situation.commands)), default=0)
    edits = [command for command in situation.commands if command.effect == "edit" and command.bit > last]
    return any(_is_in_project(command, situation) for command in edits)


def _is_in_project(edit: "Command", situation: Situation) -> bool:
    return any(map(situation.is_in_project, edit.writes or [edit.folder]))


def _last_runs(check: str, commands: "Sequence[Command]") -> "list[Command]":
    """Find the last run of each of the check's commands. Nothing, unless all of them are there."""
    runs = _runs(check, commands)
    return [each[-1] for each in runs] if all(runs) else []


def _runs(check: str, commands: "Sequence[Command]") -> "list[list[Command]]":
    if not commands:
        return []
    from hardwon.matching.shell.search import runs_of_check

    return runs_of_check(commands, check)
