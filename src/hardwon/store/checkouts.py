"""What each lessons file held when it was last read. Worktrees share a store but not a file.

A file is known by a key. The first release's keys are paths; it may still be running, so its rows are left alone.
"""

import json
from collections.abc import Iterable

from hardwon.store.database import Database

CHECKOUT = "checkout "  # starts the key of a project's file
USER_FILE = "user"  # the person's own file, which holds in every checkout
BULLETIN = "all tenants"  # the rules for all tenants, of which only the stamp is kept here
PENDING = "pending"  # the lessons that were filed here, and may not have reached the default branch
_REMOVED = "removed checkouts"  # keeps their lessons from passing for ones that no file has had

# An entry's states. One that is `elsewhere` has left this file, but nobody deleted it.
PRESENT, ELSEWHERE, DELETED = "present", "elsewhere", "deleted"

FILES = "SELECT path, stamp, in_force FROM files"

Row = tuple[str, int, str, str]
"""A lesson's id, its version in this file, the digest of its entry, and the entry's state."""


class CheckoutTable:
    def __init__(self, database: Database, here: str) -> None:
        self._database = database
        self.here = here
        """The key of this checkout's file."""

    def files(self) -> dict[str, tuple[str, bool]]:
        """Return each file's stamp when it was read, and whether the lessons in force are that checkout's."""
        rows = self._database.rows(FILES)
        return {key: (stamp, bool(in_force)) for key, stamp, in_force in rows}

    def stamp(self, key: str) -> str | None:
        """Return the file's stamp when it was read. None if it never was."""
        return self.files().get(key, (None, False))[0]

    def set_stamp(self, key: str, stamp: str) -> None:
        self._database.write(
            "INSERT INTO files (path, stamp, in_force) VALUES (?, ?, FALSE)"
            " ON CONFLICT (path) DO UPDATE SET stamp = excluded.stamp",
            *(key, stamp),
        )

    def mark_in_force(self) -> None:
        self._database.write("UPDATE files SET in_force = (path = ?) WHERE in_force OR path = ?", self.here, self.here)

    def mark_unread(self) -> None:
        """Have every checkout look at its file again."""
        self._database.write(
            "UPDATE files SET stamp = 'unread' WHERE path LIKE ? OR path = ?", f"{CHECKOUT}%", USER_FILE
        )

    def entries(self, key: str) -> list[Row]:
        return self._database.rows("SELECT lesson, version, digest, state FROM entries WHERE path = ?", key)

    def of_any_checkout(self) -> list[Row]:
        sql = "SELECT DISTINCT lesson, version, digest, state FROM entries WHERE path LIKE ?"
        return self._database.rows(sql, f"{CHECKOUT}%")

    def has_any(self, key: str) -> bool:
        return bool(self._database.rows("SELECT 1 FROM entries WHERE path = ? LIMIT 1", key))

    def version_in(self, key: str, lesson: str) -> int:
        """Return the lesson's version in the file when that was last read, or 0 if it had no entry."""
        sql = "SELECT version FROM entries WHERE path = ? AND lesson = ? AND state = ?"
        return self._database.value(sql, key, lesson, PRESENT) or 0

    def holds(self, key: str, lesson: str) -> bool:
        return bool(self.version_in(key, lesson))

    def ever_in_a_file(self, lessons: list[str]) -> set[str]:
        sql = "SELECT lesson FROM entries WHERE lesson IN (?*)"
        return set(self._database.column(sql, lessons)) if lessons else set()

    def not_here(self) -> set[str]:
        """Return the lessons that some file has had, and this checkout's has not."""
        sql = "SELECT lesson FROM entries EXCEPT SELECT lesson FROM entries WHERE path = ? AND state = ?"
        return set(self._database.column(sql, self.here, PRESENT))

    def note(self, key: str, rows: Iterable[Row]) -> None:
        """Record these entries of a file, in place of what was known of their lessons there."""
        if by_lesson := {row[0]: row for row in rows}:
            self._database.write("DELETE FROM entries WHERE path = ? AND lesson IN (?*)", key, list(by_lesson))
            columns = ("path", "lesson", "version", "digest", "state")
            self._database.insert_all("entries", columns, ((key, *row) for row in by_lesson.values()))

    def set_version(self, key: str, lesson: str, version: int) -> None:
        self._database.write("UPDATE entries SET version = ? WHERE path = ? AND lesson = ?", version, key, lesson)

    def release(self, key: str, lessons: list[str]) -> None:
        """Drop a file's rows for these lessons. That they have been in a file is still known."""
        if not lessons:
            return
        self._database.write(
            "INSERT INTO entries (path, lesson, version, digest, state) SELECT ?, lesson, version, '', ? FROM entries"
            " WHERE path = ? AND lesson IN (?*) ON CONFLICT DO NOTHING",
            *(_REMOVED, ELSEWHERE, key, lessons),
        )
        self._database.write("DELETE FROM entries WHERE path = ? AND lesson IN (?*)", key, lessons)

    def remove(self, key: str) -> None:
        """Drop what is known of a file that is gone for good."""
        self.release(key, [lesson for lesson, *_ in self.entries(key)])
        self._database.write("DELETE FROM files WHERE path = ?", key)

    def lent(self) -> list[Row]:
        """Return the pending lessons, also those just deleted, that this checkout's file lacks."""
        return self._database.rows(
            "SELECT lesson, version, digest, state FROM entries AS pending WHERE path = ? AND NOT EXISTS"
            " (SELECT 1 FROM entries WHERE path = ? AND lesson = pending.lesson AND state = ?)",
            *(PENDING, self.here, PRESENT),
        )

    def out_of_step(self, withheld: list[str]) -> list[tuple[str, int | None]]:
        """Find the lessons that are not as this checkout has them, each with the version that it should have, if any.

        This is the whole rule of who owns a lesson: the checked-out file, then the person's own, then what is pending
        and not `withheld`. Otherwise one that any file has ever had is not active.
        """
        version_in = "SELECT version FROM entries WHERE lesson = id AND path = ? AND state = ?"
        return self._database.rows(
            f"SELECT id, wanted FROM (SELECT id, version, status, coalesce(({version_in}), ({version_in}),"
            f" ({version_in} AND NOT lesson IN (?*)), ({version_in})) AS wanted FROM lessons) AS compared"
            " WHERE wanted != version OR wanted = version AND status = 'missing'"
            " OR wanted IS NULL AND status = 'active' AND id IN (SELECT lesson FROM entries)",
            *(self.here, PRESENT, USER_FILE, PRESENT, PENDING, PRESENT, withheld or [""], self.here, DELETED),
        )


def watch_in(stamp: str) -> tuple[str, dict[str, str]]:
    """Read the stamp of `PENDING`: the commit that git's history is searched from, and the files to watch."""
    since, watched = json.loads(stamp) if stamp else ("", {})
    return since, watched
