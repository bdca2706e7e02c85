"""Which errors could teach something, and when two of them are the same mistake."""

import re
from typing import NamedTuple

from hardwon.matching.signatures import GAP, anchors, contains, is_outage, masked, signature
from hardwon.text.words import clip, stem

_MISSING = "missing "
_ERROR_LENGTH = 160
# A failing test, or a slip in code just written: fixing that is the agent's task, and says nothing about next time.
_OF_THIS_TASK = (
    *("assertionerror", "assert ", "syntaxerror", "indentationerror", "taberror", "nameerror", "indexerror"),
    *("keyerror", "zerodivisionerror", "unboundlocalerror", "referenceerror", "notimplementederror", "recursionerror"),
    *("fail:", "failed ", "fail ", "--- fail", "expect(", "keyboardinterrupt"),
    *("(fail) ", "not ok ", "error: expect(", "assertion ", "assert.", "failure/error:", "expected: "),
)
_MISSING_NAME = r"([\w.+-]+): command not found|No module named '?([\w.]+)"
_TEST_COUNT = r"(^|[,=:;] +)\d+ (fail|pass)(ed|ing)?\b"
_GO_ASSERTION = r"\S+_test\.go:\d+: .*\b(expected|want|got|should)\b"


class Mistake(NamedTuple):
    key: str
    error: str
    """The error less what varies, fit to be a trigger."""


def identify(line: str) -> Mistake | None:
    """Return the mistake that an error line shows, or None if no lesson could prevent that error."""
    if _is_of_this_task(line.lower()):
        return None
    words = signature(line)
    if is_outage(words):
        return None
    # Whether the shell or Python noticed that something is missing, the mistake is the same.
    may_be_missing = "not found" in line or "No module" in line
    if may_be_missing and (missing := re.search(_MISSING_NAME, masked(line))):
        closing_quote = "'" if "named '" in missing[0] else ""
        return Mistake(_MISSING + (missing[1] or missing[2]), missing[0] + closing_quote)
    error = _essence(line)
    error_words = signature(error)
    if len(error_words) <= 2:
        return _with_subject(error, line) if error_words else None
    if not contains(words, error_words):
        return None  # as a trigger, it would not fire on the line that it came from
    return Mistake(" ".join(map(stem, error_words)), error)


def title(key: str, error: str) -> str:
    """Name a mistake for people."""
    name = key.removeprefix(_MISSING)
    return f"{name} is missing" if key.startswith(_MISSING) and " " not in name else error


def _is_of_this_task(lowered: str) -> bool:
    if lowered.startswith(_OF_THIS_TASK) or "assertionerror" in lowered:
        return True
    # A hook pays for each pattern that it compiles, so a plain search comes first.
    if "_test.go:" in lowered and re.match(_GO_ASSERTION, lowered):
        return True
    return (" fail" in lowered or " pass" in lowered) and re.search(_TEST_COUNT, lowered) is not None


def _with_subject(error: str, line: str) -> Mistake | None:
    """Add what a short error was about. "Permission denied" alone could be about anything."""
    subjects = anchors(line.partition("[REDACTED]")[0].rpartition("sh: ")[2])
    if not subjects:
        return None
    error = f"./{subjects[-1]}: {error}"
    return Mistake(error.lower(), error)


def _essence(line: str) -> str:
    """Return the message, without who printed it or what it goes on to advise."""
    text = " ".join(masked(line.partition("[REDACTED]")[0]).split())
    text = re.sub(rf"^(?:\W*(?:{GAP}|\(eval\)|\w*sh|line|python[\d.]*)(?!\w)[\s:\])]*)+", "", text)
    text = re.sub(rf"{GAP}[ ,]{GAP}", GAP, text)
    sentences = re.split(r"(?<=[a-z')]\.) (?=[A-Z])", text)
    text = sentences[0] if len(sentences[0].split()) >= 4 else " ".join(sentences[:2])
    return clip(text, _ERROR_LENGTH).rstrip(f" :.{GAP}")
