"""The tool calls in a rollout, as the steps that hooks would have made of them, under the same ids.

A direct call has a row, then an `item_completed` event if it ran, then a row for the output that the model saw.
In code mode the model calls `exec` with a script, and the calls that the script makes have only their events.
"""

from typing import Any

from hardwon.core import paths
from hardwon.core.step import Step, read_arguments
from hardwon.hosts import patches
from hardwon.hosts.codex import messages
from hardwon.hosts.codex.messages import SHELL, text_of
from hardwon.hosts.event import object_at, text_at

CALLS = ("function_call", "custom_tool_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")
TOOL_ITEMS = ("CommandExecution", "FileChange", "McpToolCall")
SCRIPTS = ("exec", "wait")
_SHELLS = ("exec_command", "shell_command", "shell")
_POLL = "write_stdin"  # what it waits for is reported under the command's own id
_MAX_WAITING = 1000


class Calls:
    """Pairs results with calls. It takes the payloads of a rollout's rows, in order."""

    def __init__(self, folder: str = "") -> None:
        self.folder = folder
        """The thread's. Without it, the steps are given none."""
        self._waiting: dict[str, Step] = {}

    def read(self, payload: dict[str, Any]) -> list[Step]:
        kind = payload.get("type")
        if kind in CALLS:
            return self._called(payload)
        if kind in OUTPUTS:
            return self._answered(payload)
        item = object_at(payload, "item")
        return self._completed(item) if kind == "item_completed" and item.get("type") in TOOL_ITEMS else []

    def _called(self, payload: dict[str, Any]) -> list[Step]:
        tool, namespace, id = (text_at(payload, key) for key in ("name", "namespace", "call_id"))
        if tool == _POLL:
            return []
        args = dict(read_arguments(text_at(payload, "arguments")))
        folder = self.folder and paths.followed(self.folder, args.get("workdir") if tool in _SHELLS else "")
        if "input" in payload:
            args = {"command" if tool == patches.TOOL else "script": text_at(payload, "input")}
        if namespace.startswith("mcp__"):
            tool = f"{namespace.removesuffix('__')}__{tool}"
        elif tool in _SHELLS and (command := _command(args.get("cmd") or args.get("command"))):
            # Codex takes a patch that is sent to the shell out of its here-document.
            tool = patches.TOOL if command.startswith(f"{patches.TOOL} <<") else SHELL
            args = {"command": command}
        action = self._waiting[id] = Step("action", tool=tool, args=args, call=id, folder=folder)
        if len(self._waiting) > _MAX_WAITING:
            del self._waiting[next(iter(self._waiting))]
        return [] if tool in SCRIPTS else messages.actions(action)

    def _answered(self, payload: dict[str, Any]) -> list[Step]:
        action = self._waiting.get(text_at(payload, "call_id"))
        result = messages.answered(action, payload.get("output")) if action else None
        if not result:
            return []
        del self._waiting[result.call]
        if result.tool not in SCRIPTS:
            return messages.results(result)
        # A patch that does not apply leaves no event, only the error that ends its script.
        if result.ok is False and result.text.startswith(messages.PATCH_FAILED):
            script = str(result.args.get("script")).replace("\\n", "\n")
            return patches.results(result, patches.files_in(script))
        return [result] if result.ok is False or not result.ran else []

    def _completed(self, item: dict[str, Any]) -> list[Step]:
        if item.get("source") == "user_shell":
            return []  # the person's own `!command`
        id = text_at(item, "id")
        if action := self._waiting.pop(id, None):
            return messages.results(finished(action, item))
        if item["type"] == "FileChange":
            action = Step("action", call=id, folder=self.folder)
            files = _changed(object_at(item, "changes"))
            return patches.per_file(action, files) + patches.results(finished(action, item), files)
        if item["type"] == "McpToolCall":
            tool = f"mcp__{text_at(item, 'server')}__{text_at(item, 'tool')}"
            args = object_at(item, "arguments")
        else:
            tool = SHELL
            args = {"command": _command(item.get("command"))}
        folder = self.folder and paths.followed(self.folder, _path_of(text_at(item, "cwd")))
        action = Step("action", tool=tool, args=args, call=id, folder=folder)
        return [action, *messages.results(finished(action, item))]


def finished(action: Step, item: dict[str, Any]) -> Step:
    """The result that an `item_completed` event describes."""
    error = text_at(object_at(item, "error"), "message")
    texts = [text_at(item, "aggregated_output"), text_of(item.get("result")), error]
    text = "".join(texts) or text_at(item, "stdout") + text_at(item, "stderr")
    result = action._replace(kind="result", text=text)
    status, code = item.get("status"), item.get("exit_code")
    if status == "declined" or messages.was_turned_back(error):
        return result._replace(ran=False)
    if type(code) is int:
        return result._replace(exit_code=code, ok=code == 0)
    return result._replace(ok=status == "completed")


def _command(command: object) -> str:
    """The script alone, without the shell that Codex runs it in."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [str(word) for word in command]
    if len(words) > 2 and words[-2].lower() in ("-lc", "-c", "-command", "/c"):
        return words[-1]
    return Step("action", args={"command": words}).command


def _path_of(place: str) -> str:
    """Recent releases write a folder as a URL."""
    if not place.startswith("file://"):
        return place
    from urllib.parse import unquote

    path = unquote(place.removeprefix("file://"))
    return path[1:] if paths.has_drive(path[1:]) else path if path.startswith("/") else f"//{path}"


def _changed(changes: dict[str, Any]) -> dict[str, str]:
    files = {}
    for path in changes:
        change = object_at(changes, path)
        for name in filter(None, (path, text_at(change, "move_path"))):
            files[name] = _as_patch(path, change)
    return files


def _as_patch(path: str, change: dict[str, Any]) -> str:
    """Write a change as the model did. Its event has the bare text of a file that is added or deleted."""
    if change.get("type") == "delete":
        return f"*** Delete File: {path}"
    if change.get("type") == "add":
        lines = text_at(change, "content").removesuffix("\n").split("\n")
        return "\n+".join([f"*** Add File: {path}", *lines])
    return text_at(change, "unified_diff")
