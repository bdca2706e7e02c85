"""Finds the lines of an output in which a known tool reports a result."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from hardwon.matching.results.formats import FORMATS, Format

_LINE_LENGTH = 300  # a summary is short, and this bounds the work of every pattern
_LOG_LEVELS = ("error", "warn", "info", "debug", "fatal", "fail")
_CUES = [
    (cue, pattern, kind, tool)
    for tool in FORMATS.values()
    for kind, lines in tool.lines.items()
    for cue, pattern in lines.items()
]


class Finding(NamedTuple):
    line: int
    kind: str
    """A key of `Format.lines`."""
    tool: Format

    @property
    def is_bad(self) -> bool:
        return self.kind in ("failed", "fault")

    @property
    def is_good(self) -> bool:
        return self.kind in ("passed", "partly_passed")


@lru_cache(maxsize=2)  # a step is read more than once
def find(text: str) -> tuple[Finding, ...]:
    """Return what the tools say in a clipped output, in the order of its lines."""
    text += "\n"
    cued = [entry for entry in _CUES if entry[0] in text]
    if not cued:
        return ()
    lines = [line.strip()[:_LINE_LENGTH] for line in text.split("\n")]
    found = _matches("\n".join(lines), cued)
    if (bare := without_prefixes(lines)) != lines:
        for finding in _matches("\n".join(bare), cued):
            if finding not in found:
                # Behind a prefix, a summary is that of one task among several.
                found.append(finding._replace(kind="partly_passed") if finding.kind == "passed" else finding)
    return tuple(sorted(found, key=lambda finding: finding.line))


def without_prefixes(lines: list[str]) -> list[str]:
    """Remove the name that a task runner puts before each line of a task. The lines must be stripped."""
    labels = [line.partition(": ")[0] if ": " in line else "" for line in lines]
    times = Counter(labels)
    bare = []
    for line, label in zip(lines, labels, strict=True):
        first, _, rest = line.partition(" ")
        if _is_task_name(first):
            line = rest
        elif _is_package_and_task(label) and (label.startswith("@") or times[label] > 1):
            line = line.partition(": ")[2]
        elif rest.lstrip().startswith("|") and first[:1].isalpha() and first[-1].isdigit():
            line = rest.partition("|")[2]  # docker compose: `web-1  | `
        bare.append(line.strip())
    return bare


def _matches(text: str, cued: list[tuple[str, str, str, Format]]) -> list[Finding]:
    found = []
    for cue, pattern, kind, tool in cued:
        if pattern:
            starts = [match.start() for match in re.finditer(f"(?m)^(?:{pattern})", text)]
            numbers = [text.count("\n", 0, start) for start in starts]
        else:
            numbers = [number for number, line in enumerate(text.split("\n")) if line.startswith(cue)]
        found += [Finding(number, kind, tool) for number in numbers]
    return found


def _is_task_name(word: str) -> bool:
    """`[lint]` is how mise and concurrently name a task, and `web:lint:` is how turbo does."""
    if word.startswith("[") and word.endswith("]"):
        return len(word) > 2 and word[1].isalnum() and not word[1:].lower().startswith(_LOG_LEVELS)
    if not word.endswith(":"):
        return False
    tasks = word.split(":")[1:-1]
    return bool(tasks) and all(task[:1].isalpha() for task in tasks)


def _is_package_and_task(label: str) -> bool:
    """`packages/web lint` is how pnpm and bun name a task."""
    package, _, task = label.partition(" ")
    return bool(package) and task.islower() and " " not in task and not task.startswith(_LOG_LEVELS)
