"""An argument that had the right value in the wrong form, and what was done to it, in words that hold no value."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from hardwon.state.call import CallRecord
from hardwon.text.words import code_span

_LONGEST_AFFIX = 12
_MAX_DEPTH = 6
_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%m/%d/%Y", "%d/%m/%Y", "%m-%d-%Y", "%d-%m-%Y", "%d.%m.%Y", "%m/%d/%y"),
    *("%B %d, %Y", "%b %d, %Y", "%B %d %Y", "%d %B %Y", "%d %b %Y"),
    *("%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M"),
)
_DATE_PARTS = {"Y": "YYYY", "y": "YY", "m": "MM", "d": "DD", "B": "Month", "b": "Mon", "H": "hh", "M": "mm", "S": "ss"}
_TYPES = {str: "a string", int: "a number", float: "a number", bool: "a boolean", list: "a list"}


class Change(NamedTuple):
    name: str
    """The parameter's, or the field's in one."""
    old: Any
    new: Any


def changes(failure: CallRecord, success: CallRecord) -> list[Change]:
    """List the values that differ between two calls of a tool, however deep."""
    return list(_differences("", arguments(failure), arguments(success), 0))


def arguments(record: CallRecord) -> dict[str, Any]:
    """A record has each argument as text. Give it back its type, unless it was cut short."""
    found: dict[str, Any] = dict(record.args)
    for name in record.not_text:
        try:
            found[name] = json.loads(found[name])
        except (ValueError, RecursionError):
            continue
    return found


def texts_in(value: Any, depth: int = 0) -> Iterator[str]:
    """Yield the strings and whole numbers in a value."""
    if isinstance(value, dict | list) and depth < _MAX_DEPTH:
        for each in value.values() if isinstance(value, dict) else value:
            yield from texts_in(each, depth + 1)
    elif isinstance(value, str) or type(value) is int:
        yield str(value)


def _differences(name: str, old: Any, new: Any, depth: int) -> Iterator[Change]:
    if (
        depth < _MAX_DEPTH
        and isinstance(old, dict)
        and isinstance(new, dict)
        and (not depth or old.keys() == new.keys())
    ):
        for key in (key for key in old if key in new):
            yield from _differences(key, old[key], new[key], depth + 1)
    elif depth < _MAX_DEPTH and isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for one, other in zip(old, new, strict=True):
            yield from _differences(name, one, other, depth + 1)
    elif old != new or _TYPES.get(type(old)) != _TYPES.get(type(new)):
        yield Change(name, old, new)


def advice(change: Change) -> str:
    """Say what was done to the value, if it is the same value in another form. Else empty."""
    name, old, new = code_span(change.name), change.old, change.new
    if new == [old] or old == [new] or (type(old) is not type(new) and _as_text(old) == _as_text(new)):
        kind, was = _TYPES.get(type(new)), _TYPES.get(type(old))
        return f"give {name} as {kind}, not as {was}" if kind and was and kind != was else ""
    if not isinstance(old, str | int) or not isinstance(new, str | int):
        return ""
    old, new = str(old), str(new)
    if not any(map(str.isalnum, old)) or not any(map(str.isalnum, new)):
        return ""
    return _date(name, old, new) or _case(name, old, new) or _affix(name, old, new) or _marks(name, old, new)


def _as_text(value: Any) -> str:
    return (value if isinstance(value, str) else json.dumps(value)).lower()


def _date(name: str, old: str, new: str) -> str:
    if not (6 <= len(new) <= 30 and len(old) <= 30 and re.search(r"\d{4}", old + new)):
        return ""
    days = {moment.date() for _, moment in _as_dates(old)}
    forms = (form for form, moment in _as_dates(new) if moment.date() in days and moment.strftime(form) == new)
    form = re.sub("%(.)", lambda part: _DATE_PARTS[part[1]], next(forms, ""))
    return f"write {name} as {form}" if form else ""


def _as_dates(text: str) -> Iterator[tuple[str, datetime]]:
    for form in _DATES:
        try:
            yield form, datetime.strptime(text, form).replace(tzinfo=UTC)
        except ValueError:
            continue


def _case(name: str, old: str, new: str) -> str:
    cases = {"in upper case": old.upper(), "in lower case": old.lower(), "with a capital to each word": old.title()}
    return next((f"write {name} {how}" for how, written in cases.items() if written == new), "")


def _affix(name: str, old: str, new: str) -> str:
    if old.strip() == new:
        return f"leave out the spaces around {name}"
    if old.isdigit() and new == old.zfill(len(new)):
        return f"pad {name} with zeros to {len(new)} digits"
    if front := _added(new.removesuffix(old), new):
        return f"put {front} in front of {name}"
    if end := _added(new.removeprefix(old), new):
        return f"put {end} at the end of {name}"
    if front := _added(old.removesuffix(new), old):
        return f"leave {front} off the front of {name}"
    if end := _added(old.removeprefix(new), old):
        return f"leave {end} off the end of {name}"
    return ""


def _added(affix: str, whole: str) -> str:
    """Quote a short prefix or suffix. Letters that run on into the value, or further words, make it another value."""
    if (
        affix == whole
        or len(affix) > _LONGEST_AFFIX
        or " " in affix.strip()
        or (" " in affix and affix.strip().isalnum())
    ):
        return ""
    at = len(affix) if whole.startswith(affix) else len(whole) - len(affix)
    seam = whole[at - 1 : at + 1]
    return "" if seam.isalpha() or (seam.isdigit() and affix.isdigit()) or not affix.strip() else code_span(affix)


def _marks(name: str, old: str, new: str) -> str:
    """Find the same letters and digits with other marks between them."""
    if re.sub(r"[\W_]", "", old).lower() != re.sub(r"[\W_]", "", new).lower():
        return ""
    if not re.search(r"[\W_]", new):
        case = "" if new in re.sub(r"[\W_]", "", old) else _case(name, re.sub(r"[\W_]", "", old), new)
        return f"{case or f'write {name}'}{',' * bool(case)} with no spaces or punctuation"
    if any(map(str.isdigit, new)):
        return f"write {name} in the form {shape(new)}, where 9 is a digit and A a letter" if len(new) < 40 else ""
    marks = set(re.findall(r"[\W_]", new))
    return f"join the words of {name} with {code_span(marks.pop())}" if marks in ({"_"}, {"-"}) else ""


def shape(value: str) -> str:
    """`#W2378` is `#A9999`. It has only the kind of each character, and the usual marks."""
    return "".join(map(_kind_of, value))


def _kind_of(letter: str) -> str:
    if letter.isdigit():
        return "9"
    if letter.isalpha():
        return "A" if letter.isupper() else "a"
    return letter if letter in "#-_./:+() @" else "?"
