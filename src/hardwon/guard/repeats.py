"""Is a call known to give nothing new? Only if the run has come round in a circle, and is about to go round again.

Calls and answers are compared exactly, so a time or an id that differs is news.
"""

import json

from hardwon.core.step import Step
from hardwon.matching.actions import effect
from hardwon.matching.polling import is_held_up
from hardwon.state.call import CallRecord
from hardwon.state.run_state import GuardState
from hardwon.text.words import fingerprint

DENIAL = "Not run: this call has already given its answer, and nothing has changed. Do something else."
PAUSE = "Not run, for the same reason. If you know that it must run, repeat it and it will."


def refusal(state: GuardState, step: Step, previous: CallRecord | None = None) -> str:
    """Take in a call that is about to run, and return the reason to turn it back, if there is one."""
    call = _checksum(step)
    # What was sent along with it may change anything, and has not answered yet.
    is_alone = state.running in ([], [call])
    is_known = _is_known(state.answers, call) and not _may_show_an_effect(state.answers, step, previous)
    if is_alone and is_known and not step.approved and call not in state.insisted:
        if (times := state.refusals.count(call)) < 2:
            state.refusals.append(call)
            return (DENIAL, PAUSE)[times]
        state.insisted.append(call)
    state.running = [*state.running[-1:], call]
    return ""


def note(state: GuardState, step: Step, record: CallRecord | None, window: int) -> None:
    """Take in any other step. `record` is given for the result of a call that ran."""
    if step.kind in ("turn", "compaction", "stop"):  # after a stop, too, any time may pass
        state.answers, state.refusals, state.insisted = [], [], []
    if step.kind != "reply":
        state.running = []
    if not record:
        return
    state.refusals = []
    acted_unseen = not record.failed and (record.effect == "edit" or (record.effect != "look" and not record.output_id))
    answer = [_checksum(step), fingerprint(step.text)]
    may_change = record.patient or (record.failed and is_held_up(record.error))
    state.answers = [] if may_change or acted_unseen else [*state.answers, answer][-window:]


def _is_known(answers: list[list[int]], call: int) -> bool:
    """Whether the call has come after the very answer that it comes after now, and no answer since has been new."""
    for index in range(len(answers) - 1, 0, -1):
        if answers[index][0] == call and answers[index - 1] == answers[-1]:
            return True
        if answers[index] not in answers[:index]:
            break
    return False


def _may_show_an_effect(answers: list[list[int]], step: Step, previous: CallRecord | None) -> bool:
    """Whether a tool has just acted, and this call could show what it did: it looks, or its answer has varied.

    A tool such as `click` or `ack` gives the same receipt whatever it changed. A shell command that acts
    unseen prints nothing, which `note` deals with.
    """
    call = _checksum(step)
    if not previous or previous.command or step.command or answers[-1][0] == call:
        return False
    if previous.failed or previous.effect != "run":
        return False
    return effect(step) == "look" or len({answer for each, answer in answers if each == call}) > 1


def _checksum(step: Step) -> int:
    # An agent describes one command in new words each time. To another tool, a description may be the whole point.
    args = {str(name): value for name, value in step.args.items() if not (step.command and name == "description")}
    return fingerprint(f"{step.tool} {json.dumps(sorted(args.items()), default=str, skipkeys=True)}")
