"""What earlier exports from this checkout did: the number that each value got, and the files that were written."""

import hashlib
import json
import os
from pathlib import Path

from hardwon.core.errors import InvalidInputError
from hardwon.core.project import Project, make_private_folder

_ROUNDS = 20_000


class Ledger:
    """The record of earlier exports. It is kept in the uncommitted state folder, with values only as salted hashes."""

    def __init__(self, project: Project) -> None:
        self._path = Path(project.state_folder, "exports.json")
        try:
            saved = json.loads(self._path.read_bytes()) if self._path.exists() else {}
            self._salt = bytes.fromhex(saved.get("salt", "")) or os.urandom(16)
            self._numbers: dict[str, list[str]] = {kind: list(keys) for kind, keys in saved.get("numbers", {}).items()}
            self._files: dict[str, str] = dict(saved.get("files", {}))
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise InvalidInputError(f"{self._path} cannot be read. Delete it to number placeholders anew.") from error

    def number(self, kind: str, value: str) -> int:
        """The number of this value's placeholder: the one that it had before, or else the next of its kind."""
        # A slow hash for secrets, since a weak password could be guessed from a fast one.
        rounds = _ROUNDS if kind == "secret" else 1
        key = hashlib.pbkdf2_hmac("sha256", value.encode(errors="replace"), self._salt, rounds, 12).hex()
        keys = self._numbers.setdefault(kind, [])
        if key not in keys:
            keys.append(key)
        return keys.index(key) + 1

    def wrote(self, path: Path, content: bytes) -> bool:
        return self._files.get(str(path)) == hashlib.sha256(content).hexdigest()

    def save(self, written: dict[Path, bytes]) -> None:
        self._files |= {str(path): hashlib.sha256(content).hexdigest() for path, content in written.items()}
        make_private_folder(str(self._path.parent))
        draft = self._path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps({"salt": self._salt.hex(), "numbers": self._numbers, "files": self._files}))
        os.replace(draft, self._path)
