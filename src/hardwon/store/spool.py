"""What is kept beside the store for when it cannot be used: events that wait, a file each, and a copy of the gates."""

import json
import os
import time
from contextlib import suppress
from typing import Any

from hardwon.core.project import make_private_folder
from hardwon.core.step import Step
from hardwon.text.words import fingerprint

MAX_EVENTS = 20_000
_LENGTH = 4_000


class Spooled:
    """An event that waits. `source` is the rest of what the loop is told about the run."""

    def __init__(self, id: str, run: str, steps: list[Step], source: dict[str, Any], paused: int = 0) -> None:
        self.id = id
        self.run = run
        self.steps = steps
        self.source = source
        self.paused = paused
        """A checksum of its calls, if they were paused. An edit's text is not kept, so replaying it would not tell."""


class Spool:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._kept: list[str] | None = None

    def put(self, event: Spooled) -> bool:
        """Keep an event for later. Returns False if there is no room for it, or no right to write."""
        fields = vars(event) | {"steps": [_fields_in_use(_storable(step)) for step in event.steps]}
        name = f"{time.time_ns()}-{event.id}{_ending(event.run)}"
        return len(self.names()) < MAX_EVENTS and self._write(os.path.join(self.folder, name), fields)

    def names(self, run: str | None = None) -> list[str]:
        """List the files of the events that wait, the oldest first."""
        try:
            names = os.listdir(self.folder) if os.access(self.folder, os.F_OK) else []
        except OSError:
            return []
        return sorted(name for name in names if name.endswith(".json" if run is None else _ending(run)))

    def read(self, name: str) -> Spooled | None:
        """Read an event. None if another process has just taken it, or if it is damaged."""
        with suppress(OSError, ValueError, KeyError, TypeError), open(os.path.join(self.folder, name), "rb") as file:
            fields = json.load(file)
            steps = [Step(**step)._replace(is_late=True) for step in fields.get("steps") or [fields["step"]]]
            return Spooled(
                fields.get("id", name), fields["run"], steps, fields.get("source", {}), fields.get("paused", 0)
            )
        return None

    def discard(self, name: str) -> None:
        with suppress(OSError):
            os.remove(os.path.join(self.folder, name))

    def gates(self) -> list[str]:
        if not os.access(f"{self.folder}.gates", os.F_OK):  # every event asks, and this raises nothing
            return []
        with suppress(OSError, ValueError), open(f"{self.folder}.gates", "rb") as file:
            return list(json.load(file))
        return []

    def keep_gates(self, gates: list[str] | None) -> None:
        """Update the copy of the gates.

        Each reading of them is kept once: by the next call, another process may have kept a later one.
        """
        is_fresh = gates is not self._kept
        self._kept = gates
        if gates is not None and is_fresh and gates != self.gates():
            self._write(f"{self.folder}.gates", gates)

    def _write(self, path: str, value: object) -> bool:
        draft = f"{path}.{os.urandom(4).hex()}.part"
        try:
            make_private_folder(os.path.dirname(self.folder))
            make_private_folder(os.path.dirname(path))
            with open(draft, "w", encoding="utf-8") as file:
                json.dump(value, file)
            os.replace(draft, path)
        except OSError:
            with suppress(OSError):
                os.remove(draft)
            return False
        return True


def _ending(run: str) -> str:
    return f"-{fingerprint(run):08x}.json"


def _fields_in_use(step: Step) -> dict[str, Any]:
    """Leave out the defaults, among which are the fields that an earlier release would refuse."""
    defaults = Step._field_defaults
    return {name: value for name, value in step._asdict().items() if name not in defaults or value != defaults[name]}


def _storable(step: Step) -> Step:
    """Redact and shorten a step, leaving it the same to the loop."""
    from hardwon.matching.output import head_and_tail
    from hardwon.matching.results.reader import has_failed
    from hardwon.sanitize.storable import redact_and_clip
    from hardwon.state.recording import kept_arguments

    if step.kind == "result" and step.ran and has_failed(step):
        step = step._replace(ok=False)
    text = redact_and_clip(head_and_tail(step.text), 2 * _LENGTH + 1)
    reasoning = redact_and_clip(step.reasoning, _LENGTH)
    return step._replace(text=text, args=kept_arguments(step), reasoning=reasoning)
