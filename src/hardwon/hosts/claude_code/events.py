"""Claude Code's hook payloads as steps, and advice as its answers."""

import os
from typing import Any

from hardwon.hosts.claude_code.messages import persons_words, result_steps, text_of
from hardwon.hosts.event import Event
from hardwon.step import Advice, Step, Tools

# The ones that every session has, to suggest when the agent calls one that does not exist.
TOOLS = Tools({name: {} for name in "Agent Bash Edit Glob Grep Read Skill WebFetch WebSearch Write".split()})
# Context on Stop makes the agent go on, which is what a repair there is for.
_TAKES_CONTEXT = frozenset(
    {
        *("SessionStart", "UserPromptSubmit", "UserPromptExpansion", "SubagentStart"),
        *("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop"),
    }
)


def read(payload: dict[str, Any]) -> Event:
    name, agent, folder = _text(payload, "hook_event_name"), _text(payload, "agent_id"), _text(payload, "cwd")
    steps = [step._replace(agent=agent) for step in _steps(name, payload)]
    return Event(name, _text(payload, "session_id"), steps, folder, os.environ.get("CLAUDE_PROJECT_DIR", folder))


def reply(event: Event, advice: Advice) -> dict[str, Any]:
    answer: dict[str, Any] = {"systemMessage": advice.notice} if advice.notice else {}
    if advice.denied and event.name == "Stop":
        answer |= {"decision": "block", "reason": advice.text}
    elif advice.paused or advice.denied:
        verdict = {"permissionDecision": "deny", "permissionDecisionReason": advice.text}
        answer["hookSpecificOutput"] = {"hookEventName": event.name} | verdict
    elif advice.text and event.name in _TAKES_CONTEXT:
        answer["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": advice.text}
    return answer


def _steps(name: str, payload: dict[str, Any]) -> list[Step]:
    match name:
        case "SessionStart" | "SubagentStart":
            kinds: dict[str, Any] = {"compact": "compaction", "resume": None}  # a resumed run has kept its context
            return [Step(kind)] if (kind := kinds.get(_text(payload, "source"), "start")) else []
        case "UserPromptSubmit":
            return [Step("turn", words)] if (words := persons_words(_text(payload, "prompt"))) else []
        case "UserPromptExpansion":
            return [Step("skill", _text(payload, "command_name"))]
        case "PreToolUse":
            action = _action(payload)
            skill = action.args.get("skill") if action.tool == "Skill" else None
            return [action, Step("skill", skill)] if isinstance(skill, str) else [action]
        case "PostToolUse" if not _went_to_the_background(payload.get("tool_response")):
            return result_steps(_action(payload), _output(payload.get("tool_response")), False)
        case "PostToolUseFailure" if not payload.get("is_interrupt"):
            return result_steps(_action(payload), payload.get("error"), True)
        case "PostToolBatch" if isinstance(calls := payload.get("tool_calls"), list):
            calls = [call for call in calls if isinstance(call, dict)]
            return [step for call in calls for step in result_steps(_action(call), call.get("tool_response"), None)]
        case "Stop":
            return [Step("stop", _text(payload, "last_assistant_message"))]
    return []


def _action(call: dict[str, Any]) -> Step:
    args = call.get("tool_input")
    tool, id = _text(call, "tool_name"), _text(call, "tool_use_id")
    return Step("action", tool=tool, args=args if isinstance(args, dict) else {}, call=id)


def _went_to_the_background(response: object) -> bool:
    return isinstance(response, dict) and "backgroundTaskId" in response


def _output(response: object) -> str:
    if isinstance(response, dict) and "stdout" in response:
        return f"{_text(response, 'stdout')}\n{_text(response, 'stderr')}".strip()
    return text_of(response)


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""
