"""`doctor`: everything that could stop a lesson from reaching an agent."""

import json
import os
import time
from pathlib import Path

from hardwon import meaning
from hardwon.core import settings
from hardwon.core.errors import HardwonError
from hardwon.core.lesson import MAX_LESSON_LENGTH
from hardwon.core.project import Project
from hardwon.hosts import host, install
from hardwon.hosts.hook import LAST_FAILURE
from hardwon.hosts.wiring import Check
from hardwon.lessonfile.disk import lines_of, read_text
from hardwon.lessonfile.entries import finding, reading
from hardwon.model.client import require_provider
from hardwon.store.workspace import Workspace

_FAILURE_SHOWN_FOR = 7 * 86_400


def run_checks(project: Project) -> list[Check]:
    checks = []
    for name, probe in (
        ("settings", _settings),
        ("store", _store),
        ("lessons file", _lessons_file),
        ("model", _model),
        ("meaning", _meaning),
    ):
        try:
            checks.append(Check(name, True, probe(project)))
        except HardwonError as error:
            checks.append(Check(name, False, str(error)))
            break  # each needs the one before
    return checks + _last_failure(project) + _hosts(project)


def _hosts(project: Project) -> list[Check]:
    """Each that is wired, here or else for the user. With none, what the hosts on this machine lack."""
    here, everywhere = (install.site_of(project, user) for user in (False, True))
    sites = {each: site for site in (everywhere, here) for each in host.every() if install.is_wired(each, site)}
    sites = sites or dict.fromkeys(install.chosen([], here), here)
    return [
        found._replace(host=each.name) for each, site in sites.items() for found in each.module("doctor").check(site)
    ]


def _settings(project: Project) -> str:
    settings.load(project.root)
    unknown = sorted(settings.read_file(project.root).keys() - set(settings.Settings._fields))
    return f"{settings.FILE_NAME} has names that this version ignores: {', '.join(unknown)}" if unknown else ""


def _store(project: Project) -> str:
    workspace = Workspace(project, wait=2)
    database = workspace.database
    try:
        with database.transaction():
            database.check()
    finally:
        database.close()
    notes = [database.recovery_notice] * bool(database.recovery_notice)
    notes += [f"{len(waiting)} events wait to be taken in"] if (waiting := workspace.spool.names()) else []
    notes += ["hooks use the project's own store, not this one"] * (database.is_remote or bool(database.tenant))
    notes += [
        f"a damaged store is kept as {path.name}" for path in Path(project.state_folder).glob("*.damaged-*[0-9a-f]")
    ]
    return "; ".join([database.location, *notes])


def _lessons_file(project: Project) -> str:
    path = project.lessons_path(settings.load(project.root).lessons_file)
    if not os.path.exists(path):
        return f"{path} will be created with the first lesson"
    text = read_text(path)
    lines = lines_of(text)
    problems = [f"line {n} is a merge conflict marker" for n, line in enumerate(lines, 1) if line[:8] == "<<<<<<< "]
    for entry in finding.find(lines, finding.is_ours(text)):
        place = f"the entry at line {entry.start + 1}"
        if not reading.read(entry).get("rule"):
            problems.append(f"{place} has no **Rule:**")
        if sum(map(len, entry.lines)) > MAX_LESSON_LENGTH:
            problems.append(f"{place} is over {MAX_LESSON_LENGTH:,} characters")
        if entry.id and reading.unread_conditions(entry):
            problems.append(f"{place} has a When or Unless that is no trigger (write: command `npm install`)")
    if problems:
        raise HardwonError(f"{path}: {'; '.join(problems[:5])}.")
    return path


def _model(project: Project) -> str:
    """It is not called: that would cost money. The last day's calls say how it is doing."""
    workspace = Workspace(project)
    outcomes = workspace.questions.outcomes()
    workspace.database.close()
    if not workspace.model:
        return "none is configured, so the guard uses its rules alone"
    require_provider()
    counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()) or "no calls"
    if outcomes and "answered" not in outcomes:
        raise HardwonError(
            f"{workspace.model} has not answered in the last day ({counts}). Check its name, URL and key."
        )
    return f"{workspace.model}; in the last day, {counts}"


def _meaning(project: Project) -> str:
    workspace = Workspace(project)
    workspace.database.close()
    if not meaning.is_wanted(workspace):
        return "lessons are matched by words; the `semantic` extra adds meaning"
    from hardwon.meaning.embedder import load

    load(workspace.settings.embedder)
    return workspace.settings.embedder


def _last_failure(project: Project) -> list[Check]:
    """For information: whether it still fails is what the other checks say."""
    try:
        failure = json.loads(Path(project.state_folder, LAST_FAILURE).read_bytes())
    except (OSError, ValueError):
        return []
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(failure["at"]))
    recent = time.time() - failure["at"] < _FAILURE_SHOWN_FOR
    return [Check("last hook failure", True, f"{when}, on {failure['event']}: {failure['reason']}")] if recent else []
