"""Find and translate Cursor's agent transcripts.

Cursor does not document them; this follows the accounts of tools that read them. They hold what was said and called,
but no results, so they yield corrections and no recoveries. A run's id is in the file's name alone.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hardwon.core.step import Step
from hardwon.recall.wording import without_ours
from hardwon.transcripts.conversation import Conversation, blocks, mapping, string, thinking_in

Row = dict[str, Any]


def of_project(root: Path) -> list[Path]:
    """Those of the workspace `root` itself: nothing in a transcript would tell `shop/old` from `shop-old`."""
    names = {_folder_name(os.path.abspath(root)), _folder_name(os.path.realpath(root))}
    folders = [folder for folder in Path.home().glob(".cursor/projects/*") if _folder_name(folder.name) in names]
    patterns = ("agent-transcripts/*.jsonl", "agent-transcripts/*/*.jsonl")  # subagents' are one level further down
    return sorted(path for folder in folders for pattern in patterns for path in folder.glob(pattern))


def recognizes(first_row: Row) -> bool:
    is_message = first_row.get("role") in ("user", "assistant") and "content" in mapping(first_row.get("message"))
    return is_message and not {"type", "content"} & first_row.keys()


def runs(rows: Iterator[Row]) -> Iterator[tuple[str, Iterable[Step]]]:
    yield "", _steps(rows)


def _steps(rows: Iterator[Row]) -> Iterator[Step]:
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
    """The host puts what was typed in a tag, beside attachments and notes of its own in others."""
    if "<user_query>" in text:
        text = text.partition("<user_query>")[2].partition("</user_query>")[0]
    elif text.lstrip().startswith("<"):
        return ""
    return without_ours(text).strip()


def _folder_name(path: str) -> str:
    return os.path.normcase(re.sub("[^a-zA-Z0-9]+", "-", path).strip("-"))
