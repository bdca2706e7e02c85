"""Correct an agent once."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hardwon.diagnosis import Alarm
    from hardwon.errors import (
        HardwonError,
        InvalidInputError,
        StoreBusyError,
        StoreError,
        StoreUnreachableError,
        UnknownLessonError,
    )
    from hardwon.lesson import Lesson, Trigger
    from hardwon.memory import Memory
    from hardwon.session import AsyncRun, Run
    from hardwon.step import Advice

__all__ = [
    "Advice",
    "Alarm",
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
    "Advice": "step",
    "Alarm": "diagnosis",
    "AsyncRun": "session",
    "Lesson": "lesson",
    "Trigger": "lesson",
    "Memory": "memory",
    "Run": "session",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, because a hook process passes through this file and needs none of them."""
    if name not in __all__:
        raise AttributeError(f"module 'hardwon' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"hardwon.{_MODULES.get(name, 'errors')}"), name)
