"""Many files read as one, with progress."""

from collections.abc import Callable, Iterator
from pathlib import Path

from hardwon.transcripts.formats import read_runs
from hardwon.transcripts.log import RecordedRun

Progress = Callable[[int, int], None] | None
_MAX_PROBLEMS = 100


class Reading:
    """The runs in some files, and what could not be read."""

    def __init__(self, files: list[Path], progress: Progress, root: Path | None = None) -> None:
        self.files = files
        self._progress = progress
        self._root = root
        self._done = 0
        self._size = sum(file.stat().st_size for file in files)
        self._problems: list[str] = []
        self._unlisted = 0

    def __iter__(self) -> Iterator[RecordedRun]:
        for file in self.files:
            yield from read_runs(file, self._note, self._advance, self._root)

    def afresh(self) -> "Reading":
        """Read the same files once more, but for a pipe, which is used up."""
        return Reading([file for file in self.files if file.is_file()], None, self._root)

    @property
    def problems(self) -> list[str]:
        return self._problems + ([f"and {self._unlisted} more"] if self._unlisted else [])

    def _note(self, problem: str) -> None:
        if len(self._problems) < _MAX_PROBLEMS:
            self._problems.append(problem)
        else:
            self._unlisted += 1

    def _advance(self, size: int) -> None:
        self._done += size
        if self._progress:
            self._progress(self._done, self._size)
