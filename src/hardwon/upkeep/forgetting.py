"""Really erasing a run, a lesson or a tenant. Call inside a transaction, and `scrub` the store afterwards."""

import os
from contextlib import suppress
from typing import NamedTuple

from hardwon.checks import baseline
from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.escalate import tiers
from hardwon.lessonfile.publishing import withdraw
from hardwon.store import erasing, tables
from hardwon.store.forgotten import digest
from hardwon.store.workspace import Workspace

_ENOUGH_OF_A_QUOTE = 60


class Erased(NamedTuple):
    runs: list[str]
    lessons: list[str]
    """Ids. Forgetting a run takes the unreviewed lessons that came from it alone."""
    tenant: str = ""


def is_shared(lesson: Lesson) -> bool:
    """Return whether `sync` sends the lesson.

    A turn that nobody has made a lesson of is a piece of a transcript, even if it was rejected.
    """
    is_a_turn = lesson.status == "candidate" or (lesson.origin == "operator" and not lesson.reviewed)
    return lesson.scope == "project" and not is_a_turn


def forget_run(workspace: Workspace, id: str) -> Erased:
    """Erase a run, its spooled events and baselines, and the unreviewed lessons that came from it alone."""
    drawn = workspace.lessons.by_ids(erasing.lessons_drawn_from(workspace.database, id) + _quoting(workspace, id))
    for each in drawn:
        forget_lesson(workspace, each, "draft")
    waiting = [name for name in workspace.spool.names(id) if (event := workspace.spool.read(name)) and event.run == id]
    for name in waiting:
        workspace.spool.discard(name)
    was_forgotten = workspace.forgotten.has(id)
    rows_erased = erasing.erase_run(workspace.database, id)
    had_baselines = baseline.erase(workspace.project, id)
    if not (rows_erased or drawn or waiting or had_baselines or was_forgotten):
        raise InvalidInputError(f"No run has the id {id[:60]!r}. `hardwon show ID --json` lists a lesson's runs.")
    return Erased([id], [each.id for each in drawn])


def _quoting(workspace: Workspace, run: str) -> list[str]:
    """List the unreviewed traps whose line or examples hold something that only this run did."""
    found = []
    for trap in filter(None, map(workspace.traps.get, workspace.mistakes.of_run(run))):
        lesson = workspace.lessons.get(trap.lesson)
        if lesson and not lesson.reviewed:
            told = "\n".join([trap.line, lesson.rule, *lesson.breaks, *lesson.allows])
            own = workspace.mistakes.only_said_in(trap.mistake, run)
            found += [lesson.id] if any(text[:_ENOUGH_OF_A_QUOTE] in told for text in own) else []
    return found


def forget_lesson(workspace: Workspace, lesson: Lesson, kind: str = "lesson") -> Erased:
    """Erase a lesson from the files, the tables and the state of every run. `kind` is as in `Forgotten.every`."""
    # Not any other, or else the team's lesson with the same words, and so the same id, would go too.
    if is_shared(lesson) or workspace.is_for_all:
        workspace.forgotten.add(kind, digest(lesson.id))
    withdraw(workspace, lesson)
    if lesson.tier != "advice":
        tiers.rewrite(workspace, lesson._replace(status="retired"))
    for run_id, agent in erasing.runs_holding(workspace.database, lesson.id):
        workspace.database.lock(f"run {run_id}")
        state = workspace.runs.load(run_id, agent)
        state.drop(lesson.id)
        workspace.runs.save(state, [])
    erasing.erase_calls_that_filed(workspace.database, lesson.rule)
    erasing.erase_lesson(workspace.database, lesson.id)
    return Erased([], [lesson.id])


def forget_copies(workspace: Workspace, ids: list[str]) -> None:
    """Erase a tenant's copies of these rules for all tenants, with their evidence. Call outside a transaction."""
    with workspace.database.transaction():
        copies = [copy for copy in workspace.lessons.copies() if copy.id in ids]
        for copy in copies:
            forget_lesson(workspace, copy)
    if copies and not workspace.database.is_remote:  # a server's tables are vacuumed once, for all
        workspace.database.scrub()


def forget_tenant(workspace: Workspace) -> Erased:
    """Erase all that the workspace's tenant has stored."""
    name = workspace.database.tenant
    runs = sorted(erasing.known_ids(workspace.database, "run"))
    lessons = sorted(erasing.known_ids(workspace.database, "lesson"))
    tables.clear(workspace.database)
    for run in runs:
        baseline.erase(workspace.project, run)
    if not workspace.database.is_remote:
        workspace.database.write("DELETE FROM tenants")
    for waiting in workspace.spool.names():
        workspace.spool.discard(waiting)
    with suppress(OSError):
        os.rmdir(workspace.spool.folder)
    for path in (workspace.adoption_file, workspace.recordings_file):
        with suppress(OSError):
            os.remove(path)
    return Erased(runs, lessons, name)
