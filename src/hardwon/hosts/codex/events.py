"""Codex's hook payloads as steps, and advice as its answers."""

import os
from typing import Any

from hardwon.core.step import Advice, Step, Tools
from hardwon.hosts import patches
from hardwon.hosts.codex import calls, messages, rollout
from hardwon.hosts.event import Event, object_at, start_steps, text_at

TOOLS = Tools({name: {} for name in ("exec_command", "write_stdin", "apply_patch", "view_image")})


def read(payload: dict[str, Any]) -> Event:
    name, agent, folder = (text_at(payload, key) for key in ("hook_event_name", "agent_id", "cwd"))
    steps = [step._replace(agent=agent) for step in _steps(name, payload)]
    # Codex starts hooks in the session's folder, and gives a command's own folder as `cwd`.
    return Event(name, text_at(payload, "session_id"), steps, folder, os.getcwd())


def reply(event: Event, advice: Advice) -> dict[str, Any]:
    """Answer with only the keys that the event defines: any other makes Codex drop the whole answer."""
    answer: dict[str, Any] = {"systemMessage": advice.notice} if advice.notice else {}
    if not advice.text:
        return answer
    if event.name == "Stop":
        return answer | {"decision": "block", "reason": advice.text}
    if event.name == "PreToolUse" and (advice.paused or advice.denied):
        fields = {"permissionDecision": "deny", "permissionDecisionReason": advice.text}
    else:
        fields = {"additionalContext": advice.text}
    return answer | {"hookSpecificOutput": {"hookEventName": event.name} | fields}


def _steps(name: str, payload: dict[str, Any]) -> list[Step]:
    transcript = text_at(payload, "transcript_path")
    match name:
        case "SessionStart" | "SubagentStart":
            return start_steps(text_at(payload, "source"))
        case "UserPromptSubmit" if not payload.get("agent_id"):  # a subagent's prompt is its parent's words
            return _turn(messages.persons_words(text_at(payload, "prompt")), text_at(payload, "cwd"))
        case "PreToolUse":
            return _before(_action(payload), transcript)
        case "PostToolUse":
            return messages.results(_result(_action(payload), payload.get("tool_response"), transcript))
        case "Stop":
            return [*rollout.unreported(transcript, ""), Step("stop", text_at(payload, "last_assistant_message"))]
    return []


def _turn(words: str, folder: str) -> list[Step]:
    """A person's turn, and the skills that it starts."""
    steps = [Step("turn", words)] if words else []
    if "$" in words:
        from hardwon.hosts.codex import skills

        steps += [Step("skill", skill) for skill in skills.mentioned(words, folder)]
    return steps


def _action(payload: dict[str, Any]) -> Step:
    # A patch that was sent to the shell is announced again by itself. The rollout knows it by the shell's id.
    id = text_at(payload, "parent_tool_use_id") or text_at(payload, "tool_use_id")
    return Step("action", tool=text_at(payload, "tool_name"), args=object_at(payload, "tool_input"), call=id)


def _before(action: Step, transcript: str) -> list[Step]:
    actions = messages.actions(action)
    # After a pause the loop holds other calls that have ids until it sees a result. Without a rollout none would
    # come, and the files of one patch would hold each other.
    if not transcript or len(actions) > 1:
        actions = [step._replace(call="") for step in actions]
    return rollout.unreported(transcript, action.call) + actions


def _result(action: Step, response: object, transcript: str) -> Step:
    result = action._replace(kind="result", text=messages.text_of(response))
    if action.tool == patches.TOOL:
        return messages.answered(action, response) or result
    if action.tool != messages.SHELL:
        return result._replace(ok=not response.get("isError")) if isinstance(response, dict) else result
    item = rollout.completion(transcript, action.call)
    return calls.finished(action, item)._replace(text=result.text) if item else result
