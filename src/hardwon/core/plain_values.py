"""Reads an application's own records, such as dataclasses and Pydantic models, without importing their libraries."""

from collections.abc import Iterator, Mapping
from typing import Any


def dumped(value: Any) -> Any:
    """Give a model's or a dataclass's fields, and any other value as it is."""
    if hasattr(type(value), "model_dump"):
        return value.model_dump(by_alias=True)
    if hasattr(type(value), "__dataclass_fields__"):
        from dataclasses import fields

        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value


def leaves(value: object, with_keys: bool = False) -> Iterator[object]:
    """Yield the values that are inside its maps and lists, however deep."""
    if isinstance(value, str) or not isinstance(value, list | tuple | Mapping):
        yield value
        return
    for each in (value.items() if with_keys else value.values()) if isinstance(value, Mapping) else value:
        yield from leaves(each, with_keys)
