"""Finds the instruction files that `adopt` reads.

Their text goes to a model, so a file that may have come with a clone leads only to the project's shared documents.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hardwon.core import settings
from hardwon.core.errors import InvalidInputError
from hardwon.core.host_files import HostFiles
from hardwon.core.project import Project, user_lessons_path
from hardwon.instructions import disk, scopes
from hardwon.instructions.imports import imported_by, is_a_document
from hardwon.instructions.loading import rules_in
from hardwon.instructions.markup import cleaned
from hardwon.instructions.tree import Tree

__all__ = ["Found", "InstructionFile", "cleaned", "find", "read"]

MAX_FILES = 2_000
# hardwon has no hooks for it, but its instructions are the project's rules all the same.
_COPILOT = HostFiles(
    signs=(),
    instructions=(".github/copilot-instructions.md",),
    rules=".github/instructions/*.instructions.md",
    scope_key="applyTo",
)
_POINTER = r"(?m)^[-*+ \t]*\[[^\]\n]*\]\(([^()\n]+\.md)\).*"


class InstructionFile(NamedTuple):
    name: str
    """From the root, with slashes. A host's memory is `memory:NAME.md`, and a file outside `~/…` or its full path."""
    text: str
    """See `cleaned`. Its lines have the numbers of the file's."""
    scope: tuple[str, ...]
    """Globs of the files that it is about. Empty for the whole project."""
    is_personal: bool
    """Whether teammates lack it."""


class Found(NamedTuple):
    files: list[InstructionFile]
    """The root's first, each followed by what it imports, and a host's memory last."""
    problems: list[str]
    """Each file that was skipped, with the cause."""


class _Lead(NamedTuple):
    """A file to read, and how we came to it."""

    path: str
    folder: str = ""
    """The one that it is about, from the root."""
    depth: int = 0
    """How many more imports in a row are followed."""
    rule_of: HostFiles | None = None
    """The host whose rule it is, so that its front matter has its scope."""


def find(root: str, hosts: Mapping[str, HostFiles], named: Sequence[str] = ()) -> Found:
    """Read the project's instruction files, or else those named, with their imports. One that says nothing is left out.

    Raises `InvalidInputError` if a named file cannot be read.
    """
    search = _Search(root, hosts)
    for typed in named:
        search.add_named(typed)
    if not named:
        search.add_folder(search.root)
        search.add_memories()
    return Found([file for file in search.files.values() if file.text.strip()], list(dict.fromkeys(search.problems)))


def read(root: str, hosts: Mapping[str, HostFiles], name: str) -> str | None:
    """Give one file's `text` by its `name`. None if it is gone, or cannot be read."""
    search = _Search(root, hosts)
    path = disk.path_of(search.root, search.hosts, name)
    try:
        return search.text(path, disk.content(search.target(path), name)) if path else None
    except InvalidInputError:
        return None


