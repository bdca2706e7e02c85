"""What a run that awaits approvals carries to the runner that resumes it, which may be in another process."""

from collections.abc import Mapping
from typing import Any

from agents import RunResult, RunResultStreaming, RunState, ToolGuardrailFunctionOutput
from agents.tool_guardrails import ToolInputGuardrailResult

from hardwon.frameworks.openai_agents.tools import BEFORE, fit
from hardwon.frameworks.openai_agents.turn import Turn


def leave_note(result: RunResult | RunResultStreaming, turn: Turn) -> None:
    """Write the note as a result of our guardrail, since a saved state keeps those."""
    output = ToolGuardrailFunctionOutput.allow({"run": turn.run, "reply": turn.reply, "asked": dict(turn.asked)})
    result.tool_input_guardrail_results.append(ToolInputGuardrailResult(BEFORE, output))


def questions(paused: RunResult | RunResultStreaming | RunState[Any]) -> dict[str, str]:
    """What the gates ask about the interruptions of this result or state, by each one's `call_id`."""
    waiting = paused.get_interruptions() if isinstance(paused, RunState) else paused.interruptions
    asked = _note(paused).get("asked", {})
    return {id: asked[id]["question"] for item in waiting if (id := item.call_id or "") in asked}


def run_of(state: RunState[Any]) -> str:
    return str(_note(state).get("run", ""))


def take_up(state: RunState[Any], turn: Turn) -> None:
    """Go on from the note. Of the calls that waited, the SDK runs those that are approved, before any hook."""
    note = _note(state)
    turn.reply, turn.asked = note.get("reply", ""), dict(note.get("asked", {}))
    turn.may_ask = bool(turn.asked)
    turn.agent = state._current_agent
    for item in state.get_interruptions():
        fit(item.agent)
        turn.approved.add((item.name or "", item.call_id or ""))


def _note(paused: RunResult | RunResultStreaming | RunState[Any]) -> Mapping[str, Any]:
    is_saved = isinstance(paused, RunState)
    results = getattr(paused, "_tool_input_guardrail_results" if is_saved else "tool_input_guardrail_results")
    notes = [each.output.output_info for each in results if each.guardrail.get_name() == BEFORE.get_name()]
    return next(filter(None, reversed(notes)), {})
