"""Parsed JSON from outside, made safe to walk and to store. A hook imports this on every tool call."""

import json
import re
from typing import Any

MAX_DEPTH = 200  # well short of where Python's own encoders run out of stack
_LONE_SURROGATE = r"\\u[dD](?:[89abAB]..(?!\\u[dD][c-fC-F])|[c-fC-F](?<![^\\]\\u[dD][89abAB]..\\u[dD].))"


def usable(value: Any, source: str) -> Any:
    """Return `value`, which was parsed from `source`, with each lone surrogate replaced.

    JavaScript hosts cut output in the middle of an emoji, and no file or database accepts the half that is left.
    Nesting past MAX_DEPTH raises RecursionError, as the parser itself does at a greater depth.
    """
    if len(source) > 2 * MAX_DEPTH:
        require_shallow(value)
    if "\\u" in source and re.search(_LONE_SURROGATE, source):
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def require_shallow(value: object) -> None:
    """Raise RecursionError if lists and dicts are nested more than MAX_DEPTH deep."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if type(inner) is dict or type(inner) is list
        ]
        if not level:
            return
    raise RecursionError


def has_more_values(source: bytes, limit: int) -> bool:
    """Whether this JSON holds more than about `limit` values.

    It is not parsed, since a value takes up to eighty times the memory of its text.
    """
    if len(source) <= limit:
        return False
    unescaped = source.replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > 4 * limit:  # a key and a string for each
        return True
    structure = b"".join(unescaped.split(b'"')[::2])
    return sum(map(structure.count, (b",", b"[", b"{"))) > limit
