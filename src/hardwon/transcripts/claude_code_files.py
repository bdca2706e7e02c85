"""Find the transcripts that Claude Code keeps for one project."""

import os
import unicodedata
from itertools import islice
from pathlib import Path

from hardwon.hosts.claude_code import HOST
from hardwon.hosts.claude_code.memory import folder_name
from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.files import read_text
from hardwon.transcripts.json_stream import read_records

_ROWS_BEFORE_A_CWD = 1000


def of_project(root: Path) -> list[Path]:
    """The transcripts of the sessions that were started in `root` or below it, and of their subagents."""
    roots = {_normalized(os.path.abspath(root)), _normalized(os.path.realpath(root))}
    names = tuple(folder_name(str(path)) for path in roots)
    found = []
    # A folder's name only narrows the search: `shop/old` and its sibling `shop-old` have the same one.
    for folder in Path(HOST.user_folder(), "projects").glob("*"):
        if not folder.name.startswith(names):
            continue
        for session in folder.glob("*.jsonl"):
            if (cwd := _first_cwd(session)) and any(map(_normalized(cwd).is_relative_to, roots)):
                # A subagent belongs to its session even if it worked somewhere else.
                found += [session, *(folder / session.stem / "subagents").rglob("agent-*.jsonl")]
    return sorted(found)


def _normalized(path: str) -> Path:
    return Path(unicodedata.normalize("NFC", path))


def _first_cwd(transcript: Path) -> str:
    """Where the session started. Later rows follow the agent's `cd`. Damage is left for the reader to report."""
    records = read_records(read_text(transcript, lambda damage: None), lambda line, what: None)
    cwds = (string(mapping(record.value), "cwd") for record in islice(records, _ROWS_BEFORE_A_CWD))
    return next(filter(None, cwds), "")
