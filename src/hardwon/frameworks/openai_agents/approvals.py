"""Has the SDK interrupt a run for a gate that asks, through each tool's `needs_approval`.

A function tool whose `needs_approval` is a function needs approval for every call whose arguments validation changes,
whatever the function says. So a tool shows ours only in a `HardwonRunner`'s run in which some gate asks.
"""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from agents import Agent, FunctionTool, ModelResponse

from hardwon.core.step import UNPARSED, read_arguments
from hardwon.frameworks.episode import Arguments, off_loop, shielded
from hardwon.frameworks.openai_agents.turn import CURRENT, Turn

Parts = Callable[[Any], Sequence[Arguments]]


class NeedsApproval:
    """Stands in for a tool's own setting. `parts` gives the arguments to check, from what the SDK says of a call."""

    def __init__(self, tool: str, own: Any, parts: Parts) -> None:
        self._tool = tool
        self._own = own
        self._parts = parts

    async def __call__(self, context: Any, subject: Any, call: str) -> bool:
        is_needed = self._own(context, subject, call) if callable(self._own) else self._own
        if inspect.isawaitable(is_needed):
            is_needed = await is_needed
        with shielded():
            if (turn := CURRENT.get()) and turn.may_ask:
                return await off_loop(turn.needs_approval, self._tool, self._parts(subject), call, bool(is_needed))
        return bool(is_needed)


def fit_function(tool: FunctionTool) -> None:
    invoker: Any = tool.on_invoke_tool
    kind: Any = type(tool)
    if not issubclass(kind, _Asking):
        tool.__class__ = _asking(kind)
    if (prepare := getattr(invoker, "prepare_arguments", None)) and "prepare_arguments" not in vars(invoker):
        # The SDK's caution is for the application's own policy. Gates convert the arguments themselves.
        invoker.prepare_arguments = lambda *given: prepare(*given) if callable(_own(tool)) else None


def fit_servers(agent: Agent[Any]) -> None:
    """Fit the tools of an agent's MCP servers, which are made anew for each request."""
    if not agent.mcp_servers or "get_mcp_tools" in vars(agent):
        return
    listing = agent.get_mcp_tools

    async def get_mcp_tools(context: Any) -> Any:
        tools = await listing(context)
        with shielded():
            if turn := CURRENT.get():
                for tool in (each for each in tools if isinstance(each, FunctionTool)):
                    fit_function(tool)
                    turn.holders[tool.name] = agent
                    turn.served[tool.name] = tool
        return tools

    vars(agent)["get_mcp_tools"] = get_mcp_tools


def screen_unreadable(turn: Turn, response: ModelResponse) -> None:
    """Decide for the calls whose arguments the SDK cannot read, since it would have them all approved, unasked."""
    turn.unreadable = {}
    for item in response.output:
        if item.type != "function_call" or item.name not in turn.holders:
            continue
        if not item.arguments.strip():  # how some providers call a tool that takes none
            is_asked = turn.screen(item.name, [{}], item.call_id)
            turn.unreadable[item.name] = is_asked or turn.unreadable.get(item.name, False)
        elif UNPARSED in read_arguments(item.arguments):
            turn.unreadable.setdefault(item.name, False)


class _Asking:
    name: str

    @property
    def needs_approval(self) -> Any:
        turn = CURRENT.get()
        if not (turn and turn.may_ask):
            return _own(self)
        if self.name in turn.unreadable:
            return turn.unreadable[self.name] or _own(self)
        return NeedsApproval(self.name, _own(self), lambda args: [args])

    @needs_approval.setter
    def needs_approval(self, value: Any) -> None:
        vars(self)["needs_approval"] = value._own if isinstance(value, NeedsApproval) else value


def _own(tool: object) -> Any:
    return vars(tool)["needs_approval"]


@cache
def _asking(kind: type) -> type[FunctionTool]:
    return type(kind.__name__, (_Asking, kind), {"__module__": kind.__module__})
