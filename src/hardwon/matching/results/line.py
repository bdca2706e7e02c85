"""Weighs a shell line's exit status against its output, for each command of the line.

An exit status speaks only for the commands that can decide it. For the others, a tool's own summary is the best
evidence, then one of its faults, then a stray error near the end. With none of those, the result is unknown.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from hardwon.core.step import Step
from hardwon.matching.output import CHECKS, Status, head_and_tail, is_clipped, is_exception, opens_with_error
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
_PRINTERS = ("echo", "printf")


class ShellLine:
    """The commands of one call, with what came back."""

    def __init__(self, step: Step, commands: Sequence[Command]) -> None:
        self._step = step
        self._commands = _unwrapped(commands)
        self._text = head_and_tail(step.text).rstrip()
        self._line_count = step.text.count("\n") + 1
        self._running = [each for each in self._commands if each.effect != "look"]
        self._checks = [each for each in self._running if each.purpose in CHECKS][-_MAX_CHECKS:]
        self._lines = self._text.split("\n")
        if not self._checks:
            self._lines = self._lines[-_LAST_LINES:]  # further up, an ordinary program may be quoting anything
        self._shows_files = self._has_viewer()
        self._found = _thinned(find("\n".join(self._lines)))
        self._findings = self._credible(self._found)
        self._exit = self._exit_status()
        kinds = {finding.kind for finding in self._findings if finding.tool.purpose == "test"}
        is_whole = not is_clipped(step.text) and all(self._shown(each) == "all" for each in self._checks)
        self.ran_no_tests = kinds == {"empty"} and is_whole

    def status(self) -> Status:
        """Return how the call ended as a whole."""
        statuses = [self._status_of(check) for check in self._checks]
        if self._exit == "failed" or "failed" in statuses or self._output_shows_failure():
            return "failed"
        return "unknown" if "unknown" in statuses else "passed"

    def status_of(self, command: Command) -> Status:
        """Return how one command ended. A run that found no tests has not passed."""
        launchers = [each for each in self._commands if any(inner.bit == command.bit for inner in each.with_launched())]
        if not launchers:  # it runs a script, whose commands stand here in its place
            return self.status() if command.decides_status else "unknown"
        status = self._status_of(launchers[0])
        return "unknown" if status == "passed" and self.ran_no_tests and self._may_test(command) else status

    def tests(self) -> Status | Literal[""]:
        """Return how the tests ended, or nothing if there is no sign that any ran."""
        reports = [finding for finding in self._findings if finding.tool.purpose == "test"]
        all_good = any(each.is_good for each in reports) and not any(each.is_bad for each in reports)
        statuses = [self._status_of(check) for check in self._checks if check.purpose == "test"]
        if "failed" in statuses:
            # A task such as `npm test` may go on to lint, and fail there.
            lint_failed = any(each.is_bad and each.tool.purpose == "lint" for each in self._findings)
            return "unknown" if all_good and lint_failed else "failed"
        if self.ran_no_tests:
            return ""
        if statuses and "unknown" not in statuses:
            return "passed"
        status = self.status()
        if status == "failed" and any(each.is_bad for each in reports):
            return "failed"
        if statuses:
            return "unknown"
        if not any(each.is_good for each in reports):
            return ""
        return "passed" if status == "passed" else "unknown"

    # What the call as a whole shows

    def _exit_status(self) -> Status:
        step = self._step
        if step.ok is False or step.exit_code:
            return "unknown" if self._only_search_failed() else "failed"
        return "passed" if step.ok or step.exit_code == 0 else "unknown"

    def _only_search_failed(self) -> bool:
        """`pytest | grep FAILED` exits 1 when nothing has failed."""
        if len(self._commands) < 2 or self._step.exit_code not in (None, 1) or self._text.strip() not in ("", "0"):
            return False
        hidden = bool(self._checks) and not self._checks[-1].decides_status
        return hidden and self._commands[-2].piped and pipes.is_search(self._commands[-1])

    def _has_viewer(self) -> bool:
        """Whether the output also holds text from elsewhere, as after `make; cat old.log`."""
        written = {path for command in self._commands for path in command.writes}
        for position, command in enumerate(self._commands):
            is_filter = position > 0 and self._commands[position - 1].piped
            if command.effect != "look" or is_filter or command.writes or command.program in _PRINTERS:
                continue
            feeds_a_program = any(each.effect != "look" for each in pipes.filters_of(self._commands, position))
            shows_text = bool(command.reads) or command.program in ("git", "gh", "docker", "kubectl")
            if shows_text and not feeds_a_program and written.isdisjoint(command.words):
                return True
        return False

    def _credible(self, findings: Sequence[Finding]) -> list[Finding]:
        """Leave out what may come from a viewer."""
        if not self._shows_files:
            return list(findings)
        ours = [finding for finding in findings if self._owners(finding, self._checks)]
        is_mixed = any(each.is_good for each in ours) and any(each.is_bad for each in ours)
        return [] if is_mixed else ours

    def _output_shows_failure(self) -> bool:
        """Whether something failed that neither the exit status nor any one check accounts for."""
        if self._shows_files and not self._findings:
            return False
        hidden = [each for each in self._running if self._exit != "passed" or not each.decides_status]
        if hidden and any(map(self._stands, self._findings)):
            return True
        if self._checks and self._running[-1] in self._checks and self._status_of(self._running[-1]) == "passed":
            return False
        if self._crashed() or (not self._checks and self._script_says_it_failed()):
            return True
        if self._exit == "unknown" and opens_with_error(self._text) and not self._passed_after(0):
            return True
        return any(not each.decides_status for each in hidden) and self._has_stray_error()

    def _stands(self, finding: Finding) -> bool:
        """Whether it reports a failure that a later summary does not overrule."""
        if finding.kind != "fault":
            return finding.kind == "failed"
        later = [each for each in self._findings if each.line > finding.line and each.is_good]
        if len(self._checks) > 1:
            return not any(each.kind == "passed" and each.tool is finding.tool for each in later)
        # A compiler's error among tests that go on to pass is something that a test printed.
        was_logged = finding.tool.purpose != "test" and any(each.tool.purpose == "test" for each in later)
        return not was_logged and not any(each.kind == "passed" for each in later)

    def _script_says_it_failed(self) -> bool:
        return self._lines[-1].startswith("FAIL") or self._ends_with_failed_tests(self._findings)

    def _ends_with_failed_tests(self, findings: Sequence[Finding]) -> bool:
        """Whether a script has swallowed the exit status of its tests."""
        verdicts = [each for each in findings if each.tool.purpose == "test" and each.kind != "empty"]
        return bool(verdicts) and verdicts[-1].is_bad and not self._passed_after(verdicts[-1].line)

    def _crashed(self) -> bool:
        if self._shows_files:
            return False
        if is_exception(self._lines[-1]) and ("Traceback (most" in self._text or 'File "' in self._text):
            return True
        return any(map(_could_not_start, self._lines[-2:]))

    def _has_stray_error(self) -> bool:
        first = max(0, len(self._lines) - _LAST_LINES)
        errors = [number for number in range(first, len(self._lines)) if self._lines[number].startswith(_STRAY_ERRORS)]
        return bool(errors) and not self._shows_files and not self._passed_after(errors[-1])

    def _passed_after(self, line: int) -> bool:
        return any(finding.is_good and finding.line >= line for finding in self._findings)

    # What one command shows

    def _status_of(self, command: Command) -> Status:
        if command.decides_status and self._exit == "passed":
            swallowed = command.purpose in ("test", "check") and self._ends_with_failed_tests(self._own(command))
            return "failed" if swallowed else "passed"
        said = self._said_by(command)
        if not command.decides_status or said == "failed":
            return said
        if self._exit == "failed":
            return self._blame(command, said)
        # Some sources give a status only on failure, and some never do. No news is then good news.
        return "unknown" if self._shares_a_failure(command) and said != "passed" else "passed"

    def _blame(self, command: Command, said: Status) -> Status:
        """Decide whether the line's failure is this command's, as it need not be in `make test && git commit`."""
        position = self._position(command)
        piped_into = pipes.filters_of(self._commands, position)
        later = [each for each in self._commands[position + 1 + len(piped_into) :] if each.decides_status]
        if later and said == "passed":
            return "passed"
        earlier = [each for each in self._checks if each.decides_status and self._position(each) < position]
        if any(each.effect != "look" for each in later) or any(self._said_by(each) != "passed" for each in earlier):
            return "unknown"
        return "failed"

    def _said_by(self, command: Command) -> Status:
        """Read a command's result from the output alone."""
        own = self._own(command)
        if any(map(self._stands, own)):
            return "failed"
        shown = self._shown(command)
        if any(self._proves_pass(finding, command, shown) for finding in own):
            return "unknown" if self._shares_a_failure(command) else "passed"
        if self._has_the_last_word(command):
            opens_badly = self._exit == "unknown" and len(self._running) == 1 and opens_with_error(self._text)
            if opens_badly or self._crashed() or (not command.decides_status and self._has_stray_error()):
                return "failed"
        is_silent = not self._text and shown == "all" and self._exit != "failed" and not self._is_redirected()
        if is_silent and any(tool.silent for tool in _formats_of(command)):
            return "passed"
        return "unknown"

    def _has_the_last_word(self, command: Command) -> bool:
        """Whether an error in no known format, at the end of the output, can be put down to this command."""
        return self._running[-1:] == [command] and len(self._checks) <= 1

    def _shares_a_failure(self, command: Command) -> bool:
        """Whether a failure may be this command's as well as another's, and none is plainly another's."""
        suspects = [self._owners(finding) for finding in self._findings if self._stands(finding)]
        return any(command in owners for owners in suspects) and all(len(owners) != 1 for owners in suspects)

    def _proves_pass(self, finding: Finding, command: Command, shown: pipes.Shown) -> bool:
        purpose = finding.tool.purpose
        if not finding.is_good or (command.purpose == "test" and purpose not in ("test", "")):
            return False
        if shown == "all":
            return True
        if shown == "end":
            # What was cut just above a partial summary may be the count of failures.
            return finding.tool.sums_up and (finding.kind == "passed" or finding.line > 0)
        # Only the summary of the whole command will do: `make check` goes on after its linter has passed.
        is_whole = purpose in ("", command.purpose) or finding.tool in _formats_of(command)
        return finding.kind == "passed" and is_whole

    def _own(self, command: Command) -> list[Finding]:
        """Return the findings that are this command's, and the passes that it shares with as many commands."""
        own = []
        for finding in self._findings:
            owners = self._owners(finding, self._checks if command in self._checks else [*self._checks, command])
            if owners == [command] or (command in owners and finding.is_good and self._passes(finding) >= len(owners)):
                own.append(finding)
        return own

    def _passes(self, finding: Finding) -> int:
        return sum(each.tool is finding.tool and each.kind == finding.kind for each in self._findings)

    def _owners(self, finding: Finding, among: Sequence[Command] | None = None) -> list[Command]:
        """Return the commands that could have printed this line."""
        commands = self._checks if among is None else among
        if len(commands) == 1 and not self._shows_files:
            return list(commands)
        tools = [each.tool for each in self._found if each.line == finding.line]
        if named := [each for each in commands if any(tool in _formats_of(each) for tool in tools)]:
            return named
        fitting = [each for each in commands if _may_print(each, finding.tool)]
        unnamed = [each for each in fitting if not _formats_of(each)] or fitting
        return [each for each in unnamed if each.purpose != "format"] or unnamed

    def _shown(self, command: Command) -> pipes.Shown:
        if self._text.startswith("<persisted-output>"):  # the host gives only the start of a long output
            return "part"
        position = self._position(command)
        filters = list(pipes.filters_of(self._commands, position))
        if files := set((command, *filters)[-1].writes) - {"/dev/null"}:
            filters += [each for each in self._commands[position + 1 :] if not files.isdisjoint(each.reads)]
        return pipes.shown_by(filters, self._line_count)

    def _is_redirected(self) -> bool:
        return ">" in self._step.command.replace("2>&1", "")

    def _may_test(self, command: Command) -> bool:
        return command.purpose not in ("lint", "format", "build")

    def _position(self, command: Command) -> int:
        return next(position for position, each in enumerate(self._commands) if each is command)


@lru_cache(maxsize=2 * _MAX_CHECKS)
def _formats_of(command: Command) -> list[Format]:
    """Return the formats of the tool that it names, whatever launches that."""
    names = set()
    for each in command.with_launched():
        program = each.arguments.root.name
        names |= {program, " ".join([program, *each.arguments.operands[:1]])}
    return [tool for tool in FORMATS.values() if not names.isdisjoint(tool.programs)]


def _unwrapped(commands: Sequence[Command]) -> list[Command]:
    """Put a script's commands in place of its launcher, since the script may hide a status: `ssh ci 'make | tail'`."""
    found = []
    for command in commands:
        inner = _unwrapped(command.launched)
        is_script = len(inner) > 1 or any(each.decides_status != command.decides_status for each in inner)
        found += inner if is_script else [command]
    return found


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


def _may_print(command: Command, tool: Format) -> bool:
    if tool.purpose == "" or command.purpose in ("check", ""):
        return True
    return (command.purpose == "test") == (tool.purpose == "test")


def _could_not_start(line: str) -> bool:
    if line.startswith(_SHELLS) and holds_any(line.lower(), ("no such file", "not found", "permission denied")):
        return True
    return line.endswith("command not found") or "command not found: " in line or ": No module named " in line
