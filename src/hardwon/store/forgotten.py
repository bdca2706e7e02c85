"""What has been erased, known only by a digest of its id."""

from hardwon.store.database import Database


class Forgotten:
    def __init__(self, database: Database) -> None:
        self._database = database

    def has(self, id: str) -> bool:
        if not self._database.rows("SELECT 1 FROM forgotten LIMIT 1"):
            return False  # and a hook is spared the import of hashlib
        return bool(self._database.rows("SELECT 1 FROM forgotten WHERE digest = ?", digest(id)))

    def add(self, kind: str, id_digest: str) -> None:
        self._database.write("INSERT INTO forgotten VALUES (?, ?) ON CONFLICT DO NOTHING", id_digest, kind)

    def every(self) -> dict[str, str]:
        """Each digest's kind: `run` or `lesson`."""
        return dict(self._database.rows("SELECT digest, kind FROM forgotten"))


def digest(id: str) -> str:
    from hashlib import sha256

    return sha256(id.encode(errors="replace")).hexdigest()[:32]
