"""Claude Code's hook payloads as steps, and advice as its answers.

`messages` is imported where it is used, since the hook before each call has no need of it.
"""

import os
from typing import Any

from hardwon.core.step import Ability, Advice, Step, Tools
from hardwon.hosts.event import Event, object_at, objects, start_steps, text_at
from hardwon.text.words import fingerprint

TOOLS = Tools({name: {} for name in "Agent Bash Edit Glob Grep Read Skill WebFetch WebSearch Write".split()})
# Context on Stop makes the agent go on, which is what a repair there is for.
_TAKES_CONTEXT = frozenset(
    {
        *("SessionStart", "UserPromptSubmit", "UserPromptExpansion", "SubagentStart"),
        *("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop"),
    }
)
# In the other modes, or in one that we are not told, a hook's `ask` may be answered without the person.
_MODES_THAT_PROMPT = ("default", "acceptEdits", "plan")
_CONTEXT_ON_STOP_SINCE = [2, 1, 163]  # before, it is an error, and the agent stops


def read(payload: dict[str, Any]) -> Event:
    name, run, agent, folder = (text_at(payload, key) for key in ("hook_event_name", "session_id", "agent_id", "cwd"))
    steps = [step._replace(agent=agent) for step in _steps(name, payload)] if _is_its_own(payload) else []
    resumed = name == "SessionStart" and payload.get("source") == "resume"
    project_folder = os.environ.get("CLAUDE_PROJECT_DIR", folder)
    return Event(name, run, steps, folder, project_folder, resumed=resumed, abilities=_abilities(payload))


def reply(event: Event, advice: Advice) -> dict[str, Any]:
    answer: dict[str, Any] = {"systemMessage": advice.notice} if advice.notice else {}
    if event.name == "Stop" and (advice.denied or (advice.text and not _stop_takes_context())):
        answer |= {"decision": "block", "reason": advice.text}
    elif advice.paused or advice.denied:
        verdict = {"permissionDecision": "deny", "permissionDecisionReason": advice.text}
        answer["hookSpecificOutput"] = {"hookEventName": event.name} | verdict
    elif (advice.text or advice.question) and event.name in _TAKES_CONTEXT:
        specific: dict[str, Any] = {"hookEventName": event.name}
        if advice.text:
            specific["additionalContext"] = advice.text
        if advice.question:
            specific |= {"permissionDecision": "ask", "permissionDecisionReason": advice.question}
        if advice.rewritten:  # with no "allow", so that the new command faces the permission rules
            specific["updatedInput"] = {**event.steps[0].args, "command": advice.rewritten}
        answer["hookSpecificOutput"] = specific
    return answer


def _is_its_own(payload: dict[str, Any]) -> bool:
    """Copilot CLI runs these hooks too, and reports no results to them, so a gate that waits for a step would trap it.

    Its events have a time. Should Claude Code's get one, the mode still tells its calls and prompts apart.
    """
    return "timestamp" not in payload or "permission_mode" in payload


def _stop_takes_context() -> bool:
    """Judge by the release that started this process, as in `claude-code_2-1-250_harness`. Older ones do not say."""
    if "CLAUDE_CODE_ENTRYPOINT" not in os.environ:
        return True
    numbers = os.environ.get("AI_AGENT", "").removeprefix("claude-code_").partition("_")[0].split("-")
    return all(map(str.isdecimal, numbers)) and list(map(int, numbers)) >= _CONTEXT_ON_STOP_SINCE


def _abilities(payload: dict[str, Any]) -> tuple[Ability, ...]:
    abilities: list[Ability] = []
    if mode := text_at(payload, "permission_mode"):
        abilities.append("plan" if mode == "plan" else "act")
    if mode in _MODES_THAT_PROMPT:
        abilities.append("ask")
    # Other agents that run Claude Code's hooks send no call id, and would run the command as it was.
    if payload.get("tool_name") == "Bash" and text_at(payload, "tool_use_id"):
        abilities.append("rewrite")
    return tuple(abilities)


def _steps(name: str, payload: dict[str, Any]) -> list[Step]:
    match name:
        case "SessionStart" | "SubagentStart":
            return start_steps(text_at(payload, "source"))
        case "UserPromptSubmit":
            return _turn(payload)
        case "UserPromptExpansion":
            return [Step("skill", text_at(payload, "command_name"))]
        case "PreToolUse":
            action = _action(payload)
            skill = action.args.get("skill") if action.tool == "Skill" else None
            return [action, Step("skill", skill)] if isinstance(skill, str) else [action]
        case "PostToolUse" if not _went_to_the_background(payload.get("tool_response")):
            return _results(payload, _output(payload.get("tool_response")), is_error=False)
        case "PostToolUseFailure" if not payload.get("is_interrupt"):
            return _results(payload, payload.get("error"), is_error=True)
        case "PostToolBatch":
            calls = objects(payload.get("tool_calls"))
            return [step for call in calls for step in _results(call, call.get("tool_response"), is_error=None)]
        case "Stop":
            return [Step("stop", text_at(payload, "last_assistant_message"))]
    return []


def _turn(payload: dict[str, Any]) -> list[Step]:
    from hardwon.hosts.claude_code.messages import persons_words

    words = persons_words(text_at(payload, "prompt"))
    if not words:
        return []
    # While the server starts, it and a hook process may both be given the prompt. With an id, it counts once.
    id = text_at(payload, "prompt_id")
    return [Step("turn", words, call=f"{id} {fingerprint(words)}" if id else "")]


def _results(call: dict[str, Any], response: object, is_error: bool | None) -> list[Step]:
    from hardwon.hosts.claude_code.messages import result_steps

    return result_steps(_action(call), response, is_error)


def _action(call: dict[str, Any]) -> Step:
    tool, id = text_at(call, "tool_name"), text_at(call, "tool_use_id")
    return Step("action", tool=tool, args=object_at(call, "tool_input"), call=id)


def _went_to_the_background(response: object) -> bool:
    return isinstance(response, dict) and "backgroundTaskId" in response


def _output(response: object) -> str:
    from hardwon.hosts.claude_code.messages import text_of

    if isinstance(response, dict) and "stdout" in response:
        return f"{text_at(response, 'stdout')}\n{text_at(response, 'stderr')}".strip()
    return text_of(response)
