"""Find and translate Cursor's agent transcripts.

Cursor does not document them; this follows the accounts of tools that read them. They hold what was said and called,
but no results, so they yield corrections and no recoveries. A run's id is in the file's name alone.
"""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from hardwon.core import paths
from hardwon.core.step import Step
from hardwon.recall.wording import without_ours
from hardwon.transcripts.conversation import Conversation, blocks, dated, mapping, string, thinking_in
from hardwon.transcripts.log import Log
from hardwon.transcripts.recorded_run import RecordedRun

Row = dict[str, Any]

ENDINGS: tuple[str, ...] = (".jsonl",)
_TIME = r"\s*<timestamp>\w+, (\w{3})\w* (\d+, \d+, \d+:\d+)\s([AP]M) \(UTC(?:([+-]\d+)(?::(\d+))?)?\)"


def of_project(root: Path) -> list[Path]:
    """The transcripts of `root`, and not of folders below it: nothing in one would tell `shop/old` from `shop-old`."""
    names = {_folder_name(os.path.abspath(root)), _folder_name(os.path.realpath(root))}
    folders = [folder for folder in Path.home().glob(".cursor/projects/*") if _folder_name(folder.name) in names]
    patterns = ("agent-transcripts/*.jsonl", "agent-transcripts/*/*.jsonl")  # subagents' are one level further down
    return sorted(path for folder in folders for pattern in patterns for path in folder.glob(pattern))


def recognizes(log: Log) -> bool:
    first = log.first_row
    is_message = first.get("role") in ("user", "assistant") and "content" in mapping(first.get("message"))
    return is_message and "type" not in first and "content" not in first


def read(log: Log) -> Iterator[RecordedRun]:
    yield log.run("", translate(log.rows(), _workspace_of(log)))


def translate(rows: Iterator[Row], folder: str = "") -> Iterator[Step]:
    """Only a prompt has a time, which the calls of its turn are given too."""
    talk, at = Conversation(), 0.0
    yield Step("start", folder=folder)
    for row in rows:
        content = mapping(row.get("message")).get("content")
        text = content if isinstance(content, str) else "\n".join(string(b, "text") for b in blocks(content, "text"))
        if row.get("role") == "user":
            at = _time_in(text) or at
            yield from dated(talk.heard(_persons_words(text)), at)
        elif row.get("role") == "assistant":
            yield from talk.end_message()
            yield from talk.wrote(text, thinking_in(content))
            for block in blocks(content, "tool_use"):
                began_in = paths.followed(folder, mapping(block.get("input")).get("working_directory"))
                yield talk.called(string(block, "name"), block.get("input"), "", "", began_in)._replace(at=at)
        elif row.get("type") == "turn_ended":
            yield from talk.end_turn()
    yield from talk.end_turn()


def _workspace_of(log: Log) -> str:
    """The project's folder, if the file is among its transcripts. The name that those are under cannot be undone."""
    root = os.path.abspath(log.root) if log.root else ""
    return root if root and _folder_name(root) in map(_folder_name, log.path.parts) else ""


def _time_in(prompt: str) -> float:
    """Read a time such as `Tuesday, Aug 4, 2026, 3:28 PM (UTC-7)`."""
    if not (found := re.match(_TIME, prompt)):
        return 0
    month, rest, half, hours, minutes = found.groups("")
    try:
        written = f"{month} {rest} {half} {hours[:1] or '+'}{hours[1:]:0>2}{minutes:0>2}"
        return datetime.strptime(written, "%b %d, %Y, %I:%M %p %z").timestamp()
    except ValueError:
        return 0


def _persons_words(text: str) -> str:
    """What a person typed. The host puts it in a tag, beside attachments and notes of its own in others."""
    if "<user_query>" in text:
        text = text.partition("<user_query>")[2].partition("</user_query>")[0]
    elif text.lstrip().startswith("<"):
        return ""
    return without_ours(text).strip()


def _folder_name(path: str) -> str:
    return os.path.normcase(re.sub("[^a-zA-Z0-9]+", "-", path).strip("-"))
