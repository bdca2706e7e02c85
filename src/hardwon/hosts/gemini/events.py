"""Gemini CLI's hook payloads as steps, and advice as its answers."""

import json
import os
from contextlib import suppress
from typing import Any

from hardwon.core.step import Advice, Step, Tools
from hardwon.hosts.event import Event, object_at, text_at
from hardwon.hosts.gemini.messages import SHELL, persons_words, result_steps, text_of, tool_name

_BUILT_IN = "activate_skill glob grep_search list_directory read_file replace run_shell_command web_fetch write_file"
TOOLS = Tools({name: {} for name in _BUILT_IN.split()})

_TOOL_ERROR = "AfterTool with an error"
# The host acts on these errors by their type, which replacing the result would change.
_HOSTS_OWN_ERRORS = ("sandbox_expansion_required", "no_space_left", "stop_execution")
_TAKES_CONTEXT = ("SessionStart", "BeforeAgent", "AfterTool")
_TRANSCRIPT_TAIL = 2**18


def read(payload: dict[str, Any]) -> Event:
    name, root = text_at(payload, "hook_event_name"), text_at(payload, "cwd")
    if name == "AfterTool" and object_at(object_at(payload, "tool_response"), "error"):
        name = _TOOL_ERROR
    inside = text_at(object_at(payload, "tool_input"), "dir_path") if payload.get("tool_name") == SHELL else ""
    folder = os.path.normpath(os.path.join(root, inside)) if inside else root
    mute = name in ("BeforeTool", "PreCompress")
    return Event(name, text_at(payload, "session_id"), _steps(name, payload), folder, root, mute=mute)


def reply(event: Event, advice: Advice) -> dict[str, Any]:
    answer: dict[str, Any] = {"systemMessage": advice.notice} if advice.notice else {}
    if not advice.text:
        return answer
    if event.name == _TOOL_ERROR:
        # The host drops context that is added to an error, but lets a hook word the error.
        return answer | {"decision": "deny", "reason": f"{event.steps[0].text}\n\n{advice.text}"}
    if event.name == "AfterAgent" or (event.name == "BeforeTool" and (advice.paused or advice.denied)):
        return answer | {"decision": "deny", "reason": advice.text}
    if event.name in _TAKES_CONTEXT:
        answer["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": advice.text}
    return answer


def _steps(name: str, payload: dict[str, Any]) -> list[Step]:
    action = Step("action", tool=tool_name(text_at(payload, "tool_name")), args=object_at(payload, "tool_input"))
    response = object_at(payload, "tool_response")
    error = object_at(response, "error")
    if name == _TOOL_ERROR and error.get("type") not in _HOSTS_OWN_ERRORS:
        return [action._replace(kind="result", text=text_at(error, "message"), ok=False)]
    match name:
        case "SessionStart" if payload.get("source") != "resume":  # a resumed run has kept its context
            return [Step("start")]
        case "BeforeAgent" if words := persons_words(text_at(payload, "prompt")):
            return [Step("turn", words)]
        case "BeforeTool":
            return [action]
        case "AfterTool":
            return result_steps(action, response.get("llmContent"))
        # "auto" comes before every request to the model, whether or not anything is compressed.
        case "PreCompress" if payload.get("trigger") == "manual":
            return [Step("compaction")]
        case "AfterAgent":
            return [Step("stop", _last_message(payload))]
    return []


def _last_message(payload: dict[str, Any]) -> str:
    """The agent's last message. The payload joins all of the turn's, so the transcript says where the last starts."""
    said = text_at(payload, "prompt_response").strip()
    if said == "[no response text]":
        return ""
    with suppress(OSError, ValueError, RecursionError), open(text_at(payload, "transcript_path"), "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL))
        for line in reversed(file.read().splitlines()):
            if isinstance(row := json.loads(line), dict) and row.get("type") == "gemini":
                last = text_of(row.get("content")).strip()
                return last if said.endswith(last) else said
    return said
