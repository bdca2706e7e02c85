"""Fixes to shell commands. Either the command changed, or something was run ahead of it."""

import re
from collections.abc import Iterator

from hardwon.capture.fixes.fix import Explanation, Fix, names, spans, writes_files
from hardwon.capture.fixes.rewrites import quoting, rewrite, same_goal
from hardwon.matching import programs, shell
from hardwon.matching.shell import Command
from hardwon.matching.words import is_common, stem, words
from hardwon.run import Record

# These make an error go away by switching off what raised it. They work, and must never be taught.
_BYPASSES = frozenset(
    """
    sudo doas --force -f --force-with-lease --no-verify --insecure -k --break-system-packages --trusted-host --hard
    --no-check-certificate --ignore --deselect --skip-checks --no-gpg-sign --privileged --unsafe-perm --admin 777
    --ignore-errors --passwithnotests -dskiptests node_tls_reject_unauthorized=0 git_ssl_no_verify=true husky=0
    """.split()
)
_MAX_SET_UP = 3


def explain(failure: Record, between: list[Record], success: Record) -> Explanation:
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
    edited = any(map(writes_files, between)) or any(map(programs.edits, done))
    fix = next(_fixes(failure.error, failed, worked, done, edited), None)
    if not fix or bypasses(failure.command, success.command if fix.worked else fix.advice.replace("`", " ")):
        return Explanation(reached=True)
    return Explanation(True, fix._replace(failed=failed.source))


def bypasses(failed: str, later: str) -> bool:
    """Whether the later command adds a way round a safeguard."""
    new = set(later.lower().split()) - set(failed.lower().split())
    return not _BYPASSES.isdisjoint(new | {word.partition("=")[0] for word in new})


def _fixes(error: str, failed: Command, worked: Command, done: list[Command], edited: bool) -> Iterator[Fix]:
    """The likeliest cause first. If files were edited as well, only a change that the error points at can be it."""
    set_up = [command for command in done if _prepares(command, failed)]
    if blamed := [command for command in set_up if _answers(error, command)][-_MAX_SET_UP:]:
        # Had the command changed too, either change could be the cure.
        if failed.words[0] == worked.words[0] and failed.operands == worked.operands:
            yield _set_up_fix(blamed, direct=all(map(programs.installs, blamed)) or not edited)
    elif (fix := rewrite(error, failed, worked)) and (fix.direct or not edited):
        yield fix._replace(worked=worked.source)
    elif failed.words == worked.words and not edited and 0 < len(set_up) <= _MAX_SET_UP:
        is_missing = any(sign in error.lower() for sign in ("not found", "no module", "cannot find"))
        yield _set_up_fix(set_up, direct=is_missing and all(map(programs.installs, set_up)))


def _culprit(failure: Record) -> Command | None:
    """The command that the error names, else the last one that does real work."""
    commands = [command for command in shell.parse(failure.command) if command.program != "cd"]
    working = [command for command in commands if not programs.views(command) and not programs.edits(command)]
    named = [c for c in working + commands if re.search(rf"(^|[ /]){re.escape(c.program)}:", failure.error)]
    return next(iter(named or working[-1:] or commands[:1]), None)


def _prepares(command: Command, failed: Command) -> bool:
    """Could running it have changed the environment? Scripts of the agent's own are one-offs, whatever they did."""
    if programs.views(command) or programs.edits(command) or programs.test_runner(command):
        return False
    own_script = (programs.is_python(command) or command.program == "node") and len(command.operands) < 2
    return programs.installs(command) or not (own_script or command.words == failed.words)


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
    elif all(command.program in ("mkdir", "touch") for command in commands):
        key, direct = "create", False
    else:
        key = "first " + " ".join(sorted({" ".join([c.program, *c.operands[:1]]).split("/")[0] for c in commands}))
    return Fix(key, f"first run {spans([' && '.join(sources)])}, then try again", direct)
