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
    extras: tuple[str, ...] = ()
    """Instruction files that it may read too, and that hardwon never writes. Without `loads`, it reads them all."""
    personal: tuple[str, ...] = ()
    """Those of its files that are meant for one person, and not to be committed."""
    loads: Callable[[str, str], list[str]] | None = None
    """Lists all the instruction files that it loads from one folder. It is given the root, and that folder in full."""
    reads_nested: bool = False
    """Whether it loads a folder's own instructions and rules once it works there, wherever it was started."""
    import_depth: int = 0
    """How many `@path` imports in a row it follows."""
    has_literal_imports: bool = False
    """Whether it takes the punctuation after an import for part of the path."""
    rules: str = ""
    """A folder of rules, which may have folders in it, and their files' ending: `.claude/rules/*.md`."""
    scope_key: str = ""
    """The key in a rule's front matter that has its globs."""
    always_key: str = ""
    """The key that makes a rule hold everywhere. If there is one, a rule with neither is not loaded unasked."""
    memory: Callable[[str], tuple[str, str]] | None = None
    """Gives, for a root, the folder where the agent keeps its own notes, and the project's file that chose it, if any.

    The folder is empty if the host's memory is off.
    """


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
