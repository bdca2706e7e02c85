"""A host's hook payload, translated."""

from typing import Any, NamedTuple

from hardwon.core.step import Step


class Event(NamedTuple):
    name: str
    """The host's own name for it, which the answer must echo."""
    run: str
    steps: list[Step]
    folder: str
    """Where the agent's shell is now."""
    project_folder: str
    """Where the host was started."""
    mute: bool = False
    """Whether the host has no way to give the agent plain advice on this event. It may still turn a call back."""
    resumed: bool = False
    """Whether a host that has a warm path is taking up an earlier session."""


def text_at(fields: dict[str, Any], name: str) -> str:
    """A payload's field if it is text, less any half of a surrogate pair."""
    value = fields.get(name)
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def object_at(fields: dict[str, Any], name: str) -> dict[str, Any]:
    value = fields.get(name)
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
