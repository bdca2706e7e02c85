"""Run what is installed for Cursor. Whether Cursor trusts the workspace and has enabled the server cannot be seen."""

from typing import Any

from hardwon.core.errors import InvalidInputError
from hardwon.hosts.cursor import HOST
from hardwon.hosts.cursor.install import EVENTS, open_files, table
from hardwon.hosts.wiring import Check, Site, probes
from hardwon.hosts.wiring.hook_table import server_words


def check(site: Site) -> list[Check]:
    cure = site.run_init(HOST)
    try:
        settings, servers = open_files(site)
        hooks = list(table(settings))
        server = server_words(servers)
        if hooks and "version" not in settings.object_at():
            return [Check("settings", False, f"Cursor ignores {settings.path}, which has no version. {cure}")]
    except InvalidInputError as error:
        return [probes.unreadable("settings", error)]
    checks = [
        Check("settings", True, f"{settings.path} and {servers.path.name} parse."),
        probes.hooks_installed(hooks, EVENTS, cure),
    ]
    if command := next((hook.command for hook in hooks if hook.event == "preToolUse"), ""):
        checks.append(probes.hook_answers(command, site.root, _announce, _refusal, cure, on_windows="powershell"))
    return [*checks, probes.server_answers(server, site.root, cure)]


def _announce(project: str) -> dict[str, Any]:
    call = {"tool_name": "Shell", "tool_input": {"command": probes.COMMAND}, "tool_use_id": "probe", "cwd": project}
    return {"hook_event_name": "preToolUse", "conversation_id": "doctor", "workspace_roots": [project]} | call


def _refusal(answer: dict[str, str]) -> str:
    return answer["agent_message"] if answer["permission"] == "deny" else ""
