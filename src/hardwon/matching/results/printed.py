"""What a shell line printed, and which of its commands printed what.

A tool's own summary is the best evidence, then one of its faults, then a stray error near the end.
"""

from collections.abc import Sequence
from functools import lru_cache

from hardwon.core.step import Step
from hardwon.matching.output import CHECKS, Status, head_and_tail, is_clipped, is_exception
from hardwon.matching.results import pipes
from hardwon.matching.results.findings import Finding, find
from hardwon.matching.results.formats import FORMATS, Format
from hardwon.matching.shell.command import Command
from hardwon.text.words import holds_any

_MAX_CHECKS = 16  # these two bound the work of telling which command printed which line
_MAX_ALIKE = 8
_LAST_LINES = 12  # an error further up did not stop the program
_STRAY_ERRORS = ("error:", "error[", "Error:", "ERROR:", "ERROR  ", "fatal:", "npm error", "npm ERR!")
_SHELLS = ("bash:", "/bin/bash:", "sh:", "/bin/sh:", "zsh:", "(eval):")
_LOG_VIEWERS = ("git", "gh", "docker", "kubectl")  # when they only look, they show text without naming a file


class Printed:
    """A call's output, read without regard to its exit status."""

    def __init__(self, step: Step, commands: Sequence[Command]) -> None:
        self._step = step
        self._commands = commands
        self._line_count = step.text.count("\n") + 1
        self.checks = [each for each in commands if each.effect != "look" and each.purpose in CHECKS][-_MAX_CHECKS:]
        """The tests, linters and builds among the commands."""
        self.text = head_and_tail(step.text).rstrip()
        self._lines = self.text.split("\n")
        if not self.checks:
            self._lines = self._lines[-_LAST_LINES:]  # further up, an ordinary program may be quoting anything
        self.has_foreign_text = _has_viewer(commands)
        """Whether some of it comes from elsewhere, as after `make; cat old.log`."""
        self._all_findings = _thinned(find("\n".join(self._lines)))
        self.findings = self._without_foreign(self._all_findings) if self.has_foreign_text else self._all_findings
        self.test_reports = [finding for finding in self.findings if finding.tool.purpose == "test"]
        self.failures = [finding for finding in self.findings if finding.is_bad and not self._is_overruled(finding)]

    def ran_no_tests(self) -> bool:
        """Whether a runner found no tests, and nothing that was cut could say otherwise."""
        if {finding.kind for finding in self.test_reports} != {"empty"} or is_clipped(self._step.text):
            return False
        return all(self._shown(check) == "all" for check in self.checks)

    def said_by(self, command: Command) -> Status:
        """Return what the command's own lines say of how it ended."""
        if (echoed := self._echoed_status(command)) != "unknown":
            return echoed
        own = self._own(command)
        if any(finding in self.failures for finding in own):
            return "failed"
        shown = self._shown(command)
        if any(_proves_pass(finding, command, shown) for finding in own):
            return "unknown" if self.shares_a_failure(command) else "passed"
        return "passed" if shown == "all" and self._passed_in_silence(command) else "unknown"

    def shares_a_failure(self, command: Command) -> bool:
        """Whether a failure may be this command's as well as another's, and none is plainly another's."""
        suspects = [self._owners(finding, self.checks) for finding in self.failures]
        return any(command in owners for owners in suspects) and all(len(owners) != 1 for owners in suspects)

    def ends_with_failed_tests(self, command: Command | None = None) -> bool:
        """Whether the last word on the tests, of one command or of any, is that they failed."""
        findings = self._own(command) if command else self.findings
        verdicts = [each for each in findings if each.tool.purpose == "test" and each.kind != "empty"]
        return bool(verdicts) and verdicts[-1].is_bad and not self.has_pass(after=verdicts[-1].line)

    def ends_with_crash(self) -> bool:
        """Whether it ends in a traceback, a script's `FAIL`, or the shell's word that a program could not start."""
        if self.has_foreign_text:
            return False
        last = self._lines[-1]
        if is_exception(last) and holds_any(self.text, ("Traceback (most", 'File "')):
            return True
        return (last.startswith("FAIL") and not self.checks) or any(map(_could_not_start, self._lines[-2:]))

    def has_stray_error(self) -> bool:
        """Whether an error in no known format stands near the end, with no passing summary after it."""
        first = max(0, len(self._lines) - _LAST_LINES)
        errors = [number for number in range(first, len(self._lines)) if self._lines[number].startswith(_STRAY_ERRORS)]
        return bool(errors) and not self.has_foreign_text and not self.has_pass(after=errors[-1])

    def has_pass(self, after: int = 0) -> bool:
        return any(finding.is_good and finding.line >= after for finding in self.findings)

    def _echoed_status(self, command: Command) -> Status:
        """Read a status that the line printed for itself: `pytest; echo "exit=$?"` or `pytest && echo OK`."""
        later = [each for each in self._commands if each.bit > command.bit]
        for echo in [each for each in later if each.program == "echo" and not each.piped and not each.writes][:4]:
            text = " ".join(echo.words[1:])
            before, status, after = text.partition("$?")
            if not status and text and echo.runs_only_after(command) and text in self._lines:
                return "passed"
            # A status alone on its line could be any number that was printed, unless it is the very last.
            lines = self._lines if before or after else self._lines[-1:]
            if status and echo is later[0] and (before or after or echo is later[-1]) and command.is_awaited:
                codes = [line.removeprefix(before).removesuffix(after) for line in lines if line.startswith(before)]
                if codes := [code for code in codes if code.isdecimal()]:
                    return "passed" if codes[-1] == "0" else "failed"
        return "unknown"

    def _without_foreign(self, findings: Sequence[Finding]) -> list[Finding]:
        """Keep what a check of this line could have printed, unless that contradicts itself."""
        ours = [finding for finding in findings if self._owners(finding, self.checks)]
        contradicts = any(each.is_good for each in ours) and any(each.is_bad for each in ours)
        return [] if contradicts else ours

    def _is_overruled(self, failure: Finding) -> bool:
        """Whether a later summary shows that this failure was only something that a test printed."""
        later = [each for each in self.findings if each.line > failure.line and each.is_good]
        same_tool_passed = any(each.kind == "passed" and each.tool is failure.tool for each in later)
        is_alone = len(self.checks) <= 1
        if failure.kind == "failed":
            # A runner prints one summary, but a task or a loop may run it several times.
            runs_once = any(check.decides_status and failure.tool in _formats_of(check) for check in self.checks)
            return is_alone and runs_once and same_tool_passed
        if not is_alone:
            return same_tool_passed
        among_tests = failure.tool.purpose != "test" and any(each.tool.purpose == "test" for each in later)
        return among_tests or any(each.kind == "passed" for each in later)

    def _passed_in_silence(self, command: Command) -> bool:
        """Whether a tool such as `tsc` surely ran, into a pipe that would have shown any complaint."""
        if self.text or self._step.ok is False or ">" in self._step.command.replace("2>&1", ""):
            return False
        filters = pipes.filters_of(self._commands, command)
        return bool(filters) and filters[-1].decides_status and any(tool.silent for tool in _formats_of(command))

    def _own(self, command: Command) -> list[Finding]:
        """Return the findings that are this command's alone, and the passes of which each rival has one too."""
        rivals = self.checks if command in self.checks else [*self.checks, command]
        own = []
        for finding in self.findings:
            owners = self._owners(finding, rivals)
            alike = sum(each.tool is finding.tool and each.kind == finding.kind for each in self.findings)
            if owners == [command] or (command in owners and finding.is_good and alike >= len(owners)):
                own.append(finding)
        return own

    def _owners(self, finding: Finding, commands: list[Command]) -> list[Command]:
        """Return those of the commands that are most likely to have printed this line."""
        if len(commands) == 1 and not self.has_foreign_text:
            return commands
        tools = [each.tool for each in self._all_findings if each.line == finding.line]
        if named := [each for each in commands if any(tool in _formats_of(each) for tool in tools)]:
            return named
        fitting = [each for each in commands if _may_print(each, finding.tool)]
        tasks = [each for each in fitting if not _formats_of(each)] or fitting
        return [each for each in tasks if each.purpose != "format"] or tasks

    def _shown(self, command: Command) -> pipes.Shown:
        """Judge how much of the command's output is here, through its pipe or from the log that it wrote."""
        if self.text.startswith("<persisted-output>"):  # the host gives only the start of a long output
            return "part"
        filters = list(pipes.filters_of(self._commands, command))
        last = filters[-1] if filters else command
        if logs := set(last.writes) - {"/dev/null"}:
            filters += [each for each in self._commands if each.bit > last.bit and not logs.isdisjoint(each.reads)]
        return pipes.shown_by(filters, self._line_count)


