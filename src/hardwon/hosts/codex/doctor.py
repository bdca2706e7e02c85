"""Find out whether Codex can reach hardwon, and whether the person has let it."""

import re
import shutil
from pathlib import Path
from typing import Any

from hardwon.core.errors import InvalidInputError
from hardwon.hosts.codex import HOST, app_server
from hardwon.hosts.codex.config import ConfigFile
from hardwon.hosts.codex.install import EVENTS, ON_WINDOWS, files, hooks_site
from hardwon.hosts.wiring import Check, Site, commands, probes
from hardwon.hosts.wiring.hook_table import SERVER, TOOLS, Hook, HookTable

_APPROVED = "hooks approved"
_APPROVE = "Start `codex` and approve hardwon's hooks when it asks, or in /hooks."


def check(site: Site) -> list[Check]:
    cure = site.run_init(HOST)
    main = hooks_site(site)
    try:
        hooks = list(HookTable(files(main)[0], HOST.name))
        _, config = files(site)
        user = ConfigFile(Path(HOST.user_folder(), "config.toml"))
        if not hooks and _has_plugin(user):
            return [_hooks_enabled([config, user]), *probes.plugin_answers(site.root, _announce, _refusal)]
        checks = [
            Check("settings", True, "hooks.json and config.toml parse."),
            probes.hooks_installed(hooks, EVENTS, cure),
        ]
        if not site.user:
            checks.append(_project_trusted({site.root, main.root}, user))
        checks.append(_hooks_enabled([config, user]))
        if all(each.ok for each in checks):
            checks.append(_approved_by_codex(site, main.hook_file(HOST)) or _approved_on_record(main, hooks, user))
        checks.append(_tools_allowed(config, cure))
    except InvalidInputError as error:
        return [probes.unreadable("settings", error)]
    if command := next((hook.command for hook in hooks if hook.event == "PreToolUse"), ""):
        checks.append(probes.hook_answers(command, site.root, _announce, _refusal, cure, on_windows=ON_WINDOWS))
    return [*checks, probes.server_answers(config.server_words, site.root, cure)]


def _has_plugin(user: ConfigFile) -> bool:
    ours = [name for name in user.table_at("plugins") if name.startswith("hardwon@")]
    return any(user.table_at("plugins", name).get("enabled", True) for name in ours)


def _project_trusted(roots: set[Path], user: ConfigFile) -> Check:
    folders = {root.resolve() for root in roots}
    ours = [name for name in user.table_at("projects") if Path(name).resolve() in folders]
    if any(user.table_at("projects", name).get("trust_level") == "trusted" for name in ours):
        return Check("project trusted", True, "Codex loads this project's .codex folder.")
    return Check("project trusted", False, "Codex ignores .codex until you start `codex` here and trust the folder.")


def _hooks_enabled(layers: list[ConfigFile]) -> Check:
    deciding = next((layer for layer in layers if "hooks" in layer.table_at("features")), None)
    if deciding and not deciding.table_at("features")["hooks"]:
        return Check("hooks enabled", False, f"Remove `hooks = false` from [features] in {deciding.path}.")
    return Check("hooks enabled", True, "Your settings do not turn hooks off.")


def _approved_by_codex(site: Site, file: Path) -> Check | None:
    """Ask Codex whether it runs our hooks. None if it is not on PATH, as when it is only an editor's extension."""
    program = shutil.which("codex")
    listing = app_server.list_hooks(program, site.root) if program else {}
    if not listing:
        return None
    ours = [
        hook
        for hook in listing.get("hooks", [])
        if commands.is_our_hook(hook.get("command"), HOST.name) and Path(hook["sourcePath"]).resolve() == file.resolve()
    ]
    if len(ours) < len(EVENTS):
        problems = [*listing.get("warnings", []), *(error["message"] for error in listing.get("errors", []))]
        return Check(_APPROVED, False, f"Codex does not load {file}. It says: {'; '.join(problems) or 'nothing'}.")
    if any(hook.get("trustStatus") == "modified" for hook in ours):
        return Check(_APPROVED, False, f"The hooks have changed since you approved them. {_APPROVE}")
    return _verdict([hook.get("enabled") and hook.get("trustStatus") == "trusted" for hook in ours], "Codex runs them.")


def _approved_on_record(site: Site, hooks: list[Hook], user: ConfigFile) -> Check:
    """Look for each hook's approval in the user's settings."""
    states = []
    for hook in hooks:
        event = re.sub("(?<=[a-z])(?=[A-Z])", "_", hook.event).lower()
        states.append(
            user.table_at("hooks", "state", f"{site.hook_file(HOST)}:{event}:{hook.place[2]}:{hook.place[4]}")
        )
    approved = [state.get("enabled", True) and "trusted_hash" in state for state in states]
    return _verdict(approved, "Each was approved once. With no `codex` on PATH to ask, that may be out of date.")


def _verdict(approved: list[Any], if_all_are: str) -> Check:
    if skipped := sum(not each for each in approved):
        return Check(_APPROVED, False, f"Codex skips {skipped} that are not approved, or are turned off. {_APPROVE}")
    return Check(_APPROVED, True, if_all_are)


def _tools_allowed(config: ConfigFile, cure: str) -> Check:
    name = "MCP tools allowed"
    server = config.server
    where = f"[mcp_servers.{SERVER}] in {config.path}"
    if not server:
        return Check(name, False, f"There is no {where}. {cure}")
    if server.get("enabled") is False:
        return Check(name, False, f"Remove `enabled = false` from {where}.")
    for tool in TOOLS:
        if tool not in str(server.get("enabled_tools", tool)) or tool in str(server.get("disabled_tools")):
            return Check(name, False, f"`enabled_tools` or `disabled_tools` keeps {tool} out, under {where}.")
        own = config.table_at("mcp_servers", SERVER, "tools", tool)
        if own.get("approval_mode", server.get("default_tools_approval_mode")) != "approve":
            return Check(name, False, f'{tool} may need a prompt. Set its approval mode to "approve" under {where}.')
    return Check(name, True, f"{', '.join(TOOLS)} need no approval prompt.")


def _announce(project: str) -> dict[str, Any]:
    call = {"tool_name": "Bash", "tool_input": {"command": probes.COMMAND}, "tool_use_id": "probe"}
    return {"hook_event_name": "PreToolUse", "session_id": "doctor", "transcript_path": None, "cwd": project} | call


def _refusal(answer: Any) -> str:
    fields = answer["hookSpecificOutput"]
    return str(fields["permissionDecisionReason"]) if fields["permissionDecision"] == "deny" else ""
