"""Holds spans until every file has been read, since the rest of a run may be anywhere, and then gives out the runs.

They wait in a temporary SQLite database, which has no name on the disk and is gone once it is closed.
"""

import hashlib
import pickle
import re
import sqlite3
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import groupby
from operator import itemgetter

from hardwon.core.errors import InvalidInputError
from hardwon.transcripts.identity import Keys
from hardwon.transcripts.labels import Labels
from hardwon.transcripts.recorded_run import RecordedRun, described
from hardwon.transcripts.skips import Skips
from hardwon.transcripts.traces.assembly import Assembly
from hardwon.transcripts.traces.chains import Chains, Link, link_of
from hardwon.transcripts.traces.span import Span, moment

_TIMES = ("timestamp", "created_at", "createdAt")
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE spans (
    number INTEGER PRIMARY KEY, trace TEXT, id TEXT, session TEXT, is_event INTEGER, start REAL, file INTEGER, link BLOB
);
CREATE TABLE bodies (number INTEGER PRIMARY KEY, body BLOB);
"""
# A trace is known by the number of its first span, and a run by that of its first trace.
_GROUPING = """
CREATE INDEX by_trace ON spans (trace);
CREATE TABLE traces (first INTEGER PRIMARY KEY, trace TEXT, session TEXT, run INTEGER);
INSERT INTO traces SELECT min(number), trace, max(session), min(number) FROM spans GROUP BY trace;
CREATE INDEX by_session ON traces (session, first);
UPDATE traces SET run = (SELECT min(first) FROM traces AS t WHERE t.session = traces.session) WHERE session != '';
"""
_LINKS = """
SELECT first, link FROM traces JOIN spans USING (trace) WHERE traces.session = '' AND link IS NOT NULL ORDER BY first
"""
_IN_ORDER = """
SELECT run, number, file, traces.session, trace FROM traces JOIN spans USING (trace) ORDER BY run, start, number
"""


class Pool:
    def __init__(self) -> None:
        self.size = 0
        self._files: list[Skips] = []
        self._nameless: set[bytes] = set()

    def add(self, span: Span, file: Skips) -> None:
        if self._is_a_copy(span):
            file.add("row", "with no id, exactly like an earlier one")
            return
        if not self._files or self._files[-1] is not file:
            self._files.append(file)
        try:
            self._insert(span, len(self._files) - 1)
        except sqlite3.OperationalError as error:
            raise _no_room(error) from None

    def runs(self, labels: Labels | None, on_progress: Callable[[int], None] | None = None) -> Iterator[RecordedRun]:
        """The runs, in the order in which they first appeared. `on_progress` is given how many spans are done."""
        try:
            if self.size:
                self._fold_events()
                self._group()
                yield from self._runs(labels, on_progress)
        except sqlite3.OperationalError as error:
            raise _no_room(error) from None
        for file in self._files:
            file.report()

    def close(self) -> None:
        if "_database" in vars(self):
            self._database.close()

    @cached_property
    def _database(self) -> sqlite3.Connection:
        database = sqlite3.connect("", check_same_thread=False)
        database.executescript(_SCHEMA)
        return database

    def _is_a_copy(self, span: Span) -> bool:
        if span.kind != "row" or span.name or span.session or span.has_failed or not _happens_once(span):
            return False
        digest = hashlib.blake2b(ascii((span.inputs, span.facts)).encode(), digest_size=16).digest()
        is_known = digest in self._nameless
        self._nameless.add(digest)
        return is_known

    def _insert(self, span: Span, file: int) -> None:
        self.size += 1
        is_linked = span.kind in ("model", "row") and not span.session and span.has_content
        link = pickle.dumps(link_of(span)) if is_linked else None
        trace = span.trace or f"\0{self.size}"
        row = (self.size, trace, span.id, span.session, span.kind == "event", span.start, file, link)
        self._database.execute("INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._database.execute("INSERT INTO bodies VALUES (?, ?)", (self.size, pickle.dumps(span)))

    def _span(self, number: int) -> Span:
        (body,) = self._database.execute("SELECT body FROM bodies WHERE number = ?", (number,)).fetchone()
        span: Span = pickle.loads(body)
        return span

    def _fold_events(self) -> None:
        """Make one model call of the events of each span."""
        self._database.executescript(
            "CREATE TABLE events AS SELECT * FROM spans WHERE is_event; DELETE FROM spans WHERE is_event"
        )
        rows = self._database.execute("SELECT trace, id, number, file FROM events ORDER BY trace, id, start, number")
        for _, group in groupby(rows, itemgetter(0, 1)):
            listed = list(group)
            events = [self._span(number) for *_, number, _ in listed]
            events = [*{repr(event): event for event in events}.values()]  # an export may hold one twice
            inputs = [message for event in events for message in event.inputs]
            outputs = [message for event in events for message in event.outputs]
            self._insert(events[0]._replace(kind="model", inputs=inputs, outputs=outputs), listed[0][3])

    def _group(self) -> None:
        self._database.executescript(_GROUPING)
        chains = Chains()
        for visit in (chains.note_ends, chains.join):
            for first, rows in groupby(self._database.execute(_LINKS), itemgetter(0)):
                links: list[Link] = [pickle.loads(link) for _, link in rows]
                visit(first, links)
        self._database.executemany("UPDATE traces SET run = ? WHERE first = ?", chains.joined())

    def _runs(self, labels: Labels | None, on_progress: Callable[[int], None] | None) -> Iterator[RecordedRun]:
        keys, keyed_file, done = Keys(), None, 0
        for _, group in groupby(self._database.execute(_IN_ORDER), itemgetter(0)):
            rows = list(group)
            assembly = Assembly()
            for row in rows:
                assembly.add(self._span(row[1]))
            *_, file, session, trace = rows[0]
            if file != keyed_file:
                keys, keyed_file = Keys(), file
            done += len(rows)
            if on_progress:
                on_progress(done)
            if steps := assembly.steps(self._files[file].add):
                id = assembly.name or session.partition("\0")[0] or trace.partition("\0")[0]
                facts = assembly.facts
                key, steps = keys.assign(id, facts if assembly.place else {}, steps)
                yield described(RecordedRun(id or assembly.place, key, steps), facts, labels)


def _happens_once(row: Span) -> bool:
    """Whether it has a time or a random call id. Two attempts at a task may be alike in everything else."""
    if any(moment((row.facts or {}).get(key)) for key in _TIMES) or any(each.get("timestamp") for each in row.inputs):
        return True
    ids = " ".join(call["id"] for each in row.inputs for call in each.get("tool_calls", ()))
    # Letters follow digits in a random id, as they do not in `toolcall12`.
    return any(re.search(r"[0-9][A-Za-z]", part) for part in re.findall(r"[A-Za-z0-9]{8,}", ids))


def _no_room(error: sqlite3.OperationalError) -> InvalidInputError:
    return InvalidInputError(
        f"The logs could not be sorted in the temporary folder ({error}). It needs about as much room as they take "
        "unpacked. Set TMPDIR to another, or read fewer files at once."
    )
