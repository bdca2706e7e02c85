"""Recognize what each record of a file is, and gather the records into runs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from hardwon.core.errors import InvalidInputError
from hardwon.core.step import Step
from hardwon.transcripts import claude_code, codex, cursor, gemini, mini_swe_agent, opencode
from hardwon.transcripts.chat import chat_steps, is_message
from hardwon.transcripts.conversation import mapping
from hardwon.transcripts.files import read_text
from hardwon.transcripts.identity import Keys, conversation_id, own_id
from hardwon.transcripts.json_stream import Record, read_records

_MESSAGE_KEYS = ("messages", "traj", "trajectory", "history", "conversation", "conversations", "chat", "input")
_RUN_KEYS = ("runs", "trajectories", "conversations", "data")
ONE_RUN_A_FILE = (codex, gemini, cursor)
_FORMATS = "coding agent's transcript, mini-swe-agent trajectory or OpenAI-style message log"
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


class _Place(NamedTuple):
    """Consecutive records in the same place are one run."""

    layout: Literal["whole run", "message", "Claude Code row"]
    id: str
    number: int = 0


def read_runs(
    path: Path,
    on_problem: Callable[[str], None],
    on_progress: Callable[[int], None] | None = None,
    root: Path | None = None,
) -> Iterator[RecordedRun]:
    """The runs in a file of any known format. What cannot be read is reported and skipped, and nothing is raised.

    `on_progress` is given the number of bytes on disk that were consumed since its last call. Of a database that
    holds every project's runs, only those in `root` are read, if that is given.
    """
    if opencode.is_database(path):
        yield from _database_runs(path, root, on_problem)
        if on_progress:
            on_progress(path.stat().st_size)
        return
    problems = _Problems(path, on_problem)
    text = read_text(path, lambda damage: problems.report(None, damage), on_progress)
    records = read_records(text, problems.report)
    try:
        first = list(islice(records, 1))
    except _NotALogError:
        first = []
    records = chain(first, records)
    if host := next((host for host in ONE_RUN_A_FILE for row in first if host.recognizes(mapping(row.value))), None):
        problems.found_a_run()
        for id, steps in host.runs(mapping(record.value) for record in records):
            yield RecordedRun(id or path.stem, id or path.stem, steps)
    else:
        yield from _gathered(path, records, problems)
    problems.finish()


def _database_runs(path: Path, root: Path | None, on_problem: Callable[[str], None]) -> Iterator[RecordedRun]:
    try:
        for id, steps in opencode.database_runs(path, root):
            yield RecordedRun(id, id, list(steps))  # read here, so that damage is reported and not raised
    except InvalidInputError as error:
        on_problem(str(error))


def _gathered(path: Path, records: Iterator[Record], problems: "_Problems") -> Iterator[RecordedRun]:
    keys, transcript = Keys(), claude_code.Transcript()
    for position, (place, group) in enumerate(groupby(_placed(records, problems), lambda pair: pair[0]), 1):
        values = (value for _, value in group)
        fields: dict[str, Any] = {}
        if place.layout == "Claude Code row":
            steps = transcript.steps(place.id, values)
            if place.id:
                yield RecordedRun(place.id, place.id, steps)
                continue
        elif place.layout == "message":
            steps = chat_steps(values)
        else:
            fields = mapping(run := next(values))
            steps = chat_steps(_messages_in(run), harnessed=mini_swe_agent.is_trajectory(fields))
        tools = listed if isinstance(listed := fields.get("tools"), list) else []
        yield RecordedRun(place.id or f"{path.name}#{position}", *keys.assign(place.id, fields, steps), tools)


def _placed(records: Iterator[Record], problems: "_Problems") -> Iterator[tuple[_Place, Any]]:
    try:
        for number, record in enumerate(_unwrapped(records)):
            if place := _place(record, number):
                problems.found_a_run()
                yield place, record.value
            elif not claude_code.is_bookkeeping(mapping(record.value)):
                problems.report(record.line, "neither a run nor a message", is_damage=False)
    except _NotALogError:
        return


def _unwrapped(records: Iterator[Record]) -> Iterator[Record]:
    """Some logs are one object, with the runs listed in it."""
    for record in records:
        lists = (mapping(record.value).get(key) for key in _RUN_KEYS)
        runs = next((runs for runs in lists if isinstance(runs, list) and any(map(_messages_in, runs))), None)
        yield from [record] if runs is None else (Record(run, record.line) for run in runs)


def _place(record: Record, number: int) -> _Place | None:
    fields = mapping(record.value)
    if claude_code.may_hold_steps(fields):
        return _Place("Claude Code row", claude_code.session_of(fields))
    if is_message(fields) or fields.get("object") == "response":
        return _Place("message", conversation_id(fields), record.array)
    # A transcript's bookkeeping rows may quote the messages of a request.
    if "sessionId" in fields and claude_code.is_bookkeeping(fields):
        return None
    return _Place("whole run", own_id(fields), number) if _messages_in(record.value) else None


def _messages_in(run: object) -> list[Any]:
    for messages in map(run.get, _MESSAGE_KEYS) if isinstance(run, dict) else [run]:
        if isinstance(messages, list) and any(map(is_message, messages)):
            return messages
    return []


class _NotALogError(Exception):
    pass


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
            raise _NotALogError

    def found_a_run(self) -> None:
        if not self._is_a_log:
            self._is_a_log = True
            for message in self._held:
                self._on_problem(message)

    def finish(self) -> None:
        if not self._is_a_log:
            lead = f"{self._first_damage};" if self._first_damage else f"{self._path}:"
            self._on_problem(f"{lead} no runs found (expected a {_FORMATS})")
