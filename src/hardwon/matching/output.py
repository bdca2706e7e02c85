"""A call's output, cut down to what is worth reading, and the terms in which it is read."""

import re
from typing import Literal

Status = Literal["passed", "failed", "unknown"]
CHECKS = ("test", "lint", "build", "format", "check")
"""The purposes of commands whose result is a verdict on the work."""

_EDGE = 4_000  # errors and summaries are at the start or the end of a long output
_ERROR_OPENINGS = ("error", "fatal:", "traceback (", "exception", "mcp error", "failed", "invalid ")


def plain(output: str) -> str:
    """Remove terminal colours."""
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", output) if "\x1b" in output else output


def is_clipped(output: str) -> bool:
    """Whether `head_and_tail` drops its middle."""
    return len(output) > 2 * _EDGE


def head_and_tail(output: str) -> str:
    """Remove colours, and the middle of a long output."""
    if is_clipped(output):
        head, tail = output[:_EDGE], output[-_EDGE:]
        whole_lines = (head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail)
        output = "\n".join(whole_lines)
    return plain(output).replace("\r\n", "\n").replace("\r", "\n")


def is_exception(line: str) -> bool:
    """Whether the line is an exception's name and message, as in the last line of a traceback."""
    if line.startswith("E "):  # pytest's margin
        line = line[1:].lstrip()
    name, colon, _ = line.partition(":")
    owner, _, last = name.rpartition(".")
    is_class_name = last.isalnum() and last[0].isupper() and not last.isupper()
    if not is_class_name or " " in name or "Warning" in last:
        return False
    if last.endswith(("Error", "Exception")) and last != "Error":
        return True
    return bool(colon) and owner.islower() and owner.replace(".", "_").isidentifier()


def opens_with_error(output: str) -> bool:
    """Whether it starts as an error message does. Where a source gives no status, that may be the only sign."""
    return output[:200].lstrip().lower().startswith(_ERROR_OPENINGS)
