"""Whether a run can put a call to a person. Deferring one in a run that cannot would end it with an exception."""

from typing import Any

from pydantic_ai import DeferredToolRequests, RunContext
from pydantic_ai.capabilities import AbstractCapability


def ends_with_requests(ctx: RunContext[Any]) -> bool:
    """Whether `DeferredToolRequests` is among the run's output types."""
    try:  # a run may have other types than its agent, and nothing public gives those
        return bool(ctx._output_submitter.ctx.deps.output_schema.allows_deferred_tools)  # type: ignore[union-attr]
    except AttributeError:
        types = ctx.agent.output_type if ctx.agent else ()
        return isinstance(types, list | tuple) and DeferredToolRequests in types


def handlers(ctx: RunContext[Any]) -> list[AbstractCapability[Any]]:
    """The capabilities that may answer deferred calls within the run, in the order in which they are asked."""
    found: list[AbstractCapability[Any]] = []
    if ctx.root_capability:
        ctx.root_capability.apply(found.append)
    inherited = AbstractCapability.handle_deferred_tool_calls
    return [each for each in found if type(each).handle_deferred_tool_calls is not inherited]
