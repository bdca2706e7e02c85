"""Lessons and their versions."""

import json
import time
from collections import defaultdict
from collections.abc import Container
from typing import TYPE_CHECKING

from hardwon.core.errors import InvalidInputError, UnknownLessonError
from hardwon.core.lesson import Lesson
from hardwon.store.database import ALL_TENANTS, LESSONS, Database
from hardwon.store.index import Index
from hardwon.store.lesson_format import as_in_file, from_json, plain_wording, to_json, with_implied
from hardwon.text.words import fingerprint

if TYPE_CHECKING:
    from hardwon.store.bulletin import Bulletin

_MISSING = "missing"  # in place of `active`, for a lesson that is in another checkout's file and not in this one's
_SELECT = """
    SELECT content, status, (SELECT count(*) FROM occurrences WHERE lesson = id), filed_at, at,
        (SELECT summary FROM gates WHERE gates.lesson = id AND lifted_at IS NULL)
    FROM lessons JOIN versions USING (version)
"""
MOST_COUNTED = 1_000  # runs, by an agent's step: counting all would make each cost more as they pile up
_SELECT_FOR_A_STEP = _SELECT.replace(
    "occurrences WHERE lesson = id", f"(SELECT 1 FROM occurrences WHERE lesson = id LIMIT {MOST_COUNTED}) AS some_runs"
)
_TICK = 0.001  # a change comes after the one that it was made to, whatever the two machines' clocks say


