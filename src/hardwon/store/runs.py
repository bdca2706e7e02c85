"""Runs in progress: their state, their recent calls, and what was said and shown in them."""

import json
import time
from functools import lru_cache
from typing import Any

from hardwon.core.lesson import Lesson
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.store.database import Database, Read

STANDING = "a standing instruction"  # a showing's `why`, when it only opened the run
RUN_TABLES = ("steps", "turns", "notices", "gate_progress", "unchecked", "runs")
ACTED = "CASE WHEN EXISTS (SELECT 1 FROM steps WHERE steps.run = runs.run) THEN 1 ELSE 0 END"
# A run that was resumed after it was pruned is pruned a second time.
_KEEP_TOTALS = f"""
    INSERT INTO past_runs (run, live, at, seen_at, acted, tokens)
    SELECT run, 1, min(started_at), max(seen_at), {ACTED}, sum(tokens) FROM runs WHERE run IN (?*) GROUP BY run
    ON CONFLICT (run) DO UPDATE SET live = 1, at = CASE WHEN past_runs.live = 1 THEN past_runs.at ELSE excluded.at END,
        seen_at = excluded.seen_at, acted = past_runs.acted | excluded.acted,
        tokens = past_runs.tokens + excluded.tokens
"""
_STATE = "SELECT state FROM runs WHERE run = ? AND agent = ?"
_OWN_CALLS = "SELECT number, record FROM steps WHERE run = ? AND agent = ? ORDER BY number DESC LIMIT ?"
_ALL_CALLS = "SELECT at, agent, number, record FROM steps WHERE run = ? ORDER BY rowid DESC LIMIT ?"
_LAST_TURN = "SELECT max(at) FROM turns WHERE run = ?"
_NOTICES = "SELECT rowid, text FROM notices WHERE run = ? OR run = ''"
_CALLS_READ_AHEAD = 100
_KEPT_IN_MEMORY = 256
_RECORDS_IN_MEMORY = 1_024
_SEEN_EVERY = 10  # seconds
_ENCODER = json.JSONEncoder(ensure_ascii=False)


class RunTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._in_memory: dict[tuple[str, str], tuple[str, RunState]] = {}
        self._calls_wanted: dict[str, int] = {}
        """For each run whose checks have asked for more calls than were read ahead, how many they asked for."""

    def reads_of_state(self, run: str, agents: set[str], calls: int) -> list[Read]:
        """List what `take` reads for these agents. Checks also ask for the main agent's state."""
        return [*((_STATE, run, each) for each in {"", *agents}), *((_OWN_CALLS, run, each, calls) for each in agents)]

    def reads_of_history(self, run: str) -> list[Read]:
        """List what `calls_of` and `last_turn_at` read."""
        return [(_ALL_CALLS, run, self._calls_wanted.get(run, _CALLS_READ_AHEAD)), (_LAST_TURN, run)]

    def reads_of_notices(self, run: str) -> list[Read]:
        return [(_NOTICES, run)]

    def load(self, run: str, agent: str, calls: int = 0) -> RunState:
        """Read an agent's state, with the records of its last `calls` calls."""
        return self._loaded(run, agent, self._stored(run, agent), calls)

    def take(self, run: str, agent: str, calls: int) -> tuple[RunState, str]:
        """Return an agent's state and its stored JSON. The one from `put_back` is used, if nobody has changed it."""
        stored = self._stored(run, agent)
        known, state = self._in_memory.pop((run, agent), ("", None))
        if state is None or known != stored:
            state = self._loaded(run, agent, stored, calls)
        return state, stored

    def put_back(self, state: RunState, stored: str) -> None:
        """Keep a state in memory for the next `take`."""
        if len(self._in_memory) >= _KEPT_IN_MEMORY:
            self._in_memory.clear()
        self._in_memory[state.run, state.agent] = stored, state

    def _stored(self, run: str, agent: str) -> str:
        return self._database.value(_STATE, run, agent) or ""

    def _loaded(self, run: str, agent: str, stored: str, calls: int) -> RunState:
        state = RunState.from_json(run, agent, stored or "{}")
        if stored and calls:
            rows = reversed(self._database.rows(_OWN_CALLS, run, agent, calls))
            records = [record for number, record in rows if number > state.actions - calls]
            state.records = list(map(_record, json.loads(f"[{','.join(records)}]")))
        return state

    def save(self, state: RunState, new_records: list[CallRecord]) -> str:
        """Store the state and the records that are new in it. Returns the state's JSON."""
        now = time.time()
        key = (state.run, state.agent)
        # The time is indexed, so moving it at every call would write one more page.
        if new_records and 0 <= now - state.seen_at < _SEEN_EVERY:
            stored = state.to_json()
            sql = "UPDATE runs SET state = ?, tokens = ? WHERE run = ? AND agent = ?"
            self._database.write(sql, stored, state.tokens, *key)
        else:
            state.seen_at = now
            stored = state.to_json()
            sql = (
                "INSERT INTO runs (run, agent, started_at, seen_at, state, tokens) VALUES (?, ?, ?, ?, ?, ?)"
                " ON CONFLICT (run, agent)"
                " DO UPDATE SET seen_at = excluded.seen_at, state = excluded.state, tokens = excluded.tokens"
            )
            self._database.write(sql, *key, now, now, stored, state.tokens)
        for record in new_records:
            fields = _ENCODER.encode(record._asdict())
            self._database.write(
                "INSERT INTO steps (run, agent, number, at, record) VALUES (?, ?, ?, ?, ?)",
                *key,
                record.number,
                now,
                fields,
            )
        return stored

    def recent(self, seconds: float) -> list[RunState]:
        """The agents seen lately, the latest first, without their records."""
        sql = "SELECT run, agent, state FROM runs WHERE seen_at > ? ORDER BY seen_at DESC LIMIT 50"
        return [RunState.from_json(*row) for row in self._database.rows(sql, time.time() - seconds)]

    def past_calls(self, limit: int) -> list[tuple[str, CallRecord]]:
        """The latest calls of all runs, each with its run, the latest first."""
        rows = self._database.rows("SELECT run, record FROM steps ORDER BY rowid DESC LIMIT ?", limit)
        return [(run, _record(json.loads(record))) for run, record in rows]

    def calls_of(self, state: RunState, limit: int) -> list[tuple[float, str, CallRecord]]:
        """The latest calls of this agent's whole run, each with its time and its agent, the oldest first."""
        run = state.run
        rows = self._database.read_ahead((_ALL_CALLS, run, _CALLS_READ_AHEAD))
        if rows and len(rows) == _CALLS_READ_AHEAD < limit:  # there may be more
            if len(self._calls_wanted) >= _KEPT_IN_MEMORY:
                self._calls_wanted.clear()
            self._calls_wanted[run] = limit
            rows = None
        rows = self._database.rows(_ALL_CALLS, run, limit) if rows is None else rows[:limit]
        at_hand = {(state.agent, record.number): record for record in state.records}
        return [
            (at, agent, at_hand.get((agent, number)) or _read_lately(record))
            for at, agent, number, record in reversed(rows)
        ]

    def last_turn_at(self, run: str) -> float:
        return self._database.value(_LAST_TURN, run) or 0

    def previous_start(self, run: str) -> float:
        """When the latest other run started, or 0."""
        latest = "SELECT started_at FROM runs WHERE run != ? AND agent = '' ORDER BY seen_at DESC LIMIT 50"
        return self._database.value(f"SELECT max(started_at) FROM ({latest}) AS latest", run) or 0

    def add_turn(self, run: str, phrases: list[int], candidate: str) -> None:
        self._database.write(
            "INSERT INTO turns (run, at, phrases, candidate) VALUES (?, ?, ?, ?)",
            run,
            time.time(),
            json.dumps(phrases),
            candidate,
        )

    def turns(self, run: str) -> list[tuple[set[int], str]]:
        """Each turn's phrase checksums and the candidate made from it, if any; the latest first."""
        rows = self._database.rows("SELECT phrases, candidate FROM turns WHERE run = ? ORDER BY at DESC", run)
        return [(set(json.loads(phrases)), candidate) for phrases, candidate in rows]

    def add_showing(self, state: RunState, lesson: Lesson, pause: int = 0, call: str = "", error: str = "") -> None:
        """Record that a lesson was told, and for what. `pause` numbers the call or the stop that it turned back."""
        self._database.write(
            "INSERT INTO showings (lesson, version, run, agent, step, at, paused, pause, why, call, error)"
            " SELECT id, version, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM lessons WHERE id = ?",
            *(state.run, state.agent, state.actions, time.time(), bool(pause), pause, lesson.why, call, error),
            lesson.id,
        )

    def runs_needing(self, lessons: list[str], since: float) -> dict[str, int]:
        """Count, for each of these lessons, the runs in which it applied, and did not just open the run."""
        sql = "SELECT lesson, count(DISTINCT run) FROM showings WHERE lesson IN (?*) AND at > ? AND why != ? GROUP BY 1"
        return dict(self._database.rows(sql, lessons, since, STANDING))

    def has_paused(self, lesson: str) -> bool:
        return bool(self._database.rows("SELECT 1 FROM showings WHERE lesson = ? AND paused LIMIT 1", lesson))

    def add_prevented(self, run: str, lesson: Lesson) -> None:
        self._add_ruling(run, lesson, "prevented", "")

    def add_overruled(self, run: str, lesson: Lesson, text: str) -> None:
        """Record that the agent did what the lesson fires on. Only a check can say that its rule was broken."""
        self._add_ruling(run, lesson, "broken" if lesson.is_check else "went_ahead", text)

    def calls_stopped_or_broken(self, lesson: str) -> dict[str, list[str]]:
        """Return, by run, the calls that the lesson turned back or was broken by. A pruned one is empty."""
        calls: dict[str, list[str]] = {}
        for run, call in self._database.rows(
            "SELECT run, call FROM showings WHERE lesson = ? AND paused"
            " UNION SELECT run, text FROM rulings WHERE lesson = ? AND outcome = 'broken'",
            *(lesson, lesson),
        ):
            calls.setdefault(run, []).append(call)
        return calls

    def excuse(self, lesson: str, run: str, calls: list[str]) -> None:
        """Record that these calls broke no rule: the agent went ahead of a trigger that was too wide."""
        self._database.write(
            "UPDATE rulings SET outcome = 'went_ahead'"
            " WHERE lesson = ? AND run = ? AND outcome = 'broken' AND text IN (?*)",
            *(lesson, run, calls),
        )

    def withdraw_prevented(self, lesson: str, run: str) -> None:
        self._database.write("DELETE FROM rulings WHERE lesson = ? AND run = ? AND outcome = 'prevented'", lesson, run)

    def _add_ruling(self, run: str, lesson: Lesson, outcome: str, text: str) -> None:
        sql = "INSERT INTO rulings (lesson, edition, run, at, outcome, text) VALUES (?, ?, ?, ?, ?, ?)"
        self._database.write(sql, lesson.id, lesson.edition, run, time.time(), outcome, text)

    def add_recorded(self, run: str, at: float, has_acted: bool) -> None:
        """Record that `learn` has read a run, or one more file of it. A run that is known as live stays so."""
        self._database.write(
            "INSERT INTO past_runs (run, live, at, seen_at, acted, tokens) VALUES (?, 0, ?, 0, ?, 0)"
            " ON CONFLICT (run) DO UPDATE SET acted = past_runs.acted | excluded.acted, at = CASE"
            " WHEN past_runs.at = 0 OR (excluded.at > 0 AND excluded.at < past_runs.at) THEN excluded.at"
            " ELSE past_runs.at END WHERE past_runs.live = 0",
            *(run, at, int(has_acted)),
        )

    def showings(self, lesson: str) -> list[dict[str, Any]]:
        """Each time that the lesson was shown or withheld. Those in one run share its outcome."""
        rows = self._database.rows(
            "SELECT showings.at, showings.run, paused, why, withheld, propensity, verdict, source FROM showings"
            " LEFT JOIN trials ON trials.lesson = showings.lesson AND trials.run = showings.run AND edition ="
            " (SELECT min(edition) FROM trials WHERE lesson = showings.lesson AND run = showings.run)"
            " LEFT JOIN outcomes ON outcomes.lesson = showings.lesson AND key = showings.run AND standing"
            " WHERE showings.lesson = ? ORDER BY showings.rowid",
            lesson,
        )
        return [
            {"at": at, "run": run, "paused": bool(paused), "why": why, "withheld": bool(withheld)}
            | {"propensity": propensity, "outcome": None if withheld else verdict or "unknown", "source": source}
            for at, run, paused, why, withheld, propensity, verdict, source in rows
        ]

    def exists(self, run: str) -> bool:
        return bool(self._database.rows("SELECT 1 FROM runs WHERE run = ?", run))

    def add_notice(self, run: str, text: str) -> None:
        """Leave a line for the person, to be shown at the run's next event. With no run, any run's will do."""
        self._database.write("INSERT INTO notices (run, text) VALUES (?, ?)", run, text)

    def take_notices(self, run: str) -> list[str]:
        waiting = self._database.rows(_NOTICES, run)
        # Of two runs that see one notice, it goes to the one that deletes it.
        delete = "DELETE FROM notices WHERE rowid = ?"
        return [text for row, text in sorted(waiting) if self._database.write_counted(delete, row)]

    def is_first_delivery(self, event: str) -> bool:
        """Note that a spooled event is being taken in, and return whether that is for the first time."""
        sql = "INSERT INTO deliveries (event, at) VALUES (?, ?) ON CONFLICT DO NOTHING"
        return bool(self._database.write_counted(sql, event, time.time()))

    def prune(self, days: int) -> None:
        """Forget the steps of runs that have long been quiet. Lessons, their evidence and the totals stay."""
        before = time.time() - days * 86_400
        quiet = self._database.column(
            "SELECT run FROM runs AS old WHERE seen_at < ?"
            " AND NOT EXISTS (SELECT 1 FROM runs WHERE run = old.run AND seen_at >= ?) ORDER BY seen_at LIMIT 20",
            before,
            before,
        )
        if quiet and self._database.lock("pruning", wait=False):
            self._database.write(_KEEP_TOTALS, quiet)
            self._database.write("UPDATE rulings SET text = '' WHERE run IN (?*)", quiet)
            self._database.write("UPDATE showings SET call = '', error = '' WHERE run IN (?*)", quiet)
            for table in RUN_TABLES:
                self._database.write(f"DELETE FROM {table} WHERE run IN (?*)", quiet)
            self._database.write("DELETE FROM deliveries WHERE at < ?", before)


@lru_cache(maxsize=_RECORDS_IN_MEMORY)
def _read_lately(stored: str) -> CallRecord:
    """A check on earlier calls asks for the same records at each step."""
    return _record(json.loads(stored))


def _record(fields: dict[str, Any]) -> CallRecord:
    """Read a stored record. One from another release may have more fields, or fewer."""
    if tuple(fields) == CallRecord._fields:
        return CallRecord._make(fields.values())
    return CallRecord(**{name: fields[name] for name in CallRecord._fields if name in fields})
