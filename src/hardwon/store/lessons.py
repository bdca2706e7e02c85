"""Lessons, their versions and their occurrences."""

import json
import time
from typing import NamedTuple

from hardwon.core.errors import UnknownLessonError
from hardwon.core.lesson import Lesson
from hardwon.store.database import LESSONS, Database
from hardwon.store.index import Index
from hardwon.text.words import fingerprint, plain_case

_SELECT = """
    SELECT content, (SELECT count(*) FROM occurrences WHERE lesson = id), filed_at, at,
        (SELECT summary FROM gates WHERE gates.lesson = id AND lifted_at IS NULL)
    FROM lessons JOIN versions USING (version)
"""
_TICK = 0.001  # a change comes after the one that it was made to, whatever the two machines' clocks say


class Occurrence(NamedTuple):
    run: str
    at: float
    skill: str
    words: str
    """How it was put that time: the person's words, or the rule as it was filed."""


class LessonTable:
    def __init__(self, database: Database, index: Index) -> None:
        self._database = database
        self._index = index

    def get(self, id: str) -> Lesson | None:
        return next(iter(self._select("WHERE id = ?", id)), None)

    def require(self, id: str) -> Lesson:
        """The lesson with this id, or the only one whose id starts so."""
        prefix = id.strip().lower()
        found = self._select("WHERE id >= ? AND id < ? LIMIT 2", prefix, prefix + "~") if len(prefix) >= 4 else []
        if len(found) != 1:
            problem = "More than one lesson has an id that starts with" if found else "No lesson has the id"
            raise UnknownLessonError(f"{problem} {id[:40]!r}. `hardwon list --all` shows them.")
        return found[0]

    def by_ids(self, ids: list[str]) -> list[Lesson]:
        return self._select("WHERE id IN (?*) ORDER BY id", ids) if ids else []

    def every(self) -> list[Lesson]:
        return self._select("ORDER BY number")

    def active(self) -> list[Lesson]:
        return self._select("WHERE status = 'active' ORDER BY number")

    def unreviewed(self, status: str, since: float = 0) -> list[Lesson]:
        return self._select("WHERE status = ? AND NOT reviewed AND filed_at >= ? ORDER BY number", status, since)

    def promoted(self, active: bool = True) -> list[Lesson]:
        return self._select("WHERE tier != 'advice' AND (status = 'active') = ? ORDER BY number", active)

    def corrections(self) -> list[str]:
        """Ids of the active lessons that came from a person correcting the agent."""
        return self._database.column("SELECT id FROM lessons WHERE status = 'active' AND origin = 'operator'")

    def as_of(self, moment: float) -> list[Lesson]:
        """Every lesson that there was then, as it was then."""
        now = {lesson.id: lesson for lesson in self.every()}
        then = self._database.rows("SELECT max(version) FROM versions WHERE at <= ? GROUP BY lesson ORDER BY 1", moment)
        found = {lesson.id: lesson for lesson in (self.at_version(version) for (version,) in then)}
        # A clone's store is younger than its lessons file, whose dates are then all there is to go by.
        day = time.strftime("%Y-%m-%d", time.localtime(moment))
        replaced_on = {lesson.replaces: lesson.date for lesson in now.values()}
        for id, lesson in now.items():
            if (
                id not in found
                and lesson.origin == "import"
                and lesson.date <= day
                and lesson.date < lesson.filed_at[:10]
            ):
                first = self.at_version(self._database.value("SELECT min(version) FROM versions WHERE lesson = ?", id))
                found[id] = first._replace(status="active") if replaced_on.get(id, "") > day else first
        derived = ("occurrences", "filed_at", "closed_at")
        return [lesson._replace(**{name: getattr(now[id], name) for name in derived}) for id, lesson in found.items()]

    def count_active(self) -> int:
        return int(self._database.value("SELECT count(*) FROM lessons WHERE status = 'active'"))

    def silent_since(self, moment: float) -> set[str]:
        """Lessons that are older than this, and have neither fired nor recurred since."""
        return set(
            self._database.column(
                "SELECT id FROM lessons WHERE filed_at < ? EXCEPT SELECT lesson FROM trials WHERE at > ?"
                " EXCEPT SELECT lesson FROM occurrences WHERE at > ?",
                *[moment] * 3,
            )
        )

    def repeats(self, since: float) -> dict[str, int]:
        """For each active lesson, the runs in which its mistake came back after it was filed; the most first."""
        return dict(
            self._database.rows(
                "SELECT id, count(*) FROM lessons JOIN occurrences ON lesson = id WHERE status = 'active' AND at > ?"
                " AND occurrences.rowid > (SELECT min(rowid) FROM occurrences WHERE lesson = id)"
                " GROUP BY id ORDER BY 2 DESC, id",
                since,
            )
        )

    def topics(self, since: float = 0) -> dict[str, int]:
        """How many active, reviewed lessons each topic has, the largest first."""
        return dict(
            self._database.rows(
                "SELECT topic, count(*) FROM lessons WHERE status = 'active' AND reviewed = TRUE AND filed_at > ? "
                "GROUP BY topic ORDER BY 2 DESC, 1",
                since,
            )
        )

    def by_rule(self, rule: str) -> Lesson | None:
        """The lesson, in whatever status, that has this very rule."""
        wording = plain_wording(rule)
        found = self._select("WHERE wording = ? ORDER BY status, number", fingerprint(wording))
        return next((lesson for lesson in found if plain_wording(lesson.rule) == wording), None)

    def new_id(self, rule: str) -> str:
        """Make an unused id from the rule, so that two branches or clones that file the same lesson agree on it."""
        from hardwon.store.forgotten import Forgotten

        seed = plain_wording(rule)
        while True:
            id = f"{fingerprint(seed):08x}"
            if not self.version_of(id) and not Forgotten(self._database).has(id):
                return id
            seed += "."

    def lock(self) -> None:
        """Keep other writers of lessons out for the rest of the transaction. Call before looking for one to change."""
        self._database.lock(LESSONS)

    def save(self, lesson: Lesson, reason: str) -> None:
        """Make this the lesson's current version. Saving what is already current adds nothing."""
        self.lock()
        current = self.get(lesson.id)
        if current and current.content() == lesson.content():
            return
        for (version,) in self._database.write(
            "INSERT INTO versions (lesson, at, reason, content, decided_at) VALUES (?, ?, ?, ?, ?) RETURNING version",
            lesson.id,
            time.time(),
            reason,
            json.dumps(lesson.content(), ensure_ascii=False),
            max(time.time(), self.decided_at(lesson.id) + _TICK) if current else 0,
        ):
            self._make_current(lesson, version)

    def decided_at(self, id: str) -> float:
        return self._database.value("SELECT decided_at FROM versions WHERE version = ?", self.version_of(id)) or 0

    def decided_before(self, lesson: Lesson) -> float | None:
        """When it was last changed to this, if it has been this before."""
        rows = self._database.rows("SELECT decided_at, content FROM versions WHERE lesson = ?", lesson.id)
        same = (
            at for at, content in rows if as_in_file(Lesson.from_content(json.loads(content))) == as_in_file(lesson)
        )
        return max(same, default=None)

    def set_decided(self, id: str, moment: float) -> None:
        self._database.write("UPDATE versions SET decided_at = ? WHERE version = ?", moment, self.version_of(id))

    def numbered(self, after: int, limit: int) -> list[tuple[int, float, Lesson]]:
        """A page of all lessons, each with its number and `decided_at`, and without what is worked out."""
        rows = self._database.rows(
            "SELECT number, (SELECT decided_at FROM versions WHERE versions.version = lessons.version),"
            " (SELECT content FROM versions WHERE versions.version = lessons.version)"
            " FROM lessons WHERE number > ? ORDER BY number LIMIT ?",
            *(after, limit),
        )
        return [(number, decided, Lesson.from_content(json.loads(content))) for number, decided, content in rows]

    def version_of(self, id: str) -> int:
        return self._database.value("SELECT version FROM lessons WHERE id = ?", id) or 0

    def at_version(self, version: int) -> Lesson:
        content = self._database.value("SELECT content FROM versions WHERE version = ?", version)
        return Lesson.from_content(json.loads(content))

    def switch_to(self, version: int) -> None:
        """Put a stored version in force again, as when another worktree's file holds it."""
        self._make_current(self.at_version(version), version)

    def history(self, id: str) -> list[tuple[float, str]]:
        return self._database.rows("SELECT at, reason FROM versions WHERE lesson = ? ORDER BY version", id)

    def drop_candidate(self, id: str) -> None:
        """Take a person's turn out of the inbox once a lesson has been written from it."""
        if self._database.write("DELETE FROM lessons WHERE id = ? AND status = 'candidate' RETURNING id", id):
            self._database.write("DELETE FROM versions WHERE lesson = ?", id)
            self._database.write("DELETE FROM occurrences WHERE lesson = ?", id)

    def add_occurrence(self, id: str, run: str, words: str = "", skill: str = "") -> None:
        """Record that the lesson's mistake happened in a run. Each run counts once."""
        self._database.write(
            "INSERT INTO occurrences (lesson, run, at, skill, words) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            *(id, run, time.time(), skill, words),
        )

    def occurrences(self, id: str) -> list[Occurrence]:
        rows = self._database.rows(
            "SELECT run, at, skill, words FROM occurrences WHERE lesson = ? ORDER BY at, rowid", id
        )
        return [Occurrence(*row) for row in rows]

    def all_said(self) -> list[tuple[str, str]]:
        """Each occurrence's run and words, in order."""
        return self._database.rows("SELECT run, words FROM occurrences ORDER BY rowid")

    def said_in(self, run: str) -> list[str]:
        """The words behind each occurrence in this run."""
        return self._database.column("SELECT words FROM occurrences WHERE run = ? AND words != ''", run)

    def _select(self, clause: str, *values: object) -> list[Lesson]:
        found = []
        for content, occurrences, filed, changed, gate in self._database.rows(_SELECT + clause, *values):
            lesson = Lesson.from_content(json.loads(content))
            closed = _utc(changed) if lesson.status in ("superseded", "retired") else ""
            found.append(
                lesson._replace(occurrences=occurrences, filed_at=_utc(filed), closed_at=closed, gate=gate or "")
            )
        return found

    def _make_current(self, lesson: Lesson, version: int) -> None:
        for (number,) in self._database.write(
            "INSERT INTO lessons (id, filed_at, version, status, reviewed, topic, wording, tier, origin)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET version = excluded.version,"
            " status = excluded.status, reviewed = excluded.reviewed, topic = excluded.topic,"
            " wording = excluded.wording, tier = excluded.tier, origin = excluded.origin RETURNING number",
            *(lesson.id, time.time(), version, lesson.status, lesson.reviewed, lesson.topic),
            *(fingerprint(plain_wording(lesson.rule)), lesson.tier, lesson.origin),
        ):
            self._index.remove(number, lesson.id)
            self._index.add([(number, lesson)])


def as_in_file(lesson: Lesson) -> dict[str, object]:
    """Its content, less what two readers of one entry may fill in differently."""
    return lesson.content() | {"origin": "", "date": ""}


def _utc(moment: float) -> str:
    seconds, thousandths = divmod(round(moment * 1000), 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{thousandths:03}Z"


def plain_wording(rule: str) -> str:
    """A rule less case, spacing and its full stop. Symbols stay: `x < 1` is not `x > 1`."""
    return plain_case(" ".join(rule.replace("`", "").replace("’", "'").split())).rstrip(".!。")
