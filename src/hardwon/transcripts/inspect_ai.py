"""Inspect's logs: a `.eval` archive with a file for each sample, or one JSON object that lists them."""

import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hardwon.transcripts.chat import chat_steps
from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.dialects.translation import translated
from hardwon.transcripts.identity import Keys
from hardwon.transcripts.json_stream import parse_object
from hardwon.transcripts.log import Log
from hardwon.transcripts.recorded_run import RecordedRun, described
from hardwon.transcripts.traces.span import objects

if sys.version_info >= (3, 14):
    import zipfile

    from compression import zstd
else:
    from backports import zstd
    from backports.zstd import zipfile

Row = dict[str, Any]

ENDINGS: tuple[str, ...] = (".eval",)
MAX_SAMPLE_BYTES = 64_000_000
_ATTACHMENT = "attachment://"
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_DAMAGE = (zipfile.BadZipFile, zlib.error, zstd.ZstdError, EOFError, OSError, ValueError, RuntimeError)


def of_project(root: Path) -> list[Path]:
    return []


def recognizes(log: Log) -> bool:
    return _is_archive(log.path) or _is_header(log.first_row)


def read(log: Log) -> Iterator[RecordedRun]:
    if not _is_archive(log.path):
        yield from _runs(log, ((row, sample) for row in log.rows() for sample in objects(row.get("samples"))))
        return
    try:
        archive = zipfile.ZipFile(log.path)
    except _DAMAGE as error:
        log.report(f"{log.path}: the archive is damaged ({error})")
        return
    with archive:
        names = dict.fromkeys(archive.namelist())  # a sample that was run again is there twice
        # A log that is still being written has only its journal.
        header = next(
            (_member(log, archive, name) for name in ("header.json", "_journal/start.json") if name in names), {}
        )
        samples = (
            _member(log, archive, name) for name in names if name.startswith("samples/") and name.endswith(".json")
        )
        yield from _runs(log, ((header, sample) for sample in samples if sample))


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".eval" and path.is_file()


def _is_header(row: Row) -> bool:
    return "plan" in row and "task" in mapping(row.get("eval"))


def _member(log: Log, archive: zipfile.ZipFile, name: str) -> Row:
    try:
        if archive.getinfo(name).file_size > MAX_SAMPLE_BYTES:
            log.skips.add("sample", f"longer than the limit of {MAX_SAMPLE_BYTES:,} bytes")
            return {}
        with archive.open(name) as file:
            row = parse_object(file.read(MAX_SAMPLE_BYTES).decode(errors="replace"))
    except _DAMAGE:
        row = None
    if row is None:
        log.skips.add("damaged file", "in the archive")
    return row or {}


def _runs(log: Log, samples: Iterable[tuple[Row, Row]]) -> Iterator[RecordedRun]:
    """Each sample comes after its log's header."""
    keys, count = Keys(), 0
    for count, (header, sample) in enumerate(samples, 1):
        spec = mapping(header.get("eval"))
        task = "/".join(filter(None, (string(spec, "task"), string(sample, "id") or str(count))))
        id = f"{task}/{string(sample, 'epoch') or 1}"
        messages = _resolved(objects(sample.get("messages")), mapping(sample.get("attachments")))
        if not messages:
            log.skips.add("sample", "with no messages")
            continue
        # The task may be evaluated many times, and then only the sample's uuid tells those runs apart.
        attempt = string(sample, "uuid") or string(spec, "eval_id", "run_id")
        key, steps = keys.assign(f"{id} {attempt}", {}, chat_steps(translated(messages, log.skips.add), log.skips.add))
        yield described(RecordedRun(id, key, steps), _facts(spec, sample) | {"task_id": task}, log.labels)
    if not count:
        log.report(f"{log.path}: no runs found (the log has no samples; leave Inspect's log_samples on)")


def _facts(spec: Row, sample: Row) -> Row:
    calls = (event for event in objects(sample.get("events")) if event.get("event") == "model")
    tools = {string(tool, "name"): tool for call in calls for tool in objects(call.get("tools"))}
    return {
        "metadata": mapping(spec.get("metadata")) | mapping(sample.get("metadata")),
        "scores": {name: _graded(mapping(score).get("value")) for name, score in mapping(sample.get("scores")).items()},
        "model": spec.get("model"),
        "tools": _resolved([*tools.values()], mapping(sample.get("attachments"))),
    }


def _graded(value: object) -> object:
    if isinstance(value, dict):
        return {name: _graded(each) for name, each in value.items()}
    return _GRADES.get(value, value) if isinstance(value, str) else value


def _resolved(value: Any, attachments: Row) -> Any:
    """Long text may be kept once, among the sample's attachments."""
    if attachments and isinstance(value, list):
        return [_resolved(each, attachments) for each in value]
    if attachments and isinstance(value, dict):
        return {key: _resolved(each, attachments) for key, each in value.items()}
    is_reference = isinstance(value, str) and value.startswith(_ATTACHMENT)
    return attachments.get(value.removeprefix(_ATTACHMENT), value) if is_reference else value
