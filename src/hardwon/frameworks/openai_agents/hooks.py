"""The SDK has one slot each for a run's hooks, input filter and error formatter. Ours call the user's own."""

import inspect
from dataclasses import replace
from typing import Any

from agents import Agent, ItemHelpers, ModelResponse, RunConfig, RunHooks, ToolErrorFormatterArgs
from agents.models import get_default_model
from agents.run import CallModelData, ModelInputData
from agents.tool_context import ToolContext

from hardwon.frameworks.episode import off_loop, shielded
from hardwon.frameworks.openai_agents.approvals import screen_unreadable
from hardwon.frameworks.openai_agents.tools import fit
from hardwon.frameworks.openai_agents.turn import Turn


class Hooks(RunHooks[Any]):
    def __init__(self, turn: Turn, own: RunHooks[Any] | None, config: RunConfig) -> None:
        self._turn = turn
        self._own = own or RunHooks()
        self._config = config
        self.config = replace(config, call_model_input_filter=self._filter, tool_error_formatter=self._format)
        for name in dir(RunHooks()):
            if name.startswith("on_") and name not in vars(Hooks):
                setattr(self, name, getattr(self._own, name))

    async def on_agent_start(self, context: Any, agent: Agent[Any]) -> None:
        await self._own.on_agent_start(context, agent)
        self._turn.agent = agent
        with shielded():
            fit(agent)

    async def on_llm_end(self, context: Any, agent: Agent[Any], response: ModelResponse) -> None:
        with shielded():
            self._turn.reasoning = "\n".join(filter(None, map(ItemHelpers.extract_last_text, response.output)))
            if self._turn.may_ask:
                await off_loop(screen_unreadable, self._turn, response)
        await self._own.on_llm_end(context, agent, response)

    async def _filter(self, data: CallModelData[Any]) -> ModelInputData:
        own = self._config.call_model_input_filter
        request: ModelInputData = await _settled(own(data)) if own else data.model_data
        with shielded():
            self._turn.request.model = model_name(data.agent, self._config)
            advice = await off_loop(self._turn.advice, data.agent, data.model_data.input)
            fit(data.agent)  # its own hooks may have given it tools since it started, and now the gates are known
            if advice:
                return replace(request, input=[*request.input, {"role": "user", "content": advice}])
        return request

    async def _format(self, failure: ToolErrorFormatterArgs[Any]) -> str | None:
        with shielded():
            if failure.error:
                self._turn.errors[failure.call_id] = failure.error
            # An agent that is called as a tool has that call's context, and we are not told which agent it is.
            elif failure.kind == "tool_not_found" and not isinstance(failure.run_context, ToolContext):
                await off_loop(self._turn.repair, self._turn.agent, failure.tool_name, {}, failure.call_id)
        own = self._config.tool_error_formatter
        return await _settled(own(failure)) if own else None


def model_name(agent: Agent[Any], config: RunConfig) -> str:
    model = config.model or agent.model or get_default_model()
    name = model if isinstance(model, str) else getattr(model, "model", "")
    return name if isinstance(name, str) else ""


async def _settled(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value
