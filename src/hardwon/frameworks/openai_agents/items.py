"""The SDK's input items and tool outputs, as text."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any


def split_off_prompts(input: str | Sequence[Any]) -> tuple[Sequence[Any], list[str]]:
    """The history, and what the user has said since the agent last did anything."""
    if isinstance(input, str):
        return [], [input]
    new = list(takewhile(lambda item: _field(item, "role") in ("user", "system", "developer"), reversed(input)))
    prompts = [text_of(_field(item, "content")) for item in reversed(new) if _field(item, "role") == "user"]
    return input[: len(input) - len(new)], [prompt for prompt in prompts if isinstance(prompt, str) and prompt]


def text_of(content: object) -> object:
    """The text in a content block, or in a list of them. Anything else is returned as it is."""
    blocks = content if isinstance(content, list) else [content]
    texts = [_field(block, "text") for block in blocks if str(_field(block, "type")).endswith("text")]
    return "\n".join(map(str, texts)) if texts else content


def _field(item: object, name: str) -> object:
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)
