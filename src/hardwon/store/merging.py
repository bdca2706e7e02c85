"""The evidence that two stores exchange, as sets that merge the same way in any order.

Stores are compared by checksums of each lesson's day, and never by "rows after number N": a sequence hands numbers out
in one order and transactions commit in another, so such a cursor would skip rows for good.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from hardwon.store.database import Database
from hardwon.store.evidence import authority

Row = dict[str, Any]
_DAY = 86_400
_PRIME = 1_000_003
_VARIANT = ("model", "prompt_version")


class Ledger(NamedTuple):
    """A table whose rows are exchanged. A column that is not named here is not sent."""

    table: str
    key: tuple[str, ...]
    others: tuple[str, ...]
    """The other columns that are sent."""
    rank: Callable[[Row], tuple[Any, ...]]
    """Of two rows with one key, the higher stays."""
    changed: str = "at"
    """The column that moves whenever the row is changed."""
    where: str = "TRUE"
    """Which rows are sent."""
    run: str = ""
    """The column that names its run."""
    flags: tuple[str, ...] = ()
    """The boolean columns, which SQLite gives as numbers."""

    def checksums(self, database: Database) -> dict[tuple[str, int], tuple[int, int]]:
        """Return a count and a checksum of the rows, by lesson and day.

        The engines round halves differently, so times are scaled until they have no fraction.
        """
        day = f"CAST(round(at / {_DAY} - 0.5) AS BIGINT)"
        moment = f"CAST({self.changed} * {2**22} AS BIGINT) % {_PRIME}"
        sql = f"SELECT lesson, {day}, count(*), sum({moment}) FROM {self.table} WHERE {self.where} GROUP BY 1, 2"
        return {(lesson, day): (count, int(total)) for lesson, day, count, total in database.rows(sql)}

    def rows(self, database: Database, lessons: list[str], day: int) -> Iterator[Row]:
        """Yield these lessons' rows of one day."""
        where = "lesson IN (?*) AND at >= ? AND at <= ?"
        yield from self._select(database, where, lessons, day * _DAY, (day + 1) * _DAY)

    def merge(self, database: Database, row: Row) -> bool:
        """Store another store's row unless one with its key ranks as high. Returns whether it was stored."""
        same_key = " AND ".join(f"{name} = ?" for name in self.key)
        key = [row[name] for name in self.key]
        if self.run:
            database.lock(f"run {row[self.run]}")
        if any(self.rank(known) >= self.rank(row) for known in self._select(database, same_key, *key)):
            return False
        if self.table == "outcomes":  # one that is overruled stays
            database.write(f"UPDATE outcomes SET standing = FALSE WHERE {same_key}", *key)
        else:
            database.write(f"DELETE FROM {self.table} WHERE {same_key}", *key)
        row = row | _FILLED_IN.get(self.table, {})
        sql = f"INSERT INTO {self.table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))}) ON CONFLICT DO NOTHING"
        database.write(sql, *row.values())
        return True

    def _select(self, database: Database, where: str, *values: object) -> list[Row]:
        names = (*self.key, *self.others)
        rows = database.rows(f"SELECT {', '.join(names)} FROM {self.table} WHERE {self.where} AND {where}", *values)
        found = [dict(zip(names, row, strict=True)) for row in rows]
        return [row | {name: bool(row[name]) for name in self.flags if row[name] is not None} for row in found]


# Values for the columns that are not sent, such as a person's words.
_FILLED_IN: dict[str, Row] = {"occurrences": {"words": ""}, "trials": {"closed": True}, "outcomes": {"standing": True}}
LEDGERS = (
    Ledger("occurrences", ("lesson", "run"), ("at", "skill"), lambda row: (-row["at"],), run="run"),
    Ledger(
        "trials",
        ("lesson", "edition", "run"),
        ("at", "kind", "withheld", "propensity", "context", "followed", "success", "result", "changed_at", *_VARIANT),
        lambda row: (row["result"] is not None, row["changed_at"], -row["at"]),
        changed="changed_at",
        where="closed",
        flags=("withheld", "followed", "success", "result"),
        run="run",
    ),
    Ledger(
        "outcomes",
        ("lesson", "key"),
        ("verdict", "source", "context", "at", *_VARIANT),
        lambda row: (authority(row["verdict"], row["source"]), row["at"], row["verdict"]),
        where="standing",
        run="key",
    ),
    Ledger("replays", ("lesson", "edition", "at"), ("result",), lambda row: ()),
    Ledger("reviews", ("lesson", "at", "decision"), ("reviewer",), lambda row: ()),
)
