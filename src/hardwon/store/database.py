"""One SQLite connection: opening, migrating and transactions."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hardwon.errors import StoreBusyError, StoreError
from hardwon.project import make_private_folder
from hardwon.store.schema import MIGRATIONS

IN_MEMORY = ":memory:"


class Database:
    def __init__(self, path: str, wait: float) -> None:
        """`wait` is how many seconds to wait for another process's write lock."""
        self.path = path
        self._wait = wait
        self._discarding = False
        try:
            if path != IN_MEMORY:
                make_private_folder(os.path.dirname(path))
            self._connection = sqlite3.connect(path, timeout=wait, isolation_level=None, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise self._explained(error) from error
        try:
            self.rows("PRAGMA synchronous = NORMAL")
            if self._version() != len(MIGRATIONS):
                self._migrate(time.monotonic() + wait)
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def rows(self, sql: str, *values: object) -> list[Any]:
        try:
            return self._connection.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: object) -> Any:
        """The first value of the first row, or None."""
        return next(iter(self.column(sql, *values)), None)

    def write(self, sql: str, *values: object) -> list[Any]:
        return [] if self._discarding else self.rows(sql, *values)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Holds the write lock, which also guards our changes to the lessons file. An inner one joins the outer."""
        if self._connection.in_transaction or self._discarding:
            yield
            return
        self.rows("BEGIN IMMEDIATE")
        try:
            yield
            self.rows("COMMIT")
        except BaseException:
            self._connection.rollback()
            raise

    @contextmanager
    def waiting(self, seconds: float) -> Iterator[None]:
        """Wait no longer than this for the write lock, for a while."""
        self.rows(f"PRAGMA busy_timeout = {int(seconds * 1000)}")
        try:
            yield
        finally:
            self.rows(f"PRAGMA busy_timeout = {int(self._wait * 1000)}")

    @contextmanager
    def discarding_writes(self) -> Iterator[None]:
        """Lets the loop answer from what it can read while someone else holds the write lock."""
        self._discarding = True
        try:
            yield
        finally:
            self._discarding = False

    def _version(self) -> int:
        version: int = self.value("PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise StoreError(f"{self.path} was written by a newer hardwon. Upgrade this one; nothing was changed.")
        return version

    def _migrate(self, deadline: float) -> None:
        # SQLite does not wait for the lock when it changes the journal mode, and new stores are often raced for.
        while True:
            try:
                self.rows("PRAGMA journal_mode = WAL")
                break
            except StoreBusyError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        with self.transaction():
            for migration in MIGRATIONS[self._version() :]:
                for statement in migration.split(";\n"):
                    self.rows(statement)
            self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _explained(self, error: Exception) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return StoreBusyError(f"Another process is holding {self.path}. Nothing was changed; try again.")
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return StoreError(
                f"{self.path} is damaged ({error}). Move it aside, and a new store is built from the lessons file."
            )
        return StoreError(f"{self.path} cannot be used: {error}")
