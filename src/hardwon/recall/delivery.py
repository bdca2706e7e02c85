"""Advice that falls due when the agent cannot be reached waits for the next moment at which it can."""

from hardwon.core.step import Advice, Step
from hardwon.recall import wording
from hardwon.state.run_state import RunState
from hardwon.text.words import fingerprint

_MAX_HELD = 4
_PAUSES_KEPT = 5
_REWRITES_KEPT = 20


def hold(state: RunState, advice: Advice | None) -> Advice | None:
    """Keep the advice's text for later, and return the rest of it, to say what was decided.

    Turning a call back cannot wait, so such advice is returned whole.
    """
    if not advice or not advice.text or advice.paused or advice.denied:
        return advice
    state.delivery.held = [*state.delivery.held, advice.text][-_MAX_HELD:]
    state.delivery.lasting |= {each.id: True for each in advice.lessons if each.id in state.delivery.lasting}
    _note_quoted(state, advice)
    return advice._replace(text="")


def release(state: RunState, step: Step, advice: Advice | None) -> Advice | None:
    """Put what was held ahead of the step's own advice."""
    held = state.delivery.held
    state.delivery.held = []
    if step.kind == "request":
        if advice:
            _note_quoted(state, advice)
        return _for_request(state, step.call, [advice.text, *held] if advice else held)
    if not held or step.kind == "stop":  # saying it at a stop would send the agent back to work
        return advice
    advice = advice or Advice()
    return advice._replace(text=_joined([*held, advice.text]))


def note_pause(state: RunState, step: Step, reason: Advice) -> None:
    """Remember why a call was paused, if it has an id."""
    if step.call:
        reasons = [*state.delivery.pause_reasons.items(), (_pause_key(step), reason.text)]
        state.delivery.pause_reasons = dict(reasons[-_PAUSES_KEPT:])
        _note_quoted(state, reason)


def earlier_pause(state: RunState, step: Step) -> str:
    """Why this very call was paused before, if it was. A host that replays a call is not the agent insisting."""
    return state.delivery.pause_reasons.get(_pause_key(step), "")


def note_rewrite(state: RunState, step: Step, lesson: str) -> None:
    """Remember which lesson's gate rewrote a call, for when its result comes."""
    rewrites = [*state.delivery.rewrites.items(), (_rewrite_key(step), lesson)]
    state.delivery.rewrites = dict(rewrites[-_REWRITES_KEPT:])


def rewritten_by(state: RunState, step: Step) -> str:
    """Name the lesson whose gate rewrote this result's call, if the result has the command as it was typed."""
    if step.kind != "result" or not state.delivery.rewrites:
        return ""
    return state.delivery.rewrites.pop(_rewrite_key(step), "")


def with_ruling(ruling: Advice, advice: Advice | None) -> Advice | None:
    """Join a gate's question or rewrite to the other advice. Nobody is asked about a call that is turned back."""
    if not advice:
        return ruling
    if not (advice.paused or advice.denied):
        return as_one([ruling, advice])
    return advice if ruling.question else as_one([ruling._replace(rewritten=""), advice])


def _note_quoted(state: RunState, advice: Advice) -> None:
    """Text that is kept has to be found again if one of its lessons is erased."""
    unnamed = [lesson.id for lesson in advice.lessons if lesson.id not in advice.text]
    state.delivery.quoted = list(dict.fromkeys([*state.delivery.quoted, *unnamed]))


def _rewrite_key(step: Step) -> str:
    return f"{step.call} {fingerprint(step.command)}"


def _for_request(state: RunState, request: str, held: list[str]) -> Advice | None:
    """The advice for a request to the model. One that is retried gets its earlier advice again."""
    last_request, last_text = state.delivery.last_request
    if request and request == last_request:
        held = [last_text, *held]
    text = _joined(held)
    state.delivery.last_request = (request, text) if text else ("", "")
    return Advice(text) if text else None


def _pause_key(step: Step) -> str:
    return f"{step.call} {step.path}"


def _joined(texts: list[str]) -> str:
    return "\n".join(text for text in texts if text)


def combined(answers: list[Advice | None], notices: list[str]) -> Advice | None:
    """Make one answer of those to an event's steps, and the notices for the person."""
    given = [advice for advice in answers if advice]
    if not given and not notices:
        return None
    return Advice(
        text="\n".join(dict.fromkeys(advice.text for advice in given if advice.text)),
        paused=any(advice.paused for advice in given),
        denied=any(advice.denied for advice in given),
        lessons=tuple(lesson for advice in given for lesson in advice.lessons),
        notice=_joined([*notices, *dict.fromkeys(advice.notice for advice in given)]),
        diagnosis=next((advice.diagnosis for advice in given if advice.diagnosis), ""),
        question=_joined([advice.question for advice in given]),
        rewritten=next((advice.rewritten for advice in given if advice.rewritten), ""),
        withheld=tuple(lesson for advice in given for lesson in advice.withheld),
    )


def as_one(answers: list[Advice]) -> Advice | None:
    """Join several answers to one step into one message, inside one wrapper."""
    bodies = [each.text.removeprefix(wording.OPENING).removesuffix(wording.CLOSING).strip("\n") for each in answers]
    advice = combined([*answers], notices=[])
    return advice._replace(text=wording.wrap(*bodies)) if advice else None
