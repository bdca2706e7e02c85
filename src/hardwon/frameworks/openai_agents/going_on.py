"""No hook can hold a stop, so the agent is run again from where it stopped, and the two results are made one."""

from typing import Any

from agents import RunResult
from agents.run_config import DEFAULT_MAX_TURNS

from hardwon.frameworks.openai_agents.conversations import SERVER_SIDE

_ACCUMULATED = (
    *("new_items", "raw_responses", "input_guardrail_results"),
    *("tool_input_guardrail_results", "tool_output_guardrail_results"),
)


def continuation(result: RunResult, options: dict[str, Any]) -> dict[str, Any] | None:
    """The runner's arguments for going on, if it can."""
    limit = options.get("max_turns", DEFAULT_MAX_TURNS)
    left = None if limit is None else limit - len(result.raw_responses)
    if left is not None and left <= 0:
        return None
    rest: dict[str, Any] = options | {"input": [], "max_turns": left, "context": result.context_wrapper}
    # A resumed state brings these along, so they may not be among the options.
    server = {name: value for name in SERVER_SIDE if (value := options.get(name) or getattr(result, f"_{name}", None))}
    if not server:
        if options.get("session") is None:
            rest["input"] = result.to_input_list(mode="normalized")
        return rest
    if result.last_agent.input_guardrails or options["run_config"].input_guardrails:
        return None  # they would be run on an empty input
    return rest | (server if "conversation_id" in server else {"previous_response_id": result.last_response_id})


def joined(first: RunResult, later: RunResult) -> RunResult:
    was_filtered = any(each.to_input_list() != each.to_input_list(mode="normalized") for each in (first, later))
    if later.interruptions or was_filtered:
        return later  # the SDK's own account of what to go on from has to stay as it is
    later.input = first.input
    for name in _ACCUMULATED:
        setattr(later, name, [*getattr(first, name), *getattr(later, name)])
    return later
