"""Find out whether OpenCode can reach hardwon, by running what the shim runs."""

import os
from typing import Any

from hardwon.core.errors import InvalidInputError
from hardwon.hosts.opencode import HOST
from hardwon.hosts.opencode.events import BEFORE_A_CALL
from hardwon.hosts.opencode.install import Shim
from hardwon.hosts.wiring import Check, Site, probes


def check(site: Site) -> list[Check]:
    name = "plugin installed"
    cure = site.run_init(HOST)
    try:
        shim = Shim(site)
    except InvalidInputError as error:
        return [probes.unreadable(name, error)]
    if not (shim.is_ours and (hook := shim.command("HOOK"))):
        return [Check(name, False, f"hardwon's plugin is not in {shim.path}. {cure}")]
    state = "is up to date." if shim.is_current else f"has been edited, or is from another version. {cure}"
    return [
        Check(name, shim.is_current, f"{shim.path} {state}"),
        _plugins_enabled(site),
        probes.hook_answers(hook, site.root, _announce, lambda answer: answer["deny"], cure),
        probes.server_answers(shim.command("SERVER"), site.root, cure),
    ]


def _plugins_enabled(site: Site) -> Check:
    switches = ["OPENCODE_PURE"]
    if not site.user:
        switches.append("OPENCODE_DISABLE_PROJECT_CONFIG")
    for switch in switches:
        if os.environ.get(switch, "").lower() in ("1", "true"):
            return Check("plugins enabled", False, f"Unset {switch}, which keeps OpenCode from loading the plugin.")
    return Check("plugins enabled", True, "Your environment does not turn plugins off.")


def _announce(project: str) -> dict[str, Any]:
    return {
        "hook_event_name": BEFORE_A_CALL,
        "directory": project,
        "run": "doctor",
        "session": "doctor",
        "input": {"tool": "bash", "callID": "probe"},
        "output": {"args": {"command": probes.COMMAND}},
    }
