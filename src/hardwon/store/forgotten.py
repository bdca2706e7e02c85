"""What has been erased, known only by a digest of its id."""

from hardwon.core.lesson import Lesson
from hardwon.store.database import Database


class Forgotten:
    def __init__(self, database: Database) -> None:
        self._database = database

    def has(self, id: str) -> bool:
        if not self._database.rows("SELECT 1 FROM forgotten LIMIT 1"):
            return False  # and a hook is spared the import of hashlib
        return bool(self._database.rows("SELECT 1 FROM forgotten WHERE digest = ?", digest(id)))

    def add(self, kind: str, id_digest: str) -> None:
        """Record an erasure. One of kind `lesson` overrides an earlier one of the same id."""
        self._database.write(
            "INSERT INTO forgotten (digest, kind) VALUES (?, ?)"
            " ON CONFLICT (digest) DO UPDATE SET kind = excluded.kind WHERE ?",
            *(id_digest, kind, kind == "lesson"),
        )

    def covers(self, lesson: Lesson) -> bool:
        """Return whether an erasure applies to this lesson."""
        kind = self._database.value("SELECT kind FROM forgotten WHERE digest = ?", digest(lesson.id))
        return erases(kind, lesson)

    def every(self) -> dict[str, str]:
        """Return each digest's kind: `run`, `lesson`, or `draft` for an unreviewed lesson that went with its run."""
        return dict(self._database.rows("SELECT digest, kind FROM forgotten"))


def erases(kind: str | None, lesson: Lesson) -> bool:
    """Return whether an erasure of this kind applies to the lesson.

    Ids come from the wording, so an erased draft may share one with a lesson that a teammate stands behind.
    """
    return kind == "lesson" or (kind == "draft" and not lesson.reviewed)


def digest(id: str) -> str:
    from hashlib import sha256

    return sha256(id.encode(errors="replace")).hexdigest()[:32]
