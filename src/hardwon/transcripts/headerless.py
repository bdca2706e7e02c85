"""JSON logs with no header to tell them by. Each record is judged by its own shape, and one file may mix them.

A record is a row of Claude Code's, a chat message, or a whole run that lists its messages.
"""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

from hardwon.transcripts import claude_code, claude_code_files, mini_swe_agent
from hardwon.transcripts.chat import chat_steps, is_message
from hardwon.transcripts.conversation import mapping
from hardwon.transcripts.identity import Keys, conversation_id, own_id
from hardwon.transcripts.json_stream import Record
from hardwon.transcripts.log import Log, NotALogError, RecordedRun

ENDINGS: tuple[str, ...] = (".json", ".jsonl", ".ndjson", ".traj")
_MESSAGE_KEYS = ("messages", "traj", "trajectory", "history", "conversation", "conversations", "chat", "input")
_RUN_KEYS = ("runs", "trajectories", "conversations", "data")


class _Place(NamedTuple):
    """Consecutive records in the same place are one run."""

    layout: Literal["whole run", "message", "Claude Code row"]
    id: str
    number: int = 0


def of_project(root: Path) -> list[Path]:
    return claude_code_files.of_project(root)


def count_sessions(root: Path) -> int:
    return sum(not file.name.startswith("agent-") for file in of_project(root))


def recognizes(log: Log) -> bool:
    """Take any file. One in which no record has a known shape is reported once it has been read."""
    return True


def read(log: Log) -> Iterator[RecordedRun]:
    keys = Keys()
    transcript = claude_code.Transcript()
    for position, (place, group) in enumerate(groupby(_placed(log), lambda pair: pair[0]), 1):
        values = (value for _, value in group)
        fields: dict[str, Any] = {}
        if place.layout == "Claude Code row":
            steps = transcript.steps(place.id, values)
            if place.id:
                yield log.run(place.id, steps)
                continue
        elif place.layout == "message":
            steps = chat_steps(values)
        else:
            run = next(values)
            fields = mapping(run)
            steps = chat_steps(_messages_in(run), harnessed=mini_swe_agent.is_trajectory(fields))
        key, steps = keys.assign(place.id, fields, steps)
        yield log.described(RecordedRun(place.id or f"{log.path.name}#{position}", key, steps), fields)


def _placed(log: Log) -> Iterator[tuple[_Place, Any]]:
    """Yield each record that belongs to a run, with its place, and report the others."""
    try:
        for number, record in enumerate(_unwrapped(log.records())):
            if place := _place(record, number):
                log.problems.found_a_run()
                yield place, record.value
            elif not claude_code.is_bookkeeping(mapping(record.value)):
                log.problems.report(record.line, "neither a run nor a message", is_damage=False)
    except NotALogError:
        return


def _unwrapped(records: Iterator[Record]) -> Iterator[Record]:
    """Replace a record that only lists runs with those runs."""
    for record in records:
        for key in _RUN_KEYS:
            runs = mapping(record.value).get(key)
            if isinstance(runs, list) and any(map(_messages_in, runs)):
                yield from (Record(run, record.line) for run in runs)
                break
        else:
            yield record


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
    candidates = [run.get(key) for key in _MESSAGE_KEYS] if isinstance(run, dict) else [run]
    for messages in candidates:
        if isinstance(messages, list) and any(map(is_message, messages)):
            return messages
    return []
