"""A folder beside a SQLite store, in which writers say that they are waiting. It is there only during long work.

SQLite has no queue. A writer tries again now and then, and may never hit the gap between another's transactions.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_LONGEST_WAIT = 2  # seconds, after which a ticket is taken to be that of a process that was killed


@contextmanager
def waiting(room: str) -> Iterator[None]:
    """Leave a ticket in the room for as long as the block takes."""
    ticket = os.path.join(room, os.urandom(8).hex())
    with suppress(OSError):
        open(ticket, "wb").close()
    try:
        yield
    finally:
        with suppress(OSError):
            os.remove(ticket)


def has_anyone(room: str) -> bool:
    """Whether a writer is waiting. This opens the room if it is closed."""
    with suppress(OSError):
        if os.path.isdir(room):
            ages = (time.time() - os.stat(os.path.join(room, name)).st_mtime for name in os.listdir(room))
            return any(abs(age) < _LONGEST_WAIT for age in ages)
        os.mkdir(room)
    return False


def close(room: str) -> None:
    from shutil import rmtree

    rmtree(room, ignore_errors=True)
