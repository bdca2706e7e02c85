"""Deletes every trace of a run or a lesson from the tables. Call inside a transaction."""

import re

from hardwon.store import tables
from hardwon.store.checkouts import CheckoutTable
from hardwon.store.database import Database
from hardwon.store.forgotten import Forgotten, digest
from hardwon.store.index import Index

_ENOUGH_LETTERS = 40


def erase_run(database: Database, id: str) -> int:
    """Delete a run's rows and record that it is forgotten. Returns how many rows went."""
    database.lock(f"run {id}")
    Forgotten(database).add("run", digest(id))
    outcomes = database.write_counted("DELETE FROM outcomes WHERE key = ?", id)
    return outcomes + tables.delete_where(database, "run", [id])


def lessons_drawn_from(database: Database, run: str) -> list[str]:
    """Return the unreviewed lessons that rest on this run alone, and so may quote it."""
    fixed_in = "SELECT lesson FROM fixes JOIN recoveries USING (mistake, fix) WHERE run"
    return database.column(
        "SELECT id FROM lessons WHERE NOT reviewed AND ("
        " id IN (SELECT lesson FROM occurrences WHERE run = ?)"
        " AND NOT EXISTS (SELECT 1 FROM occurrences WHERE lesson = id AND run != ?)"
        f" OR id IN ({fixed_in} = ?) AND id NOT IN ({fixed_in} != ?)) ORDER BY id",
        *(run, run, run, run),
    )


def erase_lesson(database: Database, id: str) -> None:
    """Delete a lesson and all its evidence."""
    number = database.value("SELECT number FROM lessons WHERE id = ?", id)
    if database.write_counted("DELETE FROM lessons WHERE id = ?", id):
        Index(database).remove({number: id})
    # The recoveries or the failures behind it hold its words, and would make it again.
    for mistake, fix in database.rows("SELECT mistake, fix FROM fixes WHERE lesson = ?", id):
        database.write("DELETE FROM recoveries WHERE mistake = ? AND fix = ?", mistake, fix)
        database.write("DELETE FROM testimonies WHERE mistake = ? AND fix = ?", mistake, fix)
        if not fix:
            database.write("DELETE FROM failures WHERE mistake = ?", mistake)
    database.write("DELETE FROM contradictions WHERE other = ?", id)
    database.write("DELETE FROM notices WHERE text LIKE ?", f"%{id}%")
    if database.rows("SELECT 1 FROM entries WHERE lesson = ? LIMIT 1", id):  # another checkout's file may still have it
        CheckoutTable(database, here="").mark_unread()
    tables.delete_where(database, "lesson", [id])


def erase_calls_that_filed(database: Database, rule: str) -> None:
    """Delete the steps in which an agent called `remember` or `edit` with this rule, since they hold its start."""
    start = _letters(rule)[:_ENOUGH_LETTERS]
    sql = "SELECT run, agent, number, record FROM steps WHERE record LIKE ? OR record LIKE ?"
    for *key, record in database.rows(sql, "%hardwon%remember%", "%hardwon%edit%"):
        if start and start in _letters(re.sub(r"\\+[nt]", "", record)):
            database.write("DELETE FROM steps WHERE run = ? AND agent = ? AND number = ?", *key)
    sql = "SELECT rowid, call FROM showings WHERE call LIKE ? OR call LIKE ?"
    for row, call in database.rows(sql, "%hardwon%remember%", "%hardwon%edit%"):
        if start and start in _letters(call):
            database.write("UPDATE showings SET call = '', error = '' WHERE rowid = ?", row)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


def runs_holding(database: Database, text: str) -> list[tuple[str, str]]:
    """Return each run and agent whose state mentions the text."""
    return database.rows("SELECT run, agent FROM runs WHERE state LIKE ?", f"%{text}%")


def known_ids(database: Database, kind: str) -> list[str]:
    """Return the id of every `run` or `lesson` that has left a trace. A rule for all tenants is none of theirs."""
    if kind == "lesson":
        return database.column("SELECT id FROM lessons WHERE NOT is_copy")
    traced_in = ("runs", "past_runs", "occurrences", "trials", "failures", "alarms")
    selects = [f"SELECT run FROM {table}" for table in traced_in]
    return database.column(" UNION ".join(["SELECT key FROM outcomes", *selects]))
