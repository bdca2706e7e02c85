"""One tenant's view of a PostgreSQL store. Threads use it at once, each with a connection for its transaction."""

import os
import re
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import psycopg
from psycopg import errors
from psycopg.sql import quote

from hardwon.core.errors import StoreBusyError, StoreError, StoreUnreachableError, StoreUnwritableError
from hardwon.core.patience import stretched
from hardwon.store.database import LESSONS, Database, Read, encodable
from hardwon.store.postgres.pool import Connection, Pool, parsed
from hardwon.store.postgres.schema import MIGRATIONS

_CONNECTING = 10  # seconds that a command, unlike an agent, may wait for a connection
_SHORTEST_REST, _LONGEST_REST = 1, 30  # seconds for which agents leave a server alone after it has failed
_ROWS_WORTH_ANALYZING = 5_000


class _ThreadState(threading.local):
    connection: Connection | None = None
    locks: frozenset[str] = frozenset()
    discarding = False
    lock_timeout: float | None = None
    time_left: float | None = None
    """How much longer the server may keep an agent waiting in this event."""

    def __init__(self) -> None:
        self.unsent: list[str] = []
        """The transaction's writes that will go with its next statement."""
        self.answers: dict[Read, list[Any]] = {}
        """The rows of the reads that it opened with."""


