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
from hardwon.transcripts.conversation import Conversation, dated, mapping, time_of
from hardwon.transcripts.files import read_text
from hardwon.transcripts.json_stream import read_records
from hardwon.transcripts.log import Log
from hardwon.transcripts.recorded_run import RecordedRun

Row = dict[str, Any]

ENDINGS: tuple[str, ...] = (".jsonl",)


def of_project(root: Path) -> list[Path]:
    """The rollouts of the threads that were started in `root` or below it, oldest first."""
    roots = {os.path.abspath(root), os.path.realpath(root)}
    folders = [Path(HOST.user_folder(), name) for name in ("sessions", "archived_sessions")]
    # Codex packs a thread that has long been quiet, and unpacks it to go on. Meanwhile both may be there.
    files = {
        file.name.removesuffix(".zst"): file
        for pattern in ("rollout-*.jsonl.zst", "rollout-*.jsonl")
        for folder in folders
        for file in folder.rglob(pattern)
    }
    ours = (file for file in files.values() if any(map(Path(text_at(_header(file), "cwd")).is_relative_to, roots)))
    return sorted(ours, key=lambda file: file.name)


def count_sessions(root: Path) -> int:
    return sum("subagent" not in object_at(_header(file), "source") for file in of_project(root))


def recognizes(log: Log) -> bool:
    first = log.first_row
    return first.get("type") == "session_meta" and bool(text_at(object_at(first, "payload"), "id"))


def read(log: Log) -> Iterator[RecordedRun]:
    yield log.run(*translate(log.rows()))


def translate(rows: Iterator[Row]) -> tuple[str, Iterator[Step]]:
    """The session's id and the thread's steps, from all of a rollout's rows."""
    meta = object_at(next(rows), "payload")
    thread = text_at(meta, "id")
    agent = thread if "subagent" in object_at(meta, "source") else ""
    # A subagent's file may open with a copy of its parent's rows.
    own_from = _number(meta.get("subagent_history_start_ordinal"))
    own_rows = (row for row in rows if _number(row.get("ordinal", own_from)) >= own_from)
    steps = _Thread(agent, text_at(meta, "cwd")).steps(own_rows, meta)
    return text_at(meta, "session_id") or thread, (step._replace(agent=agent) for step in steps) if agent else steps


class _Thread:
    def __init__(self, agent: str, folder: str) -> None:
        self._talk = Conversation(agent)
        self._calls = Calls(folder)
        self._reasoning = ""

    def steps(self, rows: Iterable[Row], meta: Row) -> Iterator[Step]:
        # The branch is written once, so it says nothing sure of a later call.
        yield Step(
            "start",
            text_at(meta, "forked_from_id"),
            folder=self._calls.folder,
            at=time_of(meta.get("timestamp")),
            branch=text_at(object_at(meta, "git"), "branch"),
        )
        for row in rows:
            payload = object_at(row, "payload")
            if row.get("type") == "compacted":
                yield from (*self._talk.end_message(), Step("compaction"))
            elif row.get("type") == "turn_context":  # a thread may be resumed in another folder
                self._calls.folder = text_at(payload, "cwd") or self._calls.folder
            elif row.get("type") in ("response_item", "event_msg") and (
                steps := self._messages(payload) + self._tool_calls(payload)
            ):
                yield from dated(steps, time_of(row.get("timestamp")))
        yield from self._talk.end_turn()

    def _messages(self, payload: Row) -> list[Step]:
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
                return self._prompt(text_of(item))
            case "user_message":
                return self._prompt(text_at(payload, "message"))
            case "task_complete" | "turn_aborted":
                return self._talk.end_turn()
        return []

    def _prompt(self, prompt: str) -> list[Step]:
        return [] if self._talk.agent else self._talk.heard(persons_words(prompt))

    def _tool_calls(self, payload: Row) -> list[Step]:
        if payload.get("type") in CALLS:
            # `Calls` makes the steps. This empty call only claims the text that came before it as reasoning.
            self._reasoning = self._talk.called("", None, "", "").reasoning
        steps = [step._replace(reasoning=self._reasoning) for step in self._calls.read(payload)]
        return [*steps, *self._talk.end_message()] if payload.get("type") in OUTPUTS else steps


def _header(rollout: Path) -> Row:
    """Where and by whom the thread was started. Damage is left for the reader to report."""
    first = next(read_records(read_text(rollout, lambda damage: None), lambda line, what: None), None)
    return object_at(mapping(first.value), "payload") if first else {}


def _number(value: object) -> int:
    return value if isinstance(value, int) else 0
