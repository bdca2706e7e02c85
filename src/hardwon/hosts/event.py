"""A host's hook payload, translated."""

from typing import NamedTuple

from hardwon.step import Step


class Event(NamedTuple):
    name: str
    """The host's own name for it, which the answer must echo."""
    run: str
    steps: list[Step]
    folder: str
    """Where the agent's shell is now."""
    project_folder: str
    """Where the host was started."""
