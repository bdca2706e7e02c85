"""Really erasing a run, a lesson or a tenant. Call inside a transaction, and `scrub` the store afterwards."""

import os
from contextlib import suppress
from typing import NamedTuple

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.escalate import tiers
from hardwon.lessonfile.reconcile import withdraw
from hardwon.store import erasing, tables
from hardwon.store.forgotten import digest
from hardwon.store.workspace import Workspace


class Erased(NamedTuple):
    runs: list[str]
    lessons: list[str]
    """Ids. Forgetting a run takes the unreviewed lessons that came from it alone."""
    tenant: str = ""


def is_shared(lesson: Lesson) -> bool:
    """Whether `sync` sends it. A turn that nobody has made a lesson of is a piece of a transcript, even if rejected."""
    is_a_turn = lesson.status == "candidate" or (lesson.origin == "operator" and not lesson.reviewed)
    return lesson.scope == "project" and not is_a_turn


def run(workspace: Workspace, id: str) -> Erased:
    drawn = workspace.lessons.by_ids(erasing.lessons_drawn_from(workspace.database, id))
    for each in drawn:
        lesson(workspace, each, "draft")
    waiting = [name for name in workspace.spool.names(id) if (event := workspace.spool.read(name)) and event.run == id]
    for name in waiting:
        workspace.spool.discard(name)
    was_forgotten = workspace.forgotten.has(id)
    if not (erasing.run(workspace.database, id) or drawn or waiting or was_forgotten):
        raise InvalidInputError(f"No run has the id {id[:60]!r}. `hardwon show ID --json` lists a lesson's runs.")
    return Erased([id], [each.id for each in drawn])


def lesson(workspace: Workspace, doomed: Lesson, kind: str = "lesson") -> Erased:
    if is_shared(doomed):  # or else the team's lesson with the same words, and so the same id, would go too
        workspace.forgotten.add(kind, digest(doomed.id))
    withdraw(workspace, doomed)
    if doomed.tier != "advice":
        tiers.rewrite(workspace, doomed._replace(status="retired"))
    for run_id, agent in erasing.runs_holding(workspace.database, doomed.id):
        workspace.database.lock(f"run {run_id}")
        state = workspace.runs.load(run_id, agent)
        state.drop(doomed.id)
        workspace.runs.save(state, [])
    erasing.calls_that_filed(workspace.database, doomed.rule)
    erasing.lesson(workspace.database, doomed.id)
    return Erased([], [doomed.id])


def tenant(workspace: Workspace) -> Erased:
    name = workspace.database.tenant
    runs, lessons = (sorted(erasing.known_ids(workspace.database, kind)) for kind in ("run", "lesson"))
    tables.clear(workspace.database)
    if not workspace.database.is_remote:
        workspace.database.write("DELETE FROM tenants")
    for waiting in workspace.spool.names():
        workspace.spool.discard(waiting)
    with suppress(OSError):
        os.rmdir(workspace.spool.folder)
    return Erased(runs, lessons, name)
