"""The form into which every message is translated, and from which `chat.py` makes steps.

It is OpenAI's chat message, with each call as a plain `id`, `name` and `arguments`. A result may also have `is_error`,
`exit_code` and `ran`, and any message a `timestamp`. A `content` of None means that the log left the text out.
"""

from collections.abc import Iterable
from typing import Any

from hardwon.hosts.claude_code.messages import text_of
from hardwon.transcripts.conversation import as_json, mapping, string

Message = dict[str, Any]

INSTRUCTING = ("system", "developer")
# Parts that hold no words of the conversation, and no call. A type that begins with one of these is meant.
WORDLESS = (
    *("image", "audio", "video", "file", "document", "blob", "uri", "binary", "media", "text-plain", "speech"),
    *("input_image", "input_audio", "input_file", "output_audio", "data", "source", "redacted", "compaction"),
)
_RETRY_NOTE = "\n\nFix the errors and try again."  # Pydantic AI's, in its spans and not in its messages


def call(id: str, name: str, arguments: object) -> Message:
    return {"id": id, "name": name, "arguments": arguments}


def listed_call(fields: Message) -> Message:
    """An entry of `tool_calls`, or a part that is a call, in anyone's spelling."""
    inner = mapping(fields.get("function")) or mapping(fields.get("custom")) or fields
    return call(
        string(fields, "call_id", "toolCallId", "tool_call_id", "id"),
        string(inner, "name", "toolName", "tool_name", "function_name", "function"),
        next((inner[key] for key in ("arguments", "input", "args") if key in inner), None),
    )


def calling(calls: Iterable[Message]) -> Message:
    return {"role": "assistant", "content": None, "tool_calls": list(calls)}


def result(id: str, name: str, output: object, *, failed: bool = False, ran: bool = True) -> Message:
    """Most libraries call any tool that did not raise a success, so only their word for failure is believed."""
    message = {"role": "tool", "tool_call_id": id, "name": name, "content": output_text(output)}
    return message | ({"is_error": True} if failed else {}) | ({} if ran else {"ran": False})


def whole_result(fields: Message) -> Message:
    """A message, or a block, that is itself one result."""
    content = fields.get("content", fields.get("output", fields.get("parts")))
    failure = fields.get("error")
    flag = fields.get("is_error", fields.get("isError"))
    # LangChain writes "success" for any tool that did not raise, so only its "error" says something.
    if not isinstance(flag, bool):
        flag = True if failure or fields.get("status") == "error" else None
    if failure and not content:
        content = mapping(failure).get("message", failure)
    return fields | {
        "role": "tool",
        "tool_call_id": string(fields, "tool_call_id", "toolCallId", "tool_use_id", "call_id"),
        "name": string(fields, "name", "function"),
        "content": content if is_content(content) else output_text(content),
        "is_error": flag,
    }


def output_text(output: object) -> str | None:
    """What a tool returned, as text."""
    if output is None or isinstance(output, str):
        return output and output.removesuffix(_RETRY_NOTE)
    return text_of(output) if is_content(output) else as_json(output)


def is_content(value: object) -> bool:
    """Whether this is a list of text and media, and not a tool's own data, which may have a `type` too."""
    return bool(value) and isinstance(value, list) and all(map(_is_block, value))


def _is_block(value: object) -> bool:
    fields = mapping(value)
    kind = string(fields, "type")
    if kind:
        return kind in ("text", "input_text", "output_text", "tool_reference") or kind.startswith(WORDLESS[:3])
    return list(fields) == ["text"]
