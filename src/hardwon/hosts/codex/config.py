"""Codex's `config.toml`, where MCP servers are registered. Every byte that is not ours stays as it was written."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import tomlkit

from hardwon.core.errors import InvalidInputError
from hardwon.hosts.wiring import commands
from hardwon.hosts.wiring.files import TextFile
from hardwon.hosts.wiring.hook_table import SERVER

_SERVERS = "mcp_servers"
_OTHER_KEYS = {
    "default_tools_approval_mode": "approve",
    # Codex keeps its environment from servers, and the server must find the same lessons as the hooks.
    "env_vars": ["HARDWON_STORE", "HARDWON_LESSONS_FILE", "XDG_CONFIG_HOME"],
}
_WAS_EMPTY = "was empty"
# From its header to its last key, or to that of its sub-tables. Comments after that are about whatever follows.
_OUR_TABLE = rf"^\[{_SERVERS}\.{SERVER}\].*\n(?:(?:[ \t\r]*(?:#.*)?\n)*(?:[^\[#\s]|\[{_SERVERS}\.{SERVER}\.).*\n?)*"


class ConfigFile(TextFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.table_at(_SERVERS, SERVER)

    def table_at(self, *place: str) -> dict[str, Any]:
        """The table at this place, or an empty one if there is nothing."""
        try:
            table = tomllib.loads((self.text or "").encode().decode())
        except UnicodeError:
            self._refuse("not UTF-8 text")
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            self._refuse(f"not valid TOML: {error}")
        for depth, key in enumerate(place, 1):
            if not isinstance(table := table.get(key, {}), dict):
                self._refuse(f"{'.'.join(place[:depth])} should be a table")
        return table

    @property
    def server(self) -> dict[str, Any]:
        return self.table_at(_SERVERS, SERVER)

    @property
    def server_words(self) -> list[Any]:
        """The program and arguments of the server that has our name. Empty if there is none."""
        arguments = self.server.get("args")
        return [self.server.get("command"), *(arguments if isinstance(arguments, list) else [])] if self.server else []

    def add_server(self, *, shared: bool) -> None:
        found = self.server_words
        program, *arguments = commands.server_command(shared=shared)
        entry = {"command": program, "args": arguments}
        if not found:
            if self.text == "":
                self.notes[_WAS_EMPTY] = ""
            self._set_server(entry | _OTHER_KEYS, self._appended(entry | _OTHER_KEYS))
        elif commands.is_our_server(found) and found != [program, *arguments]:
            self._set_server(self.server | entry)
        elif not commands.runs_hardwon(found):
            self._refuse(f"the server {SERVER!r} does not run `hardwon mcp`. Rename or remove it")

    def remove_server(self) -> None:
        if commands.is_our_server(self.server_words):
            text = self.text or ""
            # First with the line break that we put before it.
            found = (match for lead in (r"\r?\n", "") for match in re.finditer(f"(?m){lead}{_OUR_TABLE}", text))
            self._set_server({}, *(text[: match.start()] + text[match.end() :] for match in found))
            if not self.text and _WAS_EMPTY not in self.notes:
                self.discard(leaving="")

    def _appended(self, entry: dict[str, Any]) -> str:
        text = self.text or ""
        table = tomlkit.dumps({_SERVERS: {SERVER: entry}})
        if text:
            table = "\n" + table
        return text + table.replace("\n", "\r\n" if "\r\n" in text else "\n")

    def _set_server(self, entry: dict[str, Any], *drafts: str) -> None:
        """Set our server's entry, by taking the first draft of the file that changes that and nothing else.

        A draft by tomlkit is tried last, because it moves blank lines and comments.
        """
        for text in self._then_tomlkit_draft(drafts, entry):
            with suppress(tomllib.TOMLDecodeError):
                if _split(tomllib.loads(text)) == (entry, _split(self.table_at())[1]):
                    self.hunks += [f"@@ {_SERVERS}.{SERVER} @@", *_shown("-", self.server), *_shown("+", entry)]
                    self.text = text
                    return
        self._refuse(f"{_SERVERS} cannot be edited safely. Give each server a [{_SERVERS}.NAME] table")

    def _then_tomlkit_draft(self, drafts: tuple[str, ...], entry: dict[str, Any]) -> Iterator[str]:
        yield from drafts
        with suppress(tomlkit.exceptions.TOMLKitError, ValueError):
            document = tomlkit.parse(self.text or "")
            servers: Any = document[_SERVERS]
            if not entry:
                del servers[SERVER]
            elif SERVER in servers:
                servers[SERVER].update(command=entry["command"], args=entry["args"])
            else:
                servers[SERVER] = entry
            yield tomlkit.dumps(document)

    def _refuse(self, cause: str) -> NoReturn:
        raise InvalidInputError(f"{self.path}: {cause}.") from None


def _split(config: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split the settings into our server and everything else."""
    servers = dict(config.get(_SERVERS, {}))
    return servers.pop(SERVER, {}), config | {_SERVERS: servers}


def _shown(sign: str, entry: dict[str, Any]) -> list[str]:
    """Diff lines for the keys that we write. One that the person added may hold a secret."""
    ours = {key: entry[key] for key in ("command", "args", *_OTHER_KEYS) if key in entry}
    return [sign + line for line in tomlkit.dumps(ours).splitlines()]
