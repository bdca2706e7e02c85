"""A change to one file, and the lines that it adds and removes."""

from collections import Counter
from functools import cached_property
from itertools import compress, count
from operator import ne
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hardwon.matching.shell.command import Command

MAX_FILE_SIZE = 1_000_000
Line = tuple[int, str]  # its number, from 1, and its text
_STYLE = str.maketrans("", "", "'\";,")
_BLOCK_START, _BLOCK_END = "<!-- hardwon:start ", "<!-- hardwon:end -->"


class Edit:
    """A line is added if the new text has it more often than the old, and removed if less often."""

    def __init__(
        self,
        path: str,
        old: str,
        new: str,
        *,
        is_new: bool = False,
        is_removal: bool = False,
        is_whole: bool = True,
        is_too_large: bool = False,
        knows_lines: bool = True,
        command: "Command | None" = None,
    ) -> None:
        self.path = path
        """From the project's root, or in full if it is outside."""
        self.is_too_large = is_too_large or max(len(old), len(new)) > MAX_FILE_SIZE
        """Whether its text is past the size that is checked. It then has no lines."""
        self.old = "" if self.is_too_large else _plain(old)
        self.new = "" if self.is_too_large else _plain(new)
        self.is_new = is_new
        """Whether there was no file at this path. One that was renamed has its earlier text as `old` all the same."""
        self.is_removal = is_removal
        self.is_whole = is_whole
        """False if the file could not be read, so that `old` and `new` are only the parts that the call quotes."""
        self.knows_lines = knows_lines
        """False if it overwrites a file whose text a recording lacks. It then seems to add and remove nothing."""
        self.command = command
        """The shell command that writes it, if one does."""
        self.may_be_restyled = False
        """Whether a formatter may have been over it, so that a line which differs only in style is not the agent's."""

    def __repr__(self) -> str:
        return f"Edit({self.path!r})"

    @cached_property
    def added(self) -> list[Line]:
        first, old, new = self._differing
        return _surplus(new, old, first)

    @cached_property
    def removed(self) -> list[Line]:
        first, old, new = self._differing
        return _surplus(old, new, first)

    @cached_property
    def line_counts(self) -> Counter[str]:
        """How often the new text has each line."""
        return Counter(lines_of(self.new))

    def only_restyles(self, line: str, is_removed: bool) -> bool:
        """Whether, style apart, the other side has this changed line's text as often, on however many lines."""
        old, new = self._without_style
        text = without_style(line)
        gained = new.count(text) - old.count(text)
        return bool(text) and (gained >= 0 if is_removed else gained <= 0)

    @cached_property
    def _without_style(self) -> tuple[str, str]:
        return without_style(self.old), without_style(self.new)

    @cached_property
    def _differing(self) -> tuple[int, list[str], list[str]]:
        """The number of the first line that differs, and both texts' lines from there to the last that does."""
        old, new = lines_of(self.old), lines_of(self.new)
        head = _alike(old, new)
        tail = _alike(old[head:][::-1], new[head:][::-1])
        return head + 1, old[head : len(old) - tail], new[head : len(new) - tail]


def lines_of(text: str) -> list[str]:
    """Split at line feeds alone, as git and editors number lines."""
    return text.removesuffix("\n").split("\n") if text else []


def without_style(text: str) -> str:
    """Drop what a formatter may change: spaces, line breaks, quotes, commas and semicolons."""
    return "".join(text.translate(_STYLE).split())


def _plain(text: str) -> str:
    """Drop what no rule is about: a BOM, carriage returns, and the text of hardwon's own block."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    before, _, rest = text.partition(_BLOCK_START)
    block, closed, after = rest.partition(_BLOCK_END)
    return before + "\n" * block.count("\n") + after if closed else text


def _alike(lines: list[str], others: list[str]) -> int:
    """Count the lines with which both begin."""
    return next(compress(count(), map(ne, lines, others)), min(len(lines), len(others)))


def _surplus(lines: list[str], others: list[str], first: int) -> list[Line]:
    """List the lines that are there more often than among the others."""
    if not others:
        return list(enumerate(lines, first))
    extra = Counter(lines) - Counter(others)
    # Of several alike, the new ones are those whose neighbours are new to them.
    known = set(_with_neighbours(others))
    places = [(near in known, -number, near[1]) for number, near in enumerate(_with_neighbours(lines), first)]
    found = []
    for _, negated, line in sorted(place for place in places if place[2] in extra):
        if extra[line]:
            extra[line] -= 1
            found.append((-negated, line))
    return sorted(found)


def _with_neighbours(lines: list[str]) -> list[tuple[str, str, str]]:
    return list(zip(["", *lines], lines, [*lines[1:], ""], strict=False))
