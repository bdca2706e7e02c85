"""Find and translate Cursor's agent transcripts.

Cursor does not document them; this follows the accounts of tools that read them. They hold what was said and called,
but no results, so they yield corrections and no recoveries. A run's id is in the file's name alone.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hardwon.core.step import Step
from hardwon.recall.wording import without_ours
from hardwon.transcripts.conversation import Conversation, blocks, mapping, string, thinking_in
from hardwon.transcripts.log import Log, RecordedRun

Row = dict[str, Any]

ENDINGS: tuple[str, ...] = (".jsonl",)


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
    yield log.run("", translate(log.rows()))


def translate(rows: Iterator[Row]) -> Iterator[Step]:
    talk = Conversation()
    yield Step("start")
    for row in rows:
        content = mapping(row.get("message")).get("content")
        text = content if isinstance(content, str) else "\n".join(string(b, "text") for b in blocks(content, "text"))
        if row.get("role") == "user":
            yield from talk.heard(_persons_words(text))
        elif row.get("role") == "assistant":
            yield from talk.end_message()
            yield from talk.wrote(text, thinking_in(content))
            for block in blocks(content, "tool_use"):
                yield talk.called(string(block, "name"), block.get("input"), "", "")
        elif row.get("type") == "turn_ended":
            yield from talk.end_turn()
    yield from talk.end_turn()


def _persons_words(text: str) -> str:
    """What a person typed. The host puts it in a tag, beside attachments and notes of its own in others."""
    if "<user_query>" in text:
        text = text.partition("<user_query>")[2].partition("</user_query>")[0]
    elif text.lstrip().startswith("<"):
        return ""
    return without_ours(text).strip()


def _folder_name(path: str) -> str:
    return os.path.normcase(re.sub("[^a-zA-Z0-9]+", "-", path).strip("-"))
