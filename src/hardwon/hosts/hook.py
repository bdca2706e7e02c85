"""`hardwon hook HOST`: one event in on stdin, at most one JSON object out, and exit status 0 whatever happens."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from hardwon.core.errors import HardwonError, InvalidInputError
from hardwon.core.json_limits import MAX_DEPTH, has_more_values, usable
from hardwon.core.project import Project, make_private_folder
from hardwon.core.step import Advice, Step
from hardwon.hosts.event import Event
from hardwon.hosts.host import NAMES, Host, named
from hardwon.loop import live
from hardwon.store.database import WAIT
from hardwon.store.spool import Spool
from hardwon.store.workspace import Workspace, spool_folder

Consult = Callable[[Project, live.LiveRun, list[Step]], Advice | None]
PLUGIN = "plugin"  # stands for whichever host has loaded it
_READ_WHERE_STARTED = ("gemini", "cursor")  # the others find a project's hooks from any folder in it
MAX_PAYLOAD = 64 * 2**20
_MAX_VALUES = 2_000_000
_MAX_STEPS = 10_000  # the store is locked while they are taken in
_LONGEST_LOG = 256 * 2**10  # the next process reads it through
_LEFT_OPEN: list[Workspace] = []  # or the collector would close it
LAST_FAILURE = "last-failure.json"


def serve(host: str, user: bool = False) -> None:
    try:
        if answer := answer_to(host, read_payload(sys.stdin.buffer.read(MAX_PAYLOAD + 1)), user, _and_exit):
            print(json.dumps(answer), flush=True)
    except BaseException as error:  # any other status could block the person's prompt or the agent's tool
        with suppress(BaseException):
            reason = error if isinstance(error, HardwonError) else type(error).__name__
            print(f"hardwon ignored this event: {reason}", file=sys.stderr, flush=True)
    os._exit(0)  # everything is committed, and tearing the interpreter down would take a tenth of the hook's time


def respond(name: str, data: bytes, user: bool = False) -> dict[str, Any]:
    """`user` says that the hook is from the user's own settings, and so runs in every project."""
    return answer_to(name, read_payload(data), user, _with_own_store)


def answer_to(name: str, payload: dict[str, Any], user: bool, consult: Consult) -> dict[str, Any]:
    if name not in (*NAMES, PLUGIN):
        raise HardwonError(f"{name!r} is not a host. Use one of: {', '.join(NAMES)}.")
    host = _sender(name, payload)
    events = host.module("events")
    event: Event = events.read(payload)
    if len(event.steps) > _MAX_STEPS:
        raise InvalidInputError(f"it has over {_MAX_STEPS:,} steps.")
    if event.resumed:
        from hardwon.hosts.install import site_of

        host.module("warm").unmark(site_of(_project(event), user), event.run)
    advice = None
    if event.steps:
        project = _project(event)
        folder = event.project_folder if host.name in _READ_WHERE_STARTED else project.root
        if not any(wired.is_named_in(path) for path, wired in _nearer_hooks(name, user, host, folder)):
            advice = _advice(project, event, live.LiveRun(event.run, event.folder, events.TOOLS, host.name), consult)
    answer: dict[str, Any] = events.reply(event, advice or Advice())
    return answer


