"""Calls that cannot be run as they are: what is wrong with one, and the nearest valid choice."""

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from hardwon.core.errors import InvalidInputError
from hardwon.core.step import UNPARSED, Step, Tools
from hardwon.sanitize.storable import redact_and_clip
from hardwon.text.words import code_span

if TYPE_CHECKING:
    from jsonschema import ValidationError

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")
_MAX_PROBLEMS = 3
_UNKNOWN_TOOL = (
    "no such tool",
    "unknown tool",
    "is not a valid tool",
    "tool not found",
    "call unavailable tool",
    "unsupported call: ",
    "unsupported custom tool call: ",
)
_BAD_ARGUMENTS = (
    "inputvalidationerror",
    "input validation error",
    "invalid arguments for tool",
    "called with invalid arguments",
    "invalid input for tool",
    "params must ",
    "params/",
    "failed to parse function arguments",
)


def read_tools(tools: Iterable[Any] | Mapping[str, Any]) -> Tools:
    """Read tools from definitions as OpenAI, Anthropic or MCP give them, from names, or from a mapping of schemas."""
    if isinstance(tools, Tools):
        return tools
    found = definitions_of(tools)
    schemas: dict[str, Mapping[str, Any]] = {
        name: next((fields[key] for key in _SCHEMA_KEYS if isinstance(fields.get(key), Mapping)), {})
        for name, fields in found.items()
    }
    # A provider's own tool has only a type, and is called by a name that we are not told.
    return Tools(schemas, complete=bool(found) and all("name" in fields for fields in found.values()))


def recorded_tools(tools: Iterable[Any]) -> Tools:
    """The same for a log's `tools` field, which may be anything."""
    try:
        return read_tools(tools)
    except InvalidInputError:
        return Tools({})


