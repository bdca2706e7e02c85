"""Cuts a call down to the fields that some expression reads. Only those are kept, for the rest of its run."""

import json
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

from hardwon.core.json_limits import usable
from hardwon.core.plain_values import dumped
from hardwon.core.step import Step
from hardwon.matching.cel.reads import ANY, MEMBERS, NOTHING, Paths, reads_of
from hardwon.text.words import fingerprint

MAX_KEPT = 100_000  # characters of JSON, for one call
_MAX_PARSED = 2_000_000
_WHOLE: Paths = frozenset({()})
_LARGEST_INT = 2**63 - 1

Fields = Mapping[str, Any]
"""A call's `args` and `result`, cut down, and under `kept` a checksum of each path that they are good for."""


class EarlierCall(NamedTuple):
    tool: str
    ok: bool
    fields: Fields

    def serves(self, expression: str) -> bool:
        """Whether all that the expression reads of it was kept."""
        return _checksums(_read_of_tool((expression,), self.tool)).issubset(self.fields.get("kept", ()))

    def needs_its_result(self, expression: str) -> bool:
        """Whether the expression reads anything of its result, beyond that there is one."""
        paths = _read_of_tool((expression,), self.tool)
        return any(path[:1] != ("args",) and path != ("result", NOTHING) for path in paths)

    def result_for(self, expression: str) -> Any:
        """Cut its result down to this one expression's part, since the library is slow to take values in."""
        return _of_result(expression, self.tool).pick(self.fields.get("result"))


def fields_of(result: Step, expressions: tuple[str, ...]) -> Fields:
    """Pick what the expressions read of a finished call. Empty if that is nothing, or too much to keep."""
    if not (paths := _read_of_tool(expressions, result.tool)):
        return {}
    reads_result = any(path[:1] != ("args",) for path in paths)
    if reads_result and len(result.text) > _MAX_PARSED:
        return {}
    fields = pick({"args": result.args, "result": parsed(result.text) if reads_result else None}, paths)
    return fields | {"kept": sorted(_checksums(paths))} if len(json.dumps(fields)) <= MAX_KEPT else {}


def parsed(output: str) -> Any:
    try:
        return usable(json.loads(output), output)
    except (ValueError, RecursionError):
        return output


def pick(value: object, paths: Paths) -> Any:
    """Copy as JSON what these paths lead to. A value that only has to be there becomes a blank of its type."""
    return _picker(paths).pick(value)


class _Picker:
    """What is read of one value, with a picker for each thing that is read inside it."""

    def __init__(self, paths: Paths) -> None:
        self._is_whole = () in paths
        self._has_members_read = self._is_whole or (MEMBERS,) in paths
        self._is_measured = (ANY, NOTHING) in paths
        keys = set() if self._is_whole else {path[0] for path in paths} - {ANY, MEMBERS, NOTHING}
        self._named = {key: _picker(_after(paths, key)) for key in keys}
        self._other = self if self._is_whole else _picker(rest) if (rest := _after(paths, ANY)) else None

    def pick(self, value: Any) -> Any:
        is_plain = type(value) in (str, int, float, bool)  # which saves the slow tests below
        if not is_plain and type(value) not in (dict, list):
            value = dumped(value)
        if not is_plain and (type(value) is dict or isinstance(value, Mapping)):
            named, other = self._named, self._other
            return {str(key): inner.pick(each) for key, each in value.items() if (inner := named.get(key, other))}
        if not is_plain and isinstance(value, list | tuple | set | frozenset):
            inner = _picker(_WHOLE) if self._has_members_read else self._other
            return [inner.pick(each) for each in value] if inner else []
        plain = _plain(value)
        is_read = self._has_members_read or (self._is_measured and isinstance(plain, str))
        return plain if is_read or plain is None else type(plain)()


_picker = lru_cache(maxsize=4_096)(_Picker)


def _plain(value: object) -> str | int | float | None:
    if isinstance(value, bool | float) or (type(value) is str and value.isascii()):
        return value
    if isinstance(value, Enum):
        return _plain(value.value)
    if isinstance(value, Decimal) or (isinstance(value, int) and abs(value) > _LARGEST_INT):
        return float(Decimal(value))
    if isinstance(value, date):
        return value.isoformat()
    if value is None or isinstance(value, int):
        return value
    return str(value).encode(errors="replace").decode()


def _after(paths: Paths, key: str) -> Paths:
    if () in paths:
        return paths
    is_a_member = {(NOTHING,)} if (MEMBERS,) in paths else set()
    return frozenset({path[1:] for path in paths if path[0] in (key, ANY)} | is_a_member)


@lru_cache(maxsize=4_096)
def _read_of_tool(expressions: tuple[str, ...], tool: str) -> Paths:
    """List what is read of this tool's calls, from `args` or `result` down. Its name and `ok` are kept anyway."""
    of_calls = (path for expression in expressions for path in reads_of(expression).under("calls"))
    paths = (path[2:] for path in of_calls if path[0] in (tool, ANY))
    return frozenset(path for path in paths if not path or path[0] in ("args", "result", ANY, MEMBERS))


@lru_cache(maxsize=4_096)
def _of_result(expression: str, tool: str) -> _Picker:
    return _picker(_after(_read_of_tool((expression,), tool), "result"))


@lru_cache(maxsize=4_096)
def _checksums(paths: Iterable[tuple[str, ...]]) -> frozenset[int]:
    return frozenset(fingerprint(".".join(path)) for path in paths)
