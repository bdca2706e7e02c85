"""Gets between an agent and its tools.

The SDK has no hook that can refuse a call, only guardrails on each tool. Copies of the tools would need copies of the
agents, which `last_agent`, handoffs and saved states know by identity. So the tools themselves are fitted, once, with
parts that do nothing outside a `HardwonRunner`'s run.
"""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from agents import (
    Agent,
    ApplyPatchOperation,
    ApplyPatchResult,
    ApplyPatchTool,
    FunctionTool,
    LocalShellTool,
    ShellCallOutcome,
    ShellCommandOutput,
    ShellResult,
    ShellTool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
)

from hardwon.frameworks.episode import Arguments, off_loop, shielded
from hardwon.frameworks.openai_agents.approvals import NeedsApproval, fit_function, fit_servers
from hardwon.frameworks.openai_agents.failures import note_failures, timed_out
from hardwon.frameworks.openai_agents.turn import CURRENT


def fit(agent: Agent[Any], done: tuple[int, ...] = ()) -> None:
    """Put hardwon before and after each of an agent's tools. `done` holds the agents that led to this one."""
    if id(agent) in done:
        return
    for server in agent.mcp_servers:
        _add_guardrails(server)
    fit_servers(agent)
    turn = CURRENT.get()
    for tool in agent.tools:
        if turn and not done:
            turn.holders[tool.name] = agent
        if isinstance(tool, FunctionTool):
            _add_guardrails(tool)
            note_failures(tool)
            if turn and turn.may_ask:
                fit_function(tool)
            # No hook is told that such an agent starts, and its servers' tools are listed before its first request.
            if isinstance(inner := getattr(tool, "_agent_instance", None), Agent):
                fit(inner, (*done, id(agent)))
        elif isinstance(tool, ShellTool | LocalShellTool) and tool.executor and not isinstance(tool.executor, _Shell):
            tool.executor = _Shell(tool.name, tool.executor)
            if isinstance(tool, ShellTool):
                tool.needs_approval = NeedsApproval(tool.name, tool.needs_approval, _commands)
        elif isinstance(tool, ApplyPatchTool) and not isinstance(tool.editor, _Editor):
            tool.editor = _Editor(tool.name, tool.editor)
            tool.needs_approval = NeedsApproval(tool.name, tool.needs_approval, _files)


def _add_guardrails(owner: Any) -> None:
    """Add our guardrails nearest to the tool.

    A pause is then not spent on a call that the user's guardrail refuses, and theirs cannot hide a result from ours.
    """
    if BEFORE not in (own := owner.tool_input_guardrails or []):
        owner.tool_input_guardrails = [*own, BEFORE]
    if _AFTER not in (own := owner.tool_output_guardrails or []):
        owner.tool_output_guardrails = [_AFTER, *own]


async def _before(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    call = data.context
    reason = await _refusal(data.agent, call.tool_name, call.tool_arguments, call.tool_call_id)
    return ToolGuardrailFunctionOutput.reject_content(reason) if reason else ToolGuardrailFunctionOutput.allow()


async def _after(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    call = data.context
    await _report(data.agent, call.tool_name, call.tool_arguments, data.output, call.tool_call_id)
    return ToolGuardrailFunctionOutput.allow()


BEFORE: ToolInputGuardrail[Any] = ToolInputGuardrail(_before, "hardwon")
_AFTER: ToolOutputGuardrail[Any] = ToolOutputGuardrail(_after, "hardwon")


class _Shell:
    """Wraps a shell tool's executor, since built-in tools take no guardrails."""

    def __init__(self, name: str, executor: Callable[[Any], Any]) -> None:
        self._name = name
        self._executor = executor

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_executor"), name)

    async def __call__(self, request: Any) -> Any:
        action = request.data.action
        refuse = _denial if hasattr(action, "commands") else str
        work = partial(self._executor, request)
        return await _run(self._name, _commands(action), request.data.call_id, work, refuse)


def _commands(action: Any) -> list[Arguments]:
    return [{"command": "\n".join(action.commands) if hasattr(action, "commands") else action.command}]


def _denial(reason: str) -> ShellResult:
    """A refusal as a failed command. Plain text would reach the model with an exit code of 0."""
    return ShellResult([ShellCommandOutput(stderr=reason, outcome=ShellCallOutcome("exit", 1))])


class _Editor:
    def __init__(self, name: str, editor: Any) -> None:
        self._name = name
        self._editor = editor

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_editor"), name)

    async def _apply(self, operation: ApplyPatchOperation) -> Any:
        call = f"{operation.call_id} {operation.path}" if operation.call_id else ""
        work = partial(getattr(self._editor, operation.type), operation)
        return await _run(self._name, _files(operation), call, work, partial(ApplyPatchResult, "failed"))

    create_file = update_file = delete_file = _apply


def _files(operation: ApplyPatchOperation) -> list[Arguments]:
    patch = _as_patch(operation)
    return [{"file_path": path, "patch": patch} for path in (operation.path, operation.move_to) if path]


def _as_patch(operation: ApplyPatchOperation) -> str:
    """Write the operation in `apply_patch`'s own format, since its diff does not say whether the file is new."""
    action = {"create_file": "Add", "delete_file": "Delete"}.get(operation.type, "Update")
    move = f"*** Move to: {operation.move_to}\n" if operation.move_to else ""
    return f"*** {action} File: {operation.path}\n{move}{operation.diff or ''}"


async def _run(
    tool: str, parts: Sequence[Arguments], call: str, work: Callable[[], Any], refuse: Callable[[str], Any]
) -> Any:
    """Do a built-in tool's work, unless one of the call's `parts` is refused. The result is reported for the last."""
    args = None
    for args in parts:
        if reason := await _refusal(None, tool, args, call):
            return refuse(reason)
    try:
        result = work()
        if inspect.isawaitable(result):
            result = await result
    except Exception as error:
        await _report(None, tool, args, error, call)
        raise
    await _report(None, tool, args, result, call)
    return result


async def _refusal(agent: object, tool: str, args: Arguments, call: str) -> str:
    with shielded():
        if turn := CURRENT.get():
            return await off_loop(turn.refusal, agent, tool, args, call)
    return ""


async def _report(agent: object, tool: str, args: Arguments, result: object, call: str) -> None:
    with shielded():
        if turn := CURRENT.get():
            await off_loop(turn.report, agent, tool, args, *_outcome(tool, result), call)


def _outcome(tool: str, result: object) -> tuple[object, bool | None]:
    if isinstance(result, ShellResult):
        failed = any(each.exit_code or each.status == "timeout" for each in result.output)
        return "\n".join(each.stdout + each.stderr for each in result.output), not failed
    if isinstance(result, ApplyPatchResult):
        return result.output, result.status != "failed"
    return result, False if timed_out(tool, result) else None
