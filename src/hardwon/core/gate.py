"""A gate, and how far a run has got with one."""

from typing import NamedTuple

from hardwon.core.lesson import Trigger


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
    only: tuple[Trigger, ...] = ()
    implied: tuple[str, ...] | None = ()
    """As its lesson had it when the gate was made. None, in the first stored form, for what its rule gives."""
    on_error: str = "deny"
    """Whether a `cel:` condition that fails counts against the call, `deny`, or lets it through, `allow`."""

    @property
    def id(self) -> str:
        """Its lesson's, so that what is noted while it is matched is noted of that."""
        return self.lesson


class Progress(NamedTuple):
    """How far a run has got with a gate. It is the whole run's, since a subagent may run the check."""

    passed: bool = False
    armed: bool = False
    """Whether this turn has met the gate's trigger. For `require`, whether it has passed in another repository."""
