"""Wire hardwon into Codex, and take it out again. Approving the hooks is left to the person: that is what it is for."""

from pathlib import Path

from hardwon.hosts.codex import HOST
from hardwon.hosts.codex.config import ConfigFile
from hardwon.hosts.wiring import Change, Site, commands
from hardwon.hosts.wiring.guest import Guest
from hardwon.hosts.wiring.hook_table import TIMEOUT_SECONDS, HookTable
from hardwon.hosts.wiring.settings import SettingsFile
from hardwon.project import Project

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart", "Stop")
ON_WINDOWS: commands.Shell = "powershell"


def install(site: Site) -> list[Change]:
    hooks, config = files(site)
    if (hooks.original or "").startswith("\ufeff"):
        hooks.refuse("Codex ignores this file, because it starts with a byte order mark. Save it as plain UTF-8")
    guest = Guest(site, hooks, config)
    command = commands.hook_command(HOST.name, shared=guest.is_shared(hooks), user=site.user, on_windows=ON_WINDOWS)
    HookTable(hooks, HOST.name).add(EVENTS, {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS})
    config.add_server(shared=guest.is_shared(config))
    changes = install(main) if (main := hooks_site(site)) != site else []
    return changes + guest.install("Add the hooks", "Register the MCP server and allow its tools")


def uninstall(site: Site) -> list[Change]:
    hooks, config = files(site)
    guest = Guest(site, hooks, config)
    HookTable(hooks, HOST.name).clear()
    config.remove_server()
    return guest.uninstall("Remove the hooks", "Remove the MCP server")


def files(site: Site) -> tuple[SettingsFile, ConfigFile]:
    return SettingsFile(site.hook_file(HOST)), ConfigFile(site.hook_file(HOST).with_name("config.toml"))


def hooks_site(site: Site) -> Site:
    """In a linked worktree that has a `.codex` folder, Codex runs the main checkout's hooks."""
    if site.user or not (site.root / ".git").is_file():
        return site
    git_dir = Path(Project.around(str(site.root)).git_dir)
    return site._replace(root=git_dir.parent) if git_dir.name == ".git" else site
