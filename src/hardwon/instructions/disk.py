"""Reads one instruction file, and names it."""

import os
from collections.abc import Iterable

from hardwon.core.errors import InvalidInputError
from hardwon.core.host_files import HostFiles
from hardwon.core.paths import below, with_slashes

MEMORY = "memory:"
MAX_FILE_SIZE = 2**20


def content(path: str, name: str) -> str:
    """Read a file, or raise `InvalidInputError` with the cause. `name` is what the message calls it."""
    if not os.path.isfile(path):  # opening a pipe would wait for ever
        raise InvalidInputError(f"{name} {'is not a file' if os.path.exists(path) else 'does not exist'}.")
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_SIZE + 1)
        if len(data) > MAX_FILE_SIZE:
            raise InvalidInputError(f"{name} is over the {MAX_FILE_SIZE // 2**20} MB that such a file may have.")
        if b"\0" in data:
            raise InvalidInputError(f"{name} is not UTF-8 text (it has NUL bytes, as UTF-16 does). Save it as UTF-8.")
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInputError(f"{name} is not UTF-8 (line {line}). Save it as UTF-8.") from error
    except OSError as error:
        raise InvalidInputError(f"{name} cannot be read: {error.strerror}.") from error


def content_or_nothing(path: str) -> str:
    try:
        return content(path, path)
    except InvalidInputError:
        return ""


def inside(path: str, folder: str) -> str | None:
    """Give a full path from the folder, with slashes, or None if it is outside."""
    return below(with_slashes(path), with_slashes(folder))


def name_of(root: str, path: str) -> str:
    """Name a file from the root, or else from the home folder, or else in full."""
    at_home = inside(path, os.path.realpath(os.path.expanduser("~")))
    return inside(path, root) or (f"~/{at_home}" if at_home else with_slashes(path))


def path_of(root: str, hosts: Iterable[HostFiles], name: str) -> str:
    """Give the full path of the file with this name. Empty for a memory that none of these hosts has."""
    if "\0" in name:
        return ""
    if not name.startswith(MEMORY):
        return os.path.normpath(os.path.join(root, os.path.expanduser(name) if name.startswith("~/") else name))
    for folder in filter(None, (host.memory(root)[0] for host in hosts if host.memory)):
        path = os.path.normpath(os.path.join(folder, name.removeprefix(MEMORY)))
        if inside(path, folder) and os.path.exists(path):
            return path
    return ""


def files_under(folder: str, ending: str) -> list[str]:
    """List the files with this ending at any depth, in order. A link is followed, but no link beyond it."""
    found = []
    starts = [folder]
    for start in starts:
        for parent, folders, names in os.walk(start):
            found += [os.path.join(parent, name) for name in names if name.endswith(ending)]
            if start == folder:
                starts += filter(os.path.islink, (os.path.join(parent, name) for name in folders))
    return sorted(found)
