"""The parts in which Vercel's AI SDK writes a tool's call and result, from version 4 on."""

from itertools import groupby

from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.dialects.neutral import Message, call, listed_call, result

NEXT_ROUND = "step-start"
WORDLESS = (NEXT_ROUND, "tool-approval-")


def model_result(part: Message) -> Message:
    """A result as the model is sent it."""
    id, name = string(part, "toolCallId"), string(part, "toolName")
    output = mapping(part.get("output"))
    if not (kind := string(output, "type")):
        return result(id, name, part.get("result", part.get("output")), failed=part.get("isError") is True)
    value = output.get("value", output.get("reason"))
    return result(id, name, value, failed=kind.startswith("error"), ran=kind != "execution-denied")


def shown_call(kind: str, part: Message) -> list[Message]:
    """The call in a part of a UI message, and its result if it has one yet. Empty for any other part."""
    if kind == "tool-invocation" and "toolInvocation" in part:
        part = mapping(part["toolInvocation"])
        made = listed_call(part)
    elif (kind == "dynamic-tool" or kind.startswith("tool-")) and "state" in part:
        name = string(part, "toolName") or kind.removeprefix("tool-")
        made = call(string(part, "toolCallId"), name, part.get("input", part.get("rawInput")))
    else:
        return []
    state = part.get("state")
    if state not in ("result", "output-available", "output-error", "output-denied"):
        return [made]
    output = next((part[key] for key in ("errorText", "output", "result") if part.get(key) is not None), "")
    return [
        made,
        result(made["id"], made["name"], output, failed=state == "output-error", ran=state != "output-denied"),
    ]


def parts_of_invocations(invocations: list[object], text: str) -> list[Message]:
    """Before version 4.2, a UI message had no parts: only its calls, and the text that came last."""
    parts: list[Message] = []
    for _, of_a_round in groupby(map(mapping, invocations), lambda each: each.get("step")):
        parts += [{"type": NEXT_ROUND}, *({"type": "tool-invocation", "toolInvocation": each} for each in of_a_round)]
    return [*parts, {"type": "text", "text": text}] if text else parts
