"""Which errors could teach something, and when two of them are the same mistake."""

import re
from typing import NamedTuple

from hardwon.matching.signatures import GAP, anchors, contains, is_outage, masked, signature
from hardwon.text.words import clip, holds_any, stem

# These keys are not made of an error's words, and their colon keeps them apart from those that are.
RULE, HOOK, PATH, EARLIER_CD = "rule:", "hook:", "path:", "cd:"
_MISSING = "missing "
_ERROR_LENGTH = 160
# A failing test, or a slip in code just written: fixing that is the agent's task, and says nothing about next time.
_OF_THIS_TASK = (
    *("assertionerror", "assert ", "syntaxerror", "indentationerror", "taberror", "nameerror", "indexerror"),
    *("keyerror", "zerodivisionerror", "unboundlocalerror", "referenceerror", "notimplementederror", "recursionerror"),
    *("fail:", "failed ", "fail ", "--- fail", "expect(", "keyboardinterrupt"),
    *("(fail) ", "not ok ", "error: expect(", "assertion ", "assert.", "failure/error:", "expected: "),
    *("automatic merge failed", "conflict (", "error: could not apply", "nothing to commit", "no changes added"),
)
_MISSING_NAME = r"([\w.+-]+): command not found|No module named '?([\w.]+)"
_MISSING_MODULE = r"Cannot find (?:module|package) '([@\w][^']*)'"
_MISSING_PROGRAM = r"(?i)(?:locate|find) executable `?([\w.-]+)"
_VARIABLE = r"\b[A-Z][A-Z\d]*_[A-Z\d_]+\b|(?<=variable )[A-Z]{3,}\b|\b[A-Z]{3,}(?= is not set| must be set)"
_UNSET = ("missing", "not set", "unset", "required", "must be set", "not defined", "unbound", "not found", "keyerror")
_NO_SUCH_PATH = (
    *("no such file or directory", "does not exist", "did not match any file", "directory not found"),
    "unknown revision or path",
)
_NO_SUCH_NAME = (
    *("not found", "no such", "unknown", "unrecognized", "unexpected argument", "invalid", "illegal", "missing"),
    *("doesn't exist", "not exist", "is not a ", "no rule to", "not defined", "no module", "cannot find"),
    *("did you mean", "could not find", "can't open", "has no attribute", "unsupported", "bad option"),
)
_TEST_COUNT = r"(^|[,=:;] +)\d+ (fail|pass)(ed|ing)?\b"
_GO_ASSERTION = r"\S+_test\.go:\d+: .*\b(expected|want|got|should)\b"


class Mistake(NamedTuple):
    key: str
    error: str
    """The error less what varies, fit to be a trigger."""


def identify(line: str) -> Mistake | None:
    """Return the mistake that an error line shows, or None if no lesson could prevent that error."""
    if _is_of_this_task(line.lower()) and not (line.startswith("KeyError") and missing_name(line)):
        return None
    words = signature(line)
    if is_outage(words):
        return None
    # Whether the shell or Python noticed that something is missing, the mistake is the same.
    may_be_missing = "not found" in line or "No module" in line
    if may_be_missing and (missing := re.search(_MISSING_NAME, masked(line))):
        closing_quote = "'" if "named '" in missing[0] else ""
        return Mistake(_MISSING + (missing[1] or missing[2]), missing[0] + closing_quote)
    if "Cannot find" in line and (missing := re.search(_MISSING_MODULE, line)):
        return Mistake(_MISSING + missing[1], missing[0])
    error = _essence(line)
    error_words = signature(error)
    if len(error_words) <= 2 and not missing_name(error):
        return _with_subject(error, line) if error_words else None
    if not contains(words, error_words):
        return None  # as a trigger, it would not fire on the line that it came from
    return Mistake(" ".join(map(stem, error_words)), error)


def title(key: str, error: str) -> str:
    """Name a mistake for people."""
    for prefix, form in ((RULE, 'The rule "{}"'), (HOOK, "The commit hook {}"), (PATH, "{} does not exist")):
        if key.startswith(prefix):
            return form.format(key.removeprefix(prefix))
    if key == EARLIER_CD:
        return "A path that is wrong after an earlier cd"
    name = key.removeprefix(_MISSING)
    return f"{name} is missing" if key.startswith(_MISSING) and " " not in name else error


def missing_name(error: str) -> str:
    """Name the program, the module or the variable that the error says is not there, if it says that."""
    found = re.search(f"{_MISSING_NAME}|{_MISSING_MODULE}", masked(error)) or re.search(_MISSING_PROGRAM, error)
    if found:
        return next(filter(None, found.groups()))
    variable = re.search(_VARIABLE, error) if holds_any(error.lower(), _UNSET) else None
    return variable[0] if variable else ""


def is_missing_path(error: str) -> bool:
    return holds_any(error.lower(), _NO_SUCH_PATH)


def is_unknown_name(error: str) -> bool:
    """Whether it says that something which was named is not there, and not that it is there and failed."""
    return holds_any(error.lower(), _NO_SUCH_NAME)


def is_unknown_option(error: str) -> bool:
    return is_unknown_name(error) and holds_any(error.lower(), ("option", "flag", "argument", "switch"))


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
