"""Gates, how far each run has got with them, and the proposals that a person has turned down."""

import time
from typing import TYPE_CHECKING

from hardwon.store.database import Database, Read

if TYPE_CHECKING:  # most projects have no gate, and their hooks need not load these
    from hardwon.core.gate import Gate, Progress
    from hardwon.store.bulletin import Bulletin

_PROGRESS_KNOWN = 2_000
_IN_FORCE = "SELECT gate FROM gates WHERE lifted_at IS NULL ORDER BY rowid"
_PROGRESS = "SELECT lesson, passed, armed FROM gate_progress WHERE run = ?"


class GateTable:
    bulletin: "Bulletin | None" = None
    """Set in a tenant, where the gates for all tenants hold too. They are not copied, so no lock can delay one."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.last_seen: list[str] | None = None
        """The gates as they were last read. With `known_progress`, it is what there is to go by in an outage."""
        self.known_progress: dict[tuple[str, str], Progress] = {}

    def reads(self, run: str) -> list[Read]:
        """List what `in_force` and `progress` read."""
        return [(_IN_FORCE,), (_PROGRESS, run)]

    def in_force(self) -> "list[Gate]":
        self.last_seen = self._database.column(_IN_FORCE)
        stored = self.bulletin.read().gates + self.last_seen if self.bulletin else self.last_seen
        if not stored:
            return []
        from hardwon.store.gate_format import read_gate

        return list(map(read_gate, stored))

    def for_all_last_seen(self) -> list[str]:
        return self.bulletin.last_gates() if self.bulletin else []

    def turn_on(self, gate: "Gate") -> None:
        from hardwon.store.gate_format import write_gate

        if write_gate(gate) not in map(write_gate, self.in_force()):
            self.turn_off(gate.lesson)
            sql = "INSERT INTO gates (lesson, summary, gate, at) VALUES (?, ?, ?, ?)"
            self._database.write(sql, gate.lesson, gate.summary, write_gate(gate), time.time())

    def turn_off(self, lesson: str) -> None:
        sql = "UPDATE gates SET lifted_at = ? WHERE lesson = ? AND lifted_at IS NULL"
        self._database.write(sql, time.time(), lesson)
        self._database.write("DELETE FROM gate_progress WHERE lesson = ?", lesson)

    def progress(self, run: str, lesson: str) -> "Progress":
        from hardwon.core.gate import Progress

        rows = self._database.rows(_PROGRESS, run)
        return next((Progress(bool(passed), bool(armed)) for id, passed, armed in rows if id == lesson), Progress())

    def set_progress(self, run: str, lesson: str, progress: "Progress") -> None:
        before = self._database.read_ahead((_PROGRESS, run))
        # `holds` is no longer read: the loop counts the stops that are held.
        self._database.write(
            "INSERT INTO gate_progress (run, lesson, passed, armed, holds) VALUES (?, ?, ?, ?, 0)"
            " ON CONFLICT (run, lesson) DO UPDATE SET passed = excluded.passed, armed = excluded.armed",
            *(run, lesson, *progress),
        )
        if before is not None:
            self._database.correct(
                (_PROGRESS, run), [(lesson, *progress), *(row for row in before if row[0] != lesson)]
            )
        self.known_progress[run, lesson] = progress
        for oldest in list(self.known_progress)[:-_PROGRESS_KNOWN]:
            self.known_progress.pop(oldest, None)

    def decline(self, lesson: str, move: str) -> None:
        self._database.write("INSERT INTO declined (lesson, move) VALUES (?, ?) ON CONFLICT DO NOTHING", lesson, move)

    def all_declined(self) -> set[tuple[str, str]]:
        return set(self._database.rows("SELECT lesson, move FROM declined"))

    def is_declined(self, lesson: str, move: str) -> bool:
        return bool(self._database.rows("SELECT 1 FROM declined WHERE lesson = ? AND move = ?", lesson, move))