class _Search:
    def __init__(self, root: str, hosts: Mapping[str, HostFiles]) -> None:
        self.root = os.path.realpath(root)
        self.hosts = [*hosts.values(), _COPILOT]
        self.files: dict[str, InstructionFile] = {}
        """By real path."""
        self.problems: list[str] = []
        self._tree = Tree(self.root)
        self._depths: dict[tuple[str, tuple[str, ...]], int] = {}
        """How far each file's imports have been followed, for each scope."""
        self._memories = [each for host in self.hosts if host.memory and (each := host.memory(self.root))[0]]
        lessons = Project(self.root, "").lessons_path(settings.load(self.root).lessons_file)
        self._lessons_files = {os.path.realpath(path) for path in (lessons, user_lessons_path())}

    def add_named(self, typed: str) -> None:
        is_a_memory = typed.startswith(disk.MEMORY)
        path = disk.path_of(self.root if is_a_memory else os.getcwd(), self.hosts, typed)
        if not typed or not os.path.exists(path):
            raise InvalidInputError(f"{typed}: no such file or folder")
        path = self._in_project(path)
        if os.path.realpath(path) in self._lessons_files:
            raise InvalidInputError(f"{typed} is the lessons file. With no file named, `adopt` reads its lessons too.")
        # A rule's scope depends on the folder above it that has the host's folder.
        leads = {lead.path: lead for folder in self._above(path) for lead in self._leads_in(folder)}
        if not os.path.isdir(path):
            self._add(leads.get(path) or _Lead(path, depth=max(host.import_depth for host in self.hosts)))
            return
        for lead in leads.values():
            if disk.inside(lead.path, path):
                self._try(lead)
        self.add_folder(path)
        if any(os.path.realpath(folder) == os.path.realpath(path) for folder, _ in self._memories):
            self.add_memories()

    def add_folder(self, top: str) -> None:
        names = (name for host in self.hosts for name in (*host.instructions, *host.extras, host.rules))
        signs = {name.partition("/")[0] for name in names}
        for folder, inside in self._tree.folders(top):
            for lead in self._leads_in(folder) if inside & signs else ():
                self._try(lead)

    def add_memories(self) -> None:
        for folder, setting in self._memories:
            is_shared = setting and not self._is_own(os.path.join(self.root, setting))
            if is_shared and (reason := self._tree.why_private(os.path.realpath(folder))):
                self.problems.append(f"{setting} puts the memory in {folder}, which {reason}. Name it to have it read.")
                continue
            for path in disk.files_under(folder, ".md"):
                if not (is_shared and self._tree.why_private(os.path.realpath(path))):
                    self._try(_Lead(path))

    def target(self, path: str) -> str:
        """Give the file's real path, unless a link leads where it may not."""
        real = os.path.realpath(path)
        if real != path and os.path.isfile(real):
            is_shared = disk.inside(path, self.root) and not self._is_own(path)
            is_renamed = os.path.basename(real) != os.path.basename(path)
            reason = (self._tree.why_private(real) if is_shared else "") or (is_renamed and self._why_no_text(real))
            if reason:
                raise InvalidInputError(f"{self._name(path)} is a link to {self._name(real)}, which {reason}.")
        return real

    def text(self, path: str, raw: str) -> str:
        """Clean a file's content. In a memory, a line that only points at another one adds nothing."""
        if not self._name(path).startswith(disk.MEMORY):
            return cleaned(raw)
        return re.sub(_POINTER, lambda line: line[0] if "://" in line[1] else "", cleaned(raw))

    def _leads_in(self, folder: str) -> Iterator[_Lead]:
        about = (disk.inside(folder, self.root) or "") if folder != self.root else ""
        if any(part in host.signs for part in about.split("/") for host in self.hosts):
            return  # `.claude/CLAUDE.md` is about the folder above, and a skill's files are about no folder
        depths: dict[str, int] = {}
        for host in self.hosts:
            for name in (*host.instructions, *host.extras):
                depths[name] = max(depths.get(name, 0), host.import_depth)
        for name, depth in depths.items():
            if os.path.lexists(path := os.path.normpath(os.path.join(folder, name))):
                yield _Lead(path, about, depth)
        for host in self.hosts:
            ours = os.path.basename(host.path_rule).partition("{id}")[0]
            for path in rules_in(host, folder):
                if not (ours and os.path.basename(path).startswith(ours)):
                    yield _Lead(os.path.normpath(path), about, host.import_depth, host)

    def _try(self, lead: _Lead, scope: tuple[str, ...] | None = None) -> None:
        if len(self.files) >= MAX_FILES:
            raise InvalidInputError(f"There are over {MAX_FILES:,} instruction files. Name those that are wanted.")
        try:
            self._add(lead, scope)
        except InvalidInputError as error:
            self.problems.append(str(error))

    def _add(self, lead: _Lead, scope: tuple[str, ...] | None = None) -> None:
        """Take in a file and what it imports. `scope` is its importer's."""
        real = self.target(lead.path)
        if real in self._lessons_files:
            return
        raw = disk.content(real, self._name(lead.path))
        if scope is None:
            scope = scopes.of_rule(lead.rule_of, lead.folder, raw) if lead.rule_of else scopes.of_folder(lead.folder)
        if self._depths.get((real, scope), -1) >= lead.depth:
            return
        self._depths[real, scope] = lead.depth
        file = self.files.get(real) or InstructionFile(
            self._name(real), self.text(real, raw), scope, self._is_personal(real)
        )
        self.files[real] = file._replace(scope=scopes.joined(file.scope, scope))
        for path in imported_by(real, file.text) if lead.depth else ():
            if reason := self._why_not_imported(real, path):
                self.problems.append(f"{file.name} imports {self._name(path)}, which {reason}.")
            else:
                self._try(_Lead(path, depth=lead.depth - 1), scope)

    def _why_not_imported(self, importer: str, path: str) -> str:
        real = os.path.realpath(path)
        if real in self._lessons_files:
            return ""
        if not os.path.isfile(real):
            return "does not exist"
        if disk.inside(importer, self.root):
            reason = "" if self._is_own(importer) else self._tree.why_private(real)
        else:  # it may be another clone's
            is_near = disk.inside(real, os.path.dirname(importer)) or not self._tree.why_private(real)
            reason = "" if is_near else "is outside that file's folder"
        return self._why_no_text(real) or reason

    def _why_no_text(self, real: str) -> str:
        is_known = any(os.path.basename(real) in host.extras for host in self.hosts)
        return "" if is_known or is_a_document(real) else "is not a text document"

    def _is_own(self, path: str) -> bool:
        """Whether a file in the project is surely the person's. A clone can bring a CLAUDE.local.md too."""
        return self._tree.is_ignored(path) or (self._has_personal_name(path) and self._tree.is_untracked(path))

    def _is_personal(self, real: str) -> bool:
        is_elsewhere = self._name(real) != disk.inside(real, self.root)
        return is_elsewhere or self._has_personal_name(real) or self._tree.is_ignored(real)

    def _has_personal_name(self, path: str) -> bool:
        return any(path.endswith(os.path.normpath(f"/{name}")) for host in self.hosts for name in host.personal)

    def _name(self, path: str) -> str:
        for folder, _ in self._memories:
            name = disk.inside(path, folder) or disk.inside(path, os.path.realpath(folder))
            if name and not disk.inside(self.root, folder):
                return disk.MEMORY + name
        return disk.name_of(self.root, path)

    def _above(self, path: str) -> list[str]:
        """List the project's folders that hold this path, from the root down."""
        name = disk.inside(path, self.root)
        parts = name.split("/") if name else []
        return [os.path.join(self.root, *parts[:depth]) for depth in range(len(parts))]

    def _in_project(self, path: str) -> str:
        """Spell a path from the real root, if it reaches the project by a link."""
        folder = path
        while (parent := os.path.dirname(folder)) != folder:
            if os.path.realpath(folder) == self.root:
                return os.path.normpath(os.path.join(self.root, os.path.relpath(path, folder)))
            folder = parent
        return path
