"""Tells each message's dialect by its shape, since one list may mix them, and translates it."""

from collections.abc import Iterable, Iterator

from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.dialects import langchain, parts, pydantic_ai, responses, vercel
from hardwon.transcripts.dialects.neutral import INSTRUCTING, Message, listed_call, whole_result
from hardwon.transcripts.skips import Skip, unknown

_ROLES = (*INSTRUCTING, "user", "assistant", "tool", "function", "exit")
_BODY_KEYS = ("content", "parts", "tool_calls", "toolCalls", "function_call", "toolInvocations", "refusal")


def is_message(value: object) -> bool:
    fields = langchain.with_role(value) or mapping(value)
    return (
        fields.get("role") in _ROLES
        or fields.get("type") in responses.TYPES
        or pydantic_ai.is_message(fields)
        or _is_a_response(fields)
    )


def translated(messages: Iterable[object], skip: Skip) -> Iterator[Message]:
    for value in messages:
        fields = langchain.with_role(value) or mapping(value)
        if fields.get("role") in _ROLES:
            yield from _dated(_with_a_role(fields, skip), fields)
        elif fields.get("type") in responses.TYPES:
            yield from _dated(responses.translate(fields), fields)
        elif pydantic_ai.is_message(fields):
            yield from pydantic_ai.translate(fields, skip)
        elif _is_a_response(fields):
            yield from _dated(translated(fields["output"], skip), fields)
        else:
            skip("message", unknown(string(fields, "role", "type") or ", ".join(fields) or type(value).__name__))


def _is_a_response(fields: Message) -> bool:
    return fields.get("object") == "response" and isinstance(fields.get("output"), list)


def _dated(messages: Iterable[Message], source: Message) -> Iterable[Message]:
    at = source.get("timestamp") or source.get("created_at") or source.get("createdAt")
    at = at or mapping(source.get("extra")).get("timestamp")
    return (message | {"timestamp": at} for message in messages) if at else messages


def _with_a_role(fields: Message, skip: Skip) -> Iterable[Message]:
    role, content = fields["role"], fields.get("content")
    body = fields["parts"] if fields.get("parts") and isinstance(fields["parts"], list) else content
    if role in ("tool", "function") and not _holds_results(body):
        return [whole_result(fields)]
    if len(fields) > 1 and fields.keys().isdisjoint(_BODY_KEYS):
        skip("message", "with text in no known field")
    if role == "assistant":
        fields = _with_its_calls(fields)
        if body is content and isinstance(invocations := fields.get("toolInvocations"), list):
            body = vercel.parts_of_invocations(invocations, string(fields, "content"))
    if not isinstance(body, list | dict):
        return [fields]
    own = {key: value for key, value in fields.items() if key not in ("parts", "toolInvocations")}
    return parts.split(own, body if isinstance(body, list) else [body], skip)


def _with_its_calls(fields: Message) -> Message:
    provided = mapping(fields.get("additional_kwargs"))  # LangChain's copy of what the provider sent
    lists = (fields.get(key) for key in ("tool_calls", "toolCalls", "invalid_tool_calls"))
    calls = [each for listed in lists if isinstance(listed, list) for each in listed]
    if not calls and isinstance(provided.get("tool_calls"), list):
        calls = provided["tool_calls"]
    calls = calls or [fields.get("function_call") or provided.get("function_call")]
    return fields | {
        "tool_calls": [listed_call(each) for each in calls if each and isinstance(each, dict)],
        "reasoning_content": string(fields, "reasoning_content", "reasoning") or string(provided, "reasoning_content"),
    }


def _holds_results(body: object) -> bool:
    """Whether a message in the tool's role is a list of results, and not itself one."""
    if not isinstance(body, list) or not body:
        return False
    kinds = {string(mapping(part), "type") for part in body}
    return kinds <= {"tool-result", "tool_result", "tool_call_response", "tool-approval-response"}
