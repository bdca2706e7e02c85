"""Adds what only a tool's own span knows: that it failed, and the result that no model was sent."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from hardwon.transcripts.conversation import string
from hardwon.transcripts.dialects.neutral import Message
from hardwon.transcripts.skips import Skip
from hardwon.transcripts.traces.history import Thread
from hardwon.transcripts.traces.marks import canonical
from hardwon.transcripts.traces.span import Span


@dataclass
class _Call:
    fields: Message
    result: Message | None = None
    recorded: Message | None = None
    """The result as the tool's span has it."""


def add_outcomes(threads: Sequence[Thread], tools: Sequence[Span], skip: Skip) -> None:
    """Each of the threads' messages holds one call at most."""
    if not tools:
        return
    calls = [_calls(thread.messages) for thread in threads]
    _match([call for each in calls for call in each.values()], tools, skip)
    for thread, its_calls in zip(threads, calls, strict=True):
        thread.messages = [*_completed(thread.messages, its_calls)]


def _calls(messages: Sequence[Message]) -> dict[int, _Call]:
    """The calls by their position, each with its result."""
    calls = {}
    waiting: dict[str, deque[_Call]] = defaultdict(deque)
    for position, message in enumerate(messages):
        for fields in message.get("tool_calls", ()) if message["role"] == "assistant" else ():
            calls[position] = _Call(fields)
            waiting[fields["id"]].append(calls[position])
        if message["role"] == "tool" and (queue := waiting[string(message, "tool_call_id")] or waiting[""]):
            queue.popleft().result = message
    return calls


def _keys(call: Message) -> list[tuple[str, ...]]:
    """From the surest way to know a call to the least."""
    by_id = [("id", call["id"])] if call["id"] else []
    return [*by_id, ("call", call["name"], canonical(call["arguments"])), ("tool", call["name"])]


def _match(calls: Iterable[_Call], tools: Sequence[Span], skip: Skip) -> None:
    queues: dict[tuple[str, ...], deque[_Call]] = defaultdict(deque)
    for call in calls:
        for key in _keys(call.fields):
            queues[key].append(call)
    for span in tools:
        key = next((key for key in _keys(span.inputs[0]["tool_calls"][0]) if key in queues), ())
        queue = queues[key] if key else deque()
        while len(queue) > 1 and queue[0].recorded:
            queue.popleft()
        # Of several tries at one call, the last counts. A tool's name alone does not show that it is the same call.
        if key and not (queue[0].recorded and key[0] == "tool"):
            queue[0].recorded = span.outputs[0]
        else:
            skip("tool span", "that no model call asked for")


def _completed(messages: Sequence[Message], calls: dict[int, _Call]) -> Iterator[Message]:
    unsent: list[Message] = []
    has_results = False
    for position, message in enumerate(messages):
        call = calls.get(position)
        if message["role"] != "tool" and (not call or has_results):
            yield from unsent
            unsent = []
        has_results = message["role"] == "tool"
        yield message
        if not call or not (recorded := call.recorded):
            continue
        if call.result and recorded.get("is_error"):
            call.result["is_error"] = True
        elif not call.result and (recorded.get("content") is not None or recorded.get("is_error")):
            unsent.append(recorded | {"tool_call_id": call.fields["id"], "name": call.fields["name"]})
    yield from unsent
