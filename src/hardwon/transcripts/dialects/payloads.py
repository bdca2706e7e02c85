"""Finds the messages in what was sent to a model, and in what it answered, however a logger wrapped them."""

from typing import Any

from hardwon.transcripts.conversation import mapping
from hardwon.transcripts.dialects.translation import is_message
from hardwon.transcripts.json_stream import parse_value

_LIST_KEYS = ("messages", "traj", "trajectory", "history", "conversation", "conversations", "chat", "input")
_WRAPPERS = ("choices", "generations", "message", "messages", "output", "body")


def listed(value: object) -> list[Any]:
    """The messages of a run or a request, or of a bare list. Empty if it has none."""
    candidates = [value.get(key) for key in _LIST_KEYS] if isinstance(value, dict) else [value]
    for messages in candidates:
        if isinstance(messages, list) and any(map(is_message, messages)):
            return messages
        # LangChain sends a batch, which is nearly always of one.
        if isinstance(messages, list) and len(messages) == 1 and isinstance(messages[0], list):
            return listed(messages[0])
    return []


def without_messages(row: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if key not in _LIST_KEYS or not isinstance(value, list)}


def asked(request: object) -> list[Any]:
    """What a model was sent. Bare text is the person's."""
    request = parse_value(request)
    fields = mapping(request)
    text = fields.get("input", fields.get("prompt")) if fields else request
    messages = listed(request) or ([{"role": "user", "content": text}] if text and isinstance(text, str) else [])
    system = fields.get("system") or fields.get("instructions")
    return [{"role": "system", "content": system}, *messages] if system and messages else messages


def answered(response: object) -> list[Any]:
    """What a model answered: its first choice, if there were several. Bare text is its reply."""
    if messages := in_response(parse_value(response)):
        return messages
    return [{"role": "assistant", "content": response}] if response and isinstance(response, str) else []


def in_response(value: object) -> list[Any]:
    if is_message(value):
        return [value]
    if isinstance(value, list):
        return value if any(map(is_message, value)) else in_response(value[0]) if value else []
    return (
        next(filter(None, (in_response(value[key]) for key in _WRAPPERS if key in value)), [])
        if isinstance(value, dict)
        else []
    )
