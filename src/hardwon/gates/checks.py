"""Whether a call ran a gate's check, and what that shows. hardwon only watches for the check, and never runs it."""

import re

from hardwon.core.step import Step
from hardwon.matching import old_shell as shell
from hardwon.matching import outputs, programs
from hardwon.matching.commands import runs
from hardwon.matching.old_shell import Command
from hardwon.state.call import CallRecord

_LAUNCHERS = (
    *((tool, "run") for tool in ("uv", "poetry", "pipenv", "pdm", "hatch")),
    *((tool, "exec") for tool in ("pnpm", "bundle", "npm")),
    *((python, "-m") for python in ("python", "python3")),
    *((tool,) for tool in ("npx", "bunx", "uvx", "bash", "sh")),
)
_FORMATTERS = frozenset({"format", "fmt", "black", "isort", "gofmt", "--fix", "--write"})


def unlaunched(command: Command) -> Command:
    """`pytest`, from `uv run pytest` or `.venv/bin/pytest`."""
    words = (command.program, *command.words[1:])
    while launcher := next((each for each in _LAUNCHERS if words[: len(each)] == each and words[len(each) :]), None):
        words = words[len(launcher) :]
    return command._replace(words=words)


def result(check: str, step: Step, record: CallRecord, commands: list[Command]) -> bool | None:
    """Whether the check passed in this call. None if it was not run, or the call's status does not say."""
    if not step.command:  # the check may be a tool
        return (
            not record.failed if check.lower() in (step.tool.lower(), step.tool.lower().rpartition("__")[2]) else None
        )
    position = _position(check, commands)
    if position is None or step.args.get("run_in_background"):
        return None
    ahead, after = _around(step.command.strip().rstrip(";"), commands[position])
    if record.failed:
        is_last = all(map(programs.views, commands[position + 1 :]))
        return False if is_last or outputs.tests_failed(step.text[-2_000:]) else None
    # In `check || true` and `check; echo done`, the call's success says nothing of the check's.
    hidden = re.search(r"\|\||;|\n|&(?!&)", after.replace("&&", "")) or _hides_status(ahead)
    return None if hidden or record.hollow else True


def guards(check: str, script: str, commands: list[Command], gated: Command) -> bool:
    """In `check && action`, the shell itself enforces the order."""
    position = _position(check, commands[: commands.index(gated)])
    if position is None:
        return False
    ahead, _ = _around(script, gated)
    before_check, between = _around(ahead, commands[position])
    return not re.search(r"[;|&\n]", between.replace("&&", "")) and not _hides_status(before_check)


def edits_after(check: str, step: Step, record: CallRecord, commands: list[Command]) -> bool:
    """Whether the call changed the project's files, after the check if it ran that too."""
    if not step.command:
        return record.effect == "edit" and not record.failed
    position = _position(check, commands)
    return any(map(_edits_project, commands if position is None else commands[position + 1 :]))


def _edits_project(command: Command) -> bool:
    command = command._replace(writes=tuple(path for path in command.writes if not path.startswith("/tmp/")))
    formats = not _FORMATTERS.isdisjoint(command.words) and "--check" not in command.words
    return (programs.edits(command) and command.program != "tee") or (formats and not programs.views(command))


def _position(check: str, commands: list[Command]) -> int | None:
    """Of the last real run of the check. If that is several commands, of the last of them, provided all are there."""
    position = None
    for wanted in shell.parse(check):
        real = [(n, each) for n, each in enumerate(commands) if not _only_pretends(each, wanted)]
        found = [n for n, each in real if runs(each, wanted) or runs(unlaunched(each), unlaunched(wanted))]
        if not found:
            return None
        position = found[-1]
    return position


def _only_pretends(command: Command, wanted: Command) -> bool:
    added = set(command.flags) - set(wanted.flags)
    pretending = {"--help", "-h", "--version", "--collect-only", "--co", "--no-run", "--list"}
    return bool(added & pretending) or (command.program == "make" and "-n" in added)


def _hides_status(ahead: str) -> bool:
    """Whether the command that follows may be skipped, or has its status turned round or thrown away."""
    return re.search(r"(\|\||!|\$\(|`)\s*$", ahead) is not None


def _around(script: str, command: Command) -> tuple[str, str]:
    """The shell's own syntax before and after the command. What is quoted is no part of that."""
    source = command.source.replace(" 2>&1", "")
    ahead, _, after = script.replace(" 2>&1", "").rpartition(source)
    return ahead, re.sub(r"""'[^']*'|"[^"]*\"""", "", after)
