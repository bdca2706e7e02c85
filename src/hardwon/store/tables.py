"""Whole tables, for work that goes across them. SQLite's schema is the list, so that no table can be missed."""

from functools import cache

from hardwon.store import index
from hardwon.store.database import IN_MEMORY, Database
from hardwon.store.sqlite import SQLite

# What can be worked out again, or describes one machine's files.
LOCAL = (*index.TABLES, "files", "entries")


@cache
def columns() -> dict[str, list[str]]:
    """Return the columns of each table that both engines have."""
    empty = SQLite(IN_MEMORY, wait=0)
    names = empty.column("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'tenants' ORDER BY rowid")
    found = {name: empty.column("SELECT name FROM pragma_table_info(?)", name) for name in names}
    empty.close()
    return found


def delete_where(database: Database, column: str, values: list[str]) -> int:
    """Delete the rows with these values from every table that has the column. Returns how many."""
    deleted = 0
    for table, names in columns().items():
        if column in names:
            deleted += database.write_counted(f"DELETE FROM {table} WHERE {column} IN (?*)", values)
    return deleted


def clear(database: Database) -> None:
    for table in columns():
        database.write(f"DELETE FROM {table}")
