"""Pydantic AI's messages, as `all_messages_json` writes them."""

from collections.abc import Iterator

from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.dialects.neutral import WORDLESS, Message, calling, listed_call, result
from hardwon.transcripts.skips import Skip, unknown

# The framework's own words to the model. A retry that names no tool is about the reply's form.
_NOT_A_PERSONS = ("retry-", "instruction", "tool-availability", "capability-", "model-settings")


def is_message(fields: Message) -> bool:
    return fields.get("kind") in ("request", "response") and isinstance(fields.get("parts"), list)


def translate(fields: Message, skip: Skip) -> Iterator[Message]:
    for part in map(mapping, fields["parts"]):
        kind = string(part, "part_kind")
        if message := _part(kind.removeprefix("builtin-"), part):
            yield message | {"timestamp": part.get("timestamp") or fields.get("timestamp")}
        elif not kind.startswith((*WORDLESS, *_NOT_A_PERSONS)):
            skip("part", unknown(kind))


def _part(kind: str, part: Message) -> Message | None:
    content = part.get("content")
    match kind:
        case "system-prompt":
            return {"role": "system", "content": content}
        case "user-prompt":
            texts = (each if isinstance(each, str) else string(mapping(each), "content") for each in _listed(content))
            return {"role": "user", "content": "\n".join(filter(None, texts))}
        case "text":
            return {"role": "assistant", "content": content}
        case "thinking":
            return {"role": "assistant", "content": None, "reasoning_content": content}
        case "tool-call":
            return calling([listed_call(part)])
        case "tool-return" | "retry-prompt" if name := string(part, "tool_name"):
            outcome = part.get("outcome")
            failed = kind == "retry-prompt" or outcome in ("failed", "retried")
            ran = outcome not in ("denied", "interrupted", "skipped")
            return result(string(part, "tool_call_id"), name, content, failed=failed, ran=ran)
    return None


def _listed(content: object) -> list[object]:
    return content if isinstance(content, list) else [content]
