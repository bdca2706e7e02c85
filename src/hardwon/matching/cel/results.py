"""A tool's output as a value. A log seldom has it as the JSON that a live run reports."""

import json
import re
from contextlib import suppress
from typing import Any

from hardwon.core.json_limits import usable

_MAX_PYTHON = 100_000  # characters. A syntax tree takes hundreds of times the memory of its text
_ESCAPE = r"\\[\\'nrtxuU]"
_LITERALS = rf"""(?:'(?:[^'\\]|{_ESCAPE})*+'|"(?:[^"\\]|{_ESCAPE})*+"|[-+\d.e,: ()\[\]{{}}]|True|False|None)*+"""


def parsed(output: str) -> Any:
    """Give the value that the text stands for, or else the text."""
    with suppress(ValueError, RecursionError):
        return usable(json.loads(output), output)
    if output.startswith(("{", "[")):
        for as_json in (_from_records, _from_python):
            with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
                return usable(json.loads(text := as_json(output)), text)
    return output


def _from_records(output: str) -> str:
    """An MCP server sends a list as a block for each record. No JSON text has a line break inside a string."""
    if not output.startswith("{"):
        raise ValueError("not records")
    return "[" + output.replace("}\n{", "},{") + "]"


def _from_python(output: str) -> str:
    """The OpenAI Agents SDK logs the `str` of a dict or a list."""
    from ast import literal_eval

    if len(output) > _MAX_PYTHON or not re.fullmatch(_LITERALS, output):  # its parser prints warnings about other text
        raise ValueError("not the text of a value")
    return json.dumps(literal_eval(output))