class LessonTable:
    bulletin: "Bulletin | None" = None
    """Set in a tenant, which has a copy of each rule for all tenants."""

    def __init__(self, database: Database, index: Index) -> None:
        self._database = database
        self._index = index

    def get(self, id: str) -> Lesson | None:
        found = self._select("WHERE id = ?", id)
        return found[0] if found else None

    def require(self, id: str) -> Lesson:
        """Return the lesson with this id, or the only one whose id starts so. Raises `UnknownLessonError`."""
        prefix = id.strip().lower()
        found = self._select("WHERE id >= ? AND id < ? LIMIT 2", prefix, prefix + "~") if len(prefix) >= 4 else []
        if len(found) != 1:
            problem = "More than one lesson has an id that starts with" if found else "No lesson has the id"
            raise UnknownLessonError(f"{problem} {id[:40]!r}. `hardwon list --all` shows them.")
        return found[0]

    def is_copy(self, lesson: Lesson) -> bool:
        """Return whether it is a rule for all tenants, seen from one of them."""
        return lesson.scope == "all-tenants" and self._database.tenant != ALL_TENANTS

    def is_own(self, lesson: Lesson) -> bool:
        """Return whether it is kept here, and is neither a copy nor from the person's file for every project."""
        return lesson.scope != "user" and not self.is_copy(lesson)

    def require_changeable(self, id: str) -> Lesson:
        """As `require`, for a lesson that is to be changed. Raises InvalidInputError for a copy."""
        lesson = self.require(id)
        if self.is_copy(lesson):
            raise InvalidInputError(
                f"Lesson {lesson.id} is a rule for all tenants, so one tenant cannot change or lift it. Whoever runs "
                "the store can, for all of them: put --all-tenants before the command, or use Memory(all_tenants=True)."
            )
        return lesson

    def copies(self) -> list[Lesson]:
        return self._select("WHERE is_copy ORDER BY number")

    def by_ids(self, ids: list[str]) -> list[Lesson]:
        return self._select("WHERE id IN (?*) ORDER BY id", ids) if ids else []

    def for_a_step(self, ids: list[str]) -> list[Lesson]:
        """As `by_ids`, with no more occurrences than `MOST_COUNTED`."""
        return self._select("WHERE id IN (?*) ORDER BY id", ids, select=_SELECT_FOR_A_STEP) if ids else []

    def to_try(self, ids: list[str]) -> list[Lesson]:
        """As `for_a_step`, for trying their triggers. They may lack occurrences, times and gate: see `completed`."""
        return self.for_a_step(ids)

    def completed(self, lessons: list[Lesson]) -> dict[str, Lesson]:
        """Return lessons from `to_try` with all of their fields, by id. One that has just been erased is left out."""
        if not all(lesson.filed_at for lesson in lessons):
            stored = {lesson.id: lesson for lesson in self.for_a_step([lesson.id for lesson in lessons])}
            lessons = [
                each._replace(occurrences=known.occurrences, filed_at=known.filed_at, gate=known.gate)
                for each in lessons
                if (known := stored.get(each.id))
            ]
        return {lesson.id: lesson for lesson in lessons}

    def every(self) -> list[Lesson]:
        return self._select("ORDER BY number")

    def active(self) -> list[Lesson]:
        return self._select("WHERE status = 'active' ORDER BY number")

    def active_with(self, texts: list[str], or_ids: list[str]) -> list[Lesson]:
        """Return the active lessons whose stored form has one of these texts, or that have one of these ids."""
        tests = " OR ".join(["id IN (?*)", *["content LIKE ?"] * len(texts)])
        patterns = (f"%{text}%" for text in texts)
        return self._select(f"WHERE status = 'active' AND ({tests}) ORDER BY number", or_ids, *patterns)

    def unreviewed(self, status: str, since: float = 0) -> list[Lesson]:
        return self._select("WHERE status = ? AND NOT reviewed AND filed_at >= ? ORDER BY number", status, since)

    def promoted(self, active: bool = True) -> list[Lesson]:
        """Return the lessons in a tier above advice: the active ones, or else all the others."""
        return self._select("WHERE tier != 'advice' AND (status = 'active') = ? ORDER BY number", active)

    def adopted(self) -> list[Lesson]:
        """Return the active lessons that have a `source`."""
        clause = "WHERE status = 'active' AND content LIKE ? AND content NOT LIKE ? ORDER BY number"
        return [lesson for lesson in self._select(clause, '%"source": "%', '%"source": ""%') if lesson.source]

    def corrections(self) -> list[str]:
        """Return the ids of the active lessons that came from a person correcting the agent."""
        return self._database.column("SELECT id FROM lessons WHERE status = 'active' AND origin = 'operator'")

    def as_of(self, moment: float) -> list[Lesson]:
        """Return every lesson that there was then, as it was then."""
        current = {lesson.id: lesson for lesson in self.every()}
        then = {}
        sql = "SELECT max(version) FROM versions WHERE at <= ? GROUP BY lesson ORDER BY 1"
        for version in self._database.column(sql, moment):
            lesson = self.at_version(version)
            then[lesson.id] = lesson
        # A clone's store is younger than its lessons file, whose dates are then all there is to go by.
        day = time.strftime("%Y-%m-%d", time.localtime(moment))
        replaced_on = {lesson.replaces: lesson.date for lesson in current.values()}
        for id, lesson in current.items():
            predates_store = lesson.origin == "import" and lesson.date < lesson.filed_at[:10]
            if id not in then and predates_store and lesson.date <= day:
                first = self.at_version(self._database.value("SELECT min(version) FROM versions WHERE lesson = ?", id))
                then[id] = first._replace(status="active") if replaced_on.get(id, "") > day else first
        return [
            lesson._replace(
                occurrences=current[id].occurrences, filed_at=current[id].filed_at, closed_at=current[id].closed_at
            )
            for id, lesson in then.items()
        ]

    def count_active(self) -> int:
        return int(self._database.value("SELECT count(*) FROM lessons WHERE status = 'active'"))

    def silent_since(self, moment: float) -> set[str]:
        """Return the ids of the lessons that are older than this, and have neither fired nor recurred since."""
        return set(
            self._database.column(
                "SELECT id FROM lessons WHERE filed_at < ? EXCEPT SELECT lesson FROM trials WHERE at > ?"
                " EXCEPT SELECT lesson FROM occurrences WHERE at > ?",
                *(moment, moment, moment),
            )
        )

    def topics(self, since: float = 0) -> dict[str, int]:
        """Count the active, reviewed lessons of each topic, the largest first."""
        return dict(
            self._database.rows(
                "SELECT topic, count(*) FROM lessons WHERE status = 'active' AND reviewed = TRUE AND filed_at > ? "
                "GROUP BY topic ORDER BY 2 DESC, 1",
                since,
            )
        )

    def by_rule(self, rule: str) -> Lesson | None:
        """Find the lesson, in whatever status, that has this very rule. A copy comes last, and only while it holds."""
        wording = plain_wording(rule)
        found = self._select(
            "WHERE wording = ? AND (status = 'active' OR NOT is_copy) ORDER BY is_copy, status, number",
            fingerprint(wording),
        )
        return next((lesson for lesson in found if plain_wording(lesson.rule) == wording), None)

    def new_id(self, rule: str, taken: Container[str] = ()) -> str:
        """Make an unused id from the rule, so that two branches or clones that file the same lesson agree on it."""
        from hardwon.store.forgotten import Forgotten

        # A tenant may have a lesson of its own in the same words as a rule for all.
        seed = plain_wording(rule) + (ALL_TENANTS if self._database.tenant == ALL_TENANTS else "")
        while True:
            id = f"{fingerprint(seed):08x}"
            if id not in taken and not self.version_of(id) and not Forgotten(self._database).has(id):
                return id
            seed += "."

    def lock(self) -> None:
        """Keep other writers of lessons out for the rest of the transaction. Call before looking for one to change."""
        self._database.lock(LESSONS)

    def save(self, lesson: Lesson, reason: str) -> None:
        """Make this the lesson's current version. Saving what is already current adds nothing."""
        self.lock()
        lesson = with_implied(lesson)
        if self._database.tenant == ALL_TENANTS:
            lesson = lesson._replace(scope="all-tenants")
        current = self.get(lesson.id)
        if current and not current.is_missing and current.content() == lesson.content():
            return
        if current and self.is_copy(current):
            self.require_changeable(current.id)
        if version := self.add_version(lesson, reason):  # none while writes are being discarded
            self._make_current([(lesson, version)])

    def add_version(self, lesson: Lesson, reason: str, decided_at: float | None = None) -> int:
        """Store a version without putting it in force, and return its number. By default it was decided now."""
        self.lock()
        now = time.time()
        if decided_at is None:
            decided_at = max(now, self.decided_at(lesson.id) + _TICK) if self.version_of(lesson.id) else 0
        return self._database.insert(
            "INSERT INTO versions (lesson, at, reason, content, decided_at) VALUES (?, ?, ?, ?, ?)",
            *(lesson.id, now, reason, to_json(lesson), decided_at),
            key="version",
        )

    def add_all(self, lessons: list[Lesson], reason: str) -> dict[str, int]:
        """Save lessons that are new to the store, each with the occurrence of an import. Returns their versions."""
        from hardwon.store.occurrences import IMPORTED, OccurrenceTable

        versions = self.save_all(lessons, reason)
        for lesson in lessons:
            OccurrenceTable(self._database).add(lesson.id, IMPORTED)
        return versions

    def save_all(self, lessons: list[Lesson], reason: str) -> dict[str, int]:
        """Make each of these a new, current version, copies too, with a few statements. Returns the versions."""
        if not lessons:
            return {}
        self.lock()
        database, now = self._database, time.time()
        newest = database.value("SELECT max(version) FROM versions") or 0
        rows = ((lesson.id, now, reason, to_json(lesson)) for lesson in lessons)
        database.insert_all("versions", ("lesson", "at", "reason", "content"), rows)
        versions = dict(database.rows("SELECT lesson, version FROM versions WHERE version > ?", newest))
        self._make_current([(lesson, versions[lesson.id]) for lesson in lessons if lesson.id in versions])
        return versions

    def version_that_says(self, lesson: Lesson, likely: int = 0) -> int:
        """Return `likely` or the current version, whichever has just this content, or else 0."""
        wanted = with_implied(lesson).content()
        versions = filter(None, (likely, self.version_of(lesson.id)))
        return next((version for version in versions if self.at_version(version).content() == wanted), 0)

    def decided_at(self, id: str) -> float:
        """Return when the lesson was changed to its current version, on whichever machine; 0 if never changed."""
        return self._database.value("SELECT decided_at FROM versions WHERE version = ?", self.version_of(id)) or 0

    def decided_before(self, lesson: Lesson) -> float | None:
        """Return when the lesson was last changed to this content, or None if it has never had it."""
        rows = self._database.rows("SELECT decided_at, content FROM versions WHERE lesson = ?", lesson.id)
        wanted = as_in_file(lesson)
        return max((at for at, content in rows if as_in_file(from_json(content)) == wanted), default=None)

    def set_decided(self, id: str, moment: float) -> None:
        self._database.write("UPDATE versions SET decided_at = ? WHERE version = ?", moment, self.version_of(id))

    def numbered(self, after: int, limit: int) -> list[tuple[int, float, Lesson]]:
        """Return a page of all lessons, each with its number and `decided_at`.

        The lessons have only their stored content: no count of occurrences, times or gate.
        """
        rows = self._database.rows(
            "SELECT number, status, (SELECT decided_at FROM versions WHERE versions.version = lessons.version),"
            " (SELECT content FROM versions WHERE versions.version = lessons.version)"
            " FROM lessons WHERE number > ? ORDER BY number LIMIT ?",
            *(after, limit),
        )
        return [(number, decided, _in_force(content, status)) for number, status, decided, content in rows]

    def predates_checks(self, id: str) -> bool:
        """Return whether the lesson's current version was stored by a release that knew no checks."""
        content = self._database.value("SELECT content FROM versions WHERE version = ?", self.version_of(id))
        return bool(content) and "implied" not in json.loads(content)

    def version_of(self, id: str) -> int:
        return self._database.value("SELECT version FROM lessons WHERE id = ?", id) or 0

    def at_version(self, version: int) -> Lesson:
        content = self._database.value("SELECT content FROM versions WHERE version = ?", version)
        return from_json(content)

    def switch_to(self, versions: list[int]) -> None:
        """Put stored versions in force, as when another checkout's file holds them."""
        self._make_current([(self.at_version(version), version) for version in versions])

    def set_missing(self, ids: list[str]) -> None:
        """Take lessons out of force with no new version, since they still hold in another checkout."""
        for id, number in self._database.rows("SELECT id, number FROM lessons WHERE id IN (?*)", ids) if ids else []:
            self._database.write("UPDATE lessons SET status = ? WHERE id = ?", _MISSING, id)
            self._index.remove({number: id})

    def reasons(self) -> dict[str, list[str]]:
        """Return the reasons of each lesson's versions."""
        found = defaultdict(list)
        for id, reason in self._database.rows("SELECT lesson, reason FROM versions"):
            found[id].append(reason)
        return found

    def history(self, id: str) -> list[tuple[float, str]]:
        """Return the time and the reason of each of the lesson's versions, oldest first."""
        return self._database.rows("SELECT at, reason FROM versions WHERE lesson = ? ORDER BY version", id)

    def versions(self, id: str) -> list[Lesson]:
        """Return the lesson as it was in each of its versions."""
        return [from_json(row[0]) for row in self._database.rows("SELECT content FROM versions WHERE lesson = ?", id)]

    def checking_since(self, ids: list[str]) -> dict[str, float]:
        """Return, for those that are active checks, since when they have been so with the triggers that they have."""
        stretches: dict[str, tuple[object, float]] = {}
        sql = "SELECT at, content FROM versions WHERE lesson IN (?*) ORDER BY version"
        for at, content in self._database.rows(sql, ids):
            lesson = from_json(content)
            terms = (lesson.when, lesson.only, lesson.unless) if lesson.is_check and lesson.status == "active" else None
            if lesson.id not in stretches or stretches[lesson.id][0] != terms:
                stretches[lesson.id] = terms, at
        return {id: at for id, (terms, at) in stretches.items() if terms}

    def drop_candidate(self, id: str) -> None:
        """Take a person's turn out of the inbox once a lesson has been written from it."""
        if self._database.write_counted("DELETE FROM lessons WHERE id = ? AND status = 'candidate'", id):
            for table in ("versions", "occurrences", "reviews"):
                self._database.write(f"DELETE FROM {table} WHERE lesson = ?", id)

    def _select(self, clause: str, *values: object, select: str = _SELECT) -> list[Lesson]:
        found = []
        for content, status, occurrences, filed, changed, gate in self._database.rows(select + clause, *values):
            lesson = _in_force(content, status)
            if self.bulletin and lesson.scope == "all-tenants":
                gate = self.bulletin.last_read.summaries.get(lesson.id)
            closed = _utc(changed) if lesson.status in ("superseded", "retired") else ""
            found.append(
                lesson._replace(occurrences=occurrences, filed_at=_utc(filed), closed_at=closed, gate=gate or "")
            )
        return found

    def _make_current(self, versions: list[tuple[Lesson, int]]) -> None:
        """Nothing is read for each lesson, since a tenant's first step may have hundreds of rules for all to copy."""
        if not versions:
            return
        for lesson, version in versions:
            self._database.write(
                "INSERT INTO lessons (id, filed_at, version, status, reviewed, topic, wording, tier, origin, is_copy)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET version = excluded.version,"
                " status = excluded.status, reviewed = excluded.reviewed, topic = excluded.topic,"
                " wording = excluded.wording, tier = excluded.tier, origin = excluded.origin,"
                " is_copy = excluded.is_copy",
                *(lesson.id, time.time(), version, lesson.status, lesson.reviewed, lesson.topic),
                *(fingerprint(plain_wording(lesson.rule)), lesson.tier, lesson.origin, self.is_copy(lesson)),
            )
        lessons = {lesson.id: lesson for lesson, _ in versions}
        ids = dict(self._database.rows("SELECT number, id FROM lessons WHERE id IN (?*)", list(lessons)))
        self._index.remove(ids)
        numbers = {id: number for number, id in ids.items()}
        self._index.add((numbers[id], lesson) for id, lesson in lessons.items() if id in numbers)


def _in_force(content: str, status: str) -> Lesson:
    lesson = from_json(content)
    return lesson._replace(status="retired", is_missing=True) if status == _MISSING else lesson


def _utc(moment: float) -> str:
    seconds, thousandths = divmod(round(moment * 1000), 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{thousandths:03}Z"
