"""A change that fixed an error, and what commands and tools share in recognizing one."""

from typing import TYPE_CHECKING, NamedTuple

from hardwon.matching.actions import effect_of_tool
from hardwon.matching.mistakes import is_unknown_name
from hardwon.matching.signatures import signature
from hardwon.state.call import CallRecord
from hardwon.text.words import code_span, words

if TYPE_CHECKING:
    from hardwon.matching.shell.command import Command


class Fix(NamedTuple):
    key: str
    advice: str
    direct: bool
    """The error itself points at this change."""
    failed: str = ""
    worked: str = ""
    run_first: str = ""
    """The line that it says to run before trying again."""
    form: str = ""
    """For a fix to an argument's form, JSON of the tool, the parameter, and the bad and the good value's shape."""


class Explanation(NamedTuple):
    reached: bool
    """Whether the success is at the goal that failed. If so the failure is over, explained or not."""
    fix: Fix | None = None


def writes_files(record: CallRecord) -> bool:
    return not record.command and effect_of_tool(record.tool, record.args) == "edit"


def is_editor(command: "Command") -> bool:
    """Whether it is there to edit files, as `sed -i` is. A formatter and `cp .env.example .env` are not."""
    return command.effect == "edit" and not command.purpose


def mentions(error: str, word: str) -> bool:
    """Whether the error mentions this word, outside the paths and ids that its signature ignores."""
    wanted = words(word)
    return bool(wanted) and f" {' '.join(wanted)} " in f" {' '.join(words(' '.join(signature(error))))} "


def renamed(error: str, before: list[str], after: list[str]) -> Fix | None:
    """Find a name that the error complains of, and that gave way to one like it: `cars` to `cars_data`."""
    if not is_unknown_name(error):
        return None  # `lint` failed where `lint:fix` passed, and both are there
    gone = [word for word in before if word not in after and len(word) > 2 and mentions(error, word)]
    pairs = [(old, new) for old in gone for new in after if new not in before]
    alike = [(old, new) for old, new in pairs if old.lower() != new.lower() and _likeness(old, new) >= 0.6]
    if not alike:
        return None
    old, new = max(alike, key=lambda pair: _likeness(*pair))
    return Fix(
        f"rename {old} {new}".lower(), f"the name is {code_span(new)}, not {code_span(old)}", mentions(error, new)
    )


def spans(items: list[str]) -> str:
    return " and ".join(map(code_span, items))


def _likeness(one: str, other: str) -> float:
    """Score how alike two names are: zero unless one holds the other, or they start alike, in the same case."""
    if one.isupper() != other.isupper():
        return 0
    from difflib import SequenceMatcher

    one, other = one.lower(), other.lower()
    ratio = SequenceMatcher(None, one, other).ratio()
    if one in other:
        return max(ratio, 0.6)
    return ratio if one[:3] == other[:3] or other in one else 0
