"""Read the files to export or check, and say which of them cannot be vouched for."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from hardwon.core.errors import InvalidInputError

MAX_BYTES = 1_000_000
SKILL_FILE = "SKILL.md"
TOOLING = "version control or tooling data"

_TOOLING_NAMES = frozenset(".git .hg .svn .hardwon .venv node_modules __pycache__ .DS_Store".split())
_CREDENTIALS_FILE = re.compile(
    r"(?i)\.env(?:rc|[._-](?!example$|sample$|template$).*)?|.+\.(?:env|pem|key|p12|pfx|jks|tfstate)"
    r"|[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|ssh|aws|gnupg)|id_(?:rsa|dsa|ecdsa|ed25519)"
    r"|credentials(?:\.json)?"
)


class Source(NamedTuple):
    path: Path
    parts: tuple[str, ...]
    """The names that travel with it: from the file or folder that was asked for, down."""
    text: str
    mode: int


class LeftOut(NamedTuple):
    file: str
    reason: str

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def read_sources(paths: list[Path], without: Path | None = None) -> tuple[list[Source], list[LeftOut]]:
    """Read the text files at and under `paths`, and list the others with the reason for leaving each out.

    `without` is a folder to pass over: the one that an export writes to.
    """
    sources: list[Source] = []
    left_out: list[LeftOut] = []

    def visit(path: Path, parts: tuple[str, ...], top: Path) -> None:
        try:
            if reason := _reason_to_leave_out(path, top, asked_for=len(parts) == 1):
                left_out.append(LeftOut(str(path), reason))
            elif path.is_dir():
                for child in sorted(path.iterdir()):
                    if child.is_symlink() or child.resolve() != without:
                        visit(child, (*parts, child.name), top)
            elif "\0" in (text := path.read_bytes().decode()):
                left_out.append(LeftOut(str(path), "binary"))
            else:
                sources.append(Source(path, parts, text, path.stat().st_mode & 0o777))
        except UnicodeError:
            left_out.append(LeftOut(str(path), "binary or not UTF-8"))
        except OSError as error:
            left_out.append(LeftOut(str(path), f"unreadable ({error.strerror})"))

    for path in dict.fromkeys(paths):
        if not os.path.exists(path):
            raise InvalidInputError(f"{path} does not exist.")
        visit(path, (os.path.basename(os.path.abspath(path)),), path.resolve())
    return sources, left_out


def _reason_to_leave_out(path: Path, top: Path, asked_for: bool) -> str:
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(top):
        return "a link that leads outside"
    # A link is judged by what it leads to as well as by its own name.
    names = {path.name, real.name, *real.relative_to(top).parts}
    if names & _TOOLING_NAMES:
        return TOOLING
    if any(_CREDENTIALS_FILE.fullmatch(name) for name in names):
        return "a credentials file"
    if real.is_dir():
        return "a link to a folder" if path.is_symlink() and not asked_for else ""
    if not real.is_file():
        return "not a regular file"
    return f"over {MAX_BYTES:,} bytes" if real.stat().st_size > MAX_BYTES else ""
