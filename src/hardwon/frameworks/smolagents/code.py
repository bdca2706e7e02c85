"""A `CodeAgent`'s steps. Its actions are the tools that its code calls; where there are none, the code itself."""

from collections.abc import Callable, Iterator
from contextvars import copy_context
from functools import wraps
from typing import Any

from smolagents import LocalPythonExecutor
from smolagents.memory import ActionStep, ToolCall
from smolagents.utils import AgentExecutionError, truncate_content

from hardwon.frameworks.episode import shielded
from hardwon.frameworks.smolagents.calls import FINAL_ANSWER, Calls, schema

_INTERPRETER = "python_interpreter"


class _TurnedBack(BaseException):
    """Stops the code at a refused call. It is no `Exception`, or the code could catch it and repeat the call."""


class CodeSteps:
    """Stands in for the agent's `_step_stream`."""

    def __init__(self, agent: Any, calls: Calls, step_stream: Callable[[ActionStep], Iterator[Any]]) -> None:
        self._agent = agent
        self._calls = calls
        self._step_stream = step_stream
        self._called_a_tool = False
        self._tool_error: Exception | None = None
        self._context = copy_context()
        """The step's. The executor runs code in a thread of its own, where our spans would have no parent."""
        # A remote executor is sent the tools' source, and calls them out of our sight.
        if isinstance(agent.python_executor, LocalPythonExecutor):
            executor: Any = agent.python_executor
            send = executor.send_tools
            executor.send_tools = lambda tools: send(
                {name: tool if name == FINAL_ANSWER else self._followed(tool) for name, tool in tools.items()}
            )

    def __call__(self, step: ActionStep) -> Iterator[Any]:
        self._called_a_tool = False
        self._tool_error = None
        self._context = copy_context()
        is_final = False
        try:
            for event in self._step_stream(step):
                is_final = getattr(event, "is_final_answer", False)
                yield event
                if isinstance(event, ToolCall) and (reason := self._calls.before(_INTERPRETER, _code(step))):
                    raise AgentExecutionError(reason, self._agent.logger)
        except _TurnedBack as refusal:
            if printed := str(self._agent.python_executor.state.get("_print_outputs", "")):
                step.observations = f"Execution logs:\n{truncate_content(printed)}"
            raise AgentExecutionError(str(refusal), self._agent.logger) from None
        except AgentExecutionError as error:
            if step.tool_calls and not self._came_from_a_tool(error):
                self._calls.after(_INTERPRETER, _code(step), error)
            raise
        if not (self._called_a_tool or is_final):
            self._calls.after(_INTERPRETER, _code(step), step.observations)

    def _followed(self, tool: Any) -> Callable[..., Any]:
        """Wrap a tool in a closure: other agents may share it, and code could reach this agent through an object."""
        return wraps(tool)(lambda *positional, **named: self._call(tool, positional, named))

    def _call(self, tool: Any, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
        self._called_a_tool = True
        args = named
        in_step = self._context.copy().run
        with shielded():
            args = _by_name(tool, positional, named)
        if reason := in_step(self._calls.before, tool.name, args):
            raise _TurnedBack(f"The code stopped at a call of `{tool.name}`; what came before it has run.\n{reason}")
        try:
            output = tool(*positional, **named)
        except Exception as error:
            self._tool_error = error
            with shielded():
                # In code nothing checks types, so only the arguments' names can make a call invalid.
                schemas = {tool.name: schema(tool, typed=False)}
                if not (isinstance(error, TypeError) and in_step(self._calls.repair, tool.name, args, schemas)):
                    in_step(self._calls.after, tool.name, args, error)
            raise
        in_step(self._calls.after, tool.name, args, output)
        return output

    def _came_from_a_tool(self, error: BaseException | None) -> bool:
        while error and error is not self._tool_error:
            error = error.__context__
        return error is not None


def _code(step: ActionStep) -> dict[str, Any]:
    return {"code": step.code_action}


def _by_name(tool: Any, positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    """A call's arguments by name. A tool also takes all of them as one dictionary."""
    match positional:
        case [dict() as whole] if not named and whole.keys() <= tool.inputs.keys():
            return whole
    return dict(zip(tool.inputs, positional, strict=False)) | named
