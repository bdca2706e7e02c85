"""A process's own copy of a tenant's active lessons and their index, so that a step asks the server for neither.

The copy is used only in a transaction that opened by reading `STAMP`, and only if its own rows give that stamp.
"""

import heapq
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from hardwon.core.lesson import Lesson
from hardwon.store.database import Database, Read
from hardwon.store.index import EXPRESSION, Index, TriggerRow, whole
from hardwon.store.lesson_format import from_json
from hardwon.store.lessons import LessonTable

MOST_LESSONS = 20_000  # a tenant with more is searched on the server
_AT_ONCE = 2_000  # lessons that one event may be kept waiting for

# A lesson that is filed or changed gets a new row in `indexed`, and one that is closed loses its own. Writers hold
# the lessons' lock, so rows commit in order: while the last row and the count stay the same, so does every row.
STAMP: Read = (
    "SELECT (SELECT max(rowid) FROM indexed), coalesce((SELECT lessons FROM term_counts WHERE term = ''), 0)",
)
# The rows that have gone, and some that are new. It has no join, whose plan would depend on fresh statistics.
_CHANGES = """
    WITH known AS (SELECT unnest(?::bigint[]) AS rowid),
        gone AS (SELECT rowid FROM known EXCEPT SELECT rowid FROM indexed),
        added AS (SELECT rowid FROM indexed EXCEPT SELECT rowid FROM known LIMIT ?)
    SELECT rowid, NULL FROM gone
    UNION ALL
    SELECT rowid, (SELECT (
        SELECT json_build_array(
            id, number, tier, terms, (SELECT content FROM versions WHERE version = lessons.version),
            (SELECT json_agg(json_build_array(rowid, kind, word, words)) FROM triggers WHERE lesson = id)
        ) FROM lessons WHERE number = indexed.number
    ) FROM indexed WHERE rowid = added.rowid) FROM added
"""


class _Entry(NamedTuple):
    id: str
    number: int
    tier: str
    terms: list[str]
    content: str
    triggers: list[list[Any]]
    """Each one's row, kind, word and words."""


class _Edition:
    """The copy at one stamp. Threads share it, so a change makes a new one."""

    def __init__(self) -> None:
        self.stamp: tuple[int | None, int] = None, 0
        self.entries: dict[int, _Entry] = {}
        """By their row in `indexed`."""
        self.by_id: dict[str, _Entry] = {}
        self.by_term: dict[str, list[_Entry]] = {}
        self.by_trigger: dict[tuple[str, str | None], list[_Entry]] = {}
        """By a trigger's kind and word, and by its kind and None."""
        self.has_promoted = False

    def with_changes(self, gone: list[int], new: dict[int, _Entry]) -> "_Edition":
        edition = _Edition()
        edition.entries = self.entries | new
        old = [edition.entries.pop(row) for row in gone if row in self.entries]
        edition.stamp = max(edition.entries, default=None), len(edition.entries)
        edition.by_id = {entry.id: entry for entry in edition.entries.values()}
        edition.by_term = _refiled(self.by_term, old, new.values(), lambda entry: entry.terms)
        edition.by_trigger = _refiled(self.by_trigger, old, new.values(), _trigger_keys)
        edition.has_promoted = any(entry.tier != "advice" for entry in edition.entries.values())
        return edition


class LessonCopy:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._latest = _Edition()
        self.is_given_up = False
        """Whether the tenant had too many lessons, when last seen."""

    def current(self) -> _Edition | None:
        """Return the copy, brought up to date if need be, or None if the server has to be asked."""
        if not (read := self._database.read_ahead(STAMP)):
            return None
        stamp, edition = read[0], self._latest
        self.is_given_up = stamp[1] > MOST_LESSONS
        if edition.stamp == stamp:
            return edition
        if self.is_given_up:
            self._latest = _Edition()
            return None
        gone, new = [], {}
        changes = self._database.rows(_CHANGES, _array(edition.entries), _AT_ONCE)
        for row, fields in changes:
            if fields is None:
                gone.append(row)
            else:
                id, number, tier, terms, content, triggers = fields
                new[row] = _Entry(id, number, tier, list(map(sys.intern, terms.split())), content, triggers or [])
        self._latest = edition = edition.with_changes(gone, new)
        is_whole = len(new) < _AT_ONCE  # or else the next event goes on with it
        self._database.correct(STAMP, [edition.stamp] if is_whole else [])
        return edition if is_whole else None


