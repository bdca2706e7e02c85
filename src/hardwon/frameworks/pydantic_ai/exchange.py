"""The model's latest response and what has been sent back to it, translated."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_ai import RunContext, ToolDefinition, ToolReturn, exceptions
from pydantic_ai.messages import (
    ModelResponse,
    TextContent,
    ToolCallPart,
    ToolReturnPart,
    UserContent,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters

from hardwon.core.step import Advice, read_arguments
from hardwon.frameworks.episode import shielded
from hardwon.frameworks.requests import Request
from hardwon.guard.arguments import as_declared, as_served, as_validated, fields_of
from hardwon.recall.wording import without_ours
from hardwon.text.words import fingerprint

_INVALID = ("validation_error", "unknown_tool")
_WORKED = {"success": None, "failed": False, "retried": False}  # a tool may also return its error as text


class Exchange:
    """Reports the latest exchange. Make it on the event loop; call its methods, which use the store, off it."""

    def __init__(self, request: Request, ctx: RunContext[Any], run: str, reported: set[str]) -> None:
        """`reported` has the ids of the calls whose results the run has reported, to spare the store a second look."""
        self._request = request
        self._reported = reported
        self._ctx = ctx
        self.episode = request.episode(run)
        self._response: ModelResponse | None = None
        self._sent: list[object] = []
        for message in reversed(ctx.messages):
            if isinstance(message, ModelResponse):
                self._response = message
                break
            self._sent[:0] = message.parts
        self._words = (self._response.text or "") if self._response else ""
        # Prefixes every id. It is the same in a replay, and differs where a provider numbers each reply's calls from 0.
        self._id = self._response.timestamp.isoformat() if self._response else ctx.run_id or ""

    def advice(self, offered: ModelRequestParameters) -> str:
        """Take in what no tool hook has seen, and return what to add to the request."""
        repairs = [self._take_in(part, offered) for part in self._sent if isinstance(part, ToolReturnPart)]
        prompts = self._prompts()
        if prompts and not self._response:
            self.episode.restarted()
        for prompt in prompts:
            self.episode.heard(prompt, f"{self._id} {prompt}")
        return "\n".join(filter(None, [*repairs, self.episode.advice(f"{self._id} {fingerprint(str(prompts))}")]))

    def screen(self, call: ToolCallPart, args: Mapping[str, Any], can_ask: bool) -> Advice:
        if self._ctx.tool_call_approved:
            return Advice(self.episode.before(call.tool_name, args, self._call_id(call), approved=True))
        return self.episode.screen(call.tool_name, args, self._call_id(call), can_ask)

    def report(self, call: ToolCallPart, args: Mapping[str, Any], result: object) -> None:
        worked = None
        match result:
            case exceptions.ToolRetryError():
                result = result.tool_retry
            case exceptions.ToolFailedError():
                result = result.tool_failed
            case exceptions.ModelRetry(message=message) | exceptions.ToolFailed(message=message):
                result, worked = message, False
            case ToolReturn(return_value=value):
                result = value
        if isinstance(result, ToolReturnPart):
            worked = _WORKED[result.outcome]
            result = result.model_response_str(wrap_if_error=False)
        is_our_refusal = worked is False and result and not without_ours(str(result)).strip()
        if not is_our_refusal and self._call_id(call) not in self._reported:
            self.episode.after(call.tool_name, args, result, worked, self._call_id(call), self._words)
            self._reported.add(self._call_id(call))

    def finish(self, can_go_on: bool) -> str:
        return self.episode.finish(self._words, can_go_on=can_go_on)

    def _take_in(self, part: ToolReturnPart, offered: ModelRequestParameters) -> str:
        """Report a result that is about to be sent, and return the repair for an invalid call.

        Invalid, denied and deferred calls meet no tool hook. The others have been reported, and count once.
        """
        calls = self._response.tool_calls if self._response else []
        call = next((each for each in calls if each.tool_call_id == part.tool_call_id), None)
        if not call or any(tool.name == call.tool_name for tool in offered.output_tools):
            return ""
        args = received(call, next((each for each in offered.function_tools if each.name == call.tool_name), None))
        if part.retry and part.retry.cause in _INVALID:
            # Schemas only word what the framework has refused: it coerces much that they would not allow.
            strict = self._request.episode(self.episode.id, [*offered.function_tools, *offered.output_tools])
            if repair := strict.repair(call.tool_name, args, self._call_id(call)):
                return repair
        if part.outcome in _WORKED:
            self.report(call, args, part)
        else:
            self.episode.turned_back(call.tool_name, args, part.model_response_str(), self._call_id(call))
        return ""

    def _prompts(self) -> list[str]:
        """The user's words, which only a run's first request holds. Later prompts are from tools and capabilities."""
        if self._ctx.run_step > 1:
            return []
        if self._ctx.prompt is not None:
            return [_text(self._ctx.prompt)]
        if any(isinstance(part, ToolReturnPart) for part in self._sent):
            return []
        return [_text(part.content) for part in self._sent if isinstance(part, UserPromptPart)]

    def _call_id(self, call: ToolCallPart) -> str:
        return f"{self._id} {call.tool_call_id}"


def received(call: ToolCallPart, tool: ToolDefinition | None, validated: object = None) -> Mapping[str, Any]:
    """The arguments as the tool gets them, by the names in its schema."""
    args = read_arguments(call.args) if isinstance(call.args, str) else call.args or {}
    schema = tool.parameters_json_schema if tool else {}
    with shielded():
        given = as_validated(as_declared(args, schema), _unwrapped(validated, schema.get("properties", {})))
        # A tool that has only a schema, such as an MCP server's, passes validation with its values as they were.
        return dict(given if validated is None else as_served(given, schema))
    return args


def _unwrapped(validated: object, declared: Mapping[str, Any]) -> object:
    """If a function's only parameter is a record, the schema has that record's fields in its place."""
    if isinstance(validated, dict) and len(validated) == 1:
        ((name, value),) = validated.items()
        if name not in declared or (fields_of(value) and fields_of(value).keys() >= declared.keys()):
            return value
    return validated


def _text(content: str | Sequence[UserContent]) -> str:
    items = [content] if isinstance(content, str) else content
    return "\n".join(
        each if isinstance(each, str) else each.content for each in items if isinstance(each, str | TextContent)
    )
