"""The calls of a Python agent that have been let through and have not ended.

Calls that a model sends together are all checked before any has a result. Without these, each would pass a limit that
they break between them.
"""

from typing import Any

from hardwon.checks.kept import kept_fields
from hardwon.core.step import Step
from hardwon.matching.cel.fields import counts_unfinished
from hardwon.state.call import checksum_of
from hardwon.state.run_state import RunState

_KEPT = 100


def ahead_of(state: RunState, call: Step) -> list[dict[str, Any]]:
    """List those that were let through before this call. A framework may have it checked more than once."""
    return state.checks.under_way[: _position(state, call)]


def note_check(state: RunState, call: Step, expressions: tuple[str, ...], is_let_through: bool) -> None:
    if not any(counts_unfinished(expression, call.tool) for expression in expressions):
        return
    calls, position = state.checks.under_way, _position(state, call)
    calls[position : position + 1] = [_entry(call, expressions)] if is_let_through else []
    del calls[:-_KEPT]


def note_end(state: RunState, result: Step) -> None:
    """Take out the call that has ended. Its result may come with no id, or with its arguments filled in."""
    calls = state.checks.under_way
    found = [each for each in calls if result.call and each["call"] == result.call]
    if not found and result.ran:
        of_its_tool = [each for each in calls if each["tool"] == result.tool]
        found = [each for each in of_its_tool if each["sum"] == checksum_of(result)] or of_its_tool
    if found:
        calls.remove(found[0])


def _entry(call: Step, expressions: tuple[str, ...]) -> dict[str, Any]:
    return {"call": call.call, "tool": call.tool, "sum": checksum_of(call), "fields": kept_fields(call, expressions)}


def _position(state: RunState, call: Step) -> int:
    """Find the call, or else the end. Only an adapter checks one again with no id, to word its repair."""
    calls = state.checks.under_way
    if call.call:
        same = [each["call"] == call.call for each in calls]
    else:
        same = [state.sends_requests and each["sum"] == checksum_of(call) for each in calls]
    return same.index(True) if True in same else len(calls)
