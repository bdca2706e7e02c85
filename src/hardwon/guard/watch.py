"""After a repair: did the agent recover? Only a yes can become a lesson, so doubt counts as no."""

from typing import NamedTuple

from hardwon.guard.progress import STALE, resemblance
from hardwon.record import Record
from hardwon.run import RunState

_FOUND_NOTHING = ("no result", "no match", "nothing", "0 result", "no output", "not found", "no items")


class Watch(NamedTuple):
    """An open repair."""

    alarm: int
    label: str
    evidence: str
    subject: str
    source: str
    at: int
    """The number of the last call before it."""
    tick: int


def stuck_call(state: RunState, watch: Watch) -> Record | None:
    """What the agent was stuck on. In a cycle, the call that fails is the one that matters."""
    before = [record for record in state.records if record.number <= watch.at]
    if watch.label == "hallucination":
        return next((record for record in reversed(before) if record.tests == "failed"), None)
    cycle = [record for record in before[-5:] if record.novelty in STALE] + before[-1:]
    return next((record for record in reversed(cycle) if record.failed), before[-1] if before else None)


def since(state: RunState, watch: Watch) -> list[Record]:
    return [record for record in state.records if record.number > watch.at]


def plainly_recovered(state: RunState, watch: Watch) -> bool:
    """The very thing that was going wrong has just gone right."""
    after, stuck = since(state, watch), stuck_call(state, watch)
    if not after or not _is_progress(last := after[-1]) or watch.source != "rules":
        return False
    if watch.label == "hallucination":
        return last.tests == "passed"
    if watch.label != "repetition_or_looping" or not stuck or last.output_id == stuck.output_id:
        return False
    if stuck.failed:
        from hardwon.capture.fixes import explain

        same_kind = last.effect == stuck.effect and last.arguments.split()[:1] == stuck.arguments.split()[:1]
        retried = last.action_id == stuck.action_id or (same_kind and resemblance(stuck, last) >= 0.7)
        return retried or explain(stuck, after[:-1], last).reached
    was_empty = any(sign in watch.subject.lower() for sign in _FOUND_NOTHING)
    return bool(last.output_id) and (
        last.action_id == stuck.action_id or (was_empty and resemblance(stuck, last) > 0.3)
    )


def recovered_in_the_end(state: RunState, watch: Watch, success: bool | None) -> bool:
    """At the horizon, or at the run's end if that comes first: the symptom has gone, and real work has resumed."""
    after, stuck = since(state, watch), stuck_call(state, watch)
    if success is False or (after and after[-1].has_error) or 2 * sum(r.novelty in STALE for r in after) > len(after):
        return False
    progress = [record for record in after if _is_progress(record)]
    if watch.label == "hallucination" and watch.source == "rules":
        return False  # only the tests passing would have borne the claim out
    if success:
        # "Commit now" is advice that the agent follows by finishing.
        return bool(progress) or watch.label in ("over_exploration", "termination_miscalibration")
    if stuck and stuck.tests == "failed" and state.failed_tests:
        return False
    only_looked = stuck is not None and stuck.effect == "look"
    return any(record.effect != "look" for record in progress) or (only_looked and len(progress) >= 2)


def what_worked(state: RunState, watch: Watch) -> list[Record]:
    """The calls that made the difference: the first two that did something, and the last."""
    progress = [record for record in since(state, watch) if _is_progress(record)]
    acts = [record for record in progress if record.effect != "look" or record is progress[-1]]
    return acts[:2] + acts[2:][-1:]


def _is_progress(record: Record) -> bool:
    return record.novelty in ("new", "change") and not record.failed and not record.hollow
