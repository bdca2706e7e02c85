"""Many files read as one, with progress."""

from collections.abc import Callable, Iterator
from pathlib import Path

from hardwon.transcripts.formats import read_runs
from hardwon.transcripts.labels import Labels
from hardwon.transcripts.log import RecordedRun

Progress = Callable[[int, int], None] | None
_MAX_PROBLEMS = 100


class Reading:
    """The runs in some files, and what could not be read.

    `labels` names the field that holds each run's result. If no run has it, iterating raises InvalidInputError: before
    the first run, or for a pipe after the last.
    """

    def __init__(self, files: list[Path], progress: Progress, root: Path | None = None, labels: str = "") -> None:
        self.files = files
        self._labels = Labels(labels) if labels else None
        self._progress = progress
        self._root = root
        self._done = 0
        self._size = sum(file.stat().st_size for file in files)
        self._problems: list[str] = []
        self._unlisted = 0

    def __iter__(self) -> Iterator[RecordedRun]:
        if self._labels and all(file.is_file() for file in self.files):
            self._require_a_result(Labels(self._labels.field))
        for file in self.files:
            yield from read_runs(file, self._note, self._advance, self._root, self._labels)
        if self._labels:
            self._labels.require_some()

    def afresh(self) -> "Reading":
        """Read the same files once more, but for a pipe, which is used up."""
        files = [file for file in self.files if file.is_file()]
        return Reading(files, None, self._root, self._labels.field if self._labels else "")

    @property
    def problems(self) -> list[str]:
        unlisted = [f"and {self._unlisted} more"] if self._unlisted else []
        return self._problems + unlisted + (self._labels.problems if self._labels else [])

    def _require_a_result(self, labels: Labels) -> None:
        """Read as far as the first result, so that a misspelt field is refused before anything is learned."""
        runs = (run for file in self.files for run in read_runs(file, lambda _: None, None, self._root, labels))
        if all(run.success is None for run in runs):
            labels.require_some()

    def _note(self, problem: str) -> None:
        if len(self._problems) < _MAX_PROBLEMS:
            self._problems.append(problem)
        else:
            self._unlisted += 1

    def _advance(self, size: int) -> None:
        self._done += size
        if self._progress:
            self._progress(self._done, self._size)
