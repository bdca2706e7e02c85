"""The name that a person's decisions are recorded under."""

import getpass
from contextlib import suppress

from hardwon.core import git
from hardwon.core.errors import InvalidInputError
from hardwon.text.words import clip

_LONGEST = 200


def checked(name: object) -> str:
    if not (isinstance(name, str) and name.strip() and name.isprintable() and len(name) <= _LONGEST):
        raise InvalidInputError(f"A reviewer's name is up to {_LONGEST} printable characters, and not empty.")
    return name.strip()


def default(root: str) -> str:
    """Name git's user, or else the login."""
    name = git.output(root, "config", "user.name", timeout=2).strip()
    with suppress(OSError, KeyError, ImportError):  # a container's user may have no name
        name = name or getpass.getuser()
    return clip("".join(filter(str.isprintable, name)), _LONGEST) or "unknown"
