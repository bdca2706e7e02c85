"""How long work, such as `learn` and `sync`, shares the store and the interpreter with agents.

It writes in short transactions, and rests outside them while an agent wants either. Resting matters on a server too:
each time that an agent's thread waits for the store, a busy thread keeps the interpreter from it for 5 ms more.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from hardwon.store.database import EVENTS_IN_PROGRESS, Database

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_FETCHED_AT_ONCE = 200
_LONGEST_TURN = 0.02  # seconds after which a transaction takes on no further item
_REST_FOR_WORK = 3  # so agents that never pause make the work four times as long, and no longer
_SHORTEST_REST, _LONGEST_REST = 0.015, 0.15  # a writer that waits for SQLite tries again after 0.1 s at most
_LOOK_EVERY = 0.001


class _Pace(threading.local):
    earned = _LONGEST_REST
    """For how many seconds this thread may rest."""
    counted_at = 0.0

    def should_rest(self, is_wanted: Callable[[], bool]) -> bool:
        now = time.monotonic()
        self.earned = min(_LONGEST_REST, self.earned + _REST_FOR_WORK * (now - self.counted_at))
        self.counted_at = now
        return is_wanted() and self.earned >= _SHORTEST_REST

    def give_way(self, is_wanted: Callable[[], bool]) -> None:
        if self.should_rest(is_wanted):
            until = self.counted_at + self.earned
            while is_wanted() and time.monotonic() < until:
                time.sleep(_LOOK_EVERY)
            self.counted_at = time.monotonic()
            self.earned = max(0, until - self.counted_at)


_pace = _Pace()


def unhurried(items: Iterable[_Item]) -> Iterator[_Item]:
    """Pass the items on, and rest between them while this process's agents are waiting. Not inside a transaction."""
    for item in items:
        _pace.give_way(lambda: bool(EVENTS_IN_PROGRESS))
        yield item


def in_turns(database: Database, items: Iterable[_Item], work: Callable[[_Item], _Result]) -> list[_Result]:
    """Do the work for each item under the lessons' lock, and return the results.

    One item's work is in one transaction. The items are fetched outside any, so fetching may be slow.
    """

    def is_wanted() -> bool:
        return database.is_awaited() or bool(EVENTS_IN_PROGRESS)

    results = []
    remaining = unhurried(items)
    while waiting := deque(islice(remaining, _FETCHED_AT_ONCE)):
        while waiting:
            _pace.give_way(is_wanted)
            with database.transaction():
                until = time.monotonic() + _LONGEST_TURN
                results.append(work(waiting.popleft()))
                while waiting and time.monotonic() < until and not _pace.should_rest(is_wanted):
                    results.append(work(waiting.popleft()))
    return results
