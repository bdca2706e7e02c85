"""JSON logs with no header to tell them by. Each record is judged by its own shape, and one file may mix them.

A record is a row of Claude Code's, a trajectory, a message, a row that lists messages, or a tracer's.
"""

from collections.abc import Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from hardwon.core.step import Step
from hardwon.transcripts import atif, claude_code, claude_code_files, mini_swe_agent
from hardwon.transcripts.chat import chat_steps
from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.dialects import payloads, pydantic_ai
from hardwon.transcripts.dialects.translation import is_message, translated
from hardwon.transcripts.facts import Facts
from hardwon.transcripts.identity import Keys, conversation_id, own_id
from hardwon.transcripts.json_stream import COLLECTIONS, Record
from hardwon.transcripts.log import Log, NotALogError
from hardwon.transcripts.recorded_run import RecordedRun, described
from hardwon.transcripts.traces import langfuse, langsmith, otel, rows

ENDINGS: tuple[str, ...] = (".json", ".jsonl", ".ndjson", ".traj")
TRACERS = (otel, langsmith, langfuse)
_RUN_KEYS = (*COLLECTIONS, "observations")
_MAX_MESSAGES_HELD = 5_000


class _Place(NamedTuple):
    """Consecutive records in the same place are read together."""

    layout: Literal["trajectory", "row", "spans", "message", "Claude Code row"]
    id: str = ""
    number: int = 0


def of_project(root: Path) -> list[Path]:
    return claude_code_files.of_project(root)


def count_sessions(root: Path) -> int:
    return sum(not file.name.startswith("agent-") for file in of_project(root))


def recognizes(log: Log) -> bool:
    """Take any file. One in which no record has a known shape is reported once it has been read."""
    return True


def read(log: Log) -> Iterator[RecordedRun]:
    """Yield the runs that are known to be whole. What may be only part of one goes to the log's pool."""
    keys = Keys()
    transcript = claude_code.Transcript()
    skips = log.skips

    def run(id: str, name: str, steps: Iterator[Step], facts: Facts) -> RecordedRun:
        key, steps = keys.assign(id, facts, steps)
        return described(RecordedRun(id or name, key, steps), facts, log.labels)

    for position, (place, group) in enumerate(groupby(_placed(log), lambda pair: pair[0]), 1):
        values = (value for _, value in group)
        name = f"{log.path.name}#{position}"
        match place.layout:
            case "Claude Code row":
                steps = transcript.steps(place.id, values)
                yield log.run(place.id, steps) if place.id else run("", name, steps, {})
            case "trajectory":
                yield run(place.id, name, *_trajectory(next(values), log))
            case "row":
                log.pool.add(rows.span(next(values), name, skips), skips)
            case "spans":
                for value in values:
                    for span in next(each for each in TRACERS if each.recognizes(value)).spans(value, skips.add):
                        log.pool.add(span, skips)
            case "message":
                held = list(islice(values, _MAX_MESSAGES_HELD))
                if len(held) < _MAX_MESSAGES_HELD:
                    log.pool.add(rows.of_messages(held, place.id, name, skips, is_a_list=place.number > 0), skips)
                else:
                    yield run(place.id, name, chat_steps(translated(chain(held, values), skips.add), skips.add), {})


def _trajectory(row: dict[str, Any], log: Log) -> tuple[Iterator[Step], Facts]:
    skip = log.skips.add
    if atif.recognizes(row):
        return atif.steps(row, skip), atif.facts(row, log.path)
    return chat_steps(translated(payloads.listed(row), skip), skip, harnessed=True), row


def _placed(log: Log) -> Iterator[tuple[_Place, Any]]:
    """Yield each record that belongs to a run, with its place, and report the others."""
    try:
        for number, record in enumerate(_paired(_unwrapped(log.records()))):
            if place := _place(record, number):
                log.problems.found_a_run()
                yield place, record.value
            elif not claude_code.is_bookkeeping(mapping(record.value)):
                log.problems.report(record.line, "neither a run nor a message", is_damage=False)
    except NotALogError:
        return


def _unwrapped(records: Iterator[Record]) -> Iterator[Record]:
    """Replace a record that only lists runs, or spans, with those."""
    for record in records:
        fields = mapping(record.value)
        for runs in (fields[key] for key in _RUN_KEYS if isinstance(fields.get(key), list)):
            if not _is_traced(fields) and any(map(_holds_a_run, runs)):
                yield from (Record(run, record.line) for run in runs)
                break
        else:
            yield record


def _paired(records: Iterator[Record]) -> Iterator[Record]:
    """Join a request with the response on the next line."""
    request = None
    for record in records:
        fields = mapping(record.value)
        if request and rows.is_a_bare_response(fields):
            yield request._replace(value=request.value | {"response": fields})
            request = None
            continue
        if request:
            yield request
        request = record if rows.awaits_response(fields) else None
        if not request:
            yield record
    if request:
        yield request


def _is_traced(fields: dict[str, Any]) -> bool:
    return any(each.recognizes(fields) for each in TRACERS)


def _holds_a_run(value: object) -> bool:
    return rows.recognizes(value) or _is_traced(mapping(value)) or atif.recognizes(mapping(value))


def _place(record: Record, number: int) -> _Place | None:
    fields = mapping(record.value)
    if claude_code.may_hold_steps(fields):
        return _Place("Claude Code row", claude_code.session_of(fields))
    if _is_traced(fields):
        return _Place("spans")
    if fields and is_message(fields):
        # Pydantic AI's `run_id` changes with each turn.
        id = string(fields, "conversation_id") if pydantic_ai.is_message(fields) else conversation_id(fields)
        return _Place("message", id, record.array)
    # A transcript's bookkeeping rows may quote the messages of a request.
    if "sessionId" in fields and claude_code.is_bookkeeping(fields):
        return None
    if atif.recognizes(fields):
        return _Place("trajectory", atif.name(fields), number)
    if not rows.recognizes(record.value):
        return None
    return (
        _Place("trajectory", own_id(fields), number)
        if mini_swe_agent.is_trajectory(fields)
        else _Place("row", "", number)
    )
