"""A tool's own return value. LangChain keeps only its `str` if `json` cannot write it, as with a Pydantic model."""

from functools import wraps
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest

_ENTRIES = ("invoke", "run", "arun")  # a tool that overrides one may change its own state there


class Returned:
    """Watches one call of a tool."""

    def __init__(self) -> None:
        self._value: object = None

    def watching(self, request: ToolCallRequest) -> ToolCallRequest:
        """The request, with a stand-in for its tool that has the tool itself do the work."""
        tool = request.tool
        if not tool or any(getattr(type(tool), name) is not getattr(BaseTool, name) for name in _ENTRIES):
            return request

        def keep(value: Any) -> Any:
            has_artifact = tool.response_format == "content_and_artifact" and isinstance(value, tuple) and value
            self._value = value[0] if has_artifact else value
            return value

        @wraps(tool._run)
        def run(*args: Any, **kwargs: Any) -> Any:
            return keep(tool._run(*args, **kwargs))

        @wraps(tool._arun)
        async def arun(*args: Any, **kwargs: Any) -> Any:
            return keep(await tool._arun(*args, **kwargs))

        stand_in = tool.model_copy()
        vars(stand_in).update(_run=run, _arun=arun)
        return request.override(tool=stand_in)

    def output(self, message: ToolMessage) -> object:
        """The value behind the message, if the message is only its `str`. Otherwise the message's content."""
        if isinstance(message.content, str):
            return self._value if self._value is not None and message.content == str(self._value) else message.content
        blocks = [{"type": "text", "text": each} if isinstance(each, str) else each for each in message.content]
        return [block for block in blocks if block.get("type") == "text"] or ""
