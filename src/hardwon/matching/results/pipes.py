"""How much of a command's output is left after the commands that it is piped through."""

from collections.abc import Sequence
from typing import Literal

from hardwon.matching.shell.command import Command

Shown = Literal["all", "end", "part"]
"""`end` is enough to show any closing word of failure. A `part` may lack that."""

_PASS_ON = ("cat", "tee", "less", "more")
_FAILURES = ("fail", "failed", "failing", "failure", "failures")
_SEARCHES = ("grep", "egrep", "rg")


def filters_of(commands: Sequence[Command], command: Command) -> Sequence[Command]:
    """Return the commands that this one's output goes through."""
    position = commands.index(command)
    end = position
    while commands[end].piped and end + 1 < len(commands):
        end += 1
    return commands[position + 1 : end + 1]


def shown_by(filters: Sequence[Command], line_count: int) -> Shown:
    """Judge how much these filters let through, when that many lines came out."""
    shown: Shown = "all"
    for command in filters:
        if command.program in _PASS_ON:
            continue
        if command.program in ("head", "tail") and line_count < _line_limit(command):
            continue
        if command.program != "tail" and not _keeps_failures(command):
            return "part"
        shown = "end"
    return shown


def is_search(command: Command) -> bool:
    return command.program in _SEARCHES


def _line_limit(command: Command) -> int:
    """Return how many lines `head` or `tail` keeps, or 0 if it counts something else."""
    given = "".join(command.words[1:])
    count = given.removeprefix("--lines").removeprefix("=").removeprefix("-n").removeprefix("-") if given else "10"
    return int(count) if count.isdecimal() and len(count) < 9 else 0


def _keeps_failures(command: Command) -> bool:
    """Whether it is a search that only drops noise, or that asks for failures among other things."""
    if not is_search(command):
        return False
    letters = "".join(word for word in command.words if word.startswith("-") and not word.startswith("--"))
    alternatives = [each.strip("^()\\: ").lower() for word in command.words[1:] for each in word.split("|")]
    asks_for_failures = any(each in _FAILURES for each in alternatives)
    if "v" in letters:
        return not asks_for_failures
    return asks_for_failures and not any(letter in letters for letter in "comq")
