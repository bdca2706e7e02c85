"""LangChain's messages, as `messages_to_dict`, `dumpd`, `dumps` and `model_dump` write them, and its pairs."""

from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.dialects.neutral import Message

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "function", "chat": ""}


def with_role(value: object) -> Message | None:
    """The message with a role, as other libraries write one. None if it is not LangChain's."""
    match value:
        case {"lc": _, "id": [*_, str(kind)], "kwargs": fields} | {"type": str(kind), "data": fields}:
            return _of_kind(kind, mapping(fields))
        case {"type": str(kind)} if "role" not in mapping(value) or kind == "chat":
            return _of_kind(kind, mapping(value))
        case ["human" | "user" | "ai" | "assistant" | "system" as kind, str(content)]:
            return {"role": _ROLES.get(kind, kind), "content": content}
    return None


def _of_kind(kind: str, fields: Message) -> Message | None:
    """`kind` is a message's type, such as `ai`, or its class, such as `AIMessageChunk`."""
    role = _ROLES.get(kind.lower().removesuffix("chunk").removesuffix("message"))
    return None if role is None or "content" not in fields else fields | {"role": role or string(fields, "role")}