class CopiedIndex(Index):
    def __init__(self, database: Database, copy: LessonCopy) -> None:
        super().__init__(database)
        self._copy = copy

    def reads(self) -> list[Read]:
        return [STAMP, *super().reads()] if self._copy.is_given_up else [STAMP]

    def has(self, kind: str) -> bool:
        edition = self._copy.current()
        return (kind, None) in edition.by_trigger if edition else super().has(kind)

    def counts(self, wanted: list[str]) -> tuple[int, dict[str, int]]:
        if not (edition := self._copy.current()):
            return super().counts(wanted)
        held = edition.by_term
        return len(edition.entries), {term: len(held[term]) for term in sorted(wanted) if term in held}

    def terms_of(self, ids: list[str]) -> dict[str, list[str]]:
        if not (edition := self._copy.current()):
            return super().terms_of(ids)
        return {entry.id: entry.terms for entry in map(edition.by_id.get, ids) if entry and entry.terms}

    def search(self, weights: Mapping[str, float], limit: int) -> dict[str, list[str]]:
        if not (edition := self._copy.current()):
            return super().search(weights, limit)
        shared: Counter[str] = Counter()
        for term, weight in weights.items():
            shared.update({entry.id: whole(weight) for entry in edition.by_term.get(term, ())})

        def rank(entry: _Entry) -> tuple[int, int]:
            return -(shared[entry.id] ** 2 // (len(entry.terms) + 2)), entry.number

        return {entry.id: entry.terms for entry in heapq.nsmallest(limit, map(edition.by_id.__getitem__, shared), rank)}

    def _expressions(self) -> list[str]:
        if not self._copy.current():
            return super()._expressions()
        return [words for *_, words in self._triggers([EXPRESSION], None)]

    def _triggers(self, kinds: list[str], keys: set[str] | None) -> list[TriggerRow]:
        if not (edition := self._copy.current()):
            return super()._triggers(kinds, keys)
        words: list[str | None] = [None] if keys is None else ["", *keys]
        return sorted(
            {
                (row, entry.id, kind, needed)
                for kind in kinds
                for word in words
                for entry in edition.by_trigger.get((kind, word), ())
                for row, its_kind, its_word, needed in entry.triggers
                if its_kind == kind and word in (None, its_word)
            }
        )


class CopiedLessons(LessonTable):
    def __init__(self, database: Database, index: Index, copy: LessonCopy) -> None:
        super().__init__(database, index)
        self._copy = copy

    def to_try(self, ids: list[str]) -> list[Lesson]:
        edition = self._copy.current() if ids else None
        if not edition or not all(id in edition.by_id for id in ids):
            return super().to_try(ids)
        return [from_json(edition.by_id[id].content) for id in sorted(set(ids))]

    def promoted(self, active: bool = True) -> list[Lesson]:
        edition = self._copy.current() if active else None
        return [] if edition and not edition.has_promoted else super().promoted(active)


def _trigger_keys(entry: _Entry) -> set[tuple[str, str | None]]:
    return {(kind, key) for _, kind, word, _ in entry.triggers for key in (word, None)}


def _refiled(
    filed: dict[Any, list[_Entry]], old: list[_Entry], new: Iterable[_Entry], keys_of: Callable[[_Entry], Iterable[Any]]
) -> dict[Any, list[_Entry]]:
    """Return a lookup without the old entries and with the new. The lists that they are not in are shared."""
    changed: dict[Any, list[_Entry]] = defaultdict(list, {key: [] for entry in old for key in keys_of(entry)})
    for entry in new:
        for key in keys_of(entry):
            changed[key].append(entry)
    gone = {entry.id for entry in old}
    filed = dict(filed)
    for key, added in changed.items():
        kept = filed.pop(key, [])
        if entries := ([entry for entry in kept if entry.id not in gone] if gone else kept) + added:
            filed[key] = entries
    return filed


def _array(numbers: Iterable[int]) -> str:
    """Write an array as text, which is many times quicker than having the driver adapt a long list."""
    return f"{{{','.join(map(str, numbers))}}}"
