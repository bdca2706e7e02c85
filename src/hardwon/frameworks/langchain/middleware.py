"""For `create_agent`."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import convert_to_messages
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest

from hardwon.api.memory import Memory
from hardwon.frameworks.langchain.history import messages_in, name_of, unstamped
from hardwon.frameworks.langchain.model_call import ModelCall
from hardwon.frameworks.langchain.tool_call import AsyncHandler, Handler, Result, ToolCall, aadmit, admit
from hardwon.frameworks.requests import ContextChoice, Requests, TenantChoice


class HardwonMiddleware(AgentMiddleware[Any, Any, Any]):
    """Adds no node and no state to the graph. List it last, so that gates see each call as it will be run."""

    def __init__(
        self,
        memory: Memory | None = None,
        *,
        tenant: TenantChoice = None,
        context: ContextChoice = None,
        ask: bool = True,
    ) -> None:
        """`tenant` and `context` are values, or functions of LangGraph's `Runtime`.

        A gate that asks interrupts the graph. Without a checkpointer, or with `ask=False`, it denies.
        """
        super().__init__()
        self._requests = Requests(memory, tenant, context)
        self._ask = ask

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return self._model_call(request).run(lambda added: handler(_extended(request, added)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await self._model_call(request).arun(lambda added: handler(_extended(request, added)))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Handler) -> Result:
        call = self._tool_call(request)
        admit([call], self._ask)
        return call.run(request, handler)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: AsyncHandler) -> Result:
        call = self._tool_call(request)
        await aadmit([call], self._ask)
        return await call.arun(request, handler)

    def _tool_call(self, request: ToolCallRequest) -> ToolCall:
        call = ToolCall(self._requests, request.tool_call, request.tool, request.state, is_in_an_agent=True)
        # Middleware that retries the call passes the same runtime each time, and the person has answered once.
        call.answers = vars(request.runtime or call).setdefault("hardwon_answers", [])
        return call

    def _model_call(self, request: ModelRequest[Any]) -> ModelCall:
        final_tools = {tool.name: tool for tool in request.tools if isinstance(tool, BaseTool) and tool.return_direct}
        # The state, because other middleware trims the request's messages and adds its own to them.
        messages = messages_in(request.state, "messages")
        return ModelCall(self._requests.of(request.runtime, name_of(request.model)), messages, final_tools, self._ask)


def _extended(request: ModelRequest[Any], added: list[Any]) -> ModelRequest[Any]:
    return request.override(messages=[*unstamped(convert_to_messages(request.messages)), *added])
