"""The items of OpenAI's Responses API that have a type in place of a role."""

from hardwon.hosts.claude_code.messages import text_of
from hardwon.transcripts.conversation import string
from hardwon.transcripts.dialects.neutral import Message, calling, listed_call, result

TYPES = (
    "function_call",
    "function_call_output",
    "custom_tool_call",
    "custom_tool_call_output",
    "mcp_call",
    "reasoning",
)


def translate(item: Message) -> list[Message]:
    if item["type"] == "reasoning":
        return [{"role": "assistant", "content": None, "reasoning_content": text_of(item.get("summary"))}]
    if item["type"].endswith("_output"):
        return [item | result(string(item, "call_id"), string(item, "name"), item.get("output"))]
    made = listed_call(item)
    if item["type"] != "mcp_call":
        return [calling([made])]
    failure = item.get("error")
    return [calling([made]), result(made["id"], made["name"], failure or item.get("output"), failed=bool(failure))]
