"""A change that fixed an error, and what commands and tools share in recognizing one."""

from difflib import SequenceMatcher
from typing import NamedTuple

from hardwon.matching.signatures import signature
from hardwon.state.call import CallRecord
from hardwon.text.words import code_span, words

_WRITING = ("write", "edit", "patch", "replace", "create_file")


class Fix(NamedTuple):
    key: str
    advice: str
    direct: bool
    """The error itself points at this change."""
    failed: str = ""
    worked: str = ""


class Explanation(NamedTuple):
    reached: bool
    """Whether the success is at the goal that failed. If so the failure is over, explained or not."""
    fix: Fix | None = None


def writes_files(record: CallRecord) -> bool:
    return not record.command and any(word in record.tool.lower() for word in _WRITING)


def names(error: str, word: str) -> bool:
    """Whether the error mentions this word, outside the paths and ids that its signature ignores."""
    wanted = words(word)
    return bool(wanted) and f" {' '.join(wanted)} " in f" {' '.join(words(' '.join(signature(error))))} "


def renamed(error: str, before: list[str], after: list[str]) -> Fix | None:
    """A name that the error complains of gave way to one like it: `cars` to `cars_data`, `test` to `test:unit`."""
    gone = [word for word in before if word not in after and len(word) > 2 and names(error, word)]
    pairs = [(old, new) for old in gone for new in after if new not in before]
    alike = [(old, new) for old, new in pairs if old.lower() != new.lower() and _likeness(old, new) >= 0.6]
    if not alike:
        return None
    old, new = max(alike, key=lambda pair: _likeness(*pair))
    return Fix(f"rename {old} {new}".lower(), f"the name is {code_span(new)}, not {code_span(old)}", names(error, new))


def spans(items: list[str]) -> str:
    return " and ".join(map(code_span, items))


def _likeness(one: str, other: str) -> float:
    """Zero unless one holds the other or they start alike, and neither is a keyword in capitals."""
    if one.isupper() != other.isupper():
        return 0
    one, other = one.lower(), other.lower()
    ratio = SequenceMatcher(None, one, other).ratio()
    return max(ratio, 0.6) if one in other else ratio if one[:3] == other[:3] or other in one else 0