class Postgres(Database):
    is_remote = True

    def __init__(self, url: str, wait: float, tenant: str, timeout: float, pool_size: int, is_apart: bool) -> None:
        """Prepare to connect at the first use. `timeout` is the most that the server may add to an agent's step."""
        given = parsed(url)
        self.location = f"postgresql://{given.get('host', '')}:{given.get('port', 5432)}/{given.get('dbname', '')}"
        self.tenant = tenant
        self._wait = wait
        self._timeout = timeout
        self._url = url
        self._pool_size = pool_size
        self._is_apart = is_apart
        self._thread = _ThreadState()
        self._join_pool()

    def close(self) -> None:
        self._leave_pool()

    def rows(self, sql: str, *values: object) -> list[Any]:
        if (known := self.read_ahead((sql, *values))) is not None:
            return known
        if connection := self._thread.connection:
            return self._execute(connection, self._bound(connection, sql, *values))
        with self._connected(self._settings_sql(), [(sql, *values)]) as (_, (rows,)):
            return rows

    def read_ahead(self, read: Read) -> list[Any] | None:
        try:
            rows = self._thread.answers.get(read)
        except TypeError:  # it has a list among its values, so it is not one of them
            return None
        return None if rows is None else list(rows)

    def correct(self, read: Read, rows: list[Any]) -> None:
        if self._thread.connection and not self._thread.discarding:
            self._thread.answers[read] = rows

    def write(self, sql: str, *values: object) -> None:
        thread = self._thread
        # Only for an agent. A command may go on to change a file, and must first know that the write worked.
        if thread.connection and thread.lock_timeout is not None and not thread.discarding:
            self._note_change(_table_written(sql))
            thread.unsent.append(self._bound(thread.connection, sql, *values))
        else:
            self.write_counted(sql, *values)

    def write_counted(self, sql: str, *values: object) -> int:
        if self._thread.discarding:
            return 0
        with self.transaction(lock=""):
            connection = self._thread.connection
            assert connection
            self._note_change(_table_written(sql))
            return self._send(connection, self._bound(connection, sql, *values)).set_result(-1).rowcount

    def insert(self, sql: str, *values: object, key: str) -> int:
        if self._thread.discarding:
            return 0
        with self.transaction(lock=""):
            self._note_change(_table_written(sql))
            return int(self.value(f"{sql} RETURNING {key}", *values))

    def stream(self, sql: str) -> Iterator[Any]:
        self.rows(f"DECLARE stream NO SCROLL CURSOR FOR {sql}")
        while rows := self.rows("FETCH 2000 FROM stream"):
            yield from rows
        self.rows("CLOSE stream")

    def insert_all(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        if self._thread.discarding:
            return
        assert self._thread.connection
        self._note_change(table)
        if self._thread.unsent:
            self._send(self._thread.connection, "")
        with self._waiting(self._thread.connection), self._thread.connection.cursor() as cursor:
            with cursor.copy(f"COPY hardwon_data.{table} ({', '.join(columns)}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(tuple(map(_storable, row)))
            if cursor.rowcount > _ROWS_WORTH_ANALYZING:
                cursor.execute(f"ANALYZE hardwon_data.{table}")

    def count_from(self, number: int) -> None:
        # With a margin, since others may draw numbers between the look and the change.
        sql = "SELECT setval('hardwon_data.numbers', ? + 1000000) FROM hardwon_data.numbers WHERE last_value <= ?"
        self.rows(sql, number, number)

    @contextmanager
    def session(self, lock_timeout: float | None = None) -> Iterator[None]:
        if lock_timeout is None:
            yield
            return
        thread = self._thread
        before = thread.lock_timeout, thread.time_left
        thread.lock_timeout = lock_timeout
        thread.time_left = self._timeout
        try:
            yield
        finally:
            thread.lock_timeout, thread.time_left = before

    @contextmanager
    def transaction(self, lock: str = LESSONS, reads: Sequence[Read] = ()) -> Iterator[None]:
        if self._thread.connection or self._thread.discarding:
            if lock:
                self.lock(lock)
            yield
            return
        with self._begin("BEGIN ISOLATION LEVEL READ COMMITTED", lock, reads):
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        with self._begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", ""):
            yield

    def lock(self, name: str, wait: bool = True) -> bool:
        thread = self._thread
        if name not in thread.locks and thread.connection:
            if self._execute(thread.connection, self._lock_sql(name, wait))[0][0] is False:
                return False
            thread.locks |= {name}
            thread.answers = {}  # whoever takes a lock wants to see what its last holder did
        return True

    @contextmanager
    def discarding_writes(self) -> Iterator[None]:
        self._thread.discarding = True
        try:
            yield
        finally:
            self._thread.discarding = False

    def scrub(self) -> None:
        """Vacuum every table, and take the planner's statistics anew, since they hold samples of the rows."""
        names = self.column("SELECT tablename FROM pg_tables WHERE schemaname = 'hardwon_data'")
        with self._connected(f"VACUUM (ANALYZE) {', '.join(f'hardwon_data.{name}' for name in names)}"):
            pass

    def tenants(self) -> list[str]:
        tables = ("lessons", "runs", "past_runs", "failures")
        found = " UNION ".join(f"SELECT tenant FROM hardwon_data.{name}" for name in tables)
        return sorted(filter(None, self.column(found)))

    def check(self) -> None:
        self.rows("SELECT 1")

    def _join_pool(self) -> None:
        self._pool = Pool.join(self._url, self._pool_size, self._is_apart)
        self._leave_pool = weakref.finalize(self, self._pool.leave)

    def _settings_sql(self) -> str:
        if self._thread.lock_timeout is None:
            return _set_config_sql(self.tenant, stretched(self._wait), 0)
        return _set_config_sql(self.tenant, stretched(self._thread.lock_timeout), self._timeout)

    def _lock_sql(self, name: str, wait: bool = True) -> str:
        key = blake2b(repr(("hardwon", self.tenant, name)).encode(), digest_size=7).hexdigest()
        function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
        return f"SELECT {function}({int(key, 16)})"

    def _note_change(self, table: str) -> None:
        self._thread.answers = {read: rows for read, rows in self._thread.answers.items() if table not in read[0]}

    @contextmanager
    def _begin(self, begin: str, lock: str, reads: Sequence[Read] = ()) -> Iterator[None]:
        thread = self._thread
        locking = f"{self._lock_sql(lock)};" if lock else ""
        with self._connected(f"{begin}; {self._settings_sql()} {locking}", reads) as (connection, answers):
            thread.connection = connection
            thread.locks = frozenset([lock])
            thread.answers = dict(zip(reads, answers, strict=True))
            try:
                yield
                self._send(connection, "COMMIT")
            finally:
                thread.connection, thread.answers, thread.unsent = None, {}, []

    @contextmanager
    def _connected(self, sql: str, reads: Sequence[Read] = ()) -> Iterator[tuple[Connection, list[list[Any]]]]:
        """Take a connection, and send it `sql` and the reads in one message. Yields it, and the rows of each read.

        The message must be safe to try twice, since an idle connection may have been lost.
        """
        if self._pool.pid != os.getpid():
            self._join_pool()
        for is_last_try in (False, True):
            connection = self._take_connection()
            try:
                try:
                    if not self._pool.is_migrated:
                        self._migrate(connection)
                    cursor = self._send(connection, sql + ";".join(self._bound(connection, *read) for read in reads))
                except StoreUnreachableError:
                    is_out_of_time = self._thread.time_left is not None and self._thread.time_left < 0
                    if is_last_try or is_out_of_time:
                        raise
                    self._pool.down_until = 0
                    continue
                self._pool.down_until = 0
                yield connection, [self._fetched(cursor, number) for number in range(-len(reads), 0)]
                return
            finally:
                if not connection.closed and connection.info.transaction_status:
                    with suppress(StoreError):
                        self._execute(connection, "ROLLBACK")
                self._pool.give_back(connection)

    def _take_connection(self) -> Connection:
        pool = self._pool
        left = self._thread.time_left
        if left is not None and pool.down_until:
            if time.monotonic() < pool.down_until:
                raise StoreUnreachableError(f"{self.location} could not be reached a moment ago.")
            pool.down_until = time.monotonic() + self._timeout  # one agent finds out whether it is back
        with self._waiting():
            return pool.take(time.monotonic() + (stretched(_CONNECTING) if left is None else left))

    def _bound(self, connection: Connection, sql: str, *values: object) -> str:
        """Return a statement with its values in place, so that several can go in one message."""
        with self._waiting(connection):
            return psycopg.ClientCursor(connection).mogrify(_translated(sql), tuple(map(_storable, values)))

    def _send(self, connection: Connection, sql: str) -> psycopg.Cursor[Any]:
        """Make one round trip, with the unsent writes ahead of `sql`. The server stops at the first that fails."""
        statements, self._thread.unsent = [*self._thread.unsent, sql], []
        with self._waiting(connection):
            return connection.execute("\n;".join(statements))

    def _execute(self, connection: Connection, sql: str) -> list[Any]:
        return self._fetched(self._send(connection, sql), -1)

    def _fetched(self, cursor: psycopg.Cursor[Any], statement: int) -> list[Any]:
        """Return the rows of one statement of a message, if it is of a kind that has any."""
        with self._waiting():
            return cursor.fetchall() if cursor.set_result(statement).rownumber is not None else []

    @contextmanager
    def _waiting(self, connection: Connection | None = None) -> Iterator[None]:
        """Count the block's time against the agent's allowance, and turn psycopg's errors into ours."""
        thread = self._thread
        started = time.monotonic()
        if connection:
            connection.deadline = None if thread.time_left is None else started + thread.time_left
        try:
            yield
        except (errors.LockNotAvailable, errors.DeadlockDetected) as error:
            raise StoreBusyError(
                f"Another worker is holding {self.location}. Nothing was changed; try again."
            ) from error
        except (errors.DiskFull, errors.ReadOnlySqlTransaction) as error:
            raise StoreUnwritableError(f"{self.location} cannot be written: {_reason(error)}.") from error
        except (
            errors.ProgramLimitExceeded,
            errors.UndefinedFile,  # an extension's
            psycopg.NotSupportedError,
            psycopg.DataError,
            psycopg.ProgrammingError,
            psycopg.IntegrityError,
        ) as error:
            raise StoreError(f"{self.location} cannot be used: {_reason(error)}.") from error
        except psycopg.Error as error:
            if connection:
                connection.close()
            # The longer it took to fail, the longer agents are spared the next try.
            rest = min(_LONGEST_REST, max(_SHORTEST_REST, 5 * (time.monotonic() - started)))
            self._pool.down_until = time.monotonic() + rest
            raise StoreUnreachableError(f"{self.location} cannot be reached: {_reason(error)}.") from error
        finally:
            if thread.time_left is not None:
                thread.time_left -= time.monotonic() - started

    def _migrate(self, connection: Connection) -> None:
        if self._version(connection) < len(MIGRATIONS):
            lock = "SELECT pg_advisory_xact_lock(hashtextextended('hardwon migrations', 0))"
            self._execute(connection, f"BEGIN ISOLATION LEVEL READ COMMITTED; {lock}")
            for number in range(self._version(connection), len(MIGRATIONS)):
                record = f"INSERT INTO hardwon_data.migrations (number) VALUES ({number})"
                self._execute(connection, f"{MIGRATIONS[number]} {record}")
            self._execute(connection, "COMMIT")
        self._pool.is_migrated = True

    def _version(self, connection: Connection) -> int:
        exists = "SELECT 1 FROM pg_tables WHERE schemaname = 'hardwon_data' AND tablename = 'migrations'"
        if not self._execute(connection, exists):
            return 0
        ((version,),) = self._execute(connection, "SELECT count(*) FROM hardwon_data.migrations")
        if version > len(MIGRATIONS):
            raise StoreError(f"{self.location} was written by a newer hardwon. Upgrade this one; nothing was changed.")
        return int(version)


@lru_cache(maxsize=512)
def _set_config_sql(tenant: str, lock_timeout: float, timeout: float) -> str:
    """Return the statement that every transaction starts with. Its settings end with the transaction."""
    settings = {
        "hardwon.tenant": tenant,
        "search_path": "hardwon",
        "lock_timeout": str(max(1, int(lock_timeout * 1000))),
        "jit": "off",  # it takes longer to compile any of these statements than to run it
    }
    if timeout:  # so that the server lets go of what we have given up on
        settings |= {"statement_timeout": str(int(timeout * 1000)), "idle_in_transaction_session_timeout": "1min"}
    return "SELECT " + ", ".join(f"set_config('{name}', {quote(to)}, true)" for name, to in settings.items()) + ";"


@lru_cache(maxsize=512)
def _translated(sql: str) -> str:
    """Rewrite a statement that both engines share for psycopg, and for keys that start with the tenant."""
    sql = sql.replace("%", "%%").replace("IN (?*)", "= ANY(?)").replace("ON CONFLICT (", "ON CONFLICT (tenant, ")
    return sql.replace("?", "%s")


@lru_cache(maxsize=512)
def _table_written(sql: str) -> str:
    """Return the table that a statement changes. If that is not plain, return "", which every statement names."""
    found = re.match(r"\s*(?:INSERT INTO|UPDATE|DELETE FROM) (?:\w+\.)?(\w+)", sql)
    return found[1] if found else ""


def _storable(value: object) -> object:
    """Replace any NUL in a value, since PostgreSQL's text cannot hold one."""
    if isinstance(value, list):
        return list(map(_storable, value))
    return encodable(value.replace("\0", "\ufffd")) if isinstance(value, str) else value


def _reason(error: psycopg.Error) -> str:
    """Return the error's first line only, since the others may quote a row."""
    return str(error).partition("\n")[0].rstrip(".") or "it did not answer in time"
