"""The local engine: one file for each tenant, and one connection to it. Its write lock serves for every lock."""

import json
import os
import sqlite3
import time
from _thread import RLock  # `threading` would cost a hook a millisecond
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from typing import Any

from hardwon.core.errors import StoreBusyError, StoreDamagedError, StoreError, StoreUnwritableError
from hardwon.core.patience import stretched
from hardwon.core.project import make_private_folder
from hardwon.store.database import IN_MEMORY, LESSONS, Database, Read, encodable

SCHEMA_VERSION = 6  # how many migrations schema.py has, so that only a store that needs them imports it
_ENDINGS = (".db", ".sqlite", ".sqlite3")  # any other file that is no database was named by mistake, and is left alone


class SQLite(Database):
    def __init__(
        self, path: str, wait: float, tenant: str = "", seed: Callable[[Database], None] = lambda _: None
    ) -> None:
        """Open the store, creating or migrating it as needed.

        `wait` is how many seconds to wait for another process's write lock. `seed` fills a store that is new.
        """
        self._tenants_folder = tenants_folder(path)
        self.location = self._file_of(tenant) if tenant and path != IN_MEMORY else path
        self.tenant = tenant
        self._wait = wait
        self._seed = seed
        self._thread_lock = RLock()
        self._sessions = 0
        self._discarding = False
        self._waiting_room = f"{self.location}-waiting"
        self._gives_way = False
        self._open()

    def close(self) -> None:
        with self._thread_lock:
            self._connection.close()
        if self._gives_way:
            from hardwon.store import waiting_room

            waiting_room.close(self._waiting_room)

    def rows(self, sql: str, *values: object) -> list[Any]:
        try:
            return self._execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._store_error(error) from error

    def write_counted(self, sql: str, *values: object) -> int:
        return 0 if self._discarding else self._execute(sql, values).rowcount

    def insert(self, sql: str, *values: object, key: str) -> int:
        return 0 if self._discarding else self._execute(sql, values).lastrowid or 0

    def stream(self, sql: str) -> Iterator[Any]:
        try:
            yield from self._connection.execute(sql)
        except sqlite3.DatabaseError as error:
            raise self._store_error(error) from error

    def insert_all(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        if self._discarding:
            return
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        try:
            self._connection.executemany(sql, map(_storable, rows))
        except sqlite3.DatabaseError as error:
            raise self._store_error(error) from error

    def count_from(self, number: int) -> None:
        """Do nothing: SQLite always numbers a row after the highest."""

    @contextmanager
    def session(self, lock_timeout: float | None = None) -> Iterator[None]:
        with self._thread_lock:
            if not self._sessions:
                if self._identity() != self._opened:  # deleted, set aside, or inherited through a fork
                    self._open()
                self._set_lock_timeout(self._wait if lock_timeout is None else lock_timeout)
            self._sessions += 1
            try:
                yield
            finally:
                self._sessions -= 1

    def transaction(self, lock: str = LESSONS, reads: Sequence[Read] = ()) -> AbstractContextManager[None]:
        return self._begin("BEGIN IMMEDIATE", records_tenant=bool(self.tenant))

    def snapshot(self) -> AbstractContextManager[None]:
        return self._begin("BEGIN")

    def lock(self, name: str, wait: bool = True) -> bool:
        return True

    def is_awaited(self) -> bool:
        from hardwon.store import waiting_room

        self._gives_way = self.location != IN_MEMORY
        return self._gives_way and waiting_room.has_anyone(self._waiting_room)

    @contextmanager
    def discarding_writes(self) -> Iterator[None]:
        self._discarding = True
        try:
            yield
        finally:
            self._discarding = False

    def scrub(self) -> None:
        self.rows("VACUUM")
        if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise StoreBusyError(f"It is deleted, but a reader keeps traces in {self.location}-wal. Run this again.")

    def tenants(self) -> list[str]:
        if not os.path.isdir(self._tenants_folder):
            return []
        names = []
        for name in sorted(os.listdir(self._tenants_folder)):
            if name.endswith(".db"):
                other = SQLite(os.path.join(self._tenants_folder, name), self._wait)
                names += other.column("SELECT name FROM tenants")
                other.close()
        return sorted(names)

    def check(self) -> None:
        if (verdict := self.value("PRAGMA quick_check(1)")) != "ok":
            raise self._set_aside(verdict)

    def caveat(self) -> str:
        from hardwon.store.network import network_file_system

        if self.location == IN_MEMORY:
            return ""
        kind = network_file_system(self.location)
        if self.value("PRAGMA journal_mode") != "wal":
            why = f"is on a network file system ({kind})" if kind else "was opened where WAL does not work"
            return f"it {why}, so it has a rollback journal, and its readers and writers take turns"
        return kind and (
            f"it is on a network file system ({kind}), where WAL is safe only while one machine uses it. "
            "Set HARDWON_STORE to a file on a local disk"
        )

    def _execute(self, sql: str, values: Sequence[object]) -> sqlite3.Cursor:
        if "?*" in sql:
            sql = sql.replace("?*", "SELECT value FROM json_each(?)")
        try:
            return self._connection.execute(sql, _storable(values))
        except sqlite3.DatabaseError as error:
            raise self._store_error(error) from error

    def _file_of(self, tenant: str) -> str:
        from hashlib import sha256

        make_private_folder(os.path.dirname(self._tenants_folder))
        return os.path.join(self._tenants_folder, sha256(tenant.encode()).hexdigest()[:32] + ".db")

    @contextmanager
    def _begin(self, begin: str, records_tenant: bool = False) -> Iterator[None]:
        if self._connection.in_transaction or self._discarding:
            yield
            return
        with self._waiting():
            self.rows(begin)
        try:
            if records_tenant:  # the file's name does not give it away
                self.rows("INSERT INTO tenants (name) VALUES (?) ON CONFLICT DO NOTHING", self.tenant)
            yield
            self.rows("COMMIT")
        except BaseException:
            with suppress(sqlite3.Error):
                self._connection.rollback()
            raise

    def _waiting(self) -> AbstractContextManager[None]:
        """Have any long work on this store give way meanwhile."""
        if self._gives_way or not os.access(self._waiting_room, os.F_OK):
            return nullcontext()
        from hardwon.store.waiting_room import waiting

        return waiting(self._waiting_room)

    def _open(self) -> None:
        try:
            self._connect()
        except StoreDamagedError:  # it has been set aside, so this makes a new one
            self._connect()
        except StoreUnwritableError as error:
            if getattr(error.__cause__, "sqlite_errorcode", 0) != sqlite3.SQLITE_IOERR_SHMMAP:
                raise
            self._leave_wal()
            self._connect(may_use_wal=False)

    def _leave_wal(self) -> None:
        """Fold the log in for good, on a file system that cannot share memory. A sole user needs none to do it."""
        try:
            with closing(sqlite3.connect(self.location, timeout=stretched(self._wait))) as alone:
                alone.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE")
        except sqlite3.Error as error:
            raise self._store_error(error) from error

    def _connect(self, may_use_wal: bool = True) -> None:
        try:
            if self.location != IN_MEMORY:
                make_private_folder(os.path.dirname(self.location))
                self._clear_orphans()
            self._connection = sqlite3.connect(
                self.location, timeout=stretched(self._wait), isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            raise self._store_error(error) from error
        self._opened = self._identity()
        self._lock_timeout = self._wait
        try:
            self.rows("PRAGMA synchronous = NORMAL")
            version = self._version()
            if not version and may_use_wal:
                self._choose_journal(time.monotonic() + stretched(self._wait))
            if version != SCHEMA_VERSION:
                self._migrate()
        except StoreError:
            self._connection.close()
            self._opened = (0, 0)
            raise

    def _clear_orphans(self) -> None:
        """Remove the log of a deleted store.

        A process that still has the old store open keeps its log alive, and SQLite would give that to the new one.
        """

        def orphaned() -> bool:
            return os.path.exists(f"{self.location}-shm") and not os.path.exists(self.location)

        if orphaned():
            from hardwon.store.files import locked

            with locked(self.location):
                if not orphaned():  # another process got here first
                    return
                for part in ("-wal", "-shm"):
                    with suppress(FileNotFoundError):
                        os.remove(self.location + part)

    def _identity(self) -> tuple[int, int]:
        """Return the process and the file's inode. A connection is good only while both stay the same."""
        try:
            return os.getpid(), 0 if self.location == IN_MEMORY else os.stat(self.location).st_ino
        except OSError:
            return os.getpid(), -1

    def _set_lock_timeout(self, seconds: float) -> None:
        if seconds != self._lock_timeout:
            self.rows(f"PRAGMA busy_timeout = {int(stretched(seconds) * 1000)}")
            self._lock_timeout = seconds

    def _version(self) -> int:
        version: int = self.value("PRAGMA user_version")
        if version > SCHEMA_VERSION:
            raise StoreError(f"{self.location} was written by a newer hardwon. Upgrade this one; nothing was changed.")
        return version

    def _choose_journal(self, deadline: float) -> None:
        """Give a new store WAL, unless other machines may open it too."""
        from hardwon.store.network import network_file_system

        if self.location == IN_MEMORY or network_file_system(self.location):
            return
        # SQLite does not wait for the lock when it changes the journal mode, and new stores are often raced for.
        while True:
            try:
                self.rows("PRAGMA journal_mode = WAL")
                break
            except StoreBusyError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _migrate(self) -> None:
        from hardwon.store.schema import MIGRATIONS

        with self._begin("BEGIN IMMEDIATE"):
            version = self._version()
            for migration in MIGRATIONS[version:]:
                for statement in migration.split(";\n"):
                    self.rows(statement)
            self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")
            if not version:
                self._seed(self)

    def _store_error(self, error: Exception) -> StoreError:
        """Turn SQLite's error into ours. A corrupt file is set aside on the way."""
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return StoreBusyError(f"Another process is holding {self.location}. Nothing was changed; try again.")
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) and self.location.endswith(_ENDINGS):
            return self._set_aside(str(error))
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR):
            return StoreUnwritableError(f"{self.location} cannot be written: {error}. Nothing was changed.")
        return StoreError(f"{self.location} cannot be used: {error}")

    def _set_aside(self, damage: str) -> StoreDamagedError:
        """Rename a damaged store and return the error that says so.

        It is moved before it is closed, since closing would write the log into it.
        """
        from hardwon.store.files import locked

        aside = f"{self.location}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        with locked(self.location):
            if self._identity() == self._opened:  # or else another process has seen to it
                for part in ("-wal", "-shm", ""):
                    with suppress(FileNotFoundError):
                        os.rename(self.location + part, aside + part)
        self._opened = (0, 0)
        self.recovery_notice = (
            f"{self.location} was damaged ({damage}), and is now {os.path.basename(aside)}. "
            "A new store is built from the lessons file."
        )
        return StoreDamagedError(f"{self.recovery_notice} Try again.")


def tenants_folder(store: str) -> str:
    return f"{store}-tenants"


def _storable(values: Sequence[object]) -> list[object]:
    """Return a statement's values as SQLite takes them. A list is JSON, for `json_each`."""
    return [
        encodable(each) if isinstance(each, str) else json.dumps(_storable(each)) if isinstance(each, list) else each
        for each in values
    ]
