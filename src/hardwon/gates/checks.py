"""Whether a call ran a gate's check, and what that shows. hardwon only watches for the check, and never runs it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hardwon.core.step import Step
from hardwon.matching.situation import Situation
from hardwon.state.call import CallRecord

if TYPE_CHECKING:
    from hardwon.matching.shell.command import Command

_GIT_TIMEOUT = 1.0


def result(check: str, step: Step, record: CallRecord, commands: "Sequence[Command]") -> bool | None:
    """Whether the check passed in this call. None if it was not run, or the call does not say."""
    if not step.command:  # the check may be a tool
        tool = step.tool.lower()
        is_the_check = check.lower() in (tool, tool.rpartition("__")[2])
        return record.passed if is_the_check and not record.unknown else None
    from hardwon.matching.results.reader import command_status  # not for the hook before a call to load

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
    if situation.command:
        last = max((run.bit for run in _last_runs(check, situation.commands)), default=0)
        edits = [command for command in situation.commands if command.effect == "edit" and command.bit > last]
        paths = [path for edit in edits for path in edit.writes or [edit.folder]]
    else:
        paths = [situation.path] if record.effect == "edit" and not record.failed else []
    places = [place for path in paths for place in situation.in_project(path) if not place.startswith(".git/")]
    # What an editing tool changes is the agent's work, and not worth starting git for.
    return bool(places) and not (situation.command and _are_ignored(places, situation.root))


def _are_ignored(paths: list[str], root: str) -> bool:
    """Whether git ignores all of them, as it does caches and build output."""
    if any(path == "." or path.startswith("/") for path in paths):
        return False
    from hardwon.core import git

    # A folder that has just been removed fits `dist/` only with its slash.
    asked = "".join(f"{path}\0{path}/\0" for path in paths)
    ignored = git.output(root, "check-ignore", "-z", "--stdin", stdin=asked, timeout=_GIT_TIMEOUT).split("\0")
    return {path.rstrip("/") for path in ignored}.issuperset(paths)


def _last_runs(check: str, commands: "Sequence[Command]") -> "list[Command]":
    """Find the last run of each of the check's commands. Nothing, unless all of them are there."""
    runs = _runs(check, commands)
    return [each[-1] for each in runs] if all(runs) else []


def _runs(check: str, commands: "Sequence[Command]") -> "list[list[Command]]":
    if not commands:
        return []
    from hardwon.matching.shell.search import runs_of_check

    return runs_of_check(commands, check)
