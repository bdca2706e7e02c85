"""What hooks are not told, looked up at the end of the session's rollout. Its length makes no difference.

The format is not a documented contract. Whatever is missing or unreadable is simply not known.
"""

import json
import mmap
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hardwon.core.step import Step
from hardwon.hosts.codex import messages
from hardwon.hosts.codex.calls import CALLS, OUTPUTS, SCRIPTS, TOOL_ITEMS, Calls
from hardwon.hosts.codex.messages import SHELL
from hardwon.hosts.event import object_at, text_at

_REACH = 8 * 2**20  # bytes: several times the longest row, which holds a command's output
_BOUNDARIES = ("task_started", "HookPrompt")  # a turn starts, or a stop was already reported and sent back
_MARKS = (b'"call_id"', b'"item_completed"', b'"task_started"')


def completion(path: str, call: str) -> dict[str, Any]:
    """The event that ended this call, which has its exit code. Empty if there is none."""
    items = (object_at(payload, "item") for payload in _backwards(path, (json.dumps(call).encode(),)))
    return next((item for item in items if item.get("id") == call and "status" in item), {})


def unreported(path: str, call: str) -> list[Step]:
    """The results in the model's previous reply that fire no event: failed patches and MCP calls, and pauses.

    They are given once, to the first call of the next reply or, with no `call`, to the stop.
    """
    previous: list[dict[str, Any]] = []
    first_call = ""
    for payload in _backwards(path, _MARKS):
        kind = object_at(payload, "item").get("type") or payload.get("type")
        if kind in _BOUNDARIES or (kind in OUTPUTS and previous and previous[-1].get("type") in CALLS):
            break
        if kind in OUTPUTS or (previous and kind in CALLS + TOOL_ITEMS):
            previous.append(payload)
        elif kind in CALLS and payload.get("name") not in SCRIPTS:
            first_call = text_at(payload, "call_id")
        elif kind in TOOL_ITEMS:
            first_call = text_at(object_at(payload, "item"), "id")
    if first_call not in ("", call):
        return []
    calls = Calls()
    return [step for payload in reversed(previous) for step in calls.read(payload) if _fires_no_event(step)]


def _fires_no_event(step: Step) -> bool:
    # An invalid call fires none either, but by now the model has put that right by itself.
    failed = step.ok is False and step.tool != SHELL and not step.text.startswith(messages.INVALID)
    return step.kind == "result" and (failed or not step.ran)


def _backwards(path: str, marks: tuple[bytes, ...]) -> Iterator[dict[str, Any]]:
    """The payloads of the rows that hold any of these bytes, last first."""
    if not os.path.isfile(path):
        return
    with (
        suppress(OSError, ValueError),
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as rows,
    ):
        end = len(rows)
        limit = max(end - _REACH, 0)
        while end > limit:
            start = max(rows.rfind(b"\n", limit, end - 1) + 1, limit)
            row = rows[start:end]
            end = start
            if any(mark in row for mark in marks):
                with suppress(ValueError, AttributeError, RecursionError):  # the last row may be half written
                    yield object_at(json.loads(row), "payload")
