"""Paths as text, whichever system wrote them. Nothing here asks the disk, or which system this is.

A path that starts with a drive or a share is from Windows, where case does not count.
"""

import posixpath

_DRIVE_FOLDERS = ("/cygdrive/", "/mnt/", "/")  # how Cygwin, WSL and Git Bash start a drive: `/c/Users`


def with_slashes(path: str) -> str:
    """Spell a path with forward slashes, a capital for its drive, and no prefix for long names."""
    path = path.replace("\\", "/")
    if path.startswith("//?/"):
        path = "//" + path[8:] if path[4:8].upper() == "UNC/" else path[4:]
    return path[0].upper() + path[1:] if has_drive(path) else path


def has_drive(path: str) -> bool:
    return path[1:3] in (":/", ":\\") and path[0].isalpha()


def is_from_windows(path: str) -> bool:
    return has_drive(path) or path.startswith(("//", "\\\\"))


def is_absolute(path: str) -> bool:
    return path.startswith("/") or is_from_windows(path)


def leaves_its_folder(path: str) -> bool:
    """Whether, on any system, it leads out of the folder that it is joined to."""
    path = with_slashes(path)
    return is_absolute(path) or path[1:2] == ":" or posixpath.normpath(path).partition("/")[0] == ".."


def joined(folder: str, path: str) -> str:
    """Follow a path from a folder. `..` stops at the top of a drive."""
    whole = path if is_absolute(path) else posixpath.join(folder, path)
    drive = whole[:2] if has_drive(whole) else ""
    return drive + posixpath.normpath(whole.removeprefix(drive))


def followed(folder: str, path: object) -> str:
    """The full path that a call's argument leads to from a folder, as either is written. Empty if that is not known."""
    whole = joined(with_slashes(folder), with_slashes(path)) if path and isinstance(path, str) else folder
    return whole if is_absolute(whole) else ""


def is_same(path: str, other: str, root: str) -> bool:
    """Whether two paths in the project at `root` name one file."""
    return path.lower() == other.lower() if is_from_windows(root) else path == other


def below(path: str, root: str) -> str | None:
    """Give a full path from the root, which itself is `.`, or None if it is outside. Both are spelled with slashes."""
    if has_drive(root):
        path = _with_drive(path)
    top = root.rstrip("/")
    start, rest = path[: len(top)], path[len(top) :]
    if not root or not is_same(start, top, root) or rest[:1] not in ("", "/"):
        return None
    return rest[1:] or "."


def shortened(path: str, root: str) -> str:
    """Name a file for people: from the root if it is inside, and else in full, since it may be on another drive."""
    return below(with_slashes(path), with_slashes(root)) or path


def _with_drive(path: str) -> str:
    for folder in _DRIVE_FOLDERS:
        letter, _, rest = path.removeprefix(folder).partition("/")
        if path.startswith(folder) and len(letter) == 1:
            return f"{letter.upper()}:/{rest}"
    return path
