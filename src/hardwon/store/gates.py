"""Gates, how far each run has got with them, and the proposals that a person has turned down."""

import json
import time
from typing import NamedTuple

from hardwon.core.lesson import Trigger
from hardwon.store.database import Database

_PROGRESS_KNOWN = 2_000


class Gate(NamedTuple):
    lesson: str
    kind: str
    """`deny`, `require` or `verify`."""
    command: str
    """What must have passed. Empty for `deny`."""
    rule: str
    triggers: tuple[Trigger, ...]
    unless: tuple[Trigger, ...]

    @classmethod
    def from_json(cls, stored: str) -> "Gate":
        lesson, kind, command, rule, *lists = json.loads(stored)
        triggers, unless = (tuple(Trigger(*trigger) for trigger in each) for each in lists)
        return cls(lesson, kind, command, rule, triggers, unless)

    def __str__(self) -> str:
        on = " or ".join(map(str, self.triggers))
        return {
            "deny": f"deny {on}",
            "require": f"deny {on} until `{self.command}` has succeeded",
            "verify": f"after {on}, hold the stop until `{self.command}` has passed",
        }[self.kind]


class Progress(NamedTuple):
    """Of a whole run, since a subagent may run the check."""

    passed: bool = False
    armed: bool = False
    holds: int = 0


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
            sql = "INSERT INTO gates VALUES (?, ?, ?, ?, NULL)"
            self._database.write(sql, gate.lesson, str(gate), json.dumps(gate, ensure_ascii=False), time.time())

    def turn_off(self, lesson: str) -> None:
        sql = "UPDATE gates SET lifted_at = ? WHERE lesson = ? AND lifted_at IS NULL"
        self._database.write(sql, time.time(), lesson)
        self._database.write("DELETE FROM gate_progress WHERE lesson = ?", lesson)

    def progress(self, run: str, lesson: str) -> Progress:
        rows = self._database.rows(
            "SELECT passed, armed, holds FROM gate_progress WHERE run = ? AND lesson = ?", run, lesson
        )
        return next((Progress(bool(passed), bool(armed), holds) for passed, armed, holds in rows), Progress())

    def set_progress(self, run: str, lesson: str, progress: Progress) -> None:
        self._database.write(
            "INSERT INTO gate_progress VALUES (?, ?, ?, ?, ?) ON CONFLICT (run, lesson)"
            " DO UPDATE SET passed = excluded.passed, armed = excluded.armed, holds = excluded.holds",
            *(run, lesson, *progress),
        )
        self.known_progress[run, lesson] = progress
        for oldest in list(self.known_progress)[:-_PROGRESS_KNOWN]:
            self.known_progress.pop(oldest, None)

    def decline(self, lesson: str, move: str) -> None:
        self._database.write("INSERT INTO declined VALUES (?, ?) ON CONFLICT DO NOTHING", lesson, move)

    def is_declined(self, lesson: str, move: str) -> bool:
        return bool(self._database.rows("SELECT 1 FROM declined WHERE lesson = ? AND move = ?", lesson, move))