def _proves_pass(finding: Finding, command: Command, shown: pipes.Shown) -> bool:
    purpose = finding.tool.purpose
    if not finding.is_good or (command.purpose == "test" and purpose not in ("test", "")):
        return False
    if shown == "all":
        return True
    if shown == "end":
        # What was cut just above a partial summary may be the count of failures.
        return finding.tool.sums_up and (finding.kind == "passed" or finding.line > 0)
    # Only the summary of the whole command will do: `make check` goes on after its linter has passed.
    is_whole = not purpose or finding.tool in _formats_of(command)
    return finding.kind == "passed" and is_whole


@lru_cache(maxsize=2 * _MAX_CHECKS)
def _formats_of(command: Command) -> list[Format]:
    """Return the formats of the tool that it names, whatever launches that."""
    names = set()
    for each in command.with_launched():
        program = each.arguments.root.name
        names |= {program, " ".join([program, *each.arguments.operands[:1]])}
    return [tool for tool in FORMATS.values() if not names.isdisjoint(tool.programs)]


def _may_print(command: Command, tool: Format) -> bool:
    if tool.purpose == "" or command.purpose in ("check", ""):
        return True
    return (command.purpose == "test") == (tool.purpose == "test")


def _has_viewer(commands: Sequence[Command]) -> bool:
    """Whether a command shows text that the line itself did not produce."""
    written = {path for command in commands for path in command.writes}
    for position, command in enumerate(commands):
        is_filter = position > 0 and commands[position - 1].piped
        shows_text = bool(command.reads) or command.program in _LOG_VIEWERS
        if command.effect != "look" or is_filter or not shows_text or not written.isdisjoint(command.reads):
            continue
        if all(each.effect == "look" for each in pipes.filters_of(commands, command)):
            return True
    return False


def _thinned(findings: Sequence[Finding]) -> list[Finding]:
    """Keep the last few of each tool and kind. A thousand failing tests say no more than one."""
    counts: dict[tuple[Format, str], int] = {}
    kept = []
    for finding in reversed(findings):
        key = (finding.tool, finding.kind)
        counts[key] = counts.get(key, 0) + 1
        if counts[key] <= _MAX_ALIKE:
            kept.append(finding)
    return kept[::-1]


def _could_not_start(line: str) -> bool:
    if line.startswith(_SHELLS) and holds_any(line.lower(), ("no such file", "not found", "permission denied")):
        return True
    return line.endswith("command not found") or "command not found: " in line or ": No module named " in line
