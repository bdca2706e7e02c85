"""Lessons that may have outlived what they are about. They are only listed: a person decides."""

import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hardwon.core import git
from hardwon.core.lesson import HOLDS_USE, Lesson
from hardwon.lessonfile.history import PATCHES
from hardwon.lessonfile.places import globs_in
from hardwon.matching.globs import glob_fits
from hardwon.matching.shell.command import Command
from hardwon.matching.shell.reader import parse_trigger
from hardwon.matching.triggers import values_of
from hardwon.store.workspace import Workspace

_NOT_SEARCHED = frozenset({".git", "node_modules", ".venv", "venv", "__pycache__"})
_MAKEFILES = ("[Mm]akefile", "GNUmakefile", "*.mk")
_MANIFESTS = ("package.json",)
# Loading and parsing are slow, and a lesson with none of these names no file or task.
_PATH_TRIGGER, _CUES = "path:", ("/", "make", "run")
_MAX_FILES = 100_000
_COMMITS_SEARCHED = 1_000
_GIT_TIMEOUT = 3


def stale(workspace: Workspace) -> list[Lesson]:
    """List the active lessons that look stale, each with the reason as `why`, but for those that a person kept."""
    declined, found, silent = workspace.gates.all_declined(), [], _silent(workspace)
    suspects = workspace.lessons.active_with([_PATH_TRIGGER, *_CUES], or_ids=sorted(silent))
    suspects = [each for each in suspects if each.scope != "all-tenants"]  # no one tenant's runs can tell
    for lesson, reasons in _with_reasons(workspace, suspects, silent):
        if open_reasons := [each for each in reasons if (lesson.id, each) not in declined]:
            found.append(lesson._replace(why=open_reasons[0]))
    return found


def keep(workspace: Workspace, lesson: Lesson) -> None:
    """Stop listing the lesson for the reasons that hold now. A new reason lists it again."""
    for _, reasons in _with_reasons(workspace, [lesson], _silent(workspace)):
        for reason in reasons:
            workspace.gates.decline(lesson.id, reason)


def _silent(workspace: Workspace) -> set[str]:
    return workspace.lessons.silent_since(time.time() - workspace.settings.stale_days * 86_400)


def _with_reasons(workspace: Workspace, lessons: list[Lesson], silent: set[str]) -> Iterator[tuple[Lesson, list[str]]]:
    root = Path(workspace.project.root)
    now, past = _Checkout(root), _History(root)
    days = workspace.settings.stale_days
    for lesson in lessons:
        reasons = [each.reason for each in _named(lesson) if not now.has(each) and past.has(each)]
        reasons += [f"it has not applied in {days} days"] if lesson.id in silent else []
        yield lesson, [f"stale: {reason}" for reason in reasons]


class _Named(NamedTuple):
    """Something in the project that a lesson depends on."""

    reason: str
    """What to say if it is gone."""
    globs: tuple[str, ...]
    """A file that fits any of them will do."""
    pattern: str = ""
    """What the file must contain, if anything."""


def _named(lesson: Lesson) -> Iterator[_Named]:
    if lesson.is_check or lesson.gate:
        return  # it may be why the thing is not there
    for globs in _expected_files(lesson):
        yield _Named(f"no file matches {' or '.join(globs)}", tuple(globs))
    if lesson.category == "anti-pattern":
        return  # a ban names what should not be there
    # A mined rule quotes errors and failed commands.
    spans = [] if lesson.origin == "recovery" else re.findall(r"`([^`\n]+)`", lesson.rule)
    for text in values_of(lesson.when, "command") + spans:
        if any(cue in text for cue in _CUES):
            for command in parse_trigger(text):
                yield from _run_by(command)


