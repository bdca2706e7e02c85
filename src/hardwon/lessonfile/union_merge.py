"""The line in .gitattributes that has git keep both sides when two branches add to the lessons file."""

import re
from pathlib import Path

from hardwon.core import git


def enable(root: str, name: str) -> str:
    """Add the line for the file `name`, and return it. Empty if git already merges that file by union."""
    if git.output(root, "check-attr", "merge", "--", name, timeout=3).strip().endswith(": union"):
        return ""
    path = Path(root, ".gitattributes")
    line = _line_for(name)
    before = path.read_bytes() if path.exists() else b""
    newline = b"\r\n" if b"\r\n" in before else b"\n"
    if before and not before.endswith(b"\n"):
        # A file with no final line end keeps that habit, so that taking the line out gives the same bytes back.
        path.write_bytes(before + newline + line)
    else:
        path.write_bytes(before + line + newline)
    return line.decode()


def disable(root: str, name: str) -> str:
    """Take out the line that `enable` added, and return it. Empty if it was not there."""
    path = Path(root, ".gitattributes")
    line = _line_for(name)
    before = path.read_bytes() if path.exists() else b""
    after = re.sub(rb"(?m)^%b\r?\n|\r?\n%b\Z" % (re.escape(line), re.escape(line)), b"", before)
    if after == before:
        return ""
    if after:
        path.write_bytes(after)
    else:
        path.unlink()
    return line.decode()


def _line_for(name: str) -> bytes:
    return f"/{Path(name).as_posix().replace(' ', '[[:space:]]')} merge=union".encode()
