"""What a log says about a run besides its steps: its metadata, its scores, its task and its model."""

from collections.abc import Iterator, Mapping
from typing import Any

from hardwon.core.step import NO_CONTEXT, Context
from hardwon.transcripts.conversation import mapping, string

Facts = Mapping[str, Any]
"""A run's row. A format that has no such row makes one, and files what it knows under the names in `_SHELVES`."""

_SHELVES = ("metadata", "scores", "feedback", "attributes")
_TASK_FIELDS = ("task_id", "instance_id", "labels.task_id")
_USER_FIELDS = ("user_id", "userId", "customer_id", "user", "safety_identifier")
_NAME_KEYS = ("name", "key")
_VALUE_KEYS = ("score", "value", "avg")
_MAX_NAME_DEPTH = 3


def look_up(facts: Facts, path: str) -> object:
    """The plain value at a key or a dotted path, in the row or on one of its shelves. None if there is none."""
    for place in (facts, *(facts.get(shelf) for shelf in _SHELVES)):
        if (value := _plain(_follow(place, path))) is not None:
            return value
    return None


def plain_fields(facts: Facts, prefix: str = "") -> Iterator[tuple[str, object]]:
    """Each path that `look_up` would find something at, with that value."""
    for key, value in facts.items():
        if (plain := _plain(value)) is not None:
            yield prefix + key, plain
        elif prefix.count(".") < _MAX_NAME_DEPTH and (key in _SHELVES or isinstance(value, dict)):
            yield from plain_fields(_by_name(value), f"{prefix}{key}.")


def task_of(facts: Facts) -> str:
    found = {field: look_up(facts, field) for field in _TASK_FIELDS}
    return string(found, *_TASK_FIELDS)


def context_of(facts: Facts, result_field: str) -> Context:
    """What the application would have passed as `context`: its metadata, its user, and the versions that it ran.

    It could not have known the result, so a check must not see that.
    """
    versions = {name: string(facts, name) for name in ("model", "prompt_version") if string(facts, name)}
    user = {"user_id": id} if (id := string(facts, *_USER_FIELDS)) else {}
    context = versions | user | mapping(facts.get("metadata"))
    context.pop(result_field.removeprefix("metadata.").removeprefix("attributes."), None)
    return context or NO_CONTEXT


def tools_by_name(facts: Facts) -> dict[str, object]:
    tools = facts.get("tools")
    return {_tool_name(tool): tool for tool in tools} if isinstance(tools, list) else {}


def _tool_name(tool: object) -> str:
    return string(mapping(mapping(tool).get("function")) or mapping(tool), "name", "type") or str(tool)


def _follow(value: object, path: str) -> object:
    """A key may hold dots of its own, as the names of attributes do."""
    fields = _by_name(value)
    if path in fields:
        return fields[path]
    inner = (_follow(fields[key], path[len(key) + 1 :]) for key in fields if path.startswith(f"{key}."))
    return next((each for each in inner if each is not None), None)


def _by_name(value: object) -> Facts:
    """Scores come as a mapping, or as a list in which each has a name. Of two with one name, the later counts."""
    if isinstance(value, list):
        return {name: each for each in value if (name := string(mapping(each), *_NAME_KEYS))}
    return mapping(value)


def _plain(value: object) -> object:
    if isinstance(value, dict):
        value = next((value[key] for key in _VALUE_KEYS if value.get(key) is not None), None)
    return value if isinstance(value, str | int | float) and value != "" else None
