"""Weighs a shell line's exit status against what it printed.

The exit status speaks only for the commands that can decide it. For the others the output must, or they are unknown.
"""

from collections.abc import Sequence
from typing import Literal

from hardwon.core.step import Step
from hardwon.matching.output import Status, opens_with_error
from hardwon.matching.results import pipes
from hardwon.matching.results.printed import Printed
from hardwon.matching.shell.command import Command


class ShellLine:
    """The commands of one call, with what came back."""

    def __init__(self, step: Step, commands: Sequence[Command]) -> None:
        self._commands = _unwrapped(commands)
        self._running = [each for each in self._commands if each.effect != "look"]
        self._printed = Printed(step, self._commands)
        self._exit = self._exit_status(step)
        """Unknown if the source gives none."""
        self._checks = {check: self._judge(check) for check in self._printed.checks}
        self.ran_no_tests = self._printed.ran_no_tests()

    def status(self) -> Status:
        """Return how the call ended as a whole."""
        if self._exit == "failed" or "failed" in self._checks.values() or self._something_else_failed():
            return "failed"
        return "unknown" if "unknown" in self._checks.values() else "passed"

    def status_of(self, command: Command) -> Status:
        """Return how one command ended. A run that found no tests has not passed."""
        for outer in self._commands:
            if any(inner.bit == command.bit for inner in outer.with_launched()):
                status = self._judge(outer)
                break
        else:  # it launches a script, whose commands stand here in its place
            status = self.status() if command.decides_status else "unknown"
        is_hollow = self.ran_no_tests and command.purpose not in ("lint", "format", "build")
        return "unknown" if status == "passed" and is_hollow else status

    def tests(self) -> Status | Literal[""]:
        """Return how the tests ended, or nothing if there is no sign that any ran."""
        some_passed = any(report.is_good for report in self._printed.test_reports)
        some_failed = any(report.is_bad for report in self._printed.test_reports)
        statuses = {status for check, status in self._checks.items() if check.purpose == "test"}
        if self.ran_no_tests:
            return ""
        if "failed" in statuses and self._sets_work_aside():
            return "unknown"
        if "failed" in statuses:
            # A task such as `npm test` may go on to lint, and fail there.
            lint_failed = any(failure.tool.purpose == "lint" for failure in self._printed.failures)
            return "unknown" if some_passed and not some_failed and lint_failed else "failed"
        if statuses == {"passed"}:
            return "passed"
        if some_failed and self.status() == "failed":
            return "failed"
        if statuses:
            return "unknown"
        if some_passed:  # in a command that is not known to run tests
            return "passed" if self.status() == "passed" else "unknown"
        return ""

    def _sets_work_aside(self) -> bool:
        """Whether it tests the code as it was, as in `git stash && pytest; git stash pop`."""
        earlier = [each.arguments for each in self._commands if each.bit < self._printed.checks[-1].bit]
        stashes = [each for each in earlier if each.operands[:1] == ["stash"] and each.program.effect == "edit"]
        return bool(stashes) and stashes[-1].operands[1:2] not in (["pop"], ["apply"])

    def _exit_status(self, step: Step) -> Status:
        if step.ok is not False and not step.exit_code:
            return "passed" if step.ok or step.exit_code == 0 else "unknown"
        # `pytest | grep FAILED` exits 1 when nothing has failed.
        found_nothing = step.exit_code in (None, 1) and self._printed.text.strip() in ("", "0")
        for check in self._printed.checks[-1:]:
            filters = pipes.filters_of(self._commands, check)
            ends_in_search = bool(filters) and filters[-1].decides_status and pipes.is_search(filters[-1])
            if found_nothing and ends_in_search and not check.decides_status:
                return "unknown"
        return "failed"

    def _judge(self, command: Command) -> Status:
        if command.decides_status and self._exit == "passed":
            # A script may swallow the exit status of its tests.
            swallowed = command.purpose in ("test", "check") and self._printed.ends_with_failed_tests(command)
            return "failed" if swallowed else "passed"
        said = self._printed.said_by(command)
        is_only_suspect = self._running[-1:] == [command] and len(self._printed.checks) <= 1
        if said == "failed" or (said == "unknown" and is_only_suspect and self._has_error([command])):
            return "failed"
        if not command.decides_status:
            return said
        if self._exit == "failed":
            return self._blame(command, said)
        # Some sources give a status only on failure, and some never do. No news is then good news.
        return "unknown" if said == "unknown" and self._printed.shares_a_failure(command) else "passed"

    def _blame(self, command: Command, said: Status) -> Status:
        """Decide whether the line's failure is this command's, as it need not be in `make test && git commit`."""
        own_filters = pipes.filters_of(self._commands, command)
        deciding = [each for each in self._commands if each.decides_status and each not in own_filters]
        later = [each for each in deciding if each.bit > command.bit]
        if later and said == "passed":
            return "passed"
        if any(each.effect != "look" for each in later):
            return "unknown"
        earlier = [each for each in self._printed.checks if each.decides_status and each.bit < command.bit]
        return "failed" if all(self._printed.said_by(each) == "passed" for each in earlier) else "unknown"

    def _something_else_failed(self) -> bool:
        """Whether the output shows a failure that neither the exit status nor any one check accounts for."""
        printed = self._printed
        is_vouched_for = self._exit == "passed" and all(each.decides_status for each in self._running)
        if printed.failures and not is_vouched_for:
            return True
        if self._running and self._checks.get(self._running[-1]) == "passed":
            return False
        return self._has_error(self._running) or (not self._checks and printed.ends_with_failed_tests())

    def _has_error(self, commands: Sequence[Command]) -> bool:
        """Whether an error in no known format shows that one of these commands failed."""
        printed = self._printed
        if printed.has_foreign_text:
            return False
        if printed.ends_with_crash():
            return True
        if self._exit == "unknown" and opens_with_error(printed.text) and not printed.has_pass():
            return True
        return any(not each.decides_status for each in commands) and printed.has_stray_error()


def _unwrapped(commands: Sequence[Command]) -> list[Command]:
    """Put a script's commands in place of its launcher, since the script may hide a status: `ssh ci 'make | tail'`."""
    found = []
    for command in commands:
        inner = _unwrapped(command.launched)
        is_script = len(inner) > 1 or any(each.decides_status != command.decides_status for each in inner)
        found += inner if is_script else [command]
    return found
