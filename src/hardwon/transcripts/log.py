"""A log file that is being read, and what a format must provide to read one."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol

from hardwon.core.step import Step
from hardwon.transcripts.conversation import mapping
from hardwon.transcripts.files import read_text
from hardwon.transcripts.json_stream import Record, read_records
from hardwon.transcripts.labels import Labels
from hardwon.transcripts.recorded_run import RecordedRun, described
from hardwon.transcripts.skips import Skips
from hardwon.transcripts.traces.pool import Pool

_EXPECTED = "coding agent's transcript, a trajectory, a log of messages or model calls, or a tracer's export"
_PROBLEMS_BEFORE_GIVING_UP = 5000


class LogFormat(Protocol):
    """A module that reads one format. `formats.py` lists them.

    If its files are not one to a session, it also has `count_sessions(root)`.
    """

    ENDINGS: tuple[str, ...]
    """How its files' names end, in lower case, for finding them in a folder."""

    def of_project(self, root: Path) -> list[Path]:
        """Find the files in which this machine keeps the project's runs. Empty for a format that has no fixed place."""

    def recognizes(self, log: "Log") -> bool:
        """Whether the file is in this format, going by its first row or its first bytes."""

    def read(self, log: "Log") -> Iterator[RecordedRun]:
        """Yield the runs. What cannot be read is given to `log.report` and skipped."""


class Log:
    """One file, to be read once. A JSON format uses `first_row` and `rows`; any other opens `path` itself."""

    def __init__(
        self,
        path: Path,
        on_problem: Callable[[str], None],
        on_progress: Callable[[int], None] | None = None,
        root: Path | None = None,
        labels: Labels | None = None,
        pool: Pool | None = None,
    ) -> None:
        self.path = path
        self.root = root
        """If the file holds many projects' runs, the project whose runs are wanted. None for all of them."""
        self.labels = labels
        self.pool = pool or Pool()
        """For records that may be only part of a run."""
        self.skips = Skips(path, on_problem)
        self.report = on_problem
        self.problems = _Problems(path, on_problem)
        """Those of single JSON records."""
        self._progress = _Progress(on_progress)
        self._is_read_as_json = False
        # The callbacks do not refer to this object, so the file is closed as soon as it is dropped.
        text = read_text(path, partial(self.problems.report, None), self._progress.advance)
        self._records = read_records(text, self.problems.report)

    @property
    def first_row(self) -> dict[str, Any]:
        """The first JSON record that is whole. Empty if there is none, or it is not an object."""
        return mapping(self._first[0].value) if self._first else {}

    def rows(self) -> Iterator[dict[str, Any]]:
        """Every JSON record, as an object, of a file that is known to be a log."""
        self.problems.found_a_run()
        return (mapping(record.value) for record in self.records())

    def records(self) -> Iterator[Record]:
        """Every JSON record. Until `problems.found_a_run` is called, too many problems raise `NotALogError`."""
        self._is_read_as_json = True
        return chain(self._first, self._records)

    def run(self, id: str, steps: Iterable[Step]) -> RecordedRun:
        """Make a host's run, whose id is unique everywhere. Without one, the file's name stands in."""
        id = id or self.path.stem
        return described(RecordedRun(id, id, steps, is_a_hosts=True), {}, self.labels)

    def finish(self) -> None:
        """Report what was left out, and JSON that held no run or else the progress through the file."""
        self.skips.report()
        if self._is_read_as_json:
            self.problems.finish()
        else:
            self._progress.advance(self.path.stat().st_size - self._progress.done)

    @cached_property
    def _first(self) -> list[Record]:
        try:
            return list(islice(self._records, 1))
        except NotALogError:
            return []


class _Progress:
    def __init__(self, on_progress: Callable[[int], None] | None) -> None:
        self._on_progress = on_progress
        self.done = 0

    def advance(self, size: int) -> None:
        self.done += size
        if self._on_progress:
            self._on_progress(size)


class NotALogError(Exception):
    """So many records are unreadable, with no run among them, that the rest is not worth reading."""


class _Problems:
    """Holds problems back until the file proves to be a log, so that any other file draws a single message."""

    def __init__(self, path: Path, on_problem: Callable[[str], None]) -> None:
        self._path = path
        self._on_problem = on_problem
        self._held: list[str] = []
        self._first_damage = ""
        self._is_a_log = False

    def report(self, line: int | None, what: str, *, is_damage: bool = True) -> None:
        message = f"{self._path}:{line}: {what}" if line else f"{self._path}: {what}"
        if self._is_a_log:
            self._on_problem(message)
            return
        self._held.append(message)
        if is_damage:
            self._first_damage = self._first_damage or message
        if len(self._held) >= _PROBLEMS_BEFORE_GIVING_UP:
            raise NotALogError

    def found_a_run(self) -> None:
        if not self._is_a_log:
            self._is_a_log = True
            for message in self._held:
                self._on_problem(message)

    def finish(self) -> None:
        if not self._is_a_log:
            lead = f"{self._first_damage};" if self._first_damage else f"{self._path}:"
            self._on_problem(f"{lead} no runs found (expected a {_EXPECTED})")
