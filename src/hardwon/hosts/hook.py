"""`hardwon hook HOST`: one event in on stdin, at most one JSON object out, and exit status 0 whatever happens."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from hardwon.core.errors import HardwonError, InvalidInputError
from hardwon.core.project import Project
from hardwon.core.step import Advice, Step
from hardwon.hosts import AS_MODEL, HOST_FILES, NAMES, PLUGIN, events_of, named, sender, warm_path_of
from hardwon.hosts.event import MAX_PAYLOAD, Event, read_payload
from hardwon.hosts.host import Host
from hardwon.loop import live
from hardwon.store.database import WAIT
from hardwon.store.spool import Spool
from hardwon.store.workspace import Workspace, spool_folder

Consult = Callable[[Project, live.LiveRun, list[Step]], Advice | None]
_MAX_STEPS = 10_000  # the store is locked while they are taken in
_LONGEST_PATH = 1_000
_LONGEST_LOG = 256 * 2**10  # the next process reads it through
_LEFT_OPEN: list[Workspace] = []  # or the collector would close it


def serve(host: str, user: bool = False) -> None:
    """Answer the event on stdin, and end the process."""
    try:
        payload = read_payload(sys.stdin.buffer.read(MAX_PAYLOAD + 1))
        if answer := answer_to(host, payload, user, _consult_and_leave_open):
            print(json.dumps(answer), flush=True)
    except BaseException as error:  # any other status could block the person's prompt or the agent's tool
        with suppress(BaseException):
            reason = error if isinstance(error, HardwonError) else type(error).__name__
            print(f"hardwon ignored this event: {reason}", file=sys.stderr, flush=True)
    os._exit(0)  # everything is committed, and tearing the interpreter down would take a tenth of the hook's time


def respond(name: str, data: bytes, user: bool = False) -> dict[str, Any]:
    """Answer one payload as the hook would, in a process that goes on.

    `user` says that the hook is from the user's own settings, and so runs in every project.
    """
    return answer_to(name, read_payload(data), user, _consult_and_close)


def answer_to(name: str, payload: dict[str, Any], user: bool, consult: Consult) -> dict[str, Any]:
    """Translate a payload, get advice on its steps from `consult`, and translate that back."""
    if name not in (*NAMES, PLUGIN):
        raise HardwonError(f"{name!r} is not a host. Use one of: {', '.join(NAMES)}.")
    if os.environ.get(AS_MODEL):  # an administrator's hooks cannot be switched off
        return {}
    host = sender(name, payload)
    events = events_of(host)
    event = events.read(payload)
    if len(event.steps) > _MAX_STEPS:
        raise InvalidInputError(f"it has over {_MAX_STEPS:,} steps.")
    if event.resumed and host.has_warm_path:
        from hardwon.hosts.wiring import Site

        # The id that the session's last server left may be another process's by now. A live server marks it again.
        warm_path_of(host).unmark(Site.of(_project(event), user), event.run)
    elif host.has_warm_path and name != PLUGIN and any(step.kind == "start" and step.agent for step in event.steps):
        from hardwon.hosts.wiring import Site

        warm_path_of(host).hold(Site.of(_project(event), user), event.run)
    advice = None
    if event.steps:
        project = _project(event)
        folder = project.root if host.searches_up else event.project_folder
        if not _another_hook_answers(name, user, host, folder):
            run = live.LiveRun(event.run, event.folder, events.TOOLS, host.name, abilities=event.abilities)
            advice = _advice(project, event, run, consult)
    return events.reply(event, advice or Advice())


def open_workspace(project: Project) -> Workspace:
    """Open the project's own store, to answer hooks from."""
    workspace = Workspace.local(project, wait=WAIT)
    workspace.host_files = HOST_FILES
    return workspace


def _consult_and_close(project: Project, run: live.LiveRun, steps: list[Step]) -> Advice | None:
    workspace = open_workspace(project)
    try:
        return live.answer(workspace, run, steps)
    finally:
        workspace.database.close()


def _consult_and_leave_open(project: Project, run: live.LiveRun, steps: list[Step]) -> Advice | None:
    """Close the store only when its log has grown long: closing folds the log in, and waits for the disk."""
    workspace = open_workspace(project)
    _LEFT_OPEN.append(workspace)
    advice = live.answer(workspace, run, steps)
    with suppress(OSError):
        if os.path.getsize(f"{workspace.database.location}-wal") > _LONGEST_LOG:
            workspace.database.close()
    return advice


def _advice(project: Project, event: Event, run: live.LiveRun, consult: Consult) -> Advice | None:
    """Consult the store or, if that fails, the known gates alone. A failure adds a warning for the person."""
    steps = [step._replace(mute=event.mute) for step in event.steps]
    try:
        advice = consult(project, run, steps)
    except Exception as error:
        from hardwon.loop import offline

        advice = offline.answer(project, Spool(spool_folder(project)), run, steps, os.urandom(8).hex())
        advice = advice._replace(trouble=error)
    if advice and advice.trouble:
        from hardwon.hosts import last_failure

        return advice._replace(notice=last_failure.record(project, event, advice.trouble))
    if steps[0].kind == "start" and not steps[0].agent:
        from hardwon.hosts import union_notice

        if notice := union_notice.once(project):
            advice = advice or Advice()
            return advice._replace(notice=f"{advice.notice}\n{notice}".lstrip())
    return advice


def _another_hook_answers(name: str, user: bool, host: Host, folder: str) -> bool:
    """Whether the host also runs a hook of ours that outranks this one, so that each event is answered once.

    The sender's own hooks outrank another host's, a project's outrank the user's, and the plugin's come last.
    """
    hosts = [host] if name in (host.name, PLUGIN) else [host, named(name)]
    ranked = []
    for each in hosts:
        ranked.append((each, os.path.join(folder, each.hook_file)))
        ranked.append((each, os.path.join(each.user_folder(), each.user_hook_file)))
    if name != PLUGIN:
        users_file = os.path.realpath(ranked[-1][1])  # in the home folder, the project's file is this one too
        above = ranked[:-1] if user else ranked[:-2]
        ranked = [(each, path) for each, path in above if os.path.realpath(path) != users_file]
    return any(each.is_named_in(path) for each, path in ranked)


def _project(event: Event) -> Project:
    """The host's project, even if the agent has gone elsewhere. A worktree that it works in has its own lessons."""
    named = event.project_folder or event.folder or "."
    # JSON cannot hold a name that is not UTF-8. The host starts its hooks in that folder.
    is_garbled = ("?" in named or "\ufffd" in named) and not os.path.exists(named)
    project = Project.around("." if is_garbled else named)
    files = [os.path.dirname(step.path) for step in event.steps if step.kind == "action" and os.path.isabs(step.path)]
    for folder in (*files[:1], event.folder):
        if folder and folder != event.project_folder and "\0" not in folder and len(folder) < _LONGEST_PATH:
            here = Project.around(folder)
            if here.git_dir and here.git_dir == project.git_dir:
                return here
    return project
