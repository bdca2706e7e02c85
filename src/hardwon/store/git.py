"""The few things that hardwon asks of git."""

import os
import re
import subprocess
from pathlib import Path

_TIMEOUT = 3


def history(path: str) -> tuple[str, str] | None:
    """The file's patches in the checked-out history, and on every other branch or stash. None if git cannot say."""
    log = ["log", "--full-history", "--patch", "-m", "-U0", "--format=", "--no-color", "--no-ext-diff", "--no-textconv"]
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    while not os.path.isdir(folder):  # another branch may not have the folder at all
        folder = os.path.dirname(folder)
    stashes = _git(folder, "stash", "list", "--format=%H") or ""
    here = _git(folder, *log, "--ignore-missing", "HEAD", "--", path)
    elsewhere = _git(folder, *log, "--ignore-missing", "--all", *stashes.split(), "^HEAD", "--", path)
    return None if here is None or elsewhere is None else (here, elsewhere)


def committed(path: str) -> tuple[float, str]:
    """When the checked-out history last changed the file, and its text then. Nothing if git cannot say."""
    folder, name = os.path.split(os.path.realpath(path))
    text = _git(folder, "show", "--no-textconv", f"HEAD:./{name}")
    moment = text and _git(folder, "log", "-1", "--no-show-signature", "--format=%at", "--", name)
    return (float(moment), text) if text and moment else (0, "")


def commit_at(root: str, moment: float) -> str:
    """The latest commit of the checked-out history that had been made by then."""
    found = _git(root, "rev-list", "--max-count=1", "--first-parent", f"--before={int(moment) + 1}", "HEAD", "--")
    return (found or "").strip() or "HEAD"


def merges_by_union(root: str, name: str) -> bool:
    return (_git(root, "check-attr", "merge", "--", name) or "").strip().endswith(": union")


def merge_by_union(root: str, name: str) -> str:
    """Have git keep both sides when two branches add to the file. Returns the line added to .gitattributes."""
    if merges_by_union(root, name):
        return ""
    path, line = Path(root, ".gitattributes"), _union_line(name)
    before = path.read_bytes() if path.exists() else b""
    newline = b"\r\n" if b"\r\n" in before else b"\n"
    # A file with no final line end keeps that habit, so that taking the line out gives the same bytes back.
    unended = before and not before.endswith(b"\n")
    path.write_bytes(before + (newline + line if unended else line + newline))
    return line.decode()


def stop_merging_by_union(root: str, name: str) -> str:
    """Undo `merge_by_union`. Returns the line taken out."""
    path, line = Path(root, ".gitattributes"), _union_line(name)
    before = path.read_bytes() if path.exists() else b""
    after = re.sub(rb"(?m)^%b\r?\n|\r?\n%b\Z" % (re.escape(line), re.escape(line)), b"", before)
    if after == before:
        return ""
    if after:
        path.write_bytes(after)
    else:
        path.unlink()
    return line.decode()


def _union_line(name: str) -> bytes:
    return f"/{Path(name).as_posix().replace(' ', '[[:space:]]')} merge=union".encode()


def _git(folder: str, *arguments: str) -> str | None:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")
