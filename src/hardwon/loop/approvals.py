"""Keeps count of the calls that a gate puts to a person on a Python agent's behalf.

A framework replays a call when it resumes, often in another process, so the run remembers what it has asked. It never
remembers an approval: that comes with the call itself, so it covers no other call, and holds while the store is down.
"""

from hardwon.core.step import Advice, Step
from hardwon.loop.advisor import Advisor
from hardwon.state.call import checksum_of
from hardwon.state.run_state import RunState

_OPEN_KEPT, _ANSWERED_KEPT = 100, 10


def note_question(state: RunState, step: Step, advice: Advice, lesson: str) -> None:
    asked = {"call": step.call, "sum": checksum_of(step), "question": advice.question, "lesson": lesson, "open": True}
    answered = [each for each in state.delivery.asked if not each["open"]]
    waiting = [each for each in state.delivery.asked if each["open"]]
    state.delivery.asked = [*answered[-_ANSWERED_KEPT:], *waiting[1 - _OPEN_KEPT :], asked]


def earlier_question(state: RunState, step: Step) -> str:
    """What was asked about this very call. A replay must reach its answer, even if the gate has been lifted since."""
    if step.kind != "action" or step.approved or not step.call:
        return ""
    call = step.call, checksum_of(step)
    return next((each["question"] for each in state.delivery.asked if (each["call"], each["sum"]) == call), "")


def note_answer(advisor: Advisor, step: Step) -> None:
    """Close the question that this step answers, if any. A call that the person refused was prevented by the gate."""
    is_refused = step.kind == "result" and not step.ran
    if not (is_refused or step.approved):
        return
    waiting = [each for each in advisor.state.delivery.asked if each["open"]]
    # Some frameworks give a resumed call a new id, and the spool shortens its arguments.
    found = [each for each in waiting if step.call and each["call"] == step.call]
    found = found or [each for each in waiting if each["sum"] == checksum_of(step)]
    for asked in found[:1]:
        asked["open"] = False
        if is_refused:
            advisor.held += [(step, lesson) for lesson in advisor.workspace.lessons.for_a_step([asked["lesson"]])]
