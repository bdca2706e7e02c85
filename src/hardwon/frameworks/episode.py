"""What every framework's adapter translates to. Advice waits in the store for the agent's next request."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from hardwon.api.memory import Memory, ToolDefinitions
from hardwon.api.run import action_step, off_loop, read_context, result_step, shielded, stop_step
from hardwon.api.store_access import PathLike
from hardwon.api.tenants import without_gates
from hardwon.core.errors import InvalidInputError
from hardwon.core.step import Advice, Context, Step
from hardwon.guard.validity import read_tools
from hardwon.loop.live import LiveRun

__all__ = ["Episode", "MemoryProvider", "needs_extra", "off_loop", "shielded"]

Arguments = Mapping[str, Any] | str | None

UNKNOWN_TENANT = ""  # the application failed to name one. None is the memory's own


class MemoryProvider:
    """An adapter's memory: the one given, or else that of the project around `root`, opened when first needed."""

    def __init__(self, memory: Memory | None = None, root: PathLike | None = None) -> None:
        # Later on this would only be logged, and the agent would run with no gates.
        if not isinstance(memory, Memory | None):
            raise InvalidInputError(f"`memory` takes a Memory, such as Memory(root=...), not {type(memory).__name__}.")
        self._memory = memory
        self._root = root
        self._opening = threading.Lock()

    def episode(
        self,
        run: str,
        tools: ToolDefinitions = None,
        agent: str = "",
        context: Context | None = None,
        tenant: str | None = None,
    ) -> "Episode":
        """Address a run, or the subagent `agent` in it. Give `tools` only if they are all that the agent has."""
        return Episode(self, run, tools, agent, context, tenant)

    @property
    def memory(self) -> Memory:
        with self._opening:
            self._memory = self._memory or Memory(root=self._root)
            return self._memory


class Episode:
    """Reports one agent's steps in one run, and returns the advice.

    It holds no state, so make one whenever it is needed. No method raises; in async code, call them with `off_loop`.
    """

    def __init__(
        self,
        provider: MemoryProvider,
        run: str,
        tools: ToolDefinitions,
        agent: str,
        context: Context | None,
        tenant: str | None,
    ) -> None:
        self.id = run
        self._provider = provider
        self._tools = tools
        self._agent = agent
        self._context = context
        self._tenant = tenant

    def restarted(self) -> None:
        """Report that the conversation has lost its history, so the model knows of no earlier advice or pause."""
        self.answer([Step("compaction", ran=False)], mute=False)

    def heard(self, text: str, id: str = "") -> None:
        """Report the task, or anything else that the user says. A message with an `id` counts once."""
        self.answer([Step("turn", text, call=id)])

    def before(self, tool: str, args: Arguments, call: str = "", approved: bool = False) -> str:
        """The reason for not running this call, to give the agent as its result. Empty if it may run.

        A gate that asks denies it, unless a person has `approved` this very call.
        """
        with shielded():
            return self.answer([action_step(tool, args, call)._replace(approved=approved)]).text
        return ""

    def screen(self, tool: str, args: Arguments, call: str, can_ask: bool) -> Advice:
        """Like `before`, whose reason is this advice's `text`. If the adapter `can_ask`, it may have a `question`.

        Report the answer to that with `before(approved=True)` or `turned_back`. A replay gets the same question.
        """
        with shielded():
            return self.answer([action_step(tool, args, call)], can_ask=can_ask)
        return Advice()

    def repair(self, tool: str, args: Arguments, call: str = "") -> str:
        """What is wrong with a call that the framework has refused, going by the episode's tools. No gate sees it."""
        with shielded():
            return self.answer([action_step(tool, args, call)._replace(ran=False)]).text
        return ""

    def after(
        self, tool: str, args: Arguments, output: object, ok: bool | None = None, call: str = "", reasoning: str = ""
    ) -> None:
        """Report a call's result or exception, unless it was interrupted or `before` refused it."""
        with shielded():
            self.answer([result_step(tool, args, output, ok, reasoning, call)])

    def turned_back(self, tool: str, args: Arguments, reason: str, call: str = "") -> None:
        """Report a call that a person or the framework did not let run. It neither failed nor worked."""
        with shielded():
            self.answer([result_step(tool, args, reason, None, "", call)._replace(ran=False)])

    def advice(self, request: str = "") -> str:
        """What to add to the model request that is about to be made. A retry, with the same id, gets the same."""
        return self.answer([Step("request", call=request)], mute=False).text

    def finish(self, reply: str = "", success: float | None = None, *, can_go_on: bool = False) -> str:
        """Report that the agent has stopped. If it `can_go_on`, a text that is returned is the reason why it should."""
        return self.answer([stop_step(reply, success)._replace(ran=can_go_on)], mute=False).text

    def answer(self, steps: list[Step], mute: bool = True, folder: str = "", can_ask: bool = False) -> Advice:
        """Send steps to the loop. With `mute`, advice that does not turn a call back is held for `advice`."""
        if self._tenant == UNKNOWN_TENANT:
            return without_gates(steps) or Advice()
        with shielded():
            tools, context = read_tools(self._tools or ()), read_context(self._context)
            run = LiveRun(
                self.id, folder, tools, can_file=False, abilities=("ask",) if can_ask else (), context=context
            )
            steps = [step._replace(agent=step.agent or self._agent, mute=mute) for step in steps]
            advice = self._provider.memory.answer_for(self._tenant, run, steps)
            return advice or Advice()
        return Advice()


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of a framework into advice on which extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(f"This needs hardwon's `{extra}` extra: pip install 'hardwon[{extra}]'") from error
