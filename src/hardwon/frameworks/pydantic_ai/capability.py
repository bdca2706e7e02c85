"""The hooks. Each run gets a copy, so one capability serves any number of runs at once."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

from pydantic_ai import (
    CallToolsNode,
    DeferredToolRequests,
    DeferredToolResults,
    RunContext,
    ToolDefinition,
    ToolDenied,
    exceptions,
)
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, HandleDeferredToolCalls
from pydantic_ai.messages import ModelRequest, ToolCallPart
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.output import OutputContext, PendingModelResponse
from pydantic_graph import End

from hardwon.api.asking import not_approved
from hardwon.api.memory import Memory
from hardwon.core.step import Advice
from hardwon.frameworks.episode import off_loop, shielded
from hardwon.frameworks.pydantic_ai import deferring
from hardwon.frameworks.pydantic_ai.exchange import Exchange, received
from hardwon.frameworks.requests import ContextChoice, Request, Requests, TenantChoice

_QUESTION = "hardwon"  # its key in a deferred call's metadata
_NOT_FAILURES = (
    *(exceptions.ApprovalRequired, exceptions.CallDeferred),
    *(exceptions.SkipToolExecution, exceptions.RunCancelled),
)
# An outage or a mistake in the set-up says nothing about the lessons that were shown.
_NOT_THE_AGENTS = (
    *(exceptions.ModelAPIError, exceptions.FallbackExceptionGroup),
    *(exceptions.ConcurrencyLimitExceeded, exceptions.UserError),
)


class HardwonCapability(AbstractCapability[Any]):
    """Learns from the agent's runs and advises them. Runs with the same `conversation_id` are one to hardwon."""

    id = "hardwon"  # so that of several, only the last is used

    def __init__(
        self,
        memory: Memory | None = None,
        *,
        tenant: TenantChoice = None,
        context: ContextChoice = None,
        ask: bool = True,
    ) -> None:
        """`tenant` and `context` are values, or functions of the `RunContext`.

        A gate that asks defers the call for approval. In a run that cannot take that, or with `ask=False`, it denies.
        """
        self._requests = Requests(memory, tenant, context)
        self._ask = ask
        self._run = ""
        self._reported: set[str] = set()

    @classmethod
    def combine(cls, capabilities: Sequence[AbstractCapability[Any]]) -> AbstractCapability[Any]:
        return capabilities[-1]

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        own = copy(self)
        own._reported = set()
        return own

    async def wrap_run(self, ctx: RunContext[Any], *, handler: Any) -> Any:
        with self._request(ctx).claiming(_conversation(ctx)) as self._run:
            return await handler()

    def get_ordering(self) -> CapabilityOrdering:
        """Go innermost, so that advice follows what other capabilities add, and gates see the final arguments."""
        return CapabilityOrdering(position="innermost")

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        with shielded():
            # A request that ends in a response resumes it, and can take nothing more.
            if isinstance(request_context.messages[-1], ModelRequest) and (
                advice := await off_loop(self._exchange(ctx).advice, request_context.model_request_parameters)
            ):
                messages = [*request_context.messages, ModelRequest.user_text_prompt(advice)]
                return replace(request_context, messages=messages)
        return request_context

    async def after_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        if tool_def.kind == "external":  # the application runs it, so this is the last hook that it meets
            await self._admit(ctx, call, received(call, tool_def, args), can_ask=False)
        return args

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any], handler: Any
    ) -> Any:
        given = received(call, tool_def, args)  # now, since the tool may change them
        try:
            result = await handler(args)
        except _NOT_FAILURES:
            raise
        except Exception as error:
            await self._report(ctx, call, given, error)
            raise
        await self._report(ctx, call, given, result)
        return result

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        await self._admit(ctx, call, received(call, tool_def, args), self._ask and self._can_ask(ctx))
        return args

    async def handle_deferred_tool_calls(
        self, ctx: RunContext[Any], *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        """Refuse the calls that a gate has deferred and no handler has answered, if the run cannot end with them."""
        last = deferring.handlers(ctx)[-1:]
        is_still_to_be_asked = any(isinstance(each, HandleDeferredToolCalls) for each in last)
        if is_still_to_be_asked or deferring.ends_with_requests(ctx):
            return None
        ours = [id for id, metadata in requests.metadata.items() if _QUESTION in metadata]
        return DeferredToolResults(approvals={id: ToolDenied(not_approved()) for id in ours})

    async def before_output_process(self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any) -> Any:
        """Check a call of an output function, which does work as a tool does and meets none of a tool's hooks."""
        call = output_context.tool_call if output_context.has_function else None
        if call and not ctx.partial_output:
            advice = await self._screen(ctx, call, received(call, output_context.tool_def, output), False)
            if advice.text:
                raise exceptions.ModelRetry(advice.text)
        return output

    async def after_node_run(self, ctx: RunContext[Any], *, node: Any, result: Any) -> Any:
        if not isinstance(result, End) or isinstance(result.data.output, DeferredToolRequests | PendingModelResponse):
            return result
        with shielded():
            # `run_stream` ends in another kind of node, and has by then handed its answer to the caller.
            can_go_on = isinstance(node, CallToolsNode) and _has_requests_left(ctx)
            if reason := await off_loop(self._exchange(ctx).finish, can_go_on):
                ctx.enqueue(reason)  # unlike `ModelRetry`, this does not spend the agent's retries
        return result

    async def on_run_error(self, ctx: RunContext[Any], *, error: BaseException) -> Any:
        if isinstance(error, Exception) and not isinstance(error, (*_NOT_FAILURES, *_NOT_THE_AGENTS)):
            with shielded():
                await off_loop(self._exchange(ctx).episode.finish, success=False)
        raise error

    async def _admit(self, ctx: RunContext[Any], call: ToolCallPart, args: Mapping[str, Any], can_ask: bool) -> None:
        advice = await self._screen(ctx, call, args, can_ask)
        if advice.text:
            raise exceptions.ToolFailed(advice.text)
        if advice.question:
            raise exceptions.ApprovalRequired({_QUESTION: advice.question})

    async def _screen(self, ctx: RunContext[Any], call: ToolCallPart, args: Mapping[str, Any], can_ask: bool) -> Advice:
        with shielded():
            return await off_loop(self._exchange(ctx).screen, call, args, can_ask)
        return Advice()

    def _can_ask(self, ctx: RunContext[Any]) -> bool:
        with shielded():
            others = [each for each in deferring.handlers(ctx) if not isinstance(each, HardwonCapability)]
            return bool(others) or deferring.ends_with_requests(ctx)
        return False

    async def _report(self, ctx: RunContext[Any], call: ToolCallPart, args: Mapping[str, Any], result: object) -> None:
        with shielded():
            await off_loop(self._exchange(ctx).report, call, args, result)

    def _exchange(self, ctx: RunContext[Any]) -> Exchange:
        return Exchange(self._request(ctx), ctx, self._run or _conversation(ctx), self._reported)

    def _request(self, ctx: RunContext[Any]) -> Request:
        return self._requests.of(ctx, getattr(ctx.model, "model_name", ""))


def _conversation(ctx: RunContext[Any]) -> str:
    return ctx.conversation_id or ctx.run_id or ""


def _has_requests_left(ctx: RunContext[Any]) -> bool:
    limit = ctx.usage_limits.request_limit if ctx.usage_limits else None
    return limit is None or ctx.usage.requests < limit
