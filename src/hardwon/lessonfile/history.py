"""What git knows of a lessons file's past."""

import os

from hardwon.core import git

_TIMEOUT = 3  # seconds; a hook may be waiting
_LOG = ("log", "--full-history", "--patch", "-m", "-U0", "--format=", "--no-color", "--no-ext-diff", "--no-textconv")


def patches(path: str) -> tuple[str, str] | None:
    """Return the file's patches in the checked-out history, and those on every other branch or stash.

    None if git cannot say.
    """
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    while not os.path.isdir(folder):  # another branch may not have the folder at all
        folder = os.path.dirname(folder)
    stashes = _git(folder, "stash", "list", "--format=%H") or ""
    here = _git(folder, *_LOG, "--ignore-missing", "HEAD", "--", path)
    elsewhere = _git(folder, *_LOG, "--ignore-missing", "--all", *stashes.split(), "^HEAD", "--", path)
    if here is None or elsewhere is None:
        return None
    return here, elsewhere


def last_commit(path: str) -> tuple[float, str]:
    """Return when the checked-out history last changed the file, and its text then. `(0, "")` if git cannot say."""
    folder, name = os.path.split(os.path.realpath(path))
    text = _git(folder, "show", "--no-textconv", f"HEAD:./{name}")
    if not text:
        return 0, ""
    moment = _git(folder, "log", "-1", "--no-show-signature", "--format=%at", "--", name)
    return (float(moment), text) if moment else (0, "")


def _git(folder: str, *arguments: str) -> str | None:
    try:
        return git.run(folder, *arguments, timeout=_TIMEOUT).decode(errors="replace")
    except git.GitError:
        return None
