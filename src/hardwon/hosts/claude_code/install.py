"""Wire hardwon into one project's Claude Code, and take it out again."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hardwon.errors import InvalidInputError
from hardwon.hosts.wiring import Change
from hardwon.hosts.wiring.exclude import ExcludeFile
from hardwon.hosts.wiring.files import Edits
from hardwon.hosts.wiring.json_text import Place
from hardwon.hosts.wiring.settings import SettingsFile

SETTINGS = Path(".claude", "settings.local.json")
SERVERS = Path(".mcp.json")

# No PostToolUse: the batch carries the same results, in one process per model reply.
EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "UserPromptExpansion",
    "PreToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "SubagentStart",
    "Stop",
)
HOOK_TIMEOUT_SECONDS = 10
# Python exits 2 on some start-up errors, which the host takes as "block".
FAIL_OPEN = " 2>/dev/null || true"
# -P keeps the project's own files, such as a json.py, off the import path.
_HOOK_TAIL = " -P -m hardwon hook claude-code" + FAIL_OPEN

SERVER = "hardwon"
TOOLS = ("remember", "recall", "show", "outcome")
_SERVER_ARGUMENTS = ["-P", "-m", "hardwon", "mcp"]
_PYTHON_VARIABLE = "HARDWON_PYTHON"
# The host fills in ${NAME} before it applies the settings' `env`, so a shell has to read the variable instead.
_PORTABLE_ARGUMENTS = [
    "-c",
    f'[ -x "${_PYTHON_VARIABLE}" ] && exec "${_PYTHON_VARIABLE}" {shlex.join(_SERVER_ARGUMENTS)}; exec hardwon mcp',
]
_GRANTS: list[tuple[Place, str]] = [
    (("enabledMcpjsonServers",), SERVER),
    *((("permissions", "allow"), f"mcp__{SERVER}__{tool}") for tool in TOOLS),
]


class Hook(NamedTuple):
    """One of our hooks, as found in the settings."""

    event: str
    place: Place
    command: str


def install(root: Path, state: Path) -> list[Change]:
    """Add the hooks and the MCP server, or point them at this interpreter. Raises before it writes anything."""
    settings, servers, exclude = SettingsFile(root / SETTINGS), SettingsFile(root / SERVERS), ExcludeFile.find(root)
    edits = Edits(state, [file for file in (exclude, servers, settings) if file])
    if exclude and not exclude.can_hide(settings.path):
        settings.refuse(
            "git would commit this personal file, and this machine's paths with it. "
            f"Add it to .gitignore and, if it is tracked, run `git rm --cached {SETTINGS}`"
        )
    if not _has_our_traces(settings, servers):
        _note_what_is_theirs(settings, servers)

    _add_hooks(settings)
    for place, name in _GRANTS:
        if name not in settings.list_at(*place):
            settings.append(place, name)
    private = _is_only_ours(servers) and (exclude is None or exclude.can_hide(servers.path))
    # The host would expand a "${" in the interpreter's path.
    _add_server(servers, settings, portable=not private or "${" in sys.executable)
    if exclude:
        for file in (settings, servers) if private else (settings,):
            exclude.hide(file.path)

    edits.save()
    return [
        *settings.changes("Add the hooks, enable the MCP server and allow its tools"),
        *servers.changes("Register the MCP server"),
        *(exclude.changes("Keep this machine's paths out of commits") if exclude else []),
    ]


def uninstall(root: Path, state: Path) -> list[Change]:
    """Take out what `install` added, and keep whatever else has changed since."""
    settings, servers, exclude = SettingsFile(root / SETTINGS), SettingsFile(root / SERVERS), ExcludeFile.find(root)
    edits = Edits(state, [file for file in (settings, servers, exclude) if file])
    if _has_our_traces(settings, servers):
        _remove_server(servers, settings)
        for place, name in _GRANTS:
            if name in settings.list_at(*place) and name not in settings.notes:
                settings.remove((*place, settings.list_at(*place).index(name)), shown=name)
        _remove_hooks(settings, list(find_hooks(settings)))
    settings.notes.clear()
    servers.notes.clear()
    if exclude and not any(map(is_installed, exclude.other_worktrees())):
        exclude.unhide(settings.path)
        exclude.unhide(servers.path)

    edits.save()
    return [
        *settings.changes("Remove the hooks and the MCP server's permissions"),
        *servers.changes("Remove the MCP server"),
        *(exclude.changes("Remove the ignore rules") if exclude else []),
    ]


def is_installed(root: Path) -> bool:
    """Whether any of our hooks is there. In settings that no longer parse, the hook's command is enough."""
    try:
        return any(find_hooks(SettingsFile(root / SETTINGS)))
    except InvalidInputError:
        return _mentions_hook(root / SETTINGS)


