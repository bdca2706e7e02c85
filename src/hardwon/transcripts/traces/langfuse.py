"""Langfuse's traces, observations and scores: from its API, its downloads, and its exports to storage."""

import re
from collections.abc import Iterator
from typing import Any

from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.dialects import payloads
from hardwon.transcripts.json_stream import parse_value
from hardwon.transcripts.skips import Skip
from hardwon.transcripts.traces.attributes import Attributes, under
from hardwon.transcripts.traces.span import Span, as_root, as_tool, moment, objects, session_in, with_messages

Row = dict[str, Any]

_REMEDY = "export the `io` field group too, and leave capture_input and capture_output on"


def recognizes(row: Row) -> bool:
    return _is_observation(row) or _is_score(row) or _is_trace(row | mapping(row.get("trace")))


def spans(row: Row, skip: Skip) -> Iterator[Span]:
    row = _snake_case(row)
    if _is_observation(row):
        yield _observation(row, skip)
    elif _is_score(row):
        yield _score(row)
    else:
        trace = row | _snake_case(mapping(row.get("trace")))
        id = string(trace, "id")
        root = Span("other", id, id, string(trace, "session_id"), moment(trace.get("timestamp")), is_root=True)
        yield as_root(root._replace(facts=_facts(trace)), trace.get("input"), trace.get("output"))
        for each in objects(row.get("observations")) or objects(trace.get("observations")):
            yield _observation({"trace_id": id} | _snake_case(each), skip)
        yield from (_score(_snake_case(each) | {"trace_id": id}) for each in objects(trace.get("scores")))


def of_attributes(span: Span, name: str, attributes: Attributes, skip: Skip) -> Span:
    """An observation as the SDK sends it, which is as an OpenTelemetry span."""
    own = under(attributes, "langfuse.observation")
    metadata = under(own, "metadata") | under(attributes, "langfuse.trace.metadata")
    row = own | {
        "name": name,
        "metadata": metadata,
        "model": own.get("model.name"),
        "user_id": string(attributes, "user.id", "langfuse.user.id"),
        "prompt_version": own.get("prompt.version"),
    }
    facts = _facts(row | {"experiment_item_id": attributes.get("langfuse.experiment.item.id")})
    return _with_content(span._replace(facts=facts | {"attributes": (span.facts or {}).get("attributes")}), row, skip)


def _is_observation(row: Row) -> bool:
    return string(row, "type").isupper() and bool(
        string(row, "traceId", "trace_id") and string(row, "startTime", "start_time")
    )


def _is_score(row: Row) -> bool:
    return bool(string(row, "dataType", "data_type") and string(row, "name"))


def _is_trace(row: Row) -> bool:
    if any(string(each, "type").isupper() for each in objects(row.get("observations"))) and "id" in row:
        return True
    return "id" in row and "timestamp" in row and any(key in row for key in ("htmlPath", "html_path", "bookmarked"))


def _snake_case(row: Row) -> Row:
    """The API writes camelCase. The SDK's models and the exports to storage do not."""
    return {re.sub("(?<=[a-z])[A-Z]", r"_\g<0>", key).lower(): value for key, value in row.items()}


def _observation(row: Row, skip: Skip) -> Span:
    facts = _facts(row)
    span = Span(
        "other",
        string(row, "trace_id"),
        string(row, "id"),
        string(row, "session_id") or session_in(facts["metadata"]),
        moment(row.get("start_time")),
        is_root=not row.get("parent_observation_id"),
        facts=facts,
    )
    return _with_content(span, row, skip)


def _with_content(span: Span, row: Row, skip: Skip) -> Span:
    kind, given, returned = string(row, "type").upper(), parse_value(row.get("input")), row.get("output")
    facts, has_failed = span.facts or {}, row.get("level") == "ERROR"
    if kind == "TOOL":
        error = string(row, "status_message") if has_failed else None
        return as_tool(
            span, string(facts["metadata"], "tool_call_id"), string(row, "name"), given, returned, error, skip
        )
    if kind != "GENERATION":
        return as_root(span, given, returned)
    asked = payloads.asked(given)
    # The LangChain integration appends each tool's definition to the input, as a message.
    tools = objects(mapping(given).get("tools")) or [each["content"] for each in asked if _is_a_definition(each)]
    span = span._replace(kind="model", facts=facts | {"tools": tools}, remedy=_REMEDY, has_failed=has_failed)
    return with_messages(
        span, (each for each in asked if not _is_a_definition(each)), payloads.answered(returned), skip
    )


def _is_a_definition(message: object) -> bool:
    fields = mapping(message)
    content = mapping(fields.get("content"))
    return (
        fields.keys() == {"role", "content"}
        and fields["role"] == "tool"
        and not content.keys().isdisjoint(("function", "name", "type"))
    )


def _facts(row: Row) -> Row:
    own = {
        key: value
        for key, value in mapping(parse_value(row.get("metadata"))).items()
        if key not in ("attributes", "resourceAttributes", "scope")
    }
    return {
        "metadata": {key: _decoded(value) for key, value in own.items()},
        "attributes": mapping(parse_value(mapping(row.get("metadata")).get("attributes"))),
        "model": string(row, "model", "provided_model_name"),
        "prompt_version": string(row, "prompt_version"),
        "user_id": string(row, "user_id"),
        "task_id": string(row, "experiment_item_id", "dataset_item_id"),
    }


def _decoded(value: object) -> object:
    """The SDK writes each value of the metadata as JSON, and some exports leave it so."""
    return parse_value(value, scalars=True)


def _score(row: Row) -> Span:
    subject = _snake_case(mapping(row.get("subject")))
    about = subject | {f"{string(subject, 'kind').lower()}_id": subject.get("id")} if subject else row
    value = row.get("string_value") if row.get("data_type") == "CATEGORICAL" else None
    score = {"name": row.get("name"), "value": value or row.get("value")}
    trace, session = string(about, "trace_id"), string(about, "session_id")
    return Span("other", trace, session=session, start=moment(row.get("timestamp")), facts={"scores": [score]})
