"""The form into which every span, observation and logged request is translated."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from hardwon.transcripts.conversation import mapping, string, time_of
from hardwon.transcripts.dialects import payloads
from hardwon.transcripts.dialects.neutral import INSTRUCTING, Message, call, calling, result
from hardwon.transcripts.dialects.translation import is_message, translated
from hardwon.transcripts.json_stream import parse_value
from hardwon.transcripts.skips import Skip

SESSION_KEYS = ("session_id", "sessionId", "thread_id", "threadId", "conversation_id", "conversationId")
_NO_ID = ("", "none", "null", "undefined")  # a missing one, as a logger prints it
_HIDDEN = "__REDACTED__"

Kind = Literal[
    "model",  # a call to a model, which was sent `inputs`
    "tool",  # a tool at work: `inputs` is its call, and `outputs` its result
    "event",  # some of the messages of the model call with this id
    "row",  # a conversation so far, which a later row may carry on
    "lines",  # a stretch of a conversation, of which nothing is repeated elsewhere
    "other",  # it has only `facts`; the root of a trace may also have the conversation, in `inputs`
]


class Span(NamedTuple):
    kind: Kind
    trace: str = ""
    """Empty for a record that stands alone."""
    id: str = ""
    session: str = ""
    start: float = 0
    is_root: bool = False
    inputs: Sequence[Message] = ()
    outputs: Sequence[Message] = ()
    facts: dict[str, Any] | None = None
    """What it says about its run, in the form of `facts.py`."""
    has_failed: bool = False
    remedy: str = ""
    """For a model call, how to have its content recorded."""
    name: str = ""
    """The id that a row gives its run."""
    place: str = ""
    """Where a row stands, for a run that has no id."""
    family: str = ""
    """Rows that differ in this are never one run."""
    follows: str = ""
    """The id of the model call whose history the provider kept, so that `inputs` holds only what is new."""

    @property
    def has_content(self) -> bool:
        spoken = (each for each in self.inputs if each["role"] not in INSTRUCTING)
        return self.kind in ("row", "lines") or any(each.get("content") not in (None, _HIDDEN) for each in spoken)


def with_messages(span: Span, asked: Iterable[object], answered: Iterable[object], skip: Skip) -> Span:
    return span._replace(inputs=[*translated(asked, skip)], outputs=[*translated(answered, skip)])


def as_tool(span: Span, id: str, name: str, arguments: object, output: object, error: str | None, skip: Skip) -> Span:
    """`error` is None unless the span failed. Some frameworks record the result as the message that it became."""
    parsed = parse_value(output)
    messages = [*translated([parsed], skip)] if is_message(parsed) else []
    if messages and messages[0]["role"] == "tool":
        outcome = messages[0] | ({} if error is None else {"is_error": True})
        id = id or string(outcome, "tool_call_id")
    else:
        outcome = result(id, name, error if output in (None, "") and error else output, failed=error is not None)
    return span._replace(kind="tool", inputs=[calling([call(id, name, arguments)])], outputs=[outcome])


def as_root(span: Span, given: object, returned: object) -> Span:
    """Keep the conversation that a trace's root took and gave, in case none of its model calls was exported."""
    if not span.is_root:
        return span
    given, returned = parse_value(given), parse_value(returned)
    before, after = (
        [*translated(found, lambda *_: None)] for found in (payloads.listed(given), payloads.in_response(returned))
    )
    is_whole = any(each["role"] == "user" for each in after)  # a graph returns its whole state
    outputs = payloads.without_messages(mapping(returned))
    facts = (span.facts or {}) | {"outputs": outputs, "output": outputs}
    return span._replace(inputs=after if is_whole else before + after, facts=facts)


def session_in(*places: Mapping[str, Any]) -> str:
    ids = (string(place, key) for place in places for key in SESSION_KEYS)
    return next((id for id in ids if id.lower() not in _NO_ID), "")


def moment(value: object) -> float:
    """A tracer's time. It is in UTC even where it does not say so, and a long number counts nanoseconds."""
    with suppress(ValueError, OverflowError):
        if isinstance(value, str) and not value.isdecimal():
            at = datetime.fromisoformat(value)
            return at.replace(tzinfo=at.tzinfo or UTC).timestamp()
        if isinstance(value, str | int) and 1e18 <= int(value) < 1e19:
            return int(value) / 1e9
    return time_of(value)


def objects(value: object) -> list[dict[str, Any]]:
    """The objects in a list, each of which, like the list, may be written as JSON."""
    listed = parse_value(value)
    return [each for each in map(parse_value, listed) if isinstance(each, dict)] if isinstance(listed, list) else []