def _run_by(command: Command) -> Iterator[_Named]:
    for word in command.words:
        if re.fullmatch(r"\./[\w./-]+|\w[\w.-]*(/[\w.-]+)*/[\w-]+\.[a-z]{1,4}", word):
            yield _Named(f"{word} is gone", (f"**/{word.removeprefix('./')}",))
    arguments = command.arguments
    task = next(iter(arguments.own_operands or arguments.inner), "")
    if arguments.root.name == "make" and task[:1].isalpha() and "=" not in task:
        yield _Named(
            f"make {task} is gone", _MAKEFILES, rf"(?m)^[^#\t\n=]*(?<![\w-]){re.escape(task)}(?![\w-])[^=\n]*:"
        )
    script = arguments.operands[1] if len(arguments.operands) > 1 else task
    if "npm" in arguments.root.family and arguments.operands[:1] == ["run"] and script:
        yield _Named(f"the script {script} is gone", _MANIFESTS, rf'"{re.escape(script)}"\s*:')


def _expected_files(lesson: Lesson) -> list[list[str]]:
    """List the groups of globs of which the project should have a file each.

    A ban on making, reading or committing a file is as good when there is no such file.
    """
    if HOLDS_USE in (lesson.implied or ()) or any(trigger.kind in ("creates", "opens") for trigger in lesson.when):
        return []
    fires_on = [] if lesson.category == "anti-pattern" else globs_in(lesson.when, "path")
    if lesson.is_first_form:
        return [[glob] for glob in fires_on]
    return [globs for globs in (fires_on, globs_in(lesson.only, "path")) if globs]


class _Files(ABC):
    """A project's files. Each answer is worked out once, and nothing is read until one is needed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._known: dict[_Named, bool] = {}
        self._texts: dict[tuple[str, ...], str] = {}

    def has(self, named: _Named) -> bool:
        if named not in self._known:
            if named.pattern and named.globs not in self._texts:
                self._texts[named.globs] = self._text_of(named.globs)
            found = (
                re.search(named.pattern, self._texts[named.globs]) if named.pattern else any(self._fitting(named.globs))
            )
            self._known[named] = bool(found)
        return self._known[named]

    def _fitting(self, globs: tuple[str, ...]) -> Iterator[str]:
        for glob in globs:
            literal = max(re.split(r"\{.*\}|\[.*\]|[*?/]", glob), key=len)
            yield from (path for path in self._paths if literal in path and glob_fits(path, glob))

    @cached_property
    def _paths(self) -> list[str]:
        return self._list()

    @abstractmethod
    def _list(self) -> list[str]: ...

    @abstractmethod
    def _text_of(self, globs: tuple[str, ...]) -> str: ...


class _Checkout(_Files):
    def _list(self) -> list[str]:
        paths: list[str] = []
        for folder, folders, files in os.walk(self.root):
            paths += [Path(folder, name).relative_to(self.root).as_posix() for name in (*folders, *files)]
            folders[:] = [name for name in folders if name not in _NOT_SEARCHED and len(paths) < _MAX_FILES]
        return paths

    def _text_of(self, globs: tuple[str, ...]) -> str:
        files = [self.root / path for path in self._fitting(globs)]
        return "\n".join(file.read_text(encoding="utf-8-sig", errors="replace") for file in files if file.is_file())


class _History(_Files):
    """What git once had and has since been deleted. A thing that was never there has not gone."""

    def _list(self) -> list[str]:
        return list(set(self._changes("--name-only", "-z").split("\0")))

    def _text_of(self, globs: tuple[str, ...]) -> str:
        patches = self._changes(*PATCHES, "--", *(f":(glob)**/{glob}" for glob in globs))
        return "\n".join(line[1:] for line in patches.split("\n") if line.startswith("-"))

    def _changes(self, *options: str) -> str:
        """Those of the latest commits, and those that are not yet committed."""
        return "".join(
            git.output(self.root, *start, "--no-renames", "--relative", *options, timeout=_GIT_TIMEOUT)
            for start in (("diff-index", "HEAD"), ("log", f"-{_COMMITS_SEARCHED}", "--format=", "--no-show-signature"))
        )
