"""What kind of thing a call does: whether it looks, edits or runs something, and to which files."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from hardwon.core.paths import below, with_slashes
from hardwon.core.step import Step

if TYPE_CHECKING:
    from hardwon.matching.shell.command import Command

_EDITING = frozenset("write edit patch replace insert append apply".split())
_LOOKING = frozenset(
    "read get list search find grep glob ls view show describe select fetch lookup look query snapshot screenshot "
    "inspect examine check explain retrieve".split()
)
_THINKING = frozenset({"think", "thinking", "plan", "reflect"})
_EDITING_A_FILE = frozenset({"create", "delete", "move", "rename"})
_LISTING = frozenset({"glob", "ls", "list"})
_NOTES = frozenset({"todo", "todos", "todowrite"})
_GLOB_KEYS = ("glob", "include", "include_pattern")
_NOTE_FOLDERS = frozenset({"memory", "memories", "plans"})


@lru_cache(maxsize=64)
def name_words(name: str) -> Sequence[str]:
    """Split a tool's name: `mcp__docs__getPage` is `get` and `page`."""
    name = name.rpartition("__")[2]
    if name.isascii() and (name[1:].islower() or name.isupper()):
        return re.findall("[a-z0-9]+", name.lower())
    if not name.isupper():
        name = "".join(f" {letter}" if letter.isupper() else letter for letter in name)
    return "".join(letter if letter.isalnum() else " " for letter in name).lower().split()


def commands_in(line: str) -> "tuple[Command, ...]":
    """Read a shell line. The reader is loaded only now, since many steps have none."""
    if not line:
        return ()
    from hardwon.matching.shell.reader import parse

    return parse(line)


def effect(step: Step) -> str:
    """Say what a call does: `edit`, `look`, `think`, `note` for the agent's own lists and memory, or else `run`."""
    if step.command:
        return effect_of_line(step.command)
    found = effect_of_tool(step.tool, step.args)
    return "note" if found == "edit" and _is_agents_own(step.path) else found


def effect_of_line(line: str) -> str:
    """Say what a shell line does: `edit` if any of it edits, `look` if all of it only looks, or else `run`."""
    commands = commands_in(line)
    edits = [command for command in commands if command.effect == "edit"]
    if any(not command.writes or not all(map(_is_agents_own, command.writes)) for command in edits):
        return "edit"
    if any(command.effect == "run" for command in commands):
        return "run"
    return "note" if edits else "look"


def main_command(line: str) -> "Command | None":
    """Find the command that the line is there for: its last, less those that only filter that one's output."""
    commands = list(commands_in(line))
    while len(commands) > 1 and commands[-2].piped:
        commands.pop()
    return commands[-1] if commands else None


def only_pretends(line: str) -> bool:
    """Whether some command of the line only shows its help, or what it would do."""
    return any(command.pretends for command in commands_in(line))


def purposes_in(line: str) -> set[str]:
    """List what the line's commands are for (see `Command.purpose`)."""
    return {command.purpose for command in commands_in(line)}


def tool_files(tool: str, args: Mapping[str, Any], path: str) -> list[tuple[str, str]]:
    """List the files that a tool other than the shell names, each with its role (see `Command.files`)."""
    if effect_of_tool(tool, args) != "look":
        return [("write", path)] if path else []
    role = "read" if _LISTING.isdisjoint(name_words(tool)) else "name"
    files = [(role, path)] if path else []
    for key in _GLOB_KEYS:
        if isinstance(glob := args.get(key), str) and glob and not glob.startswith("!"):
            files.append((role, f"{path or '.'}/{glob.removeprefix('**/')}"))
    return files


def effect_of_tool(name: str, args: Mapping[str, Any]) -> str:
    """Say what a tool other than the shell does, going by the words of its name."""
    tool = name_words(name)
    if "".join(tool) in _THINKING:
        return "think"
    if not _NOTES.isdisjoint(tool):
        return "note"
    edits = not _EDITING.isdisjoint(tool) or ("file" in tool and not _EDITING_A_FILE.isdisjoint(tool))
    if edits and args.get("command") != "view":
        return "edit"
    # A general tool is told what to do by its first word: `SELECT …`, `search[shoes]`.
    first_text = next((value for value in args.values() if isinstance(value, str)), "")
    verb = first_text[:20].replace("[", " ").lower().split()[:1]
    return "look" if _LOOKING.intersection((*tool, *verb)) else "run"


def _is_agents_own(path: str) -> bool:
    """Whether it is a note in a hidden folder of the user's, which is where hosts keep their memory and plans."""
    path = with_slashes(path)
    if not path.endswith(".md") or "/." not in path:
        return False
    in_home = below(path, "~") or below(path, with_slashes(os.path.expanduser("~"))) or ""
    # Hosts put worktrees there too, and those are the project.
    return in_home.startswith(".") and not _NOTE_FOLDERS.isdisjoint(in_home.split("/")[1:-1])
