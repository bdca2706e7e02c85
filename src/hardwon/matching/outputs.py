"""What a call's output says: whether it failed, and the one line that names the error."""

import re

from hardwon.core.step import Step
from hardwon.matching.signatures import plain
from hardwon.text.words import holds_any

_EDGE = 4_000  # errors are at the start or the end of a long output
_LINE_LENGTH = 1_000
_ERROR_OPENINGS = ("error", "fatal:", "traceback (", "exception", "mcp error", "failed", "invalid ")
_TOOL_ERRORS = ("error:", "error[", "Error:", "ERROR:", "fatal:", "npm error", "npm ERR!", "make: ***", "BUILD FAILED")
_MEANT_TO_FAIL = (
    "should fail",
    "must fail",
    "to fail",
    "a failing test",
    "failing tests first",
    "reproduc",
    "tdd",
    "expect a fail",
)
_JSON_FAILURE = r'^[^\[]*?"(?:(?:success|ok)": ?false|error": ?(?:"[^"]|\{)|failed": ?[1-9]|status": ?"error")'
_REFUSALS = ("exceeds maximum", "does not exist", "not been read", "not found in file", "permission denied")
_NOTHING = ("no result", "no match", "nothing found", " 0 result", "no items", "no products", "no files found")
_STRONG_WORDS = ("error", "err!", "fatal", "not found", "no such", "no module named", "cannot ", "denied", "panic")
_WEAK_WORDS = (
    *("unknown", "unrecognized", "invalid", "missing", "failed", "can't", "could not", "unable", "not allowed"),
    *("not set", "required", "refused", "must ", "timed out", "unsupported", "illegal"),
)
_TESTS_FAILED = (
    r"(?m)^(?:=+ |Tests: +| *Tests +|test result: FAILED.*?)?(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)\b"
    r"|^FAILED\b|^FAIL\b|^DO \*NOT\* COMMIT"
)


def head_and_tail(output: str) -> str:
    """The output without colours, and without its middle if it is long."""
    if len(output) > 2 * _EDGE:
        head, tail = output[:_EDGE], output[-_EDGE:]
        output = f"{head.rpartition(chr(10))[0] or head}\n{tail.partition(chr(10))[2] or tail}"
    return plain(output)


def has_failed(step: Step) -> bool:
    """Exit codes lie in one direction (`pytest | tail`), and some sources give none, so the text counts too."""
    if step.ok is False or step.exit_code:
        return True
    text = head_and_tail(step.text).strip()
    if command := step.command:
        opens_with_error = step.ok is None and text[:20].lower().startswith(_ERROR_OPENINGS)
        hides_status = holds_any(command, ("| ", "; ")) and _reports_error(text)
        return not only_views(command) and (opens_with_error or hides_status or _ends_in_failure(text))
    if step.ok:
        return False
    if text.startswith("{"):
        return len(text) < 2_000 and re.search(_JSON_FAILURE, text) is not None
    is_message = len(text) < 500 and text[:1].isalpha()
    return text[:20].lower().startswith(_ERROR_OPENINGS) or (is_message and holds_any(text.lower(), _REFUSALS))


def only_views(command: str) -> bool:
    from hardwon.matching.shell.reader import parse

    return all(each.effect == "look" for each in parse(command))


def tests_failed(output: str) -> bool:
    cheap_sign = holds_any(output, ("failed", "FAIL", " error", "COMMIT"))
    return cheap_sign and re.search(_TESTS_FAILED, output) is not None


def meant_to_fail(text: str) -> bool:
    """Whether a person or an agent says that a test ought to fail."""
    return holds_any(text.lower(), _MEANT_TO_FAIL)


def ran_no_tests(output: str) -> bool:
    """Such a run exits 0 and proves nothing."""
    return holds_any(output[-400:], ("Ran 0 tests", "no tests ran", " 0 passed", "No tests found"))


def found_nothing(output: str) -> bool:
    return len(output) < 300 and holds_any(output.lower(), _NOTHING)


def error_line(output: str) -> str:
    """The last exception, else the first line that reads as an error, else the gist of a short message."""
    lines = [line[:_LINE_LENGTH].rstrip() for line in head_and_tail(output).splitlines() if line.strip()]
    if exceptions := [line.removeprefix("E ").strip() for line in lines if _is_exception(line)]:
        return exceptions[-1]
    telling = [line.strip() for line in lines if not _is_noise(line)]
    if announced := [line for line in telling if line.lower().startswith(("error:", "error ", "error[", "fatal:"))]:
        return announced[0]
    for markers in (_STRONG_WORDS, _WEAK_WORDS):
        for line in telling:
            if holds_any(line.lower(), markers):
                return line
    return max(telling, key=len) if telling and len(lines) <= 3 else ""


def _ends_in_failure(text: str) -> bool:
    last_lines = text.rsplit("\n", 6)[-6:]
    if _is_exception(last_lines[-1]) and ("Traceback (most" in text or 'File "' in text):
        return True
    if any(line.endswith("command not found") or ": No module named " in line for line in last_lines[-2:]):
        return True
    return tests_failed("\n".join(last_lines))


def _reports_error(text: str) -> bool:
    """Whether a compiler or package manager has said, near the end, that it failed."""
    lines = text.rsplit("\n", 12)[-12:]
    return any(line.startswith(_TOOL_ERRORS) or "): error TS" in line for line in lines)


def _is_exception(line: str) -> bool:
    name, colon, _ = (line[1:].lstrip() if line.startswith("E ") else line).partition(":")
    owner, _, last = name.rpartition(".")
    if not (last.isalnum() and last[0].isupper() and not last.isupper()) or " " in name or "Warning" in last:
        return False
    named_so = last.endswith(("Error", "Exception")) and last != "Error"
    return named_so or bool(colon and owner.islower() and owner.replace(".", "_").isidentifier())


def _is_noise(line: str) -> bool:
    lowered = line.strip().lower()
    if lowered.startswith(("npm err", "error code")):
        return len(lowered.split()) < 5 or lowered.split()[2] in ("code", "path", "syscall", "errno")
    return "warn" in lowered[:30] or lowered.startswith(("===", "___", "---", "at ", "throw ", "usage:", "collected "))
