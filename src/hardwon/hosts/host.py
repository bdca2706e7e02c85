"""What is known of each host without loading its adapter."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import NamedTuple

from hardwon.core.project import Project

NAMES = ("claude-code", "codex", "gemini", "opencode", "cursor")


class Host(NamedTuple):
    name: str
    title: str
    programs: tuple[str, ...]
    """Its commands. One of them on PATH, or its user folder, means that it is installed."""
    hook_file: str
    """Where a project's hooks go, relative to its root. Once wired, the file holds the words `hook NAME`."""
    user_folder: Callable[[], str]
    user_hook_file: str
    """Relative to the user folder."""
    shell_marks: tuple[str, ...]
    """Variables that it sets in the agent's shell, and not in a person's."""
    session_variable: str = ""
    """The one that holds the run's id there, or in the MCP server's environment."""
    next_step: str = ""
    """What a person must still do after `init`."""

    def is_named_in(self, path: str) -> bool:
        """A quick look for our hook in a settings file. A shared one counts once the clone has its alias."""
        text = _read(path)
        if f"git hardwon hook {self.name}" in text:
            return "-m hardwon" in _read(os.path.join(Project.around(os.path.dirname(path)).git_dir, "config"))
        return "hardwon" in text and f"hook {self.name}" in text

    def module(self, part: str) -> ModuleType:
        """Its `events`, `install` or `doctor`."""
        return _imported(f"{self.name.replace('-', '_')}.{part}")


def named(name: str) -> Host:
    host: Host = _imported(name.replace("-", "_")).HOST
    return host


def every() -> list[Host]:
    return [named(name) for name in NAMES]


def agents_run() -> str | None:
    """None unless an agent started this process. Otherwise its run's id, which may be unknown."""
    inside = [host for host in every() if any(map(os.environ.get, (*host.shell_marks, host.session_variable)))]
    return next(filter(None, (os.environ.get(host.session_variable) for host in inside)), "") if inside else None


def _read(path: str) -> str:
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
    return ""


def _imported(name: str) -> ModuleType:
    __import__(name := f"hardwon.hosts.{name}")  # importlib is not loaded on the hook's path
    return sys.modules[name]
