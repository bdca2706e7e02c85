"""What the tables ask of an engine. One instance is one tenant's view, and no statement can reach past it.

Statements are written once, in what SQLite and PostgreSQL share. `?` is a value, and `IN (?*)` a list of them.
The oldest SQLite to write for is 3.34, which has no `RETURNING`, no `->>` and no mathematical functions.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

IN_MEMORY = ":memory:"
ALL_TENANTS = " all tenants"  # where the rules for all are kept, as a tenant's are. No tenant's name is padded
WAIT = 0.3  # seconds that an agent may be kept waiting for a locked store
LESSONS = "lessons"  # the lock for changing lessons, and the lessons file with them
EVENTS_IN_PROGRESS: set[str] = set()  # those that this process's agents are waiting for. Long work gives way to them
if hasattr(os, "register_at_fork"):  # a child has none of the threads that would end them
    os.register_at_fork(after_in_child=EVENTS_IN_PROGRESS.clear)

Read = tuple[Any, ...]  # a statement that changes nothing, and then its values


class Database(ABC):
    location: str
    """The file or server, as shown to people. It never holds a password."""
    tenant: str = ""
    is_remote = False
    recovery_notice = ""
    """What had to be done to open it, until someone has passed that on to a person."""

    @abstractmethod
    def rows(self, sql: str, *values: object) -> list[Any]:
        """Run a statement and return its rows."""

    @abstractmethod
    def write_counted(self, sql: str, *values: object) -> int:
        """Run a statement that changes rows, and return how many. While writes are discarded, do nothing."""

    def write(self, sql: str, *values: object) -> None:
        """As `write_counted`, but a server may be sent it with the next statement, which then raises its error."""
        self.write_counted(sql, *values)

    def read_ahead(self, read: Read) -> list[Any] | None:
        """Return the rows of one of the transaction's `reads`, if they were fetched and still hold."""
        return None

    def correct(self, read: Read, rows: list[Any]) -> None:  # noqa: B027
        """Say what one of the transaction's `reads` gives now, which spares asking again after a write."""

    @abstractmethod
    def insert(self, sql: str, *values: object, key: str) -> int:
        """Insert one row and return the number that it was given in the column `key`: 0 while writes are discarded."""

    def column(self, sql: str, *values: object) -> list[Any]:
        """Return the first value of each row."""
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: object) -> Any:
        """Return the first value of the first row, or None."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    @abstractmethod
    def stream(self, sql: str) -> Iterator[Any]:
        """Yield rows one at a time. Call inside a transaction, and finish before the next statement."""

    @abstractmethod
    def insert_all(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Insert rows in bulk. Call inside a transaction."""

    @abstractmethod
    def count_from(self, number: int) -> None:
        """Make new rows get higher numbers than this one, after rows were inserted with their own."""

    @abstractmethod
    def session(self, lock_timeout: float | None = None) -> AbstractContextManager[None]:
        """Prepare the database for one use, by any thread.

        With `lock_timeout` an agent is waiting, and a lock is waited for only that many seconds.
        """

    @abstractmethod
    def transaction(self, lock: str = LESSONS, reads: Sequence[Read] = ()) -> AbstractContextManager[None]:
        """Begin a transaction that keeps out at least the other holders of `lock`. An inner one joins the outer.

        A server answers the `reads` as soon as it has the lock, in the same round trip. `rows` gives those answers
        until the transaction takes another lock, or writes to a table that the read names.
        """

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[None]:
        """Begin a transaction that only reads, sees one moment, and holds nobody up."""

    @abstractmethod
    def lock(self, name: str, wait: bool = True) -> bool:
        """Take a further lock until the transaction ends, and return whether it was taken."""

    def is_awaited(self) -> bool:
        """Whether another writer needs a gap between this one's transactions to get in. A server has a queue."""
        return False

    @abstractmethod
    def discarding_writes(self) -> AbstractContextManager[None]:
        """Ignore writes meanwhile, so that the loop can answer from a store that can only be read."""

    @abstractmethod
    def scrub(self) -> None:
        """Have the engine give up the space of deleted rows. Call outside a transaction."""

    @abstractmethod
    def tenants(self) -> list[str]:
        """Return the names of the tenants that have anything stored."""

    @abstractmethod
    def check(self) -> None:
        """Raise `StoreError` if the store is damaged or cannot be reached."""

    def caveat(self) -> str:
        """Say what a person should know about where the store is kept. Usually nothing."""
        return ""

    @abstractmethod
    def close(self) -> None: ...


def encodable(text: str) -> str:
    """Escape what UTF-8 cannot hold: Python's stand-ins for the bytes of a file's name in another encoding.

    Inside JSON, the escape is read back as what it stood for.
    """
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
