"""Gates, how far each run has got with them, and the proposals that a person has turned down."""

import json
import time
from typing import Any, NamedTuple

from hardwon.core.lesson import Trigger
from hardwon.store.database import Database

_PROGRESS_KNOWN = 2_000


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
        return json.dumps(self._asdict(), ensure_ascii=False)


def _from_first_form(values: list[Any]) -> dict[str, Any]:
    """Read a gate that was stored as a list, which had no summary."""
    fields = dict(zip(Gate._fields, values, strict=False))
    triggers = " or ".join(":".join(trigger) for trigger in fields["triggers"])
    summaries = {
        "deny": f"deny {triggers}",
        "require": f"deny {triggers} until `{fields['command']}` has succeeded",
        "verify": f"after {triggers}, hold the stop until `{fields['command']}` has passed",
    }
    return fields | {"summary": summaries[fields["kind"]]}


class Progress(NamedTuple):
    """How far a run has got with a gate. It is the whole run's, since a subagent may run the check."""

    passed: bool = False
    armed: bool = False
    """Whether this turn has met the gate's trigger."""


class GateTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.last_seen: list[str] | None = None
        """The gates as they were last read. With `known_progress`, it is what there is to go by in an outage."""
        self.known_progress: dict[tuple[str, str], Progress] = {}

    def in_force(self) -> list[Gate]:
        self.last_seen = self._database.column("SELECT gate FROM gates WHERE lifted_at IS NULL ORDER BY rowid")
        return list(map(Gate.from_json, self.last_seen))

    def turn_on(self, gate: Gate) -> None:
        if gate not in self.in_force():
            self.turn_off(gate.lesson)
            sql = "INSERT INTO gates (lesson, summary, gate, at) VALUES (?, ?, ?, ?)"
            self._database.write(sql, gate.lesson, gate.summary, gate.to_json(), time.time())

    def turn_off(self, lesson: str) -> None:
        sql = "UPDATE gates SET lifted_at = ? WHERE lesson = ? AND lifted_at IS NULL"
        self._database.write(sql, time.time(), lesson)
        self._database.write("DELETE FROM gate_progress WHERE lesson = ?", lesson)

    def progress(self, run: str, lesson: str) -> Progress:
        rows = self._database.rows("SELECT passed, armed FROM gate_progress WHERE run = ? AND lesson = ?", run, lesson)
        return next((Progress(bool(passed), bool(armed)) for passed, armed in rows), Progress())

    def set_progress(self, run: str, lesson: str, progress: Progress) -> None:
        self._database.write(
            "INSERT INTO gate_progress (run, lesson, passed, armed, holds) VALUES (?, ?, ?, ?, 0)"
            " ON CONFLICT (run, lesson) DO UPDATE SET passed = excluded.passed, armed = excluded.armed",
            *(run, lesson, *progress),
        )
        self.known_progress[run, lesson] = progress
        for oldest in list(self.known_progress)[:-_PROGRESS_KNOWN]:
            self.known_progress.pop(oldest, None)

    def decline(self, lesson: str, move: str) -> None:
        self._database.write("INSERT INTO declined (lesson, move) VALUES (?, ?) ON CONFLICT DO NOTHING", lesson, move)

    def is_declined(self, lesson: str, move: str) -> bool:
        return bool(self._database.rows("SELECT 1 FROM declined WHERE lesson = ? AND move = ?", lesson, move))
