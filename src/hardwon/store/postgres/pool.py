"""One pool of connections for each server and process, shared by its tenants. Nothing here waits without a limit."""

import os
import re
import threading
import time
from typing import Any, ClassVar, Self

import psycopg
from psycopg.abc import RV, PQGen
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolTimeout

from hardwon.core.errors import InvalidInputError
from hardwon.core.patience import stretched

_CONNECT_TIMEOUT = 5
_DEFAULTS = {"application_name": "hardwon", "keepalives_idle": 30}
_SILENCE = 10  # seconds without an answer, after which a command asks whether the server is still there
_LOOK_UP_EVERY = 0.1  # seconds, while waiting for a connection, to see whether the server has refused one


class Connection(psycopg.Connection[Any]):
    url: ClassVar[str]
    options: ClassVar[dict[str, Any]]
    deadline: float | None = None
    """When to stop waiting. The server's own timeouts are no help when it is the server that hangs."""

    def wait(self, gen: PQGen[RV], interval: float = 0.1, timeout: float | None = None) -> RV:
        if self.deadline is None:
            return super().wait(self._watched(gen), interval, timeout)
        return super().wait(gen, interval, max(0, self.deadline - time.monotonic()))

    def _watched(self, exchange: PQGen[RV]) -> PQGen[RV]:
        """Pass an exchange through, for as long as the server shows that it is alive."""
        try:
            wanted = next(exchange)
            heard_at = time.monotonic()
            while True:
                ready = yield wanted
                if ready or (time.monotonic() - heard_at > _SILENCE and self._probe()):
                    heard_at = time.monotonic()
                wanted = exchange.send(ready)
        except StopIteration as done:
            result: RV = done.value
            return result

    def _probe(self) -> bool:
        """Try a new connection, and raise if the server does not answer at all."""
        try:
            psycopg.connect(self.url, **self.options).close()
        except psycopg.errors.ConnectionTimeout:
            raise
        except psycopg.OperationalError:
            pass  # a refusal, such as for too many clients, is a sign of life
        return True


class Pool:
    _shared: ClassVar[dict[tuple[int, str, bool], "Pool"]] = {}
    _sharing = threading.RLock()

    def __init__(self, url: str, size: int, is_apart: bool) -> None:
        self.pid = os.getpid()
        self._key = self.pid, url, is_apart
        self._users = 0
        self.is_migrated = False
        self.down_until = 0.0
        self._refusal: psycopg.Error | None = None
        owner = self

        class Reporting(Connection):
            @classmethod
            def connect(cls, *args: Any, **kwargs: Any) -> Self:
                try:
                    return super().connect(*args, **kwargs)
                except psycopg.Error as error:  # the pool would only log it
                    owner._refusal = error
                    raise

        # Values are bound here, so that the tenant and a statement go in one message, and no state is left in a
        # session for a pooler in front of the server to hand to someone else.
        options = {"autocommit": True, "cursor_factory": psycopg.ClientCursor, "client_encoding": "utf8"}
        defaults = _DEFAULTS | {"connect_timeout": int(stretched(_CONNECT_TIMEOUT))}
        options |= {name: value for name, value in defaults.items() if name not in parsed(url)}
        Reporting.url, Reporting.options = url, options
        self._connections = ConnectionPool(
            url, connection_class=Reporting, kwargs=options, min_size=0, max_size=size, reconnect_timeout=0, open=True
        )

    @classmethod
    def join(cls, url: str, size: int, is_apart: bool) -> "Pool":
        """Return this process's pool for the server, or the one apart for long work, and count one more user of it."""
        with cls._sharing:
            key = (os.getpid(), url, is_apart)
            pool = cls._shared.get(key)
            if pool is None:
                pool = cls._shared[key] = cls(url, size, is_apart)
            pool._users += 1
            return pool

    def leave(self) -> None:
        """Count one user less, and close the pool after the last."""
        with self._sharing:
            self._users -= 1
            if self._users or self.pid != os.getpid():  # after a fork, the connections are the parent's
                return
            del self._shared[self._key]
        self._connections.close(timeout=0.5)

    def take(self, deadline: float) -> Connection:
        """Return a connection, or raise at the deadline or when the server refuses one."""
        earlier = self._refusal
        while True:
            try:
                return self._connections.getconn(max(0.001, min(_LOOK_UP_EVERY, deadline - time.monotonic())))
            except PoolTimeout:
                # A server that has no room for one more connection still serves those that there are.
                if self._refusal and self._refusal is not earlier and not self._connections.get_stats()["pool_size"]:
                    raise self._refusal from None
                if time.monotonic() >= deadline:
                    raise PoolTimeout("no connection could be had in time") from None

    def give_back(self, connection: Connection) -> None:
        connection.deadline = None
        was_lost = connection.closed
        self._connections.putconn(connection)  # type: ignore[arg-type]
        if was_lost:
            self._connections.drain()  # the others went with it


def parsed(url: str) -> dict[str, Any]:
    """Return a URL's parts, or raise an error that does not quote it."""
    try:
        given = conninfo_to_dict(url)
    except psycopg.Error:
        given = None  # not the library's message, which quotes the password
    # After a bare / or @ in a password, the rest of it is read as the host or the database, and would be printed.
    if given is None or re.match(r"\w+://[^?]*[/@][^?]*@", url):
        raise InvalidInputError(
            "That is not a PostgreSQL URL. Write postgresql://USER:PASSWORD@HOST/DATABASE, "
            "with any @ or / in those as %40 or %2F."
        )
    return given
