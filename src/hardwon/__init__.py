"""Correct an agent once."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hardwon.api.asking import Approval
    from hardwon.api.memory import Memory
    from hardwon.api.run import AsyncRun, Run
    from hardwon.core.diagnosis import Alarm
    from hardwon.core.errors import (
        HardwonError,
        InvalidInputError,
        StoreBusyError,
        StoreError,
        StoreUnreachableError,
        UnknownLessonError,
    )
    from hardwon.core.lesson import Lesson, Trigger
    from hardwon.core.step import Advice

__all__ = [
    "Advice",
    "Alarm",
    "Approval",
    "AsyncRun",
    "HardwonError",
    "InvalidInputError",
    "Lesson",
    "Memory",
    "Run",
    "StoreBusyError",
    "StoreError",
    "StoreUnreachableError",
    "Trigger",
    "UnknownLessonError",
]
_MODULES = {
    "Advice": "core.step",
    "Alarm": "core.diagnosis",
    "Approval": "api.asking",
    "AsyncRun": "api.run",
    "Lesson": "core.lesson",
    "Trigger": "core.lesson",
    "Memory": "api.memory",
    "Run": "api.run",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, because a hook process passes through this file and needs none of them."""
    if name not in __all__:
        raise AttributeError(f"module 'hardwon' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"hardwon.{_MODULES.get(name, 'core.errors')}"), name)
