"""For a LangGraph graph that is built by hand."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from langchain.agents.middleware import ModelResponse
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest

from hardwon.api.memory import Memory
from hardwon.core.errors import InvalidInputError
from hardwon.frameworks.episode import MemoryProvider
from hardwon.frameworks.langchain.history import unstamped
from hardwon.frameworks.langchain.model_call import ModelCall
from hardwon.frameworks.langchain.tool_call import AsyncHandler, Handler, Result, ToolCall

Model = Runnable[LanguageModelInput, AIMessage]
Tools = Sequence[BaseTool | Callable[..., Any]]


def follow(model: Model, tools: Tools, memory: Memory | None = None, **options: Any) -> tuple[Model, ToolNode]:
    """The model and the `ToolNode` to build the graph with. `options` are `ToolNode`'s.

    Bind the tools to the model first, and put any prompt template in front of the model that is returned.
    """
    if not isinstance(model, Runnable):
        raise InvalidInputError(f"`follow` takes a chat model with its tools bound, not {type(model).__name__}.")
    if options.keys() & {"wrap_tool_call", "awrap_tool_call"}:
        raise InvalidInputError("A ToolNode takes one wrapper. Call HardwonMiddleware's `wrap_tool_call` from yours.")
    provider = MemoryProvider(memory)
    return _advised(model, provider), _FollowedToolNode(tools, provider, **options)


def _advised(model: Model, provider: MemoryProvider) -> Model:
    def invoke(input: LanguageModelInput, config: RunnableConfig, **options: Any) -> Any:
        messages = _as_messages(input)

        def ask(added: list[Any]) -> ModelResponse[Any]:
            return ModelResponse([model.invoke([*unstamped(messages), *added], config, **options)])

        return ModelCall(provider, messages).run(ask).result[0]

    async def ainvoke(input: LanguageModelInput, config: RunnableConfig, **options: Any) -> Any:
        messages = _as_messages(input)

        async def ask(added: list[Any]) -> ModelResponse[Any]:
            return ModelResponse([await model.ainvoke([*unstamped(messages), *added], config, **options)])

        return (await ModelCall(provider, messages).arun(ask)).result[0]

    return RunnableLambda(invoke, ainvoke, name="hardwon")


def _as_messages(input: LanguageModelInput) -> list[BaseMessage]:
    if isinstance(input, dict):
        raise InvalidInputError("The model from `follow` takes messages. Put the prompt template in front of it.")
    return convert_to_messages([input] if isinstance(input, str) else input)


class _Unhandled(GraphBubbleUp):
    """Carries a tool's exception past ToolNode's handling of a wrapper's, which ignores the types it was told of."""


class _FollowedToolNode(ToolNode):
    def __init__(self, tools: Tools, provider: MemoryProvider, messages_key: str = "messages", **options: Any) -> None:
        def wrap(request: ToolCallRequest, handler: Handler) -> Result:
            with _carrying():
                return ToolCall(provider, request, messages_key).run(handler)

        async def awrap(request: ToolCallRequest, handler: AsyncHandler) -> Result:
            with _carrying():
                return await ToolCall(provider, request, messages_key).arun(handler)

        super().__init__(tools, messages_key=messages_key, wrap_tool_call=wrap, awrap_tool_call=awrap, **options)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        try:
            return super().invoke(input, config, **options)
        except _Unhandled as carrier:
            error = carrier.args[0]
        raise error

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        try:
            return await super().ainvoke(input, config, **options)
        except _Unhandled as carrier:
            error = carrier.args[0]
        raise error


@contextmanager
def _carrying() -> Iterator[None]:
    try:
        yield
    except GraphBubbleUp:
        raise
    except Exception as error:
        raise _Unhandled(error) from None
