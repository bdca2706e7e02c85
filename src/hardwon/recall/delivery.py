"""Advice that falls due when the agent cannot be reached waits for the next moment at which it can."""

from hardwon.core.step import Advice, Step
from hardwon.state.run_state import RunState

_MAX_HELD = 4


def hold(state: RunState, advice: Advice | None) -> Advice | None:
    """Turning a call back cannot wait. Other advice comes back without its text, to say what was decided."""
    if not advice or advice.paused or advice.denied:
        return advice
    state.held = [*state.held[1 - _MAX_HELD :], advice.text]
    return advice._replace(text="")


def release(state: RunState, step: Step, advice: Advice | None) -> Advice | None:
    """The step's own advice, after what was held."""
    if step.kind == "request":
        retried = bool(step.call) and state.last_request[0] == step.call
        text = "\n".join(filter(None, [state.last_request[1] * retried, *state.held]))
        state.held, state.last_request = [], (step.call, text) if text else ("", "")
        return Advice(text) if text else None
    if step.kind == "stop":
        state.held = []  # saying it now would send the agent back to work
    if not state.held:
        return advice
    held, state.held = state.held, []
    advice = advice or Advice()
    return advice._replace(text="\n".join(filter(None, [*held, advice.text])))
