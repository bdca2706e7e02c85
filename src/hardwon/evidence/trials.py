"""Follows each showing in a live run to its outcome."""

import time
from collections.abc import Collection
from typing import TYPE_CHECKING, cast

from hardwon.core.lesson import Lesson
from hardwon.core.step import Step, Variant
from hardwon.state.run_state import RunState
from hardwon.store.evidence import Outcome, Trial
from hardwon.store.workspace import Workspace

if TYPE_CHECKING:
    from hardwon.evidence.verdicts import OpenTrial
    from hardwon.matching.situation import Situation

_TURNS_OF_A_TASK = 4
_MAX_OPEN = 16
_ABANDONED_AFTER = 86_400
_OF_A_TASK = ("task", "prompt")
# An earlier release that shares the store looks for these in an open trial.
_NO_LONGER_READ = {"context": (), "advised": (), "checkable": False, "alone": False, "stumbled": False}


def begin(
    workspace: Workspace,
    state: RunState,
    lessons: list[Lesson],
    kind: str,
    situation: str,
    by_words: Collection[str],
    variant: Variant,
) -> list[Lesson]:
    """Start a trial for each, and return those that are not withheld. A withheld lesson's place stays empty.

    `by_words` has the ids of those that no trigger brought up. Sharing words with an error earns no verdict on it.
    """
    from hardwon.evidence import holdout
    from hardwon.evidence.strength import context_of, sketch_of  # every stop loads this module, and few need these

    context = context_of(situation)
    shown = []
    for lesson in lessons:
        own_kind = {"error": "mention", "prompt": "task"}.get(kind, kind) if lesson.id in by_words else kind
        withheld, propensity = holdout.assign(workspace, lesson, state.run, variant)
        where = context + sketch_of(workspace, lesson, situation)
        workspace.evidence.open_trial(
            Trial(lesson.id, lesson.edition, state.run, own_kind, withheld, propensity, where, False, *variant)
        )
        if not withheld:
            shown.append(lesson)
        # Every run is told the same at its start, so there is nothing of a lesson's own to watch.
        # One that is shown again because the mistake came back has an open trial, which has seen that.
        if kind == "start" or state.trials.get(lesson.id, {}).get("kind") == own_kind:
            continue
        watched: OpenTrial = {
            "kind": own_kind,
            "at": state.actions,
            "followed": False,
            "acted": False,
            "turns": 0,
            "verdict": "unknown",
            "source": "check",
            "success": None,
            "done": False,
        }
        state.trials[lesson.id] = {**watched, **_NO_LONGER_READ}
    return shown


def begin_for_trap(workspace: Workspace, run: str, lesson: Lesson, variant: Variant) -> bool:
    """Start a trial that succeeds unless the mistake comes back in this run. Returns whether the line is told."""
    from hardwon.evidence import holdout

    withheld, propensity = holdout.assign(workspace, lesson, run, variant)
    if withheld or propensity < 1:
        workspace.evidence.open_trial(
            Trial(lesson.id, lesson.edition, run, "trap", withheld, propensity, [], False, *variant)
        )
        workspace.evidence.close_traps_trial(lesson.id, run, was_avoided=True)
    return not withheld


def observe(workspace: Workspace, state: RunState, step: Step, situation: "Situation") -> None:
    """Bring each open trial up to date with a call's result, a turn or a stop. Store the outcomes that are due."""
    from hardwon.evidence import verdicts

    for id in list(state.trials)[:-_MAX_OPEN]:  # every call pays for each, so in a very long turn the oldest is settled
        _store_outcome(workspace, state, id, cast(verdicts.OpenTrial, state.trials.pop(id)))
    for lesson in workspace.lessons.to_try(list(state.trials)):
        trial = cast(verdicts.OpenTrial, state.trials[lesson.id])
        before = trial["verdict"]
        if step.kind == "result":
            verdicts.observe(workspace, trial, lesson, state, situation)
        elif step.kind == "stop" and trial["kind"] == "stop":
            verdicts.after_a_held_stop(trial, lesson, situation)
        if trial["kind"] == "diagnosis":
            verdicts.after_a_repair(trial, state)
        overdue = trial["kind"] in verdicts.OF_AN_ERROR and state.actions - trial["at"] >= workspace.settings.horizon
        if step.kind == "turn":
            trial["turns"] += 1
        # A task often takes a few turns, so its outcome is noted at each stop and may yet change.
        goes_on = trial["kind"] in _OF_A_TASK and trial["turns"] < _TURNS_OF_A_TASK
        if trial["done"] or overdue or step.kind in ("stop", "turn"):
            _store_outcome(workspace, state, lesson.id, trial)
            if not goes_on:
                del state.trials[lesson.id]
        elif trial["kind"] == "action" and trial["verdict"] != before:
            _store_outcome(workspace, state, lesson.id, trial)  # the agent may yet come back to what was paused


def end(workspace: Workspace, state: RunState, score: float | None) -> None:
    """Settle the run's trials when the agent stops. `score` is how the task went, if the caller knows."""
    workspace.evidence.close_abandoned(time.time() - _ABANDONED_AFTER)
    if not workspace.evidence.trials(state.run):
        return
    if score is None:
        from hardwon.evidence.retention import review_run

        review_run(workspace, state.run)
    else:
        from hardwon.evidence.reports import run_result

        run_result(workspace, state.run, score)


def _store_outcome(workspace: Workspace, state: RunState, id: str, trial: "OpenTrial") -> None:
    from hardwon.evidence.verdicts import OF_AN_ERROR

    # An error from which the run was not seen to recover counts as lasting, or giving up would pay.
    success = bool(trial["success"]) if trial["kind"] in OF_AN_ERROR else trial["success"]
    is_its_own = trial["kind"] != "mention"
    workspace.evidence.close_trial(id, state.run, is_its_own and trial["followed"], success)
    verdict, source = (trial["verdict"], trial["source"]) if is_its_own else ("unknown", "check")
    for stored in workspace.evidence.trials(state.run):
        if stored.lesson == id and not stored.withheld:
            workspace.evidence.add_outcome(Outcome(id, state.run, verdict, source, stored.context))
