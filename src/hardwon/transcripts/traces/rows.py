"""A row that lists messages. It is a whole run or one model call, and only the other rows can tell which."""

from collections.abc import Sequence
from typing import Any

from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.dialects import payloads
from hardwon.transcripts.dialects.translation import translated
from hardwon.transcripts.identity import attempt_of, own_id
from hardwon.transcripts.json_stream import parse_value
from hardwon.transcripts.shared_past import RANDOM_ID_CHARS
from hardwon.transcripts.skips import Skip, Skips
from hardwon.transcripts.traces.marks import marked
from hardwon.transcripts.traces.span import Span, moment, session_in, with_messages

Row = dict[str, Any]

_REQUEST_KEYS = ("request", "request_body", "body", "kwargs")
_JSON_COLUMNS = ("messages", "tools", "metadata")
_RESPONSE_KEYS = ("response", "response_body", "completion", "choices", "output")


def recognizes(value: object) -> bool:
    row = _with_columns_read(value)
    request = _request(row)
    return bool(payloads.listed(request or value) or (payloads.asked(request) and payloads.in_response(_response(row))))


def is_a_bare_response(row: Row) -> bool:
    """Whether this is a provider's answer, which some loggers put on the line after its request."""
    return row.get("object") in ("chat.completion", "response") or (row.get("type") == "message" and "usage" in row)


def awaits_response(row: Row) -> bool:
    return "model" in _request(row) and not _response(row) and recognizes(row)


def span(value: object, place: str, skips: Skips) -> Span:
    row = _with_columns_read(value)
    request, response = _request(row), _response(row)
    reply = mapping(parse_value(response))
    facts = payloads.without_messages({"tools": reply.get("tools"), "model": reply.get("model")} | request | row)
    facts = {
        key: each for key, each in facts.items() if key not in (*_REQUEST_KEYS, *_RESPONSE_KEYS) or _is_a_fact(each)
    }
    session = session_in(facts, mapping(facts.get("metadata")))
    found = Span("row", is_root=True, facts=facts, name=own_id(row), place=place, has_failed=bool(row.get("error")))
    found = found._replace(
        inputs=[*translated(payloads.listed(request or value) or payloads.asked(request), skips.add)]
    )
    # Bare text beside a finished conversation is some summary of it.
    if not payloads.in_response(parse_value(response)) and (
        not found.inputs or found.inputs[-1]["role"] == "assistant"
    ):
        response = None
    if not (answer := payloads.answered(response)):
        # A request's id is its own. Any other row's is its run's, and tells it from a run that merely starts alike.
        if not ("model" in request and _ends_unanswered(found)):
            session = "" if string(row, "id", "instance_id") else session
            found = found._replace(family=found.name)
        return _in_session(found._replace(family=found.family + attempt_of(row)), session, skips)
    times = (row.get("timestamp"), reply.get("created"), reply.get("created_at"))
    found = _answered(found, answer, skips.add)._replace(
        id=string(reply, "id"),
        start=next(filter(None, map(moment, times)), 0),
        name=session or found.name,
        family=attempt_of(row),
        follows=string(request, "previous_response_id") or string(reply, "previous_response_id"),
    )
    return _in_session(found, session, skips)


def of_messages(messages: Sequence[Row], name: str, place: str, skips: Skips, *, is_a_list: bool) -> Span:
    """Messages that are records of their own: the elements of a list, or lines."""
    models = (string(each, "model_name") for each in reversed(messages))
    facts = {key: value for each in messages for key, value in each.items() if key not in ("content", "parts", "id")}
    found = Span("row" if is_a_list else "lines", is_root=True, name=name, place=place)
    found = found._replace(facts=facts | {"model": next(filter(None, models), "")})
    return _in_session(with_messages(found, messages, (), skips.add), name, skips)


def _with_columns_read(value: object) -> Row:
    """A database's export has each JSON column as text."""
    row = mapping(value)
    return row | {key: parse_value(row[key]) for key in _JSON_COLUMNS if key in row}


def _request(row: Row) -> Row:
    inner = (mapping(parse_value(row.get(key))) for key in _REQUEST_KEYS)
    return next((mapping(each.get("body")) or each for each in inner if payloads.asked(each.get("body") or each)), row)


def _response(row: Row) -> object:
    return next((row[key] for key in _RESPONSE_KEYS if row.get(key)), None)


def _is_a_fact(value: object) -> bool:
    return not payloads.listed(value) and not payloads.in_response(value)


def _ends_unanswered(span: Span) -> bool:
    return bool(span.inputs) and span.inputs[-1]["role"] != "assistant"


def _answered(span: Span, answer: list[Any], skip: Skip) -> Span:
    """A logger that writes the row late finds the answer in the history already."""
    outputs = [*translated(answer, skip)]
    said = [mark for mark, _ in marked(outputs)]
    is_there = [mark for mark, _ in marked(span.inputs[-len(outputs) :])] == said
    return span._replace(
        kind="model", inputs=span.inputs[: -len(outputs)] if is_there and said else span.inputs, outputs=outputs
    )


def _in_session(span: Span, session: str, skips: Skips) -> Span:
    """A short id such as `1` means nothing outside its file."""
    scope = "" if len(session) >= RANDOM_ID_CHARS else str(skips.path)
    return span._replace(session="\0".join((session, span.family, scope)).rstrip("\0")) if session else span
