"""What `init` finds for hardwon to start from, and the one command to run next."""

from pathlib import Path
from typing import Any, NamedTuple

from hardwon.cli.output import console
from hardwon.core.errors import InvalidInputError
from hardwon.hosts import HOST_FILES
from hardwon.instructions import finding
from hardwon.text.words import counted
from hardwon.transcripts.formats import count_sessions

_FILES_NAMED = 5


class FirstRun(NamedTuple):
    lines: dict[str, int]
    """Each instruction file's length, by its name."""
    sessions: int
    problems: list[str]

    @classmethod
    def of(cls, root: str) -> "FirstRun":
        try:
            files, problems = finding.find(root, HOST_FILES)
        except InvalidInputError as error:  # the hosts are wired by now, and that has worked
            files, problems = [], [str(error)]
        lines = {file.name: file.text.removesuffix("\n").count("\n") + 1 for file in files}
        return cls(lines, count_sessions(Path(root)), problems)

    @property
    def next_step(self) -> tuple[str, str]:
        """The command, and what it is for."""
        if self.lines:
            return "hardwon adopt", "turn those rules into checks"
        if self.sessions:
            return "hardwon learn", "see what keeps going wrong in those sessions"
        return 'hardwon remember "RULE"', "correct your agent as usual, or file a first lesson yourself"

    def to_json(self) -> dict[str, Any]:
        files = [{"name": name, "lines": lines} for name, lines in self.lines.items()]
        return {"instruction_files": files, "sessions": self.sessions, "next_command": self.next_step[0]}

    def show(self) -> None:
        console.print()
        for problem in _first_few(self.problems):
            console.print(f"Skipped: {problem}", style="yellow")
        names = _first_few([f"{name} ({counted(lines, 'line')})" for name, lines in self.lines.items()])
        files = counted(len(self.lines), "instruction file") if self.lines else "no instruction files"
        sessions = counted(self.sessions, "past session") if self.sessions else "no past sessions"
        console.print(f"Found {sessions} and {files}{': ' if names else ''}{', '.join(names)}.")
        command, purpose = self.next_step
        console.print(f"Next, {purpose}: {command}", style="bold")


def _first_few(items: list[str]) -> list[str]:
    return items[:_FILES_NAMED] + ([f"{len(items) - _FILES_NAMED:,} more"] if len(items) > _FILES_NAMED else [])
