"""A call's arguments as its tool gets them. A model may write `"true"` or `"900"`, or leave a value to its default."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import cache
from math import isfinite
from typing import Any
from uuid import UUID

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python

from hardwon.core.json_limits import usable
from hardwon.core.plain_values import dumped
from hardwon.core.step import UNPARSED

Schema = Mapping[str, Any]

_TYPE_NAMES: dict[type, tuple[str, ...]] = {
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    str: ("string",),
    list: ("array",),
    dict: ("object",),
    type(None): ("null",),
}
_SCALARS = {"boolean": bool, "integer": int, "number": float}
_FORMATS: dict[str, type] = {"date": date, "date-time": datetime}


def as_declared(args: Mapping[str, Any], schema: Schema | None) -> Mapping[str, Any]:
    """Convert the values to the schema's types, as Pydantic does, and add its defaults.

    What does not fit stays as it is. A default of null is not added, so `has` still says whether there is a value.
    """
    if schema and UNPARSED not in args:
        with suppress(AttributeError, LookupError, TypeError, RecursionError):  # the schema is at fault
            return _object(args, _resolved(schema, schema), schema)
    return args


def as_served(args: Mapping[str, Any], schema: Schema | None) -> Mapping[str, Any]:
    """Like `as_declared`, but first parse a list, an object or a null that was sent as text, as MCP's servers do."""
    if schema:
        with suppress(AttributeError, LookupError, TypeError, RecursionError):
            properties = _resolved(schema, schema)["properties"]
            args = {name: _unpacked(each, properties.get(name), schema) for name, each in args.items()}
    return as_declared(args, schema)


def as_validated(declared: Any, validated: Any) -> Any:
    """Put in the values that validation made, since the application's validators and hooks may change any of them.

    A value that was neither written nor declared stays out. It may be a new id or the time, and then no call would
    equal its repeat.
    """
    if isinstance(declared, Mapping):
        fields = fields_of(validated)
        was_written = {name: None for name in _names_set(validated) if name not in declared}
        return {
            name: as_validated(each, fields[name]) if name in fields else each
            for name, each in {**declared, **was_written}.items()
        }
    if isinstance(declared, list):
        is_alike = isinstance(validated, list | tuple) and len(validated) == len(declared)
        return list(map(as_validated, declared, validated)) if is_alike else declared
    return _scalar(declared, validated)


def fields_of(value: object) -> Mapping[str, Any]:
    """The values of a mapping or a record, by the names that a model may write. Empty for anything else."""
    if isinstance(value, BaseModel):
        return dict(value) | {_written_name(value, name): each for name, each in value}
    fields = dumped(value)
    return fields if isinstance(fields, Mapping) else {}


def _names_set(value: object) -> list[str]:
    return sorted(_written_name(value, name) for name in value.model_fields_set) if isinstance(value, BaseModel) else []


def _written_name(model: BaseModel, name: str) -> str:
    field = type(model).model_fields.get(name)
    return field.validation_alias if field and isinstance(field.validation_alias, str) else name


def _scalar(written: Any, value: Any) -> Any:
    """Give the value as JSON has it, or else what was written."""
    value = value.value if isinstance(value, Enum) else value
    if isinstance(value, float | Decimal):
        # JSON's 20 is a fraction too, and an expression's arithmetic tells them apart. A NaN would pass every limit.
        return written if not isfinite(value) or (type(written) is int and written == value) else float(value)
    if isinstance(value, date | time | UUID):
        return to_jsonable_python(value)
    return value if isinstance(value, str | int | None) else written


def _unpacked(value: Any, schema: object, root: Schema) -> Any:
    if isinstance(value, str) and "string" not in (types := {each.get("type") for each in _choices(schema, root)}):
        with suppress(ValueError, RecursionError):
            meant = usable(json.loads(value), value)
            if isinstance(meant, list | dict | None) and types.intersection(_TYPE_NAMES[type(meant)]):
                return meant
    return value


def _converted(value: Any, schema: object, root: Schema) -> Any:
    choices = list(_choices(schema, root))
    if not all("type" in each for each in choices):
        return value
    fitting = [each for each in choices if each["type"] in _TYPE_NAMES.get(type(value), ())]
    if isinstance(value, dict):
        fitting = fitting if len(fitting) == 1 else [each for each in fitting if _is_meant(value, each)]
        return _object(value, fitting[0], root) if len(fitting) == 1 else value
    if isinstance(value, list):
        return _array(value, fitting[0], root) if len(fitting) == 1 else value
    kinds = [_FORMATS.get(each.get("format", "")) for each in fitting]
    if not fitting or _is_a_decimal(_resolved(schema, root)):
        kinds = [_SCALARS.get(each["type"]) or _FORMATS.get(each.get("format", "")) for each in choices]
    elif not all(kinds):
        return value
    for kind in filter(None, kinds):
        with suppress(ValueError, OverflowError):
            return _scalar(value, _adapter(kind).validate_python(value))
    return value


def _object(value: Mapping[str, Any], schema: Schema, root: Schema) -> dict[str, Any]:
    properties, others = schema.get("properties") or {}, schema.get("additionalProperties")
    given = {name: _converted(each, properties.get(name, others), root) for name, each in value.items()}
    # A tool may take `is_vip` for `isVip`, or ignore it. Its schema does not say which, so neither value is assumed.
    near_misses = {_folded(name) for name in value if name not in properties}
    left_out = [name for name in properties if name not in value and _folded(name) not in near_misses]
    defaults = {name: _resolved(properties[name], root).get("default") for name in left_out}
    return given | {
        name: _converted(each, properties[name], root) for name, each in defaults.items() if each is not None
    }


def _folded(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _array(value: list[Any], schema: Schema, root: Schema) -> list[Any]:
    first = dict(enumerate(schema.get("prefixItems", ())))
    return [_converted(each, first.get(index, schema.get("items")), root) for index, each in enumerate(value)]


def _choices(schema: object, root: Schema) -> Iterator[Schema]:
    """Give a schema for each type that this one allows."""
    schema = _resolved(schema, root)
    if union := schema.get("anyOf") or schema.get("oneOf"):
        for each in union:
            yield from _choices(each, root)
    elif isinstance(schema.get("type"), list):
        yield from ({**schema, "type": name} for name in schema["type"])
    else:
        yield schema


def _resolved(schema: object, root: Schema) -> Schema:
    """Follow a reference, if it is to a part of the tool's own schema."""
    if not isinstance(schema, Mapping):
        return {}
    rest = {key: each for key, each in schema.items() if key not in ("$ref", "allOf")}
    if len(schema.get("allOf", ())) == 1:
        return {**_resolved(schema["allOf"][0], root), **rest}
    document, *path = str(schema.get("$ref")).split("/")
    if document != "#":
        return schema
    target = root
    for name in path:
        target = target.get(name, {})
    return {**_resolved(target, root), **rest}


def _is_meant(value: Mapping[str, Any], schema: Schema) -> bool:
    """Whether the object can be of this member of a union, going by its required keys and its tag."""
    tags = {name: each["const"] for name, each in schema.get("properties", {}).items() if "const" in each}
    has_all = all(name in value for name in schema.get("required", ()))
    return has_all and all(value.get(name, tag) == tag for name, tag in tags.items())


def _is_a_decimal(schema: Schema) -> bool:
    """Pydantic declares one as a number or a text, in that order. Only some of its releases give the text a pattern."""
    return [each.get("type") for each in schema.get("anyOf", ()) if each.get("type") != "null"] == ["number", "string"]


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
