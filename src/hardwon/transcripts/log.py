"""A log file that is being read, and what a format must provide to read one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from hardwon.core.step import NO_CONTEXT, Context, Step
from hardwon.transcripts.conversation import mapping
from hardwon.transcripts.facts import Facts, context_of, task_of
from hardwon.transcripts.files import read_text
from hardwon.transcripts.json_stream import Record, read_records
from hardwon.transcripts.labels import Labels, with_result

_EXPECTED = "coding agent's transcript, mini-swe-agent trajectory or OpenAI-style message log"
_PROBLEMS_BEFORE_GIVING_UP = 5000


class RecordedRun(NamedTuple):
    """One conversation or episode, as a log recorded it."""

    id: str
    """The id that its source gives it, or else the file's name and its position there."""
    key: str
    """The same whenever and wherever this run is read. For Claude Code it is the session id, as in the hooks,
    so a subagent's file has the key of its parent's."""
    steps: Iterable[Step]
    """To be read once, before the next run is asked for."""
    tools: Sequence[Any] = ()
    """The definitions of the agent's tools, where the log has them."""
    is_a_hosts: bool = False
    """Whether a coding agent's host wrote it, and not some application."""
    success: float | None = None
    """How the task went, from 0 to 1, if the log was read with labels and this run has one."""
    task: str = ""
    """The log's own id for the task, which attempts at it share."""
    context: Context = NO_CONTEXT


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
    ) -> None:
        self.path = path
        self.root = root
        """If the file holds many projects' runs, the project whose runs are wanted. None for all of them."""
        self.labels = labels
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
        return self.described(RecordedRun(id, id, steps, is_a_hosts=True), {})

    def described(self, run: RecordedRun, facts: Facts) -> RecordedRun:
        """Add what the log says about the run. Its result is read only if labels were asked for."""
        success = self.labels.read(facts) if self.labels else None
        return run._replace(
            steps=run.steps if success is None else with_result(run.steps, success),
            tools=facts["tools"] if isinstance(facts.get("tools"), list) else run.tools,
            success=success,
            task=task_of(facts),
            context=context_of(facts),
        )

    def finish(self) -> None:
        """Report JSON that held no run, or the progress through a file that was read in another way."""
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
