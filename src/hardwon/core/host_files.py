"""Which of a project's instruction and skill files a host reads."""

import os
from collections.abc import Callable
from typing import NamedTuple

AGENTS_FILE = "AGENTS.md"  # a convention that most hosts share


class HostFiles(NamedTuple):
    """What a host declares in its `instructions.py`. Paths are relative to the project's root."""

    signs: tuple[str, ...]
    """Files and folders, any of which shows that the project is worked on with this host."""
    instructions: tuple[str, ...]
    """The instruction files that it may read. Without `choose`, it reads the first that exists."""
    skills: tuple[str, ...] = ()
    """Where it finds a skill, with `{skill}` for the name."""
    choose: Callable[[str, bool], list[str]] | None = None
    """Lists the instruction files that it reads, with the one for new instructions first.

    It is given the root, and whether AGENTS.md is about to be written for other hosts.
    """
    path_rule: str = ""
    """A file that it loads only for the paths in its front matter, with `{id}` for the lesson's id."""


def skills_in(*folders: str) -> tuple[str, ...]:
    """The usual place of a skill under each of these folders."""
    return tuple(folder + "/skills/{skill}/SKILL.md" for folder in folders)


def exists(root: str, name: str) -> bool:
    return os.path.exists(os.path.join(root, name))


def text_of(root: str, name: str) -> str:
    """The text of a project's file. Empty if it cannot be read."""
    try:
        with open(os.path.join(root, name), encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
