"""Every trace of a run or a lesson in the tables. Call inside a transaction."""

import re

from hardwon.store import tables
from hardwon.store.database import Database
from hardwon.store.forgotten import Forgotten, digest
from hardwon.store.index import Index

_ENOUGH_LETTERS = 40


def run(database: Database, id: str) -> int:
    """Returns how many rows went."""
    database.lock(f"run {id}")
    Forgotten(database).add("run", digest(id))
    outcomes = database.write("DELETE FROM outcomes WHERE key = ? RETURNING 1", id)
    return len(outcomes) + tables.delete_where(database, "run", [id])


def lessons_drawn_from(database: Database, run: str) -> list[str]:
    """Those that nobody has reviewed, and that may quote this run: no other shows what they say."""
    fixed_in = "SELECT lesson FROM fixes JOIN recoveries USING (mistake, fix) WHERE run"
    return database.column(
        "SELECT id FROM lessons WHERE NOT reviewed AND ("
        " id IN (SELECT lesson FROM occurrences WHERE run = ?)"
        " AND NOT EXISTS (SELECT 1 FROM occurrences WHERE lesson = id AND run != ?)"
        f" OR id IN ({fixed_in} = ?) AND id NOT IN ({fixed_in} != ?)) ORDER BY id",
        *[run] * 4,
    )


def lesson(database: Database, id: str) -> int:
    for (number,) in database.write("DELETE FROM lessons WHERE id = ? RETURNING number", id):
        Index(database).remove(number, id)
    # The recoveries behind it hold its words, and would make it again.
    for mistake, fix in database.rows("SELECT mistake, fix FROM fixes WHERE lesson = ?", id):
        database.write("DELETE FROM recoveries WHERE mistake = ? AND fix = ?", mistake, fix)
    database.write("DELETE FROM contradictions WHERE other = ?", id)
    database.write("DELETE FROM notices WHERE text LIKE ?", f"%{id}%")
    return tables.delete_where(database, "lesson", [id])


def calls_that_filed(database: Database, rule: str) -> None:
    """An agent's call to `remember` is a step of its run, and holds the start of the rule."""
    start = _letters(rule)[:_ENOUGH_LETTERS]
    sql = "SELECT run, agent, number, record FROM steps WHERE record LIKE '%hardwon%remember%'"
    for *key, record in database.rows(sql):
        if start and start in _letters(re.sub(r"\\+[nt]", "", record)):
            database.write("DELETE FROM steps WHERE run = ? AND agent = ? AND number = ?", *key)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


def runs_holding(database: Database, text: str) -> list[tuple[str, str]]:
    """Each run and agent whose state mentions it."""
    return database.rows("SELECT run, agent FROM runs WHERE state LIKE ?", f"%{text}%")


def known_ids(database: Database, kind: str) -> list[str]:
    """Of every `run` or `lesson` that has left a trace."""
    if kind == "lesson":
        return database.column("SELECT id FROM lessons")
    named = ("runs", "occurrences", "trials", "failures", "alarms")
    return database.column(" UNION ".join(["SELECT key FROM outcomes", *(f"SELECT run FROM {each}" for each in named)]))
