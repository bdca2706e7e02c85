"""The rules for all tenants, as one document that every tenant may read. Nothing else crosses between tenants.

It is written whole whenever a person changes those rules. A tenant checks its stamp at each event, as a project checks
its lessons file, so a tenant that did not exist then needs no step of its own.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from hardwon.core.errors import StoreError
from hardwon.core.lesson import Lesson
from hardwon.store.database import Database
from hardwon.store.forgotten import digest
from hardwon.store.gate_format import read_gate
from hardwon.store.spool import Spool

STAMP = "SELECT stamp FROM bulletin"


class Posted(NamedTuple):
    stamp: str
    """Empty if nothing has ever been posted."""
    lessons: list[Lesson]
    """The active ones."""
    gates: list[str]
    """In their stored form."""
    summaries: dict[str, str]
    """What each gate does, by its lesson."""
    erased: list[str]
    """Digests of the ids of the rules that were forgotten."""


_NOTHING = Posted("", [], [], {}, [])
_latest: dict[str, Posted] = {}  # by store, so that a process with many tenants reads each change once


class Bulletin(ABC):
    def __init__(self, place: str, spool: Spool) -> None:
        """`spool` keeps the gates for an outage. It is one for all tenants, so that it also serves a new one."""
        self._place = place
        self._spool = spool
        self.last_read = _NOTHING

    def read(self) -> Posted:
        """Return what is posted now. Raises StoreError if that is damaged."""
        posted = _latest.get(self._place, _NOTHING)
        if posted.stamp != self._stamp():
            posted = _latest[self._place] = self._parsed(*self._fetch())
        self.last_read = posted
        self._spool.keep_gates(posted.gates)
        return posted

    def post(self, lessons: list[Lesson], gates: list[str], erased: list[str]) -> None:
        """Replace what is posted. Call inside the transaction that changed the rules."""
        content = {"lessons": [lesson.content() for lesson in lessons], "gates": gates, "erased": erased}
        if (text := json.dumps(content)) != self._fetch()[1]:
            self._write(text)

    def last_gates(self) -> list[str]:
        """Return the gates that were last seen on this machine."""
        return self._spool.gates() or _latest.get(self._place, _NOTHING).gates

    def _parsed(self, stamp: str, text: str) -> Posted:
        if not stamp:
            return _NOTHING
        try:
            content = json.loads(text)
            summaries = {gate.lesson: gate.summary for gate in map(read_gate, content["gates"])}
            lessons = list(map(Lesson.from_content, content["lessons"]))
            return Posted(stamp, lessons, content["gates"], summaries, content["erased"])
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise StoreError(
                "The rules for all tenants cannot be read. To mend that: hardwon --all-tenants list"
            ) from error

    @abstractmethod
    def _stamp(self) -> str: ...

    @abstractmethod
    def _fetch(self) -> tuple[str, str]:
        """Return the stamp and the text."""

    @abstractmethod
    def _write(self, text: str) -> None: ...


class ServerBulletin(Bulletin):
    """A row, which changes when the rules' transaction commits."""

    def __init__(self, url: str, spool: Spool, database: Database) -> None:
        super().__init__(url, spool)
        self._database = database

    def _stamp(self) -> str:
        return self._database.value(STAMP) or ""

    def _fetch(self) -> tuple[str, str]:
        return next(iter(self._database.rows("SELECT stamp, content FROM bulletin")), ("", ""))

    def _write(self, text: str) -> None:
        self._database.write("DELETE FROM bulletin")
        self._database.write("INSERT INTO bulletin (id, stamp, content) VALUES (1, ?, ?)", digest(text), text)


class FileBulletin(Bulletin):
    """A file among the tenants' stores, since a SQLite connection sees one of them only."""

    def __init__(self, path: str, spool: Spool, stamp_of: Callable[[str], str]) -> None:
        super().__init__(path, spool)
        self._stamp_of = stamp_of

    def _stamp(self) -> str:
        return self._stamp_of(self._place)

    def _fetch(self) -> tuple[str, str]:
        stamp = self._stamp()  # first, so that a change in between is noticed the next time
        try:
            with open(self._place, encoding="utf-8", errors="replace") as file:
                return stamp, file.read()
        except FileNotFoundError:
            return "", ""
        except OSError as error:
            raise StoreError(f"{self._place} cannot be read: {error.strerror}.") from error

    def _write(self, text: str) -> None:
        from hardwon.store.files import write_text

        write_text(self._place, text)
