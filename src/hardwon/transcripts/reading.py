"""Many files read as one, with progress."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from hardwon.transcripts.formats import read_whole_runs
from hardwon.transcripts.labels import Labels
from hardwon.transcripts.log import Log
from hardwon.transcripts.recorded_run import RecordedRun
from hardwon.transcripts.traces.pool import Pool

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
        self._done = self._owed = 0
        self._size = sum(file.stat().st_size for file in files)
        self._problems: list[str] = []
        self._unlisted = 0

    def __iter__(self) -> Iterator[RecordedRun]:
        if self._labels and all(file.is_file() for file in self.files):
            self.afresh()._require_a_result()
        yield from self._read()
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

    def _read(self) -> Iterator[RecordedRun]:
        with closing(Pool()) as pool:
            for file in self.files:
                advance = partial(self._advance_in_file, pool, pool.size)
                yield from read_whole_runs(Log(file, self._note, advance, self._root, self._labels, pool))
            start = self._done
            yield from pool.runs(
                self._labels, lambda done: self._advance(start + self._owed * done // pool.size - self._done)
            )
            self._advance(start + self._owed - self._done)

    def _require_a_result(self) -> None:
        """Read the first results, so that a misspelt field or a rating is refused before anything is learned."""
        if self._labels:
            for _ in self._read():
                if not self._labels.wants_more:
                    break
            self._labels.require_some()

    def _advance_in_file(self, pool: Pool, size_before: int, size: int) -> None:
        """What goes to the pool is only half done until its runs come out."""
        owed = size // 2 if pool.size > size_before else 0
        self._owed += owed
        self._advance(size - owed)

    def _note(self, problem: str) -> None:
        if len(self._problems) < _MAX_PROBLEMS:
            self._problems.append(problem)
        else:
            self._unlisted += 1

    def _advance(self, size: int) -> None:
        self._done += size
        if self._progress:
            self._progress(self._done, self._size)