def find_hooks(settings: SettingsFile) -> Iterator[Hook]:
    for event in settings.object_at("hooks"):
        for group in range(len(settings.list_at("hooks", event))):
            for index in range(len(settings.list_at("hooks", event, group, "hooks"))):
                place = ("hooks", event, group, "hooks", index)
                command = settings.object_at(*place).get("command")
                if isinstance(command, str) and _is_our_command(command):
                    yield Hook(event, place, command)


def _is_our_command(command: str) -> bool:
    """An interpreter and our arguments. A pipeline that someone built around them is theirs."""
    try:
        return command.endswith(_HOOK_TAIL) and len(shlex.split(command.removesuffix(_HOOK_TAIL))) == 1
    except ValueError:
        return False


def _mentions_hook(path: Path) -> bool:
    try:
        return _HOOK_TAIL.encode() in path.read_bytes()
    except OSError:
        return False


def _has_our_traces(settings: SettingsFile, servers: SettingsFile) -> bool:
    """Whether there is anything that only an install on this machine would have written."""
    return any(find_hooks(settings)) or _PYTHON_VARIABLE in settings.object_at("env") or _is_local(_server(servers))


def _note_what_is_theirs(settings: SettingsFile, servers: SettingsFile) -> None:
    """Entries that we would add but find in place, made by hand or by a teammate, outlast `uninstall`."""
    settings.notes = {name: "" for place, name in _GRANTS if name in settings.list_at(*place)}
    servers.notes = {SERVER: ""} if _is_portable(_server(servers)) else {}


def _add_hooks(settings: SettingsFile) -> None:
    # Not resolved: a virtual environment's interpreter is a symlink to one that does not have hardwon.
    command = shlex.quote(sys.executable) + _HOOK_TAIL
    for event in EVENTS:
        present = [hook for hook in find_hooks(settings) if hook.event == event]
        if present:
            settings.put(present[0].place, "command", command)
            _remove_hooks(settings, present[1:])
        else:
            handler = {"type": "command", "command": command, "timeout": HOOK_TIMEOUT_SECONDS}
            settings.append(("hooks", event), {"hooks": [handler]})


def _remove_hooks(settings: SettingsFile, hooks: list[Hook]) -> None:
    # Last first, so that the places of the others hold.
    for hook in reversed(hooks):
        group = hook.place[:3]
        alone = len(settings.list_at(*group, "hooks")) == 1
        settings.remove(group if alone else hook.place, shown=hook.command)


def _add_server(servers: SettingsFile, settings: SettingsFile, *, portable: bool) -> None:
    found = _server(servers)
    if SERVER in servers.object_at("mcpServers") and not (_is_local(found) or _is_portable(found)):
        words = [found.get("command"), *servers.list_at("mcpServers", SERVER, "args")]
        if words[-1] == "mcp" and any(SERVER in str(word) for word in words):
            return  # The project starts hardwon its own way, such as `uvx hardwon mcp`.
        servers.refuse(f"the server {SERVER!r} does not run `hardwon mcp`. Rename or remove it")
    command, arguments = ("sh", _PORTABLE_ARGUMENTS) if portable else (sys.executable, _SERVER_ARGUMENTS)
    if found:
        servers.put(("mcpServers", SERVER), "command", command)
        servers.put(("mcpServers", SERVER), "args", arguments)
    else:
        servers.put(("mcpServers",), SERVER, {"type": "stdio", "command": command, "args": arguments})
    if portable:
        settings.put(("env",), _PYTHON_VARIABLE, sys.executable)


def _remove_server(servers: SettingsFile, settings: SettingsFile) -> None:
    found = _server(servers)
    if (_is_local(found) or _is_portable(found)) and SERVER not in servers.notes:
        servers.remove(("mcpServers", SERVER), shown={key: found.get(key) for key in ("command", "args")})
    if _PYTHON_VARIABLE in (variables := settings.object_at("env")):
        settings.remove(("env", _PYTHON_VARIABLE), shown=variables[_PYTHON_VARIABLE])


def _is_only_ours(servers: SettingsFile) -> bool:
    """Whether we are making this file, or made it and nobody has added a server since."""
    alone = list(servers.object_at("mcpServers")) == [SERVER]
    return servers.text is None or (alone and _is_local(_server(servers)))


def _is_local(server: dict[str, Any]) -> bool:
    return server.get("args") == _SERVER_ARGUMENTS and Path(str(server.get("command"))).is_absolute()


def _is_portable(server: dict[str, Any]) -> bool:
    return server.get("args") == _PORTABLE_ARGUMENTS


def _server(servers: SettingsFile) -> dict[str, Any]:
    return servers.object_at("mcpServers", SERVER)
