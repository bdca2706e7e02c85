"""The functions on plain values that an expression has, besides CEL's own."""

import math
from collections.abc import Callable
from typing import Any

from hardwon.matching.cel.library import FAILURE


def _sum(numbers: list[float]) -> float:
    """Add whole numbers and fractions, which `+` does not. Prices come to what they would on paper."""
    return sum(numbers) if all(isinstance(each, int) for each in numbers) else round(math.fsum(numbers), 9)


def _distinct(items: list[Any]) -> list[Any]:
    return list({repr(each): each for each in items}.values())


def _quietly(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*values: Any) -> Any:
        try:
            return function(*values)
        except (TypeError, ValueError, OverflowError):
            return FAILURE

    return call


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sum": _sum,
    "min": min,
    "max": max,
    "distinct": _distinct,
    "lowerAscii": str.lower,
    "upperAscii": str.upper,
    "trim": str.strip,
    "split": str.split,
}
HELPERS = {name: _quietly(function) for name, function in _FUNCTIONS.items()}
