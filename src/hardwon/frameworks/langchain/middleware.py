"""For `create_agent`."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import convert_to_messages
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest

from hardwon.api.memory import Memory
from hardwon.frameworks.episode import MemoryProvider
from hardwon.frameworks.langchain.history import messages_in, unstamped
from hardwon.frameworks.langchain.model_call import ModelCall
from hardwon.frameworks.langchain.tool_call import AsyncHandler, Handler, Result, ToolCall


class HardwonMiddleware(AgentMiddleware[Any, Any, Any]):
    """Adds no node and no state to the graph. List it last, so that gates see each call as it will be run."""

    def __init__(self, memory: Memory | None = None) -> None:
        super().__init__()
        self._provider = MemoryProvider(memory)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return self._model_call(request).run(lambda added: handler(_extended(request, added)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await self._model_call(request).arun(lambda added: handler(_extended(request, added)))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Handler) -> Result:
        return ToolCall(self._provider, request, may_end_run=True).run(handler)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: AsyncHandler) -> Result:
        return await ToolCall(self._provider, request, may_end_run=True).arun(handler)

    def _model_call(self, request: ModelRequest[Any]) -> ModelCall:
        final_tools = [tool.name for tool in request.tools if isinstance(tool, BaseTool) and tool.return_direct]
        # The state, because other middleware trims the request's messages and adds its own to them.
        return ModelCall(self._provider, messages_in(request.state, "messages"), final_tools)


def _extended(request: ModelRequest[Any], added: list[Any]) -> ModelRequest[Any]:
    return request.override(messages=[*unstamped(convert_to_messages(request.messages)), *added])
