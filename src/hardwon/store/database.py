"""What the tables ask of an engine. One instance is one tenant's view, and no statement can reach past it.

Statements are written once, in what SQLite and PostgreSQL share. `?` is a value, and `IN (?*)` a list of them.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

IN_MEMORY = ":memory:"
WAIT = 0.3  # seconds that an agent may be kept waiting for a locked store
LESSONS = "lessons"  # the lock for changing lessons, and the lessons file with them


class Database(ABC):
    location: str
    """For people. It never holds a password."""
    tenant: str = ""
    is_remote = False
    recovery_notice = ""
    """What had to be done to open it, until someone has passed that on to a person."""

    @abstractmethod
    def rows(self, sql: str, *values: object) -> list[Any]: ...

    @abstractmethod
    def write(self, sql: str, *values: object) -> list[Any]:
        """Returns what the statement returns, or nothing while writes are being discarded."""

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: object) -> Any:
        """The first value of the first row, or None."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    @abstractmethod
    def stream(self, sql: str) -> Iterator[Any]:
        """Rows one at a time. Call inside a transaction, and finish before the next statement."""

    @abstractmethod
    def insert_all(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """In bulk. Call inside a transaction."""

    @abstractmethod
    def count_from(self, number: int) -> None:
        """Rows numbered up to this have been inserted, so new ones must get higher numbers."""

    @abstractmethod
    def session(self, lock_timeout: float | None = None) -> AbstractContextManager[None]:
        """Put around each use, by any thread. With `lock_timeout` an agent is waiting, and a lock gets only so long."""

    @abstractmethod
    def transaction(self, lock: str = LESSONS) -> AbstractContextManager[None]:
        """Keeps out at least the other holders of `lock`. An inner one joins the outer."""

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[None]:
        """A transaction that only reads, sees one moment, and holds nobody up."""

    @abstractmethod
    def lock(self, name: str, wait: bool = True) -> bool:
        """Take a further lock until the transaction ends. Returns whether it was had."""

    @abstractmethod
    def discarding_writes(self) -> AbstractContextManager[None]:
        """Lets the loop answer from what it can read while it cannot write."""

    @abstractmethod
    def scrub(self) -> None:
        """Have the engine give up the space of deleted rows. Call outside a transaction."""

    @abstractmethod
    def tenants(self) -> list[str]:
        """The named ones that have anything stored."""

    @abstractmethod
    def check(self) -> None:
        """Raises if it is not sound."""

    @abstractmethod
    def close(self) -> None: ...
