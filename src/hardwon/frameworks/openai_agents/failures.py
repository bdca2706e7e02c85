"""Failures that the SDK turns into a plain result, and that the run's error formatter is not told of."""

from typing import Any

from agents import FunctionTool, default_tool_error_function
from agents.tool import ToolErrorFunction

from hardwon.frameworks.openai_agents.turn import CURRENT


def note_failures(tool: FunctionTool) -> None:
    for name in ("_failure_error_function", "timeout_error_function"):
        own = getattr(tool, name, None)
        # The SDK knows its default by identity.
        if own and own is not default_tool_error_function and not isinstance(own, _Noting):
            setattr(tool, name, _Noting(own))


def timed_out(tool: str, output: object) -> bool:
    return isinstance(output, str) and output.startswith(f"Tool '{tool}' timed out after ")


class _Noting:
    def __init__(self, own: ToolErrorFunction) -> None:
        self._own = own

    def __call__(self, context: Any, error: Exception) -> Any:
        if turn := CURRENT.get():
            turn.errors[getattr(context, "tool_call_id", "")] = error
        return self._own(context, error)
