"""Wire hardwon into Codex, and take it out again. Approving the hooks is left to the person: that is what it is for."""

from pathlib import Path

from hardwon.core.project import Project
from hardwon.hosts.codex import HOST
from hardwon.hosts.codex.config import ConfigFile
from hardwon.hosts.wiring import Change, Site, commands
from hardwon.hosts.wiring.exclude import ExcludeFile
from hardwon.hosts.wiring.files import Edits
from hardwon.hosts.wiring.guest import Guest
from hardwon.hosts.wiring.hook_table import TIMEOUT_SECONDS, HookTable
from hardwon.hosts.wiring.settings import SettingsFile

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart", "Stop")
ON_WINDOWS: commands.Shell = "powershell"
_ONLY_FOR_WORKTREES = "wired only for linked worktrees"


def install(site: Site) -> list[Change]:
    summaries = ("Add the hooks", "Register the MCP server and allow its tools")
    changes = []
    main = hooks_site(site)
    if main != site:
        _planned(site)  # if this is refused, the main checkout is not touched either
        changes = _planned(main, for_worktree=True).install(*summaries)
    return changes + _planned(site).install(*summaries)


def uninstall(site: Site) -> list[Change]:
    changes = _unwire(site)
    main = hooks_site(site)
    if main != site and _is_needed_no_more(main):
        changes += _unwire(main)
    return changes


def _planned(site: Site, *, for_worktree: bool = False) -> Guest:
    """Make the edits in memory. Nothing is written until the guest's `install`."""
    hooks, config = files(site)
    if (hooks.original or "").startswith("\ufeff"):
        hooks.refuse("Codex ignores this file, because it starts with a byte order mark. Save it as plain UTF-8")
    guest = Guest(site, hooks, config)
    table = HookTable(hooks, HOST.name)
    was_wired = HOST.is_named_in(str(hooks.path))
    command = commands.hook_command(HOST.name, shared=guest.is_shared(hooks), user=site.user, on_windows=ON_WINDOWS)
    table.add(EVENTS, {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS})
    config.add_server(shared=guest.is_shared(config))
    if not for_worktree:
        hooks.notes.pop(_ONLY_FOR_WORKTREES, None)
    elif not was_wired:
        hooks.notes[_ONLY_FOR_WORKTREES] = ""
    return guest


def _unwire(site: Site) -> list[Change]:
    hooks, config = files(site)
    guest = Guest(site, hooks, config)
    HookTable(hooks, HOST.name).clear()
    config.remove_server()
    return guest.uninstall("Remove the hooks", "Remove the MCP server")


def _is_needed_no_more(main: Site) -> bool:
    """Whether the main checkout was wired only for linked worktrees, of which none is wired now."""
    exclude = ExcludeFile.find(main.root)
    if not exclude or not Edits(main.state, []).has_note(_ONLY_FOR_WORKTREES):
        return False
    return not any(HOST.is_named_in(str(folder / HOST.hook_file)) for folder in exclude.other_worktrees())


def files(site: Site) -> tuple[SettingsFile, ConfigFile]:
    return SettingsFile(site.hook_file(HOST)), ConfigFile(site.hook_file(HOST).with_name("config.toml"))


def hooks_site(site: Site) -> Site:
    """The site whose hooks Codex runs: in a linked worktree that has a `.codex` folder, the main checkout."""
    if site.user or not (site.root / ".git").is_file():
        return site
    git_dir = Path(Project.around(str(site.root)).git_dir)
    return site._replace(root=git_dir.parent) if git_dir.name == ".git" else site
