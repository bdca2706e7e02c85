"""Find and translate Codex's rollouts. Each file is one thread: a session, or one of its subagents."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hardwon.core.step import Step
from hardwon.hosts.codex import HOST
from hardwon.hosts.codex.calls import CALLS, OUTPUTS, Calls
from hardwon.hosts.codex.messages import persons_words, text_of
from hardwon.hosts.event import object_at, text_at
from hardwon.transcripts.conversation import Conversation, mapping
from hardwon.transcripts.files import read_text
from hardwon.transcripts.json_stream import read_records

Row = dict[str, Any]


def of_project(root: Path) -> list[Path]:
    """The rollouts of the threads that were started in `root` or below it, oldest first."""
    roots = {os.path.abspath(root), os.path.realpath(root)}
    folders = (Path(HOST.user_folder(), name) for name in ("sessions", "archived_sessions"))
    files = (file for folder in folders for file in folder.rglob("rollout-*.jsonl"))
    ours = (file for file in files if any(map(Path(_started_in(file)).is_relative_to, roots)))
    return sorted(ours, key=lambda file: file.name)


def recognizes(first_row: Row) -> bool:
    return first_row.get("type") == "session_meta" and bool(text_at(object_at(first_row, "payload"), "id"))


def runs(rows: Iterator[Row]) -> Iterator[tuple[str, Iterable[Step]]]:
    first = next(rows, {})
    if not recognizes(first):
        return
    meta = first["payload"]
    thread = text_at(meta, "id")
    agent = thread if "subagent" in object_at(meta, "source") else ""
    # A subagent's file may open with a copy of its parent's rows.
    own_from = _number(meta.get("subagent_history_start_ordinal"))
    steps = _Thread(agent).steps(row for row in rows if _number(row.get("ordinal", own_from)) >= own_from)
    yield text_at(meta, "session_id") or thread, (step._replace(agent=agent) for step in steps)


class _Thread:
    def __init__(self, agent: str) -> None:
        self._talk, self._calls = Conversation(agent), Calls()
        self._reasoning = ""

    def steps(self, rows: Iterable[Row]) -> Iterator[Step]:
        yield Step("start")
        for row in rows:
            payload = object_at(row, "payload")
            if row.get("type") == "compacted":
                yield from (*self._talk.end_message(), Step("compaction"))
            elif row.get("type") in ("response_item", "event_msg"):
                yield from self._said(payload)
                yield from self._did(payload)
        yield from self._talk.end_turn()

    def _said(self, payload: Row) -> list[Step]:
        item, text = object_at(payload, "item"), text_of(payload.get("content"))
        match payload.get("type"):
            case "message" if payload.get("role") == "assistant":
                return self._talk.wrote(text)
            case "reasoning":
                return self._talk.wrote("", text_of(payload.get("summary")))
            case "message" if payload.get("role") == "user" and text.startswith("<skill>\n<name>"):
                return [Step("skill", text.partition("<name>")[2].partition("</name>")[0])]
            # Codex sends much in the user's role. Only what a person typed also has an event.
            case "item_completed" if item.get("type") == "UserMessage":
                return self._hear(text_of(item))
            case "user_message":
                return self._hear(text_at(payload, "message"))
            case "task_complete" | "turn_aborted":
                return self._talk.end_turn()
        return []

    def _hear(self, prompt: str) -> list[Step]:
        return [] if self._talk.agent else self._talk.heard(persons_words(prompt))

    def _did(self, payload: Row) -> list[Step]:
        if payload.get("type") in CALLS:
            self._reasoning = self._talk.called("", None, "", "").reasoning
        steps = [step._replace(reasoning=self._reasoning) for step in self._calls.read(payload)]
        return [*steps, *self._talk.end_message()] if payload.get("type") in OUTPUTS else steps


def _started_in(rollout: Path) -> str:
    """Damage is left for the reader to report."""
    first = next(read_records(read_text(rollout, lambda damage: None), lambda line, what: None), None)
    return text_at(object_at(mapping(first and first.value), "payload"), "cwd")


def _number(value: object) -> int:
    return value if isinstance(value, int) else 0
