"""A call's arguments as its tool will get them. LangChain converts them inside the tool, after the last hook."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel

from hardwon.frameworks.episode import shielded
from hardwon.guard.arguments import as_declared, as_served, as_validated


def received(tool: BaseTool | None, written: Mapping[str, Any]) -> Mapping[str, Any]:
    args = written
    with shielded():
        if tool:
            convert = as_served if isinstance(tool.args_schema, dict) else as_declared
            args = convert(written, convert_to_openai_tool(tool)["function"].get("parameters"))
            args = as_validated(args, _validated(tool, written))
    return args


def _validated(tool: BaseTool, written: Mapping[str, Any]) -> BaseModel | None:
    """The first schema has the validators. The second does without the arguments that LangGraph has yet to inject."""
    for schema in (tool.args_schema, tool.tool_call_schema):
        if isinstance(schema, type) and issubclass(schema, BaseModel):
            with suppress(Exception):  # if the call is at fault, the tool will say so
                return schema.model_validate(deepcopy(written))
    return None
