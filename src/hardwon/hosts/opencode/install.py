"""Wire hardwon into OpenCode. One file does it all: the shim also registers the MCP server."""

import json
import re
import sys
from importlib.resources import files

from hardwon.core.errors import InvalidInputError
from hardwon.hosts.opencode import HOST
from hardwon.hosts.wiring import Change, Site, commands
from hardwon.hosts.wiring.files import TextFile
from hardwon.hosts.wiring.guest import Guest

_MARK = "// Written by `hardwon init`"
_COMMAND_LINE = r"(?m)^const (HOOK|SERVER) = (\[.*\])\r?$"


class Shim(TextFile):
    """The installed copy of `shim.js`, which differs from ours only in the commands that it starts."""

    folder_depth = 2  # `plugins`, and the host's own folder

    def __init__(self, site: Site) -> None:
        super().__init__(site.hook_file(HOST))

    @property
    def is_ours(self) -> bool:
        return (self.text or "").startswith(_MARK)

    @property
    def is_current(self) -> bool:
        return _without_commands(self.text or "") == _without_commands(_template())

    def command(self, name: str) -> list[str]:
        """The program and arguments of `HOOK` or `SERVER`. Empty if an edit has made them unreadable."""
        try:
            return [str(word) for word in json.loads(dict(re.findall(_COMMAND_LINE, self.text or ""))[name])]
        except (KeyError, ValueError):
            return []

    def replace(self, text: str | None) -> None:
        for sign, version in (("-", self.text), ("+", text)):
            self.hunks += [sign + line[0].rstrip() for line in re.finditer(_COMMAND_LINE, version or "")]
        self.text = text


def install(site: Site) -> list[Change]:
    """Write the shim, or bring it up to date and point it at this interpreter."""
    shim = Shim(site)
    if shim.text and not shim.is_ours:
        raise InvalidInputError(f"{shim.path} was not written by hardwon. Rename or remove it.")
    guest = Guest(site, shim)
    text = _filled_in(shared=guest.is_shared(shim), user=site.user)
    if text != (shim.text or "").replace("\r\n", "\n"):
        shim.replace(text)
    return guest.install("Add the plugin that forwards events and registers the MCP server")


def uninstall(site: Site) -> list[Change]:
    shim = Shim(site)
    guest = Guest(site, shim)
    if shim.is_ours:
        shim.replace(None)
        shim.discard(leaving="")
    return guest.uninstall("Remove the plugin")


def _filled_in(*, shared: bool, user: bool) -> str:
    program = ["git", commands.ALIAS] if shared else [sys.executable, *commands.MODULE]
    hook = [*program, "hook", HOST.name]
    if user:
        hook.append("--user")
    words = {"HOOK": hook, "SERVER": commands.server_command(shared=shared)}
    text = re.sub(_COMMAND_LINE, lambda line: f"const {line[1]} = {json.dumps(words[line[1]])}", _template())
    # The user's hook looks for these words, to learn that this one answers only where the alias is set.
    return text.replace("`hardwon hook", "`git hardwon hook") if shared else text


def _template() -> str:
    return files(__package__).joinpath("shim.js").read_text(encoding="utf-8")


def _without_commands(text: str) -> str:
    return re.sub(_COMMAND_LINE, "", text).replace("\r\n", "\n").replace("`git hardwon hook", "`hardwon hook")
