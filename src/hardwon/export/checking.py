"""The export's scan alone, for CI and pre-commit."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hardwon.core.errors import InvalidInputError
from hardwon.core.project import Project
from hardwon.core.settings import Settings
from hardwon.export.scanner import Scanner
from hardwon.export.sources import TOOLING, read_sources
from hardwon.sanitize.secrets import REDACTED


class Leak(NamedTuple):
    """Where something private is. It never holds the value, because CI logs are often public."""

    file: str
    line: int
    """0 when it is about the file's name, or the whole file."""
    kind: str
    note: str = ""

    def to_json(self) -> dict[str, Any]:
        return self._asdict()

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        note = f" ({self.note})" if self.note else ""
        return f"{place}: {self.kind}{note}"


def check(project: Project, settings: Settings, paths: list[Path]) -> list[Leak]:
    """Find what an export would replace in these files and folders. A file that it would leave out counts too."""
    if not paths:
        raise InvalidInputError("Name at least one file or folder to check.")
    sources, left_out = read_sources(paths)
    scanner = Scanner(project, settings)
    scanner.learn(source.text for source in sources)
    leaks = [leak for each in sources for leak in leaks_in(scanner, str(each.path), each.parts, each.text)]
    return leaks + [
        Leak(printable(scanner, file), 0, "unscanned", reason) for file, reason in left_out if reason != TOOLING
    ]


def leaks_in(scanner: Scanner, file: str, names: tuple[str, ...], text: str) -> Iterator[Leak]:
    """Find the leaks in one file: in the `names` on its path, then in its text."""
    file = printable(scanner, file)
    for name in names:
        for hit in scanner.scan(name):
            yield Leak(file, 0, hit.kind, "in its name")
    line = 1
    position = 0
    for hit in scanner.scan(text):
        line += text.count("\n", position, hit.start)
        position = hit.start
        yield Leak(file, line, hit.kind)


def printable(scanner: Scanner, file: str) -> str:
    """The file's path, with each name that holds a secret redacted."""
    names = file.encode(errors="replace").decode().split("/")
    return "/".join(REDACTED if any(hit.kind == "secret" for hit in scanner.scan(name)) else name for name in names)
