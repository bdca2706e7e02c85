"""The latest failure of a hook, kept so that a run is warned only once and `doctor` can show it."""

import json
import os
import time
import traceback
from contextlib import suppress

from hardwon.core.errors import HardwonError, StoreBusyError
from hardwon.core.project import Project, make_private_folder
from hardwon.hosts.event import Event
from hardwon.sanitize.storable import redact_and_clip

_SHOWN_FOR = 7 * 86_400


def record(project: Project, event: Event, error: Exception) -> str:
    """Keep a failure, and return the warning for the person. Empty if this run has been warned already."""
    if isinstance(error, StoreBusyError):
        return ""
    with suppress(OSError, ValueError), open(_path(project), encoding="utf-8") as file:
        if json.load(file).get("run") == event.run:
            return ""
    reason = _reason(error)
    try:
        make_private_folder(project.state_folder)
        with open(_path(project), "w", encoding="utf-8") as file:
            json.dump({"run": event.run, "at": time.time(), "event": event.name, "reason": reason}, file)
    except OSError:
        if event.steps[0].kind != "start":
            return ""  # with nowhere to note that we have warned, only a run's first event does
    return f"hardwon is not giving advice: {reason} Run `hardwon doctor`."


def describe(project: Project) -> str:
    """Say when and why a hook last failed. Empty if none has in the past week."""
    try:
        with open(_path(project), "rb") as file:
            failure = json.load(file)
    except (OSError, ValueError):
        return ""
    if time.time() - failure["at"] >= _SHOWN_FOR:
        return ""
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(failure["at"]))
    return f"{when}, on {failure['event']}: {failure['reason']}"


def _reason(error: Exception) -> str:
    if isinstance(error, HardwonError):
        return redact_and_clip(str(error), 500)
    # A bug's message may quote the payload, so only its type and place are kept.
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {os.path.basename(place.filename)}, line {place.lineno}. This is a bug."


def _path(project: Project) -> str:
    return os.path.join(project.state_folder, "last-failure.json")
