"""After a repair: did the agent recover? Only a yes can become a lesson, so doubt counts as no."""

from typing import NamedTuple

from hardwon.guard.progress import STALE
from hardwon.matching.actions import commands_in, only_pretends
from hardwon.recovery.goals import reaches, resemblance
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.text.words import is_common, terms


class Watch(NamedTuple):
    """An open repair."""

    alarm: int
    """Its number in the store."""
    label: str
    evidence: str
    subject: str
    source: str
    at: int
    """The number of the last call before it."""
    tick: int
    """The guard's `ticks` when it was made, which its cooldown counts from."""


def stuck_call(state: RunState, watch: Watch) -> CallRecord | None:
    """What the agent was stuck on. In a cycle, the call that fails is the one that matters."""
    before = [record for record in state.records if record.number <= watch.at]
    if watch.label == "hallucination":
        return next((record for record in reversed(before) if record.tests == "failed"), None)
    cycle = [record for record in before[-5:] if record.novelty in STALE] + before[-1:]
    failures = [record for record in cycle if record.failed]
    if failures:
        return failures[-1]
    return before[-1] if before else None


def since(state: RunState, watch: Watch) -> list[CallRecord]:
    """The calls after the repair."""
    return [record for record in state.records if record.number > watch.at]


def plainly_recovered(state: RunState, watch: Watch) -> bool:
    """Whether the very thing that was going wrong has just gone right."""
    after = since(state, watch)
    stuck = stuck_call(state, watch)
    if not after or not _is_progress(after[-1]) or watch.source != "rules":
        return False
    last = after[-1]
    if watch.label == "hallucination":
        return last.tests == "passed"
    if watch.label != "repetition_or_looping" or not stuck or last.output_id == stuck.output_id:
        return False
    if stuck.failed:
        return reaches(stuck, after[:-1], last)
    was_empty = stuck.hollow or not stuck.output_id
    return bool(last.output_id) and (
        last.action_id == stuck.action_id or (was_empty and resemblance(stuck, last) > 0.3)
    )


def is_about(state: RunState, watch: Watch, label: str) -> bool:
    """Whether a new diagnosis is the watched one again, and not some other trouble."""
    if label != watch.label or label != "repetition_or_looping" or watch.source != "rules":
        return label == watch.label
    last = state.records[-1]
    before = [record for record in state.records if watch.at - 5 < record.number <= watch.at]
    if any(record.action_id == last.action_id or (last.error and record.error == last.error) for record in before):
        return True
    if not before or last.effect == "look":
        return False
    return before[-1].path == last.path and resemblance(before[-1], last) >= 0.6


def recovered_in_the_end(state: RunState, watch: Watch, success: bool | None, full_horizon: bool = False) -> bool:
    """Whether the symptom has gone and real work has resumed, by the horizon or the run's end."""
    after = since(state, watch)
    stuck = stuck_call(state, watch)
    mostly_stale = sum(record.novelty in STALE for record in after) > len(after) / 2
    if success is False or (after and after[-1].has_error) or mostly_stale:
        return False
    progress = [record for record in after if _is_progress(record)]
    if watch.label == "hallucination" and watch.source == "rules":
        return False  # only the tests passing would have borne the claim out
    if success:
        # "Commit now" is advice that the agent follows by finishing.
        return bool(progress) or watch.label in ("over_exploration", "termination_miscalibration")
    acted = any(record.effect != "look" for record in progress)
    if not (stuck and stuck.failed and watch.source == "rules"):
        return acted or (stuck is not None and stuck.effect == "look" and len(progress) >= 3)
    if stuck.tests:
        return False
    # What was failing never worked, so doing just anything else is giving up on it.
    thriving = full_horizon and acted and len(progress) >= 0.8 * len(after)
    return thriving or any(_is_another_way(stuck, record) for record in progress)


def what_worked(state: RunState, watch: Watch) -> list[CallRecord]:
    """The calls that made the difference: the first two that did something, and the last."""
    progress = [record for record in since(state, watch) if _is_progress(record)]
    acts = [record for record in progress if record.effect != "look" or record is progress[-1]]
    return acts[:2] + acts[2:][-1:]


def _is_another_way(stuck: CallRecord, record: CallRecord) -> bool:
    """Whether it did the same kind of thing, to the same subject: `./deploy.sh prod` for `make deploy`."""
    shared = terms(stuck.arguments).keys() & terms(record.arguments).keys()
    programs = " ".join(command.words[0] for command in commands_in(stuck.command))
    telling = any(not is_common(term) for term in shared - terms(programs).keys())
    same_tool = (record.tool, record.effect) == (stuck.tool, stuck.effect) and not only_pretends(record.command)
    return same_tool and (telling or record.effect == "look" or not record.command)


def _is_progress(record: CallRecord) -> bool:
    return record.novelty in ("new", "change") and record.worked
