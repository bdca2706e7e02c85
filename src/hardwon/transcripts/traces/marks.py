"""Recognizes a message when a later model call is sent it again, perhaps in another form."""

import json
from collections.abc import Iterable, Iterator
from itertools import accumulate

from hardwon.hosts.claude_code.messages import text_of
from hardwon.transcripts.conversation import string
from hardwon.transcripts.dialects.neutral import INSTRUCTING, Message, calling
from hardwon.transcripts.json_stream import parse_value
from hardwon.transcripts.shared_past import RANDOM_ID_CHARS


def marked(messages: Iterable[Message]) -> Iterator[tuple[int, Message]]:
    """Each text, call and result as a message of its own, with a hash that holds in this process.

    Instructions are left out, since they may change with each call. Thinking is often not sent again, so it has no mark
    of its own, and goes with what follows it.
    """
    thinking = ""
    for message in messages:
        role = message["role"]
        if role == "assistant":
            thinking = string(message, "reasoning_content") or thinking
            for mark, piece in _pieces(message):
                yield mark, piece | {"reasoning_content": thinking, "timestamp": message.get("timestamp")}
                thinking = ""
        elif role == "tool" and len(id := string(message, "tool_call_id")) >= RANDOM_ID_CHARS:
            yield hash((role, id)), message  # an old result may be cleared to save room
        elif role not in INSTRUCTING:
            yield hash((role, text_of(message.get("content")).strip())), message


def prefixes(marks: Iterable[int], family: str = "") -> list[int]:
    """A hash of the first mark, of the first two, and so on."""
    return [*accumulate(marks, lambda before, mark: hash((before, mark)), initial=hash(family))][1:]


def canonical(arguments: object) -> str:
    return json.dumps(parse_value(arguments) or {}, sort_keys=True)


def _pieces(message: Message) -> Iterator[tuple[int, Message]]:
    if text := text_of(message.get("content")).strip():
        yield hash(("assistant", text)), {"role": "assistant", "content": text}
    for call in message.get("tool_calls", ()):
        arguments = "" if len(call["id"]) >= RANDOM_ID_CHARS else canonical(call["arguments"])
        yield hash((call["id"], call["name"], arguments)), calling([call])
