"""Coding agents that call hardwon through hooks and MCP. This is the table of them; each has a package.

A hook imports only its own host's package, and of that only what the event needs.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from hardwon.hosts.host import Host

if TYPE_CHECKING:
    from hardwon.core.host_files import HostFiles
    from hardwon.hosts.protocols import Adapter, Events, Warm

PLUGIN = "plugin"  # as a hook's host, it stands for whichever one has loaded the plugin
AS_MODEL = "HARDWON_AS_MODEL"  # set for a host that is run as the model, and so for all that it starts


class _Entry:
    """A host's package, and what must be known before any package is imported.

    A host that also runs other hosts' hooks is told by a `payload_field` that only it sends. One that loads the plugin
    is told by a `plugin_variable` that only it sets.
    """

    def __init__(self, package: str, payload_field: str = "", plugin_variable: str = "") -> None:
        self.package = package
        self.payload_field = payload_field
        self.plugin_variable = plugin_variable


_OF_AN_EDITORS_TERMINAL = ("TERM_PROGRAM", "TERMINAL_EMULATOR", "CLAUDE_CODE_SSE_PORT")
# The first is assumed when nothing points to another.
_HOSTS = {
    "claude-code": _Entry("claude_code"),
    "codex": _Entry("codex", plugin_variable="PLUGIN_ROOT"),
    "gemini": _Entry("gemini"),
    "opencode": _Entry("opencode"),
    "cursor": _Entry("cursor", payload_field="cursor_version"),
}
NAMES = tuple(_HOSTS)


def named(name: str) -> Host:
    host: Host = _import(name).HOST
    return host


def every() -> list[Host]:
    return [named(name) for name in NAMES]


def sender(name: str, payload: dict[str, Any]) -> Host:
    """The host that sent this payload to `hardwon hook NAME`."""
    for each, entry in _HOSTS.items():
        if entry.payload_field and entry.payload_field in payload:
            return named(each)
    if name != PLUGIN:
        return named(name)
    for each, entry in _HOSTS.items():
        if entry.plugin_variable and entry.plugin_variable in os.environ:
            return named(each)
    return named(NAMES[0])


def agents_run() -> str | None:
    """The run of the agent that started this process. Empty if its id is unknown, and None if no agent did."""
    hosts = every()
    for host in hosts:
        if run := os.environ.get(host.session_variable):
            return run
    return "" if any(map(_is_its_shell, hosts)) else None


def _is_its_shell(host: Host) -> bool:
    """An editor's extension may set a host's mark in the person's own terminal too, though not its surer ones."""
    if any(map(os.environ.get, host.sure_marks)):
        return True
    is_a_terminal = os.isatty(0) or any(map(os.environ.get, _OF_AN_EDITORS_TERMINAL))
    return any(map(os.environ.get, host.shell_marks)) and not (host.sure_marks and is_a_terminal)


def adapter_of(host: Host) -> "Adapter":
    """Import all of a host's modules. That is too slow for a hook, which loads them singly."""
    adapter: Adapter = _import(host.name, ".adapter").ADAPTER
    return adapter


def events_of(host: Host) -> "Events":
    events: Events = _import(host.name, ".events")
    return events


def warm_path_of(host: Host) -> "Warm":
    warm: Warm = _import(host.name, ".warm")
    return warm


class _FilesByHost(Mapping[str, "HostFiles"]):
    """Imports a host's `instructions.py` when it is looked up."""

    def __getitem__(self, name: str) -> "HostFiles":
        files: HostFiles = _import(name, ".instructions").FILES
        return files

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)


HOST_FILES = _FilesByHost()
"""For `Workspace.host_files`, which is how the layers below learn what each host reads."""


def _import(name: str, part: str = "") -> Any:
    module = f"hardwon.hosts.{_HOSTS[name].package}{part}"
    __import__(module)  # importlib is not loaded on the hook's path
    return sys.modules[module]
