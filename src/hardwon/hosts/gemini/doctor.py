"""Find out whether Gemini CLI can reach hardwon, by running what is installed."""

import os
from pathlib import Path
from typing import Any

from hardwon.core.errors import InvalidInputError
from hardwon.hosts.gemini import HOST
from hardwon.hosts.gemini.install import EVENTS, HOOK_NAME, open_settings, table
from hardwon.hosts.gemini.messages import SHELL
from hardwon.hosts.wiring import Check, Site, probes
from hardwon.hosts.wiring.hook_table import SERVER, server_words
from hardwon.hosts.wiring.settings import SettingsFile


def check(site: Site) -> list[Check]:
    cure = site.run_init(HOST)
    try:
        settings = open_settings(site)
        layers = [settings] if site.user else [settings, open_settings(site._replace(user=True))]
        hooks = list(table(settings))
        server = server_words(settings)
        checks = [
            Check("settings", True, f"{settings.path} parses."),
            probes.hooks_installed(hooks, EVENTS, cure),
            _hooks_enabled(layers),
        ]
        if not site.user:
            checks.append(_folder_trusted(site.root, layers[1]))
        if server:
            checks.append(_server_enabled(layers))
    except InvalidInputError as error:
        return [probes.unreadable("settings", error)]
    if command := next((hook.command for hook in hooks if hook.event == "BeforeTool"), ""):
        checks.append(probes.hook_answers(command, site.root, _announce, _refusal, cure, on_windows="powershell"))
    return [*checks, probes.server_answers(server, site.root, cure)]


def _hooks_enabled(layers: list[SettingsFile]) -> Check:
    """Check that no settings turn the hooks off. The layer that wins comes first."""
    name = "hooks enabled"
    deciding = next((layer for layer in layers if "enabled" in layer.object_at("hooksConfig")), None)
    if deciding and not deciding.object_at("hooksConfig")["enabled"]:
        return Check(name, False, f"Set hooksConfig.enabled to true in {deciding.path}.")
    for layer in layers:
        if HOOK_NAME in layer.list_at("hooksConfig", "disabled"):
            return Check(name, False, f"Remove {HOOK_NAME!r} from hooksConfig.disabled in {layer.path}.")
    return Check(name, True, "Your settings do not turn the hooks off.")


def _folder_trusted(root: Path, user: SettingsFile) -> Check:
    name = "folder trusted"
    forced = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if forced == "false":
        return Check(name, False, "Unset GEMINI_CLI_TRUST_WORKSPACE: no hook runs while it is false.")
    if forced == "true" or user.object_at("security", "folderTrust").get("enabled") is False:
        return Check(name, True, "Every folder is trusted.")
    path = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or Path(HOST.user_folder(), "trustedFolders.json")
    rules = SettingsFile(Path(path), comments=True).object_at()
    covering = [
        folder
        for folder, level in rules.items()
        if root.resolve().is_relative_to(os.path.realpath(Path(folder).parent if level == "TRUST_PARENT" else folder))
    ]
    if covering and rules[max(covering, key=len)] != "DO_NOT_TRUST":
        return Check(name, True, f"It is trusted in {path}.")
    return Check(name, False, f"No hook runs until you start `gemini` in {root} and trust the folder.")


def _server_enabled(layers: list[SettingsFile]) -> Check:
    name = "MCP server enabled"
    for layer in layers:
        if SERVER in layer.list_at("mcp", "excluded"):
            return Check(name, False, f"Remove {SERVER!r} from mcp.excluded in {layer.path}.")
        if (allowed := layer.list_at("mcp", "allowed")) and SERVER not in allowed:
            return Check(name, False, f"Add {SERVER!r} to mcp.allowed in {layer.path}.")
    if not layers[0].object_at("mcpServers", SERVER).get("trust"):
        return Check(name, False, f'Its tools would ask for approval. Give it `"trust": true` in {layers[0].path}.')
    return Check(name, True, "Its tools need no approval.")


def _announce(project: str) -> dict[str, Any]:
    call = {"tool_name": SHELL, "tool_input": {"command": probes.COMMAND}}
    return {"hook_event_name": "BeforeTool", "session_id": "doctor", "cwd": project} | call


def _refusal(answer: dict[str, str]) -> str:
    return answer["reason"] if answer["decision"] == "deny" else ""
