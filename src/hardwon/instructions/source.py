"""Where an adopted rule is written, and whether it still is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hardwon.instructions.passages import Passage, checksum, context, passages_of
from hardwon.text.words import is_common, terms

MAX_PASSAGES = 12  # of one rule
_FORM = re.compile(r"(.+):(\d{1,9}) ([0-9a-f]{8})([0-9a-f]{8})")
_ALIKE = 0.5  # the share of a rule's telling words that makes a passage the likely edit of it


class Source(NamedTuple):
    file: str
    line: int
    """As it was when the rule was adopted. The checksum finds it again."""
    checksum: str
    context: str

    @classmethod
    def parse(cls, text: str) -> "Source | None":
        found = _FORM.fullmatch(text)
        return cls(found[1], int(found[2]), found[3], found[4]) if found else None

    @classmethod
    def of(cls, file: str, passages: list[Passage], scope: tuple[str, ...] = ()) -> "Source":
        return cls(file, passages[0].first, checksum(passages), context(passages, scope))

    def __str__(self) -> str:
        return f"{self.file}:{self.line} {self.checksum}{self.context}"

    def find_in(self, text: str) -> list[Passage]:
        """Find the rule's words in a version of its file. Empty if they are not there as they were."""
        return next(self._matches(text), [])

    def intact_in(self, text: str, scope: tuple[str, ...]) -> list[Passage]:
        """Find them only where all that bears on their meaning is the same too."""
        return next((each for each in self._matches(text) if context(each, scope) == self.context), [])

    def _matches(self, text: str) -> Iterator[list[Passage]]:
        passages = passages_of(text)
        starts = sorted(range(len(passages)), key=lambda start: abs(passages[start].first - self.line))
        windows = (passages[start : start + size] for start in starts for size in range(1, MAX_PASSAGES + 1))
        return (window for window in windows if checksum(window) == self.checksum)


def likely_edit(rule: str, text: str) -> Passage | None:
    """Suggest the passage that a rule, which is no longer there as it was, has become."""
    telling = {term for term in terms(rule) if not is_common(term)}
    shared = {each: len(telling.intersection(terms(each.text))) for each in passages_of(text)}
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best and shared[best] >= max(1, _ALIKE * len(telling)) else None
