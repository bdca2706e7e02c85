"""Corrects the account when a person allows what a lesson had fired on."""

import json
from functools import cache

from hardwon.checks.places import as_example, is_offence_of
from hardwon.core.lesson import Lesson
from hardwon.matching import examples
from hardwon.store.workspace import Workspace


def take_back(workspace: Workspace, before: Lesson, after: Lesson) -> None:
    """Go over the calls on record, if the edit adds an allowed example. Any other edit says nothing of the past."""
    allowed = [examples.read(each) for each in after.allows if each not in before.allows]
    if not allowed:
        return

    @cache
    def is_allowed(call: str) -> bool:
        if any(is_offence_of(each, call) for each in allowed):
            return True
        # A record lacks the call's surroundings, so it proves something only if it was enough for the old lesson.
        example = json.dumps(as_example(call))
        return examples.fires(before, example) and not examples.fires(after, example)

    for run, calls in workspace.runs.calls_stopped_or_broken(after.id).items():
        if wrong := [call for call in calls if is_allowed(call)]:
            workspace.runs.excuse(after.id, run, wrong)
        if len(wrong) == len(calls):
            workspace.runs.withdraw_prevented(after.id, run)
            workspace.evidence.withdraw_verdict(after.id, run)
