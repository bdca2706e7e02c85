"""Wire hardwon into Cursor, and take it out again."""

from hardwon.hosts.cursor import HOST
from hardwon.hosts.wiring import Change, Site, commands, hook_table
from hardwon.hosts.wiring.guest import Guest
from hardwon.hosts.wiring.hook_table import HookTable
from hardwon.hosts.wiring.settings import SettingsFile

EVENTS = (
    *("sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "postToolUseFailure"),
    *("afterAgentResponse", "preCompact", "stop"),
)
_ADDED_VERSION = "added the version"


def install(site: Site) -> list[Change]:
    hooks, servers = open_files(site)
    guest = Guest(site, hooks, servers)
    if "version" not in hooks.object_at():
        hooks.put((), "version", 1)
        hooks.notes[_ADDED_VERSION] = ""
    command = commands.hook_command(HOST.name, shared=guest.is_shared(hooks), user=site.user, on_windows="powershell")
    table(hooks).add(EVENTS, {"command": command, "timeout": hook_table.TIMEOUT_SECONDS})
    # Cursor does not say in which folder it starts a server.
    workspace = {HOST.server_folder_variable: "${workspaceFolder}"}
    hook_table.add_server(servers, shared=guest.is_shared(servers), type="stdio", env=workspace)
    return guest.install("Add the hooks", "Register the MCP server")


def uninstall(site: Site) -> list[Change]:
    hooks, servers = open_files(site)
    guest = Guest(site, hooks, servers)
    hook_table.remove_server(servers)
    table(hooks).clear()
    # Cursor refuses a file without a version, so it stays for any hooks that have been added since.
    if _ADDED_VERSION in hooks.notes and "version" in hooks.object_at() and not any(hooks.object_at("hooks").values()):
        hooks.remove(("version",), shown=1)
    return guest.uninstall("Remove the hooks", "Remove the MCP server")


def open_files(site: Site) -> tuple[SettingsFile, SettingsFile]:
    """Open the file for hooks, and the one for MCP servers."""
    path = site.hook_file(HOST)
    return SettingsFile(path, comments=True), SettingsFile(path.with_name("mcp.json"), comments=True)


def table(hooks: SettingsFile) -> HookTable:
    return HookTable(hooks, HOST.name, flat=True)
