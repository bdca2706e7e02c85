"""Which of a project's files are the project's, which are the person's own, and which may be sent to a model."""

import os
from collections.abc import Iterator
from functools import cached_property

from hardwon.core import git
from hardwon.core.project import Project
from hardwon.instructions.disk import inside

_VENDORED = frozenset(
    "node_modules bower_components vendor vendored third_party third-party site-packages Pods".split()
)
_OF_ANOTHER_TREE = frozenset({".git", "pyvenv.cfg"})  # a submodule, a worktree, a virtual environment


class Tree:
    """A project's files as git sees them. Paths are full ones."""

    def __init__(self, root: str) -> None:
        self.root = root

    def folders(self, top: str, depth: int | None = None) -> Iterator[tuple[str, set[str]]]:
        """Yield this folder and the project's own below it, down to `depth`, each with the names in it."""
        skips_ignored = not self.is_ignored(top)
        for folder, folders, files in os.walk(top):
            names = {*folders, *files}
            if folder != top and not _OF_ANOTHER_TREE.isdisjoint(names):
                folders.clear()
                continue
            yield folder, names
            if folder.count(os.sep) - top.count(os.sep) == depth:
                folders.clear()
            kept = (name for name in folders if name not in _VENDORED and name != ".git")
            folders[:] = sorted(
                name for name in kept if not (skips_ignored and self.is_ignored(os.path.join(folder, name)))
            )

    def is_ignored(self, path: str) -> bool:
        """Whether git ignores it. A file that is committed never is, so no ignored file came with the clone."""
        parts = (inside(path, self.root) or "").casefold().split("/")
        ignored = self._ignored or ()
        return any("/".join(parts[:depth]) in ignored for depth in range(1, len(parts) + 1))

    def is_untracked(self, path: str) -> bool:
        """Whether git knows that the file did not come with the clone."""
        listed = git.output(self.root, "--literal-pathspecs", "ls-files", "--others", "--", path)
        return bool(listed) and inside(os.path.realpath(os.path.dirname(path)), self.root) is not None

    def why_private(self, real: str) -> str:
        """Say why a shared file may not lead to this one, if it may not."""
        name = inside(real, self.root)
        if name is None:
            return "is outside the project"
        if self._ignored is None:
            return "may be ignored by git, which could not be run here"
        return "is ignored by git" if self.is_ignored(real) or ".git" in name.casefold().split("/") else ""

    @cached_property
    def _ignored(self) -> frozenset[str] | None:
        """Ignored files, and ignored folders in place of their contents. Case does not count on every disk."""
        if not Project.around(self.root).git_dir:
            return frozenset()
        try:
            listed = git.run(self.root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        except git.GitError:
            return None
        return frozenset(name.rstrip("/").casefold() for name in os.fsdecode(listed).split("\0") if name)
