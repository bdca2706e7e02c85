"""Fixes to shell commands. Either the command changed, or something was run ahead of it."""

import re
from collections.abc import Iterator

from hardwon.matching import old_shell as shell
from hardwon.matching import programs
from hardwon.matching.old_shell import Command
from hardwon.recovery.fix import Explanation, Fix, names, spans, writes_files
from hardwon.recovery.rewrites import quoting, rewrite, same_goal
from hardwon.recovery.safeguards import bypasses
from hardwon.state.call import CallRecord
from hardwon.text.words import is_common, stem, words

# What a command that gets an environment ready is called. `docker ps` and `git fetch` are not, and only pass the time.
_SETTING_UP = frozenset(
    "export source . mkdir touch chmod cp ln make up start restart build generate migrate init login auth tidy "
    "download use activate submodule pull update install setup bootstrap seed venv create".split()
)
_MAX_SET_UP = 3


def explain(failure: CallRecord, between: list[CallRecord], success: CallRecord) -> Explanation:
    if quoted := quoting(failure.command, success.command):
        return Explanation(True, quoted)
    failed = _culprit(failure)
    attempt = shell.parse(success.command)
    matches = [n for n, command in enumerate(attempt) if failed and same_goal(failed, command, failure.error)]
    if not failed or not matches or re.search(r"\|\| *(true|:|echo)\b", success.command):
        return Explanation(reached=False)
    worked = attempt[matches[-1]]
    already = shell.parse(failure.command)
    done = [command for record in between if not record.failed for command in shell.parse(record.command)]
    done += [command for command in attempt[: matches[-1]] if command not in already]
    if moves := [command.operands[0] for command in done if command.program == "cd" and command.operands]:
        worked = worked._replace(folder=worked.folder or moves[-1])  # a host's shell stays where it was sent
    edited = any(map(writes_files, between)) or any(map(programs.edits, done))
    fix = next(_fixes(failure, failed, worked, done, edited), None)
    if not fix or bypasses(failure.command, success.command if fix.worked else " ".join(fix.advice.split("`")[1::2])):
        return Explanation(reached=True)
    return Explanation(True, fix._replace(failed=failed.source))


def _fixes(failure: CallRecord, failed: Command, worked: Command, done: list[Command], edited: bool) -> Iterator[Fix]:
    """The likeliest cause first. If files were edited as well, only a change that the error names can be it."""
    error = failure.error
    set_up = [command for command in done if _prepares(command, failed, error)]
    if blamed := [command for command in set_up if _answers(error, command)][-_MAX_SET_UP:]:
        # Had the command changed too, either change could be the cure. And a module that the agent has to create is
        # its own unfinished work.
        own_work = "no module named" in error.lower() and any(
            command.program in ("mkdir", "touch") for command in blamed
        )
        if failed.words[0] == worked.words[0] and failed.operands == worked.operands and not own_work:
            yield _set_up_fix(blamed, direct=all(map(programs.installs, blamed)) or not edited)
    elif fix := rewrite(error, failed, worked, edited):
        # Tests that pass under other flags are usually other tests.
        if fix.direct or not (edited or (failure.tests and fix.key.startswith("flags"))):
            yield fix._replace(worked=worked.source)
    elif failed.words == worked.words and not edited and 0 < len(set_up) <= _MAX_SET_UP:
        is_missing = any(sign in error.lower() for sign in ("not found", "no module", "cannot find"))
        yield _set_up_fix(set_up, direct=is_missing and all(map(programs.installs, set_up)))


def _culprit(failure: CallRecord) -> Command | None:
    """The command that the error names, else the last one that does real work."""
    commands = [command for command in shell.parse(failure.command) if command.program != "cd"]
    working = [command for command in commands if not programs.views(command) and not programs.edits(command)]
    named = [c for c in working + commands if re.search(rf"(^|[ /]){re.escape(c.program)}:", failure.error)]
    return next(iter(named or working[-1:] or commands[:1]), None)


def _prepares(command: Command, failed: Command, error: str) -> bool:
    if programs.views(command) or programs.edits(command) or programs.test_runner(command):
        return False
    recommended = len(command.words) > 1 and names(error, " ".join(command.words[:3]))
    sets_up = programs.installs(command) or not _SETTING_UP.isdisjoint(command.words[:4])
    return command.words != failed.words and (sets_up or recommended)


def _answers(error: str, command: Command) -> bool:
    """Whether it makes, installs or sets the thing that the error is about, or is the command that it recommends."""
    if len(command.words) > 1 and names(error, " ".join(command.words[:3])):
        return True
    subjects = [part for operand in command.operands for part in re.split(r"[/=<>\[]", operand)[:2]]
    return any(names(error, part) and not all(is_common(stem(word)) for word in words(part)) for part in subjects)


def _set_up_fix(commands: list[Command], direct: bool) -> Fix:
    sources = list(dict.fromkeys(command.source for command in commands))
    if all(map(programs.installs, commands)):
        key = "install"
    else:
        key = "first " + " ".join(sorted({" ".join([c.program, *c.operands[:1]]).split("/")[0] for c in commands}))
    return Fix(key, f"first run {spans([' && '.join(sources)])}, then try again", direct)
