"""Edit JSON as text, so that every byte outside the edit stays as its author wrote it.

Each function takes a valid document and returns a new one. `remove` is the exact inverse of `append`, except that
the white space inside an empty container is lost; `padding` reads it beforehand. Comments may stand wherever white
space may, and stay beside what they describe.
"""

import json
import re
from typing import NamedTuple

Place = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

SPACE = " \t\r\n"
_BETWEEN_TOKENS = re.compile(r"[ \t\r\n,:]*")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"?|(//[^\r\n]*|/\*.*?\*/)', re.DOTALL)
_LINE_END = re.compile(r"[ \t]*\r?\n")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    """Where an array's element or an object's member lies. A member starts at its key."""

    key: str | int
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """Turn comments into spaces, so that everything else keeps its line and column."""
    return _STRING_OR_COMMENT.sub(lambda found: re.sub(r"[^\r\n]", " ", found[1]) if found[1] else found[0], text)


def has_comments(text: str, place: Place) -> bool:
    """Whether removing this value would take a comment with it. The top level goes with the whole file."""
    item = _find(text, place)
    part = text[item.start : item.end] if place else text
    return part != without_comments(part)


def append(text: str, container: Place, value: object, *, key: str | None = None) -> str:
    """Add a last element to an array or, with `key`, a last member to an object, laid out like its neighbours."""
    box = _find(text, container)
    items = _items(without_comments(text), box)
    indent = _indent_unit(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    end = _space_before(text, box.end - 1)  # past any closing comments
    if items:
        last = items[-1]
        gap = text[_space_before(text, last.start) : last.start]
        if "\n" not in gap:
            return _splice(text, last.end, last.end, ", " + _render(key, value))
        margin = newline + gap.rpartition("\n")[2]
        return _splice(text, last.end, end, "," + text[last.end : end] + margin + _render(key, value, indent, margin))
    commented = end > box.value_start + 1
    if container and "\n" not in text.strip() and not commented:
        return _splice(text, end, box.end - 1, _render(key, value))
    line = text[: box.value_start].rpartition("\n")[2]
    outer = newline + line[: len(line) - len(line.lstrip())]
    inner = outer + indent
    new = inner + _render(key, value, indent, inner)
    return _splice(text, end, end, new) if commented else _splice(text, end, box.end - 1, new + outer)


def replace(text: str, place: Place, value: object) -> str:
    item = _find(text, place)
    return _splice(text, item.value_start, item.end, _render(None, value))


def remove(text: str, place: Place, *, padding: str = "") -> str:
    """Take a value out of its container. If it was the only one, `padding` is what is left between the brackets."""
    bare = without_comments(text)
    box, item = _find(text, place[:-1]), _find(text, place)
    items = _items(bare, box)
    index = items.index(item)
    if len(items) == 1:
        start, end, left = box.value_start + 1, box.end - 1, padding
    elif index == 0:
        start, end, left = item.start, items[1].start, ""
    else:
        start, end, left = items[index - 1].end, item.end, ""
    if text[start : item.start] == bare[start : item.start] and text[item.end : end] == bare[item.end : end]:
        return _splice(text, start, end, left)
    comma = bare.find(",", start, item.start) if index else bare.find(",", item.end, end)
    return _remove_among_comments(text, item, comma)


def padding(text: str, empty_container: Place) -> str:
    box = _find(text, empty_container)
    inside = text[box.value_start + 1 : box.end - 1]
    return "" if inside.strip(SPACE) else inside  # `append` leaves comments, and the space around them, in place


def _remove_among_comments(text: str, item: _Item, comma: int) -> str:
    """Remove only the item, the space before it and its comma, which is at -1 if there is none."""
    start = _space_before(text, item.start)
    # The line break that ends a // comment stays, unless another takes its place.
    ends_a_comment = "\n" in text[start : item.start] and "//" in text[:start].rpartition("\n")[2]
    after = item.end + 1 if comma == item.end else item.end
    if ends_a_comment and not _LINE_END.match(text, after):
        start = item.start
    cuts = [(start, item.end), (comma, comma + 1)] if comma >= 0 else [(start, item.end)]
    for cut in sorted(cuts, reverse=True):
        text = _splice(text, *cut, "")
    return text


def _space_before(text: str, position: int) -> int:
    """Where the white space that ends at `position` starts."""
    return len(text[:position].rstrip(SPACE))


def _find(text: str, place: Place) -> _Item:
    text = without_comments(text)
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
