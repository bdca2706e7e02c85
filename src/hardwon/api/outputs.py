"""A tool's result as text. What has structure becomes JSON, so that a check can read its fields."""

import json
from collections.abc import Mapping, Set
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any

from hardwon.core.plain_values import dumped

_TEXT_BLOCKS = ("text", "input_text", "output_text")


def as_text(output: object) -> str:
    if isinstance(output, BaseException):
        return f"{type(output).__name__}: {output}"
    if isinstance(output, bytes):
        return output.decode(errors="replace")
    if output is None or isinstance(output, str):
        return output or ""
    if texts := _texts_of_blocks(output):
        return _joined(texts)
    plain = output if isinstance(output, dict | list | tuple | int | float) else _plain(output)
    if isinstance(plain, str):
        return plain
    try:
        return json.dumps(plain, default=_plain, ensure_ascii=False, skipkeys=True)
    except (ValueError, RecursionError):  # it contains itself
        return str(output)


def _plain(value: Any) -> object:
    """Turn a value into one that JSON has, one level deep. An iterator is left unread, since the agent needs it."""
    if (fields := dumped(value)) is not value:
        return fields
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return list(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Decimal):
        return float(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _texts_of_blocks(output: object) -> list[str]:
    """The texts of a content block, or of a list of them, as MCP and the models' APIs have them."""
    blocks = output if isinstance(output, list) else [output]
    kinds = [_field(block, "type") for block in blocks]
    if not all(isinstance(kind, str) for kind in kinds):
        return []
    texts = [_field(block, "text") for block, kind in zip(blocks, kinds, strict=True) if kind in _TEXT_BLOCKS]
    return [text for text in texts if isinstance(text, str)]


def _joined(texts: list[str]) -> str:
    """Join the blocks. An MCP server sends a list of records as one block for each."""
    if len(texts) > 1 and all(text.lstrip().startswith("{") for text in texts):
        try:
            return json.dumps([json.loads(text) for text in texts], ensure_ascii=False)
        except (ValueError, RecursionError):
            pass
    return "\n".join(texts)


def _field(block: object, name: str) -> object:
    return block.get(name) if isinstance(block, Mapping) else getattr(block, name, None)
