"""What is kept of a finished call."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hardwon.core.step import Step, is_shell
from hardwon.matching.actions import effect_of_tool, name_words
from hardwon.text.words import fingerprint

_OF_A_PERSON = frozenset("id user customer account name email phone address card".split())


class CallRecord(NamedTuple):
    """A finished call, short and redacted. Of its output it has an error's line, and the fields that checks read."""

    number: int
    tool: str
    call: str = ""
    command: str = ""
    path: str = ""
    args: dict[str, str] = {}  # noqa: RUF012
    failed: bool = False
    error: str = ""
    hollow: bool = False
    """It ended well without doing its job, as a search or a test run that found nothing does."""
    effect: str = "run"
    action_id: int = 0
    output_id: int = 0
    patient: bool = False
    """It polls, pages or waits out an outage, so repeating it is right."""
    tests: str = ""
    """`passed`, `failed` or `unknown`, if it ran tests."""
    faults: int = 0
    novelty: str = ""
    """What it added, in the guard's judgement."""
    thought: str = ""
    excerpt: str = ""
    """The start and end of its output. This and `thought` are kept only when there is a judge to show them to."""
    unknown: bool = False
    """Nothing shows how it ended, so it has neither failed nor passed."""
    trail: Sequence[Sequence[str]] = ()
    """What it did that a check may ask about: see `matching.history.Deed`."""
    folder: str = ""
    """Where it began, from the project's root. Empty if that is the root, or outside it, or not known."""
    is_parallel: bool = False
    """Whether it is an edit that was sent along with the one before, and so is no second attempt."""
    fields: Mapping[str, object] = {}
    """What `cel:` conditions read of its arguments and its result: see `matching.cel.fields`."""
    not_text: Sequence[str] = ()
    """The arguments that were numbers, lists and the like."""
    gave: str = ""
    """A `WordSet` of its output. This and `not_text` are kept only for a tool's failure, and the calls after it."""

    @property
    def action(self) -> str:
        """The call on one line, for people."""
        return self.command or f"{self.tool}({', '.join(f'{name}={value}' for name, value in self.args.items())})"

    @property
    def is_on_a_file(self) -> bool:
        """Whether it is a call of a host's tool for reading, searching or editing files."""
        return not self.command and bool(self.path) and effect_of_tool(self.tool, self.args) in ("look", "edit")

    @property
    def is_of_a_shell(self) -> bool:
        """Whether it surely ran a shell line. Another tool's `command` may be one word, such as `reboot`."""
        return bool(self.command) and (is_shell(self.tool) or not self.command.isidentifier())

    @property
    def is_of_a_tool(self) -> bool:
        """Whether it is a call of neither a shell nor a tool for files."""
        return not self.command and not self.is_on_a_file

    @property
    def signature(self) -> str:
        """The call less the values that may be one customer's, and must not reach another's run."""
        hidden = self._personal_values
        args = (name if value in hidden else f"{name}={value}" for name, value in self.args.items())
        return self.command or f"{self.tool}({', '.join(args)})"

    @property
    def error_without_values(self) -> str:
        error = self.error
        for value in self._personal_values:
            error = error.replace(value, "…") if len(value) > 2 and " " not in value and not value.isalpha() else error
        return error

    @property
    def _personal_values(self) -> list[str]:
        """All that a tool was given, unless it only looks something up. Then its ids, and whom it is about."""
        looks = effect_of_tool(self.tool, self.args) == "look"
        return [value for name, value in self.args.items() if not looks or may_identify(name, value)]

    @property
    def arguments(self) -> str:
        return self.command or " ".join(self.args.values())

    @property
    def passed(self) -> bool:
        """Whether it is known to have ended well. A call that has not failed may only be unknown."""
        return not self.failed and not self.unknown

    @property
    def worked(self) -> bool:
        """Whether it passed and did its job."""
        return self.passed and not self.hollow

    @property
    def has_error(self) -> bool:
        """Whether it failed, and not merely by finding nothing, as `grep` does."""
        return self.failed and bool(self.output_id or self.effect != "look")


def checksum_of(call: Step) -> int:
    return fingerprint(f"{call.tool} {sorted(call.args.items(), key=lambda pair: str(pair[0]))}")


def may_identify(name: str, value: str) -> bool:
    digits = sum(map(str.isdigit, value))
    is_an_id = digits > 3 or (digits > 0 and " " not in value)
    return is_an_id or "@" in value or not _OF_A_PERSON.isdisjoint(name_words(name))
