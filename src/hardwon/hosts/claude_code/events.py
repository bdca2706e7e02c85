"""Claude Code's hook payloads as steps, and advice as its answers."""

import os
from typing import Any

from hardwon.core.step import Advice, Step, Tools
from hardwon.hosts.claude_code.messages import persons_words, result_steps, text_of
from hardwon.hosts.event import Event, object_at, text_at
from hardwon.text.words import fingerprint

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
    name, agent, folder = text_at(payload, "hook_event_name"), text_at(payload, "agent_id"), text_at(payload, "cwd")
    steps = [step._replace(agent=agent) for step in _steps(name, payload)]
    run, resumed = text_at(payload, "session_id"), name == "SessionStart" and payload.get("source") == "resume"
    return Event(name, run, steps, folder, os.environ.get("CLAUDE_PROJECT_DIR", folder), resumed=resumed)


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
            return [Step(kind)] if (kind := kinds.get(text_at(payload, "source"), "start")) else []
        case "UserPromptSubmit":
            words, id = persons_words(text_at(payload, "prompt")), text_at(payload, "prompt_id")
            # While the server starts, it and a hook process may both be given the prompt.
            return [Step("turn", words, call=id and f"{id} {fingerprint(words)}")] if words else []
        case "UserPromptExpansion":
            return [Step("skill", text_at(payload, "command_name"))]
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
            return [Step("stop", text_at(payload, "last_assistant_message"))]
    return []


def _action(call: dict[str, Any]) -> Step:
    tool, id = text_at(call, "tool_name"), text_at(call, "tool_use_id")
    return Step("action", tool=tool, args=object_at(call, "tool_input"), call=id)


def _went_to_the_background(response: object) -> bool:
    return isinstance(response, dict) and "backgroundTaskId" in response


def _output(response: object) -> str:
    if isinstance(response, dict) and "stdout" in response:
        return f"{text_at(response, 'stdout')}\n{text_at(response, 'stderr')}".strip()
    return text_of(response)
