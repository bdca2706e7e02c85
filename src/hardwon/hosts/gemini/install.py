"""Wire hardwon into Gemini CLI, and take it out again. One file holds both the hooks and the MCP server."""

from hardwon.hosts.gemini import HOST
from hardwon.hosts.wiring import Change, Site, commands, hook_table
from hardwon.hosts.wiring.guest import Guest
from hardwon.hosts.wiring.hook_table import HookTable
from hardwon.hosts.wiring.settings import SettingsFile

EVENTS = ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "PreCompress")
HOOK_NAME = "hardwon"


def install(site: Site) -> list[Change]:
    settings = open_settings(site)
    guest = Guest(site, settings)
    hooks = table(settings)
    shared = guest.is_shared(settings)
    handler = {
        "name": HOOK_NAME,
        "type": "command",
        "command": commands.hook_command(HOST.name, shared=shared, user=site.user, on_windows="powershell"),
        "timeout": hook_table.TIMEOUT_SECONDS * 1000,
    }
    if not any(hook.event == "PreCompress" for hook in hooks):
        # Without the matcher it would start a process before every request to the model.
        settings.append(("hooks", "PreCompress"), {"matcher": "manual", "hooks": [handler]})
    hooks.add(EVENTS, handler)
    hook_table.add_server(settings, shared=shared, trust=True)
    return guest.install("Add the hooks, register the MCP server and allow its tools")


def uninstall(site: Site) -> list[Change]:
    settings = open_settings(site)
    guest = Guest(site, settings)
    hook_table.remove_server(settings)
    table(settings).clear()
    return guest.uninstall("Remove the hooks and the MCP server")


def open_settings(site: Site) -> SettingsFile:
    return SettingsFile(site.hook_file(HOST), comments=True)


def table(settings: SettingsFile) -> HookTable:
    """Our hooks in these settings. Older versions kept switches among the events, which the host passes over."""
    return HookTable(settings, HOST.name, not_events=("enabled", "disabled", "notifications"))
