"""One call of a tool: it may be turned back, and what comes of it is recorded."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp, is_invalid_resume
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from hardwon.frameworks.episode import Episode, MemoryProvider, off_loop, shielded
from hardwon.frameworks.langchain import history

Result = ToolMessage | Command[Any]
Handler = Callable[[ToolCallRequest], Result]
AsyncHandler = Callable[[ToolCallRequest], Awaitable[Result]]


class ToolCall:
    def __init__(
        self,
        provider: MemoryProvider,
        request: ToolCallRequest,
        messages_key: str = "messages",
        may_end_run: bool = False,
    ) -> None:
        """`may_end_run` is whether the graph honours a tool's `return_direct`."""
        self._provider = provider
        self._request = request
        self._call = request.tool_call
        self._messages_key = messages_key
        self._may_end_run = may_end_run

    def run(self, handler: Handler) -> Result:
        if refusal := self._refusal():
            return refusal
        try:
            result = handler(self._request)
        except Exception as error:
            self._raised(error)
            raise
        return self._returned(result)

    async def arun(self, handler: AsyncHandler) -> Result:
        if refusal := await off_loop(self._refusal):
            return refusal
        try:
            result = await handler(self._request)
        except Exception as error:
            await off_loop(self._raised, error)
            raise
        return await off_loop(self._returned, result)

    @cached_property
    def _messages(self) -> list[BaseMessage]:
        return history.messages_in(self._request.state, self._messages_key)

    @cached_property
    def _reply(self) -> AIMessage | None:
        return history.last_reply(self._messages)

    @cached_property
    def _episode(self) -> Episode:
        return self._provider.episode(history.run_id(self._messages) or history.current_run(self._messages))

    def _refusal(self) -> ToolMessage | None:
        with shielded():
            call = self._call
            if reason := self._episode.before(call["name"], call["args"], history.call_id(self._reply, call)):
                return ToolMessage(reason, tool_call_id=call["id"] or "", name=call["name"], status="error")
        return None

    def _raised(self, error: Exception) -> None:
        """Record a failure, unless LangGraph raised to interrupt, to hand over to a parent graph or to ask again."""
        with shielded():
            if not isinstance(error, GraphBubbleUp) and not is_invalid_resume(error):
                self._record(error, failed=True)

    def _returned(self, result: Result) -> Result:
        with shielded():
            message = self._message_in(result)
            if message is result and (repair := self._repair(message)):
                return message.model_copy(update={"content": f"{message.text}\n{repair}"})
            self._record(message.text if message else "", failed=bool(message and message.status == "error"))
            if self._may_end_run and self._reply:
                final = {tool.name for tool in self._request.runtime.tools if tool.return_direct}
                if all(call["name"] in final for call in self._reply.tool_calls):
                    self._episode.finish()
        return result

    def _record(self, output: object, failed: bool) -> None:
        """Report the result. A call that is retried may count once as a failure and once as a success.

        Many tools return their errors as text, so it is left to the output to say whether a `success` was one.
        """
        call, reasoning = self._call, self._reply.text if self._reply else ""
        id = history.call_id(self._reply, call)
        if failed:
            id += " failed"
        self._episode.after(call["name"], call["args"], output, False if failed else None, id, reasoning)

    def _repair(self, message: ToolMessage) -> str:
        """Say what is wrong with a call that LangGraph has refused. Empty for any other.

        The schema would turn back calls that run well: Pydantic coerces, and middleware adds tools and edits arguments.
        """
        name, tool = self._call["name"], self._request.tool
        sign = f"Error invoking tool '{name}'" if tool else f"{name} is not a valid tool"
        if message.status != "error" or sign not in message.text.replace("\\'", "'"):
            return ""
        tools = [convert_to_openai_tool(tool)] if tool else [each.name for each in self._request.runtime.tools]
        return self._provider.episode(self._episode.id, tools).before(name, self._call["args"])

    def _message_in(self, result: object) -> ToolMessage | None:
        """Find this call's message. A tool returns it, a command whose update holds it, or a list of either."""
        if isinstance(result, Command):
            result = history.messages_in(result.update, self._messages_key)
        if isinstance(result, list):
            return next(filter(None, map(self._message_in, result)), None)
        return result if isinstance(result, ToolMessage) and result.tool_call_id == self._call["id"] else None
