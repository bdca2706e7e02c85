"""`hardwon hook HOST`: one event in on stdin, at most one JSON object out, and exit status 0 whatever happens."""

import json
import os
import sys
from contextlib import suppress
from typing import Any

from hardwon import live
from hardwon.errors import HardwonError
from hardwon.hosts.claude_code import events as claude_code
from hardwon.hosts.event import Event
from hardwon.project import Project, make_private_folder
from hardwon.step import Advice
from hardwon.workspace import Workspace

HOSTS = {"claude-code": claude_code}
MAX_PAYLOAD = 64 * 2**20
LAST_FAILURE = "last-failure.json"


def serve(host: str) -> None:
    try:
        if answer := respond(host, sys.stdin.buffer.read(MAX_PAYLOAD + 1)):
            print(json.dumps(answer), flush=True)
    except BaseException as error:  # any other status could block the person's prompt or the agent's tool
        with suppress(BaseException):
            reason = error if isinstance(error, HardwonError) else type(error).__name__
            print(f"hardwon ignored this event: {reason}", file=sys.stderr, flush=True)
    os._exit(0)  # everything is committed, and tearing the interpreter down would take a tenth of the hook's time


def respond(host: str, data: bytes) -> dict[str, Any]:
    if host not in HOSTS:
        raise HardwonError(f"{host!r} is not a host. Use one of: {', '.join(HOSTS)}.")
    if len(data) > MAX_PAYLOAD:
        raise HardwonError(f"it is over {MAX_PAYLOAD // 2**20} MB.")
    payload = json.loads(data.decode("utf-8-sig", errors="replace"))
    event = HOSTS[host].read(payload if isinstance(payload, dict) else {})
    if not event.steps:
        return {}
    project = _project(event)
    try:
        workspace = Workspace(project, wait=live.WAIT)
        advice = live.answer(workspace, live.LiveRun(event.run, event.folder, HOSTS[host].TOOLS, host), event.steps)
        workspace.database.close()
    except Exception as error:
        advice = live.without_store(project, event.run, event.steps)
        advice = advice._replace(notice=_warning(project, event, error))
    answer: dict[str, Any] = HOSTS[host].reply(event, advice or Advice())
    return answer


def _project(event: Event) -> Project:
    """The host's project, even when the agent has gone elsewhere; but a worktree of it has its own lessons file."""
    project = Project.around(event.project_folder or event.folder or ".")
    if event.folder and event.folder != event.project_folder:
        here = Project.around(event.folder)
        return here if here.git_dir and here.git_dir == project.git_dir else project
    return project


def _warning(project: Project, event: Event, error: Exception) -> str:
    """Once a run. The details are kept for `doctor`."""
    import time
    import traceback

    from hardwon.errors import StoreBusyError
    from hardwon.sanitize.storable import safe

    if isinstance(error, StoreBusyError):
        return ""
    # A bug's message may quote the payload, so only its type and place are kept.
    place = traceback.extract_tb(error.__traceback__)[-1]
    bug = f"{type(error).__name__} in {os.path.basename(place.filename)}, line {place.lineno}. This is a bug."
    reason = safe(str(error), 500) if isinstance(error, HardwonError) else bug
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
