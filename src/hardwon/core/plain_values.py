"""Reads an application's own records, such as dataclasses and Pydantic models, without importing their libraries."""

from typing import Any


def dumped(value: Any) -> Any:
    """Give a model's or a dataclass's fields, and any other value as it is."""
    if hasattr(type(value), "model_dump"):
        return value.model_dump(by_alias=True)
    if hasattr(type(value), "__dataclass_fields__"):
        from dataclasses import fields

        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value
