"""Counts what was left out of a file that was otherwise read, so that each cause is said once."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from hardwon.sanitize.storable import redact_and_clip
from hardwon.text.words import counted

Skip = Callable[[str, str], None]
"""Takes what was left out, as a singular noun, and the words that follow it."""

_MAX_CAUSES = 12


class Skips:
    def __init__(self, path: Path, on_problem: Callable[[str], None]) -> None:
        self.path = path
        self._on_problem = on_problem
        self._counts: Counter[tuple[str, str]] = Counter()

    def add(self, noun: str, why: str) -> None:
        is_listed = len(self._counts) < _MAX_CAUSES or (noun, why) in self._counts
        self._counts[(noun, why) if is_listed else ("item", "for other causes")] += 1

    def report(self) -> None:
        for (noun, why), count in self._counts.items():
            self._on_problem(f"{self.path}: {counted(count, noun)} {why}")
        self._counts.clear()


def unknown(kind: str) -> str:
    """The words for something whose kind, as the log names it, is not read."""
    return f"of a kind that is not read ({redact_and_clip(kind, 40)!r})"
