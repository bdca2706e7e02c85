"""Edit JSON as text, so that every byte outside the edit stays as its author wrote it.

Each function takes a valid document and returns a new one. `remove` is the exact inverse of `append`, except that
the white space inside an empty container is lost; `padding` reads it beforehand.
"""

import json
import re
from typing import NamedTuple

Place = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

SPACE = " \t\r\n"
_BETWEEN_TOKENS = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    """Where an array's element or an object's member lies. A member starts at its key."""

    key: str | int
    start: int
    value_start: int
    end: int


def append(text: str, container: Place, value: object, *, key: str | None = None) -> str:
    """Add a last element to an array or, with `key`, a last member to an object, laid out like its neighbours."""
    box = _find(text, container)
    items = _items(text, box)
    indent = _indent_unit(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    if items:
        before = text[: items[-1].start]
        gap = before[len(before.rstrip(SPACE)) :]
        if "\n" in gap:
            margin = newline + gap.rpartition("\n")[2]
            return _splice(text, items[-1].end, items[-1].end, "," + margin + _render(key, value, indent, margin))
        return _splice(text, items[-1].end, items[-1].end, ", " + _render(key, value))
    if container and "\n" not in text.strip():
        return _splice(text, box.value_start + 1, box.end - 1, _render(key, value))
    line = text[: box.value_start].rpartition("\n")[2]
    outer = newline + line[: len(line) - len(line.lstrip())]
    inner = outer + indent
    return _splice(text, box.value_start + 1, box.end - 1, inner + _render(key, value, indent, inner) + outer)


def replace(text: str, place: Place, value: object) -> str:
    item = _find(text, place)
    return _splice(text, item.value_start, item.end, _render(None, value))


def remove(text: str, place: Place, *, padding: str = "") -> str:
    """Take a value out of its container. If it was the only one, `padding` is what is left between the brackets."""
    box = _find(text, place[:-1])
    items = _items(text, box)
    index = items.index(_find(text, place))
    if len(items) == 1:
        return _splice(text, box.value_start + 1, box.end - 1, padding)
    if index == 0:
        return _splice(text, items[0].start, items[1].start, "")
    return _splice(text, items[index - 1].end, items[index].end, "")


def padding(text: str, empty_container: Place) -> str:
    box = _find(text, empty_container)
    return text[box.value_start + 1 : box.end - 1]


def _find(text: str, place: Place) -> _Item:
    start = _next_token(text, 0)
    item = _Item("", start, start, len(text.rstrip(SPACE)))
    for key in place:
        # Of two members with one key the last counts, here as in the hosts' parsers.
        item = {child.key: child for child in _items(text, item)}[key]
    return item


def _items(text: str, box: _Item) -> list[_Item]:
    items: list[_Item] = []
    position = box.value_start + 1
    while (start := _next_token(text, position)) < box.end - 1:
        key, position = len(items), start
        if text[box.value_start] == "{":
            key, position = _DECODER.raw_decode(text, start)
        value_start = _next_token(text, position)
        _, position = _DECODER.raw_decode(text, value_start)
        items.append(_Item(key, start, value_start, position))
    return items


def _next_token(text: str, position: int) -> int:
    gap = _BETWEEN_TOKENS.match(text, position)
    return gap.end() if gap else position


def _indent_unit(text: str) -> str:
    first_indented_key = re.search(r'\n([ \t]+)"', text)
    return first_indented_key[1] if first_indented_key else "  "


def _render(key: str | None, value: object, indent: str | None = None, margin: str = "\n") -> str:
    label = "" if key is None else json.dumps(key, ensure_ascii=False) + ": "
    return label + json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", margin)


def _splice(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]