def definitions_of(tools: Iterable[Any] | Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """Give each tool's fields, by its name."""
    if isinstance(tools, Mapping):
        tools = [{"name": name} | _as_definition(schema) for name, schema in tools.items()]
    found = {}
    for fields in map(_definition, tools):
        if not isinstance(name := fields.get("name") or fields.get("type"), str):
            raise InvalidInputError("Each tool needs a `name`, and may have a schema under `parameters`.")
        found[name] = fields
    return found


def check(step: Step, tools: Tools) -> str:
    """What is wrong with a call that is yet to run. Empty if nothing, or if the tools are not known."""
    if not tools.complete or not step.tool:
        return ""
    if step.tool not in tools.schemas:
        return _unknown_tool(step.tool, list(tools.schemas))
    if UNPARSED in step.args:
        return _unparsed(step)
    if not tools.schemas[step.tool]:
        return ""
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    schema = dict(tools.schemas[step.tool])
    # An empty registry, so that a `$ref` in a schema is never fetched.
    validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    try:
        errors = validator.iter_errors(json.loads(json.dumps(dict(step.args), default=str)))
        problems = list(dict.fromkeys(_explained(error) for error in errors if not _is_allowed_null(error)))
    except Exception:
        return ""  # the schema is at fault, not the agent
    if not problems:
        return ""
    return f"The arguments of {_quoted(step.tool)} are not valid: {'; '.join(problems[:_MAX_PROBLEMS])}."


def rejected(step: Step, known_tools: list[str]) -> str:
    """What was wrong with a call that its host has already refused."""
    if step.ok or step.exit_code is not None:
        return ""
    if not step.tool:
        return "Your reply did not hold exactly one action in the required form." if UNPARSED in step.args else ""
    opening = step.text[:120].lower()
    if UNPARSED in step.args and (step.ok is False or "error" in opening or "invalid" in opening):
        return _unparsed(step)
    if (
        any(sign in opening for sign in (*_UNKNOWN_TOOL, f'tool "{step.tool.lower()}" not found'))
        and step.tool.lower() in step.text.lower()
    ):
        return _unknown_tool(step.tool, [name for name in dict.fromkeys(known_tools) if name != step.tool])
    if any(sign in opening for sign in _BAD_ARGUMENTS):
        missing = step.text.partition("The required parameter `")[2].partition("`")[0]
        extra = step.text.partition("An unexpected parameter `")[2].partition("`")[0]
        detail = f"use {_quoted(missing)}, not {_quoted(extra)}" if missing and extra else _quoted(step.text, 240)
        return f"The arguments of {_quoted(step.tool)} are not valid: {detail}."
    return ""


def _as_definition(value: object) -> dict[str, Any]:
    """A value from a mapping of tools, which is either a definition or a bare schema, as a definition."""
    if isinstance(value, Mapping) and any(key in value for key in _SCHEMA_KEYS):
        return dict(value)
    return {"parameters": value}


def _definition(tool: object) -> Mapping[str, Any]:
    """The fields of a tool that is given as a name, a mapping or an object."""
    if isinstance(tool, str):
        return {"name": tool}
    if not isinstance(tool, Mapping):
        return {key: getattr(tool, key, None) for key in ("name", "description", *_SCHEMA_KEYS)}
    function = tool.get("function")
    return function if isinstance(function, Mapping) else tool


def _unknown_tool(name: str, known: list[str]) -> str:
    nearest = _nearest(name, known, 0.4)
    others = f" The tools are {_listed(known)}." if known else ""
    return f"There is no tool {_quoted(name)}." + (f" The nearest is {_quoted(nearest)}." if nearest else others)


def _unparsed(step: Step) -> str:
    try:
        json.loads(step.args[UNPARSED])
    except json.JSONDecodeError as error:
        return f"The arguments of {_quoted(step.tool)} are not JSON: {error.msg.lower()}, at character {error.pos}."
    except (TypeError, ValueError, RecursionError):
        pass
    return f"The arguments of {_quoted(step.tool)} must be a JSON object."


def _is_allowed_null(error: "ValidationError") -> bool:
    """Whether the value is a null that `nullable` allows. That is OpenAPI's keyword, which Gemini's tools use."""
    return error.instance is None and isinstance(error.schema, Mapping) and bool(error.schema.get("nullable"))


def _explained(error: "ValidationError") -> str:
    """The error in our words, because the library's messages quote the values, which may be huge or secret."""
    real = [each for each in error.context or [] if each.validator_value != "null"]
    if len(real) == 1:
        return _explained(real[0])  # an optional value
    place = _quoted(".".join(map(str, error.absolute_path))) if error.absolute_path else "the arguments"
    wanted: Any = error.validator_value
    given: Any = error.instance
    if error.validator in ("required", "additionalProperties"):
        return _wrong_names(given, error.schema if isinstance(error.schema, Mapping) else {}, place)
    if error.validator == "enum":
        choices = [choice if isinstance(choice, str) else json.dumps(choice) for choice in wanted]
        nearest = _nearest(str(given), choices, 0.4)
        hint = f" (the nearest is {_quoted(nearest)})" if nearest else ""
        return f"{place} must be one of {_listed(choices)}{hint}"
    if error.validator == "type":
        return f"{place} must be of type {' or '.join([wanted] if isinstance(wanted, str) else wanted)}"
    return f"{place} must satisfy {_quoted(f'{error.validator}: {json.dumps(wanted, default=str)}', 160)}"


def _wrong_names(given: Mapping[str, Any], schema: Mapping[str, Any], place: str) -> str:
    allowed = list(schema.get("properties", {}))
    missing = [name for name in schema.get("required", []) if name not in given]
    problems = []
    closed = schema.get("additionalProperties") is False
    for extra in [str(name) for name in given if name not in allowed and allowed][:_MAX_PROBLEMS]:
        unused = [name for name in allowed if name not in given]
        nearest = _nearest(extra, unused, 0.5)
        if not nearest and missing and len(given) == 1:
            nearest = missing[0]
        if nearest:
            problems.append(f"use {_quoted(nearest)}, not {_quoted(extra)}")
            missing = [name for name in missing if name != nearest]
        elif closed:
            problems.append(f"{_quoted(extra)} is not one of {_listed(allowed)}")
    return "; ".join([*problems, *(f"{_quoted(name)} is missing" for name in missing)]) or f"{place} take no such name"


def _nearest(name: str, choices: list[str], cutoff: float) -> str:
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in choices}
    found = get_close_matches(name[:200].lower(), by_lower_case, 1, cutoff)
    return by_lower_case[found[0]] if found else ""


def _listed(names: list[str]) -> str:
    return ", ".join(map(_quoted, names[:12])) + (", …" if len(names) > 12 else "")


def _quoted(text: str, length: int = 80) -> str:
    return code_span(redact_and_clip(text, length))
