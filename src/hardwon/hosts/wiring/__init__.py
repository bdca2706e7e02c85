"""Being a careful guest in a host's configuration: edits that touch nothing else, and that can be taken back."""

from pathlib import Path
from typing import NamedTuple


class Change(NamedTuple):
    """What was done to one file. The diff holds only hardwon's entries: their neighbours may be secrets."""

    path: Path
    summary: str
    diff: str


class Check(NamedTuple):
    """One finding of `doctor`. When it is not ok, the detail says what to do."""

    name: str
    ok: bool
    detail: str
