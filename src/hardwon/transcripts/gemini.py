"""Find and translate Gemini CLI's session files."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hardwon.core import paths
from hardwon.core.step import Step
from hardwon.hosts.event import objects
from hardwon.hosts.gemini import HOST
from hardwon.hosts.gemini.messages import SHELL, persons_words, result_steps, texts, tool_name
from hardwon.recall.wording import OPENING, without_ours
from hardwon.transcripts.conversation import Conversation, dated, mapping, string, time_of
from hardwon.transcripts.log import Log
from hardwon.transcripts.recorded_run import RecordedRun

Row = dict[str, Any]

ENDINGS: tuple[str, ...] = (".json", ".jsonl")
_TURNED_BACK = ("Tool execution blocked: ", "Tool execution denied by policy", "Tool execution for ", "[Operation Canc")
_INVALID = ('Tool "', "params must ", "params/")


def of_project(root: Path) -> list[Path]:
    """The sessions that were started in `root` or below it."""
    home = Path(HOST.user_folder()).parent
    found = []
    # The second is for sessions in the macOS sandbox.
    for marker in chain(home.glob(".gemini/tmp/*/.project_root"), home.glob(".cache/.gemini/tmp/*/.project_root")):
        with suppress(OSError, ValueError):
            started_in = Path(_marked_in(marker.parent))
            if started_in.is_absolute() and started_in.resolve().is_relative_to(root.resolve()):
                found += [*marker.parent.glob("chats/session-*.jsonl"), *marker.parent.glob("chats/session-*.json")]
    return sorted(found)


def recognizes(log: Log) -> bool:
    return "sessionId" in log.first_row and "projectHash" in log.first_row


def read(log: Log) -> Iterator[RecordedRun]:
    yield log.run(*translate(log.rows(), _marked_in(log.path.absolute().parent.parent)))


def translate(rows: Iterator[Row], folder: str = "") -> tuple[str, Iterator[Step]]:
    """The session's id and steps, from all of its file's rows. `folder` is where it was started, if that is known."""
    opening = list(islice(rows, 2))
    header = opening[0]
    session = _Session("subagent" if header.get("kind") == "subagent" else "", folder or _workspace_in(opening[-1]))
    return string(header, "sessionId"), session.steps(chain(opening, rows), time_of(header.get("startTime")))


def _marked_in(folder: Path) -> str:
    """The project whose sessions the host keeps in this folder."""
    with suppress(OSError, ValueError):
        return (folder / ".project_root").read_text(encoding="utf-8").strip()
    return ""


def _workspace_in(row: Row) -> str:
    """The first of the folders that the host's opening message lists. A copied file has nothing else to go by."""
    text = "\n".join(texts(_messages_in(row)[0].get("content")))
    listed = text.partition("- **Workspace Directories:**\n  - ")[2] if text.startswith("<session_context>") else ""
    return listed.partition("\n")[0]


def _messages_in(row: Row) -> list[Row]:
    """Older versions keep the whole session in one object, or write it again under `$set`."""
    return objects(mapping(row.get("$set", row)).get("messages")) or [row]


class _Session:
    """A message is written again whenever it changes. What a rewind or a compression drops still happened."""

    def __init__(self, agent: str, folder: str) -> None:
        self._folder = folder
        self._talk = Conversation(agent)
        self._messages_seen: set[str] = set()
        self._calls_seen: set[str] = set()
        self._calls_run = 0

    def steps(self, rows: Iterable[Row], at: float) -> Iterator[Step]:
        yield Step("start", agent=self._talk.agent, folder=self._folder, at=at)
        for row in rows:
            for message in _messages_in(row):
                yield from dated(self._message(message), time_of(message.get("timestamp")))
        yield from self._talk.end_turn()

    def _message(self, message: Row) -> Iterator[Step]:
        id, author = string(message, "id"), message.get("type")
        is_new = not id or id not in self._messages_seen
        self._messages_seen.add(id)
        parts = texts(message.get("content"))
        if author == "user" and is_new and not self._talk.agent:
            yield from self._talk.heard(persons_words("\n".join(filter(_is_typed, parts))))
        elif author == "gemini":
            if is_new:
                thoughts = "\n".join(string(thought, "description") for thought in objects(message.get("thoughts")))
                yield from self._talk.end_message()
                yield from self._talk.wrote("\n".join(parts), thoughts)
            for call in objects(message.get("toolCalls")):
                yield from self._call(call)

    def _call(self, call: Row) -> Iterator[Step]:
        id = string(call, "id")
        if call.get("status") not in ("success", "error", "cancelled") or (id and id in self._calls_seen):
            return
        self._calls_seen.add(id)
        tool = tool_name(string(call, "name"))
        folder = paths.followed(self._folder, mapping(call.get("args")).get("dir_path") if tool == SHELL else "")
        yield self._talk.called(tool, call.get("args"), id, id, folder)
        result, *skill = _results(self._talk.answered(id), call)
        if result.ran and not (result.ok is False and result.text.startswith(_INVALID)):
            self._calls_run += 1
            # Hooks get no ids, so a live run knows a call by its number among those that reached them.
            result = result._replace(call=f"#{self._calls_run}") if result.call == id else result
        yield from (result, *skill)


def _results(action: Step, call: Row) -> list[Step]:
    responses = (mapping(mapping(part.get("functionResponse")).get("response")) for part in objects(call.get("result")))
    response = next(filter(None, responses), {})
    if call["status"] == "success":
        return result_steps(_with_old_file(action, mapping(call.get("resultDisplay"))), response.get("output"))
    error = string(response, "error") or string(call, "resultDisplay")
    if call["status"] == "cancelled" or error.startswith(_TURNED_BACK):
        return [action._replace(kind="result", text=error, ran=False)]
    return [action._replace(kind="result", text=without_ours(error).rstrip() if OPENING in error else error, ok=False)]


def _with_old_file(call: Step, shown: Row) -> Step:
    """Add what the diff that the person was shown says of the file as the call found it."""
    is_new, old = shown.get("isNewFile"), shown.get("originalContent")
    if is_new is None and old is None:
        return call
    old_text = old if old and isinstance(old, str) else None
    return call._replace(created=is_new if isinstance(is_new, bool) else False if old_text else None, old_text=old_text)


def _is_typed(part: str) -> bool:
    """Whether a part of a prompt is more than a hook's context. What a hook adds at a session's start shares a part."""
    return not (part.startswith("<hook_context>") and part.endswith("</hook_context>"))
