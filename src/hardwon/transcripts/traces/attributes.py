"""A span's flat attributes, put back into the lists and objects that they were made from."""

from typing import Any

Attributes = dict[str, Any]

_MAX_DEPTH = 8
# Phoenix regroups lists itself, and leaves keys such as these flat inside them.
_STILL_FLAT = ("message.", "message_content.", "tool_call.", "tool.")


def under(attributes: Attributes, prefix: str) -> Attributes:
    start = f"{prefix}."
    return {key.removeprefix(start): value for key, value in attributes.items() if key.startswith(start)}


def numbered(attributes: Attributes, prefix: str) -> list[Any]:
    """The list that was written as `prefix.0.…`, `prefix.1.…` and so on."""
    found = _regrouped(attributes.get(prefix) or _nested(under(attributes, prefix)))
    return found if isinstance(found, list) else []


def _nested(flat: Attributes) -> Attributes:
    root: Attributes = {}
    for key, value in flat.items():
        *parents, last = key.split(".", _MAX_DEPTH)
        place = root
        for parent in parents:
            if not isinstance(place.get(parent), dict):
                place[parent] = {}
            place = place[parent]
        place[last] = value
    return root


def _regrouped(value: Any, depth: int = 0) -> Any:
    if depth > _MAX_DEPTH or not value or not isinstance(value, list | dict):
        return value
    if isinstance(value, list):
        return [_regrouped(each, depth + 1) for each in value]
    if any(key.startswith(_STILL_FLAT) for key in value):
        value = _nested(value)
    if numbers := sorted((key for key in value if key.isdecimal()), key=lambda key: (len(key), key)):
        return [_regrouped(value[key], depth + 1) for key in numbers]
    return {key: each if key == "arguments" else _regrouped(each, depth + 1) for key, each in value.items()}
