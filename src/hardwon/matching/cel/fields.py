"""Cuts a call down to the fields that some expression reads. Only those are kept, for the rest of its run."""

import json
from collections.abc import Iterable, Mapping, Set
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from hardwon.core.plain_values import dumped
from hardwon.core.step import Step
from hardwon.matching.cel.reads import ANY, ASKED, ASKED_MEMBERS, MEMBERS, NOTHING, Paths, reads_of
from hardwon.matching.cel.results import parsed
from hardwon.text.words import fingerprint

MAX_KEPT = 100_000  # characters of JSON, for one call
_MAX_PARSED = 2_000_000
_WHOLE: Paths = frozenset({()})
_BLANK: Mapping[str, Any] = {"args": {}, "result": None}
_MARKS = {ANY, ASKED, MEMBERS, ASKED_MEMBERS, NOTHING}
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

    def part_for(self, expression: str, name: Literal["args", "result"], asked: Set[str]) -> Any:
        """Cut its arguments or result down to what this one expression reads. The library is slow to take values in.

        `asked` has every text in the arguments of the call that is being checked.
        """
        return _picker_of_part(expression, self.tool, name).narrow(self.fields.get(name, _BLANK[name]), asked)

    def as_read_by(self, expression: str, asked: Set[str]) -> dict[str, Any]:
        call = {"tool": self.tool, "ok": self.ok}
        if _read_of_tool((expression,), self.tool):
            call |= {name: self.part_for(expression, name, asked) for name in ("args", "result")}
        return call


def fields_of(result: Step, expressions: tuple[str, ...]) -> Fields:
    """Pick what the expressions read of a finished call. Empty if that is nothing, or too much to keep."""
    if not (paths := _read_of_tool(expressions, result.tool)):
        return {}
    reads_result = any(path[:1] != ("args",) for path in paths)
    if reads_result and len(result.text) > _MAX_PARSED:
        return {}
    fields = pick({"args": result.args, "result": parsed(result.text) if reads_result else None}, paths)
    return fields | {"kept": sorted(_checksums(paths))} if len(json.dumps(fields)) <= MAX_KEPT else {}


@lru_cache(maxsize=4_096)
def counts_unfinished(expression: str, tool: str) -> bool:
    """Whether a call that has not ended can matter: the expression reads of this tool's calls, but no result."""
    of_calls = reads_of(expression).under("calls")
    needs_result = (
        path[:1] != ("args",) and path != ("result", NOTHING) for path in _read_of_tool((expression,), tool)
    )
    return any(path[0] in (tool, ANY) for path in of_calls) and not any(needs_result)


def pick(value: object, paths: Paths) -> Any:
    """Copy as JSON what these paths lead to. A value that only has to be there becomes a blank of its type."""
    return _picker(paths).pick(value)


class _Picker:
    """What is read of one value, with a picker for each thing that is read inside it."""

    def __init__(self, paths: Paths) -> None:
        self._is_whole = () in paths
        heads = {path[0] for path in paths if path}
        self._has_members_read = self._is_whole or not heads.isdisjoint((MEMBERS, ASKED_MEMBERS))
        self._has_every_key_read = not heads.isdisjoint((ANY, MEMBERS))
        self._is_measured = (ANY, NOTHING) in paths
        keys = set() if self._is_whole else heads - _MARKS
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

    def narrow(self, picked: Any, asked: Set[str]) -> Any:
        """Leave out what is not read of a value that was picked for other paths too. What stays is not copied."""
        if self._is_whole:
            return picked
        named, other = self._named, self._other
        if type(picked) is dict:
            keys = picked if self._has_every_key_read else picked.keys() & (asked | named.keys() if other else named)
            return {key: inner.narrow(picked[key], asked) for key in keys if (inner := named.get(key, other))}
        if type(picked) is list and not self._has_members_read:
            return [other.narrow(each, asked) for each in picked] if other else []
        return picked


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
    is_a_member = {(NOTHING,)} if (MEMBERS,) in paths or (ASKED_MEMBERS,) in paths else set()
    return frozenset({path[1:] for path in paths if path[0] in (key, ANY, ASKED)} | is_a_member)


@lru_cache(maxsize=4_096)
def _read_of_tool(expressions: tuple[str, ...], tool: str) -> Paths:
    """List what is read of this tool's calls, from `args` or `result` down. Its name and `ok` are kept anyway."""
    of_calls = (path for expression in expressions for path in reads_of(expression).under("calls"))
    paths = (path[2:] for path in of_calls if path[0] in (tool, ANY))
    return frozenset(path for path in paths if not path or path[0] in ("args", "result", ANY, MEMBERS))


@lru_cache(maxsize=4_096)
def _picker_of_part(expression: str, tool: str, name: str) -> _Picker:
    of_calls = (path for path in reads_of(expression).exact_paths if path[0] == "calls" and path[1] in (tool, ANY))
    return _picker(_after(frozenset(path[3:] for path in of_calls), name))


@lru_cache(maxsize=4_096)
def _checksums(paths: Iterable[tuple[str, ...]]) -> frozenset[int]:
    return frozenset(fingerprint(".".join(path)) for path in paths)
