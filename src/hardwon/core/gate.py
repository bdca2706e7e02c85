"""A gate, and how far a run has got with one."""

import json
from typing import Any, NamedTuple

from hardwon.core.lesson import Trigger

_FIRST_FORM_FIELDS = 6


class Gate(NamedTuple):
    lesson: str
    kind: str
    """A name in `gates.kinds.KINDS`."""
    command: str
    """What must have passed. Empty for `deny`."""
    rule: str
    triggers: tuple[Trigger, ...]
    unless: tuple[Trigger, ...]
    summary: str = ""
    """What it does, for people."""

    @classmethod
    def from_json(cls, stored: str) -> "Gate":
        fields = json.loads(stored)
        if isinstance(fields, list):
            fields = _from_first_form(fields)
        for name in ("triggers", "unless"):
            fields[name] = tuple(Trigger(*trigger) for trigger in fields[name])
        return cls(**{name: fields[name] for name in cls._fields if name in fields})

    def to_json(self) -> str:
        """Give the stored form: an object, or the first form's list where that loses nothing.

        Workers on an earlier release may share the store, and they fail on an object.
        """
        as_list = json.dumps(self[:_FIRST_FORM_FIELDS], ensure_ascii=False)
        return as_list if Gate.from_json(as_list) == self else json.dumps(self._asdict(), ensure_ascii=False)


def _from_first_form(values: list[Any]) -> dict[str, Any]:
    """Read a gate that was stored as a list, which had no summary."""
    fields = dict(zip(Gate._fields, values, strict=False))
    triggers = " or ".join(":".join(trigger) for trigger in fields["triggers"])
    summaries = {
        "deny": f"deny {triggers}",
        "require": f"deny {triggers} until `{fields['command']}` has succeeded",
        "verify": f"after {triggers}, hold the stop until `{fields['command']}` has passed",
    }
    return fields | {"summary": summaries.get(fields["kind"], "")}


class Progress(NamedTuple):
    """How far a run has got with a gate. It is the whole run's, since a subagent may run the check."""

    passed: bool = False
    armed: bool = False
    """Whether this turn has met the gate's trigger."""