def read_payload(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_PAYLOAD:
        raise InvalidInputError(f"it is over {MAX_PAYLOAD // 2**20} MB.")
    if has_more_values(data, _MAX_VALUES):
        raise InvalidInputError(f"it has over {_MAX_VALUES:,} values.")
    try:
        payload = usable(json.loads(text := data.decode(errors="replace").removeprefix("\ufeff")), text)
    except RecursionError:
        raise InvalidInputError(f"it is nested over {MAX_DEPTH} levels deep.") from None
    except ValueError as error:
        raise InvalidInputError("it is not JSON.") from error
    return payload if isinstance(payload, dict) else {}


def _with_own_store(project: Project, run: live.LiveRun, steps: list[Step]) -> Advice | None:
    workspace = Workspace.local(project, wait=WAIT)
    try:
        return live.answer(workspace, run, steps)
    finally:
        workspace.database.close()


def _and_exit(project: Project, run: live.LiveRun, steps: list[Step]) -> Advice | None:
    """Closing the store folds its log in and waits for the disk, so a process that is about to end seldom does."""
    _LEFT_OPEN.append(workspace := Workspace.local(project, wait=WAIT))
    advice = live.answer(workspace, run, steps)
    with suppress(OSError):
        if os.path.getsize(f"{workspace.database.location}-wal") > _LONGEST_LOG:
            workspace.database.close()
    return advice


def _advice(project: Project, event: Event, run: live.LiveRun, consult: Consult) -> Advice | None:
    steps = [step._replace(mute=event.mute) for step in event.steps]
    try:
        advice = consult(project, run, steps)
    except Exception as error:
        from hardwon.loop import offline

        advice = offline.answer(project, Spool(spool_folder(project)), run, steps, os.urandom(8).hex())
        advice = advice._replace(trouble=error)
    return advice._replace(notice=_warning(project, event, advice.trouble)) if advice and advice.trouble else advice


def _sender(name: str, payload: dict[str, Any]) -> Host:
    """Cursor runs Claude Code's hooks too, and Codex loads its plugins."""
    if "cursor_version" in payload:
        return named("cursor")
    return named(name if name != PLUGIN else "codex" if "PLUGIN_ROOT" in os.environ else "claude-code")


def _nearer_hooks(name: str, user: bool, host: Host, folder: str) -> list[tuple[str, Host]]:
    """The places, each with the host that it names, whose hook would answer this event in this one's stead."""
    hosts = [host] if name in (host.name, PLUGIN) else [host, named(name)]
    places = [
        (path, each)
        for each in hosts
        for path in (os.path.join(folder, each.hook_file), os.path.join(each.user_folder(), each.user_hook_file))
    ]
    own = os.path.realpath(places[-1][0])  # in the home folder, the project's file is the user's
    nearer = places[: len(places) - 2 + user]
    return places if name == PLUGIN else [place for place in nearer if os.path.realpath(place[0]) != own]


def _project(event: Event) -> Project:
    """The host's project, even when the agent has gone elsewhere; but a worktree of it has its own lessons file."""
    project = Project.around(event.project_folder or event.folder or ".")
    if event.folder and event.folder != event.project_folder and "\0" not in event.folder:
        here = Project.around(event.folder)
        return here if here.git_dir and here.git_dir == project.git_dir else project
    return project


def _warning(project: Project, event: Event, error: Exception) -> str:
    """Once a run. The details are kept for `doctor`."""
    import time
    import traceback

    from hardwon.core.errors import StoreBusyError
    from hardwon.sanitize.storable import redact_and_clip

    if isinstance(error, StoreBusyError):
        return ""
    # A bug's message may quote the payload, so only its type and place are kept.
    place = traceback.extract_tb(error.__traceback__)[-1]
    bug = f"{type(error).__name__} in {os.path.basename(place.filename)}, line {place.lineno}. This is a bug."
    reason = redact_and_clip(str(error), 500) if isinstance(error, HardwonError) else bug
    path = os.path.join(project.state_folder, LAST_FAILURE)
    with suppress(OSError, ValueError), open(path, encoding="utf-8") as file:
        if json.load(file).get("run") == event.run:
            return ""
    try:
        make_private_folder(project.state_folder)
        with open(path, "w", encoding="utf-8") as file:
            json.dump({"run": event.run, "at": time.time(), "event": event.name, "reason": reason}, file)
    except OSError:
        if event.steps[0].kind != "start":
            return ""  # with nowhere to note that we have warned, only a run's first event does
    return f"hardwon is not giving advice: {reason} Run `hardwon doctor`."
