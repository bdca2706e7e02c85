"""OpenTelemetry's spans and log records, as OTLP JSON, the Python SDK and Phoenix write them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.skips import Skip
from hardwon.transcripts.traces import conventions
from hardwon.transcripts.traces.span import Span, moment, objects

Row = dict[str, Any]

_TOO_MANY = "with attributes that the tracer dropped; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT, which is 128 by default"


def recognizes(row: Row) -> bool:
    return (
        any(
            key in row
            for key in ("resourceSpans", "resource_spans", "resourceLogs", "resource_logs", "context.trace_id")
        )
        or ("attributes" in row and "trace_id" in mapping(row.get("context")))
        or ("attributes" in row and bool(string(row, "traceId", "trace_id") and string(row, "spanId", "span_id")))
    )


def spans(row: Row, skip: Skip) -> Iterator[Span]:
    for record, resource in _records(row):
        attributes = resource | _attributes(record)
        ids = mapping(record.get("context")) | record
        span = Span(
            "other",
            _id(ids, "traceId", "trace_id", "context.trace_id"),
            _id(ids, "spanId", "span_id", "context.span_id"),
            start=_start(record),
        )
        name = string(record, "eventName", "event_name") or string(attributes, "event.name")
        if name or "body" in record:
            yield from conventions.event(span, name, attributes, _plain(record.get("body")), skip)
            continue
        if kind := string(record, "span_kind"):  # Phoenix moves it out of the attributes
            attributes.setdefault("openinference.span.kind", kind)
        span = span._replace(is_root=not _id(record, "parentSpanId", "parent_span_id", "parent_id"))
        span = conventions.read(span, string(record, "name"), attributes, _error(record, attributes), skip)
        if span.kind == "model" and (record.get("droppedAttributesCount") or record.get("dropped_attributes_count")):
            skip("model call", _TOO_MANY)
        yield span
        for event in objects(record.get("events")):
            at = span._replace(start=_start(event) or span.start)
            yield from conventions.event(at, string(event, "name"), _attributes(event), None, skip)


def _records(row: Row) -> Iterator[tuple[Row, Row]]:
    """Each span and log record, with the attributes of its resource."""
    resources = _listed(row, "resourceSpans", "resource_spans", "resourceLogs", "resource_logs")
    if not resources and not any(key.startswith("resource") and key != "resource" for key in row):
        yield row, _attributes(mapping(row.get("resource")))
    for resource in resources:
        shared = _attributes(mapping(resource.get("resource")))
        for scope in _listed(resource, "scopeSpans", "scope_spans", "scopeLogs", "scope_logs"):
            yield from ((record, shared) for record in _listed(scope, "spans", "logRecords", "log_records"))


def _listed(fields: Row, *keys: str) -> list[Row]:
    return [each for key in keys for each in objects(fields.get(key))]


def _id(fields: Row, *keys: str) -> str:
    id = string(fields, *keys).removeprefix("0x")
    return id if id.strip("0") else ""


def _start(record: Row) -> float:
    keys = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "timeUnixNano", "timestamp")
    return next(
        filter(None, (moment(record.get(key)) for key in (*keys, "observedTimeUnixNano", "observed_timestamp"))), 0
    )


def _attributes(record: Row) -> Row:
    listed = record.get("attributes")
    if isinstance(listed, list):
        return _pairs(listed)
    columns = {key.removeprefix("attributes."): value for key, value in record.items() if key.startswith("attributes.")}
    return {key: value for key, value in (columns or mapping(listed)).items() if value is not None}


def _pairs(listed: object) -> Row:
    return {string(pair, "key"): _plain(pair.get("value")) for pair in objects(listed)}


def _plain(value: object) -> Any:
    """Unwrap one of OTLP's typed values. Anything else is plain already."""
    if not isinstance(value, dict) or len(value) > 1:
        return value
    kind, inner = next(iter(value.items()), ("stringvalue", None))
    match kind.replace("_", "").lower():
        case "arrayvalue":
            return [*map(_plain, objects(mapping(inner).get("values")))]
        case "kvlistvalue":
            return _pairs(mapping(inner).get("values"))
        case "intvalue" if isinstance(inner, str):
            with suppress(ValueError):
                return int(inner)
        case "stringvalue" | "boolvalue" | "doublevalue" | "intvalue" | "bytesvalue":
            return inner
    return value


def _error(record: Row, attributes: Row) -> str | None:
    """What went wrong, if the span failed."""
    status = mapping(record.get("status")) | record
    code = string(status, "code", "status_code")
    if code.removeprefix("STATUS_CODE_") not in ("2", "ERROR") and "error.type" not in attributes:
        return None
    raised = [string(_attributes(event), "exception.message") for event in objects(record.get("events"))]
    said = string(status, "message", "description", "status_message")
    return next(filter(None, (*raised, said)), string(attributes, "error.type"))
