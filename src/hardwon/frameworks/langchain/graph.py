"""For a LangGraph graph that is built by hand."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain.agents.middleware import ModelResponse
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime

from hardwon.api.memory import Memory
from hardwon.core.errors import InvalidInputError
from hardwon.frameworks.langchain.history import name_of, runtime, unstamped
from hardwon.frameworks.langchain.model_call import ModelCall
from hardwon.frameworks.langchain.tool_call import AsyncHandler, Handler, Result, ToolCall, aadmit, admit
from hardwon.frameworks.requests import ContextChoice, Requests, TenantChoice

Model = Runnable[LanguageModelInput, AIMessage]
Tools = Sequence[BaseTool | Callable[..., Any]]

_ADMITTED: ContextVar[Sequence[ToolCall]] = ContextVar("hardwon_admitted")  # the calls that the node is running


def follow(
    model: Model,
    tools: Tools,
    memory: Memory | None = None,
    *,
    tenant: TenantChoice = None,
    context: ContextChoice = None,
    ask: bool = True,
    **options: Any,
) -> tuple[Model, ToolNode]:
    """The model and the `ToolNode` to build the graph with. `options` are `ToolNode`'s.

    Bind the tools to the model first, and put any prompt template in front of the model that is returned.
    `tenant`, `context` and `ask` are as for `HardwonMiddleware`.
    """
    if not isinstance(model, Runnable):
        raise InvalidInputError(f"`follow` takes a chat model with its tools bound, not {type(model).__name__}.")
    if options.keys() & {"wrap_tool_call", "awrap_tool_call"}:
        raise InvalidInputError("A ToolNode takes one wrapper. Call HardwonMiddleware's `wrap_tool_call` from yours.")
    requests = Requests(memory, tenant, context)
    return _advised(model, requests), _FollowedToolNode(tools, requests, ask, **options)


def _advised(model: Model, requests: Requests) -> Model:
    name = name_of(model)

    def invoke(input: LanguageModelInput, config: RunnableConfig, **options: Any) -> Any:
        messages = _as_messages(input)

        def ask(added: list[Any]) -> ModelResponse[Any]:
            return ModelResponse([model.invoke([*unstamped(messages), *added], config, **options)])

        return ModelCall(requests.of(runtime(), name), messages).run(ask).result[0]

    async def ainvoke(input: LanguageModelInput, config: RunnableConfig, **options: Any) -> Any:
        messages = _as_messages(input)

        async def ask(added: list[Any]) -> ModelResponse[Any]:
            return ModelResponse([await model.ainvoke([*unstamped(messages), *added], config, **options)])

        return (await ModelCall(requests.of(runtime(), name), messages).arun(ask)).result[0]

    return RunnableLambda(invoke, ainvoke, name="hardwon")


def _as_messages(input: LanguageModelInput) -> list[BaseMessage]:
    if isinstance(input, dict):
        raise InvalidInputError("The model from `follow` takes messages. Put the prompt template in front of it.")
    return convert_to_messages([input] if isinstance(input, str) else input)


class _Unhandled(GraphBubbleUp):
    """Carries a tool's exception past ToolNode's handling of a wrapper's, which ignores the types it was told of."""


class _FollowedToolNode(ToolNode):
    def __init__(
        self, tools: Tools, requests: Requests, ask: bool, messages_key: str = "messages", **options: Any
    ) -> None:
        def wrap(request: ToolCallRequest, handler: Handler) -> Result:
            with _carrying():
                return _admitted(request).run(request, handler)

        async def awrap(request: ToolCallRequest, handler: AsyncHandler) -> Result:
            with _carrying():
                return await _admitted(request).arun(request, handler)

        super().__init__(tools, messages_key=messages_key, wrap_tool_call=wrap, awrap_tool_call=awrap, **options)
        self._requests = requests
        self._ask = ask

    # A node's calls share its interrupts, which are matched to their answers by order, and it starts again when it
    # resumes. So they are all checked here, before any runs. The wrapper would see each in a thread of its own.

    def _func(self, input: Any, config: RunnableConfig, runtime: Runtime) -> Any:
        with self._checking(input, config) as calls:
            admit(calls, self._ask)
            return super()._func(input, config, runtime)

    async def _afunc(self, input: Any, config: RunnableConfig, runtime: Runtime) -> Any:
        with self._checking(input, config) as calls:
            await aadmit(calls, self._ask)
            return await super()._afunc(input, config, runtime)

    @contextmanager
    def _checking(self, input: Any, config: RunnableConfig) -> Iterator[list[ToolCall]]:
        state = self._extract_state(input, config)
        calls = [
            ToolCall(self._requests, call, self.tools_by_name.get(call["name"]), state, self._messages_key)
            for call in self._parse_input(input)[0]
        ]
        token = _ADMITTED.set(calls)
        try:
            yield calls
        finally:
            _ADMITTED.reset(token)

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


def _admitted(request: ToolCallRequest) -> ToolCall:
    return next(each for each in _ADMITTED.get() if each.call is request.tool_call)


@contextmanager
def _carrying() -> Iterator[None]:
    try:
        yield
    except GraphBubbleUp:
        raise
    except Exception as error:
        raise _Unhandled(error) from None
