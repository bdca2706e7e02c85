"""Keep files that hold this machine's paths out of commits, through the clone's own `info/exclude`."""

import re
from pathlib import Path

from hardwon.core import git
from hardwon.hosts.wiring.files import TextFile

_MARKER = "# Added by hardwon init"
_WAS_EMPTY = "was empty"


class ExcludeFile(TextFile):
    """The exclude file of the repository at `root`. All its worktrees share it."""

    def __init__(self, path: Path, root: Path) -> None:
        super().__init__(path)
        self._root = root

    @classmethod
    def find(cls, root: Path) -> "ExcludeFile | None":
        """Open the checkout's exclude file. None unless `root` is the top of one."""
        if not (root / ".git").exists():
            return None
        path = git.output(root, "rev-parse", "--git-path", "info/exclude").removesuffix("\n")
        return cls(root / path, root) if path else None

    def can_hide(self, path: Path) -> bool:
        """Whether a rule here would hide the file: not if it is tracked, or a `!` rule brings it back."""
        name = self._name(path)
        if name is None:
            return True
        is_tracked = git.output(self._root, "ls-files", "--", f":(literal){name}")
        return not is_tracked and not self._rule(name).startswith("!")

    def hides(self, path: Path) -> bool:
        name = self._name(path)
        return name is None or bool(self._rule(name))

    def hide(self, path: Path) -> None:
        name = self._name(path)
        if name is None or self._rule(name) or _pattern(name) in (self.text or "").splitlines():
            return
        if self.text == "":
            self.notes[_WAS_EMPTY] = ""
        newline = "\r\n" if "\r\n" in (self.text or "") else "\n"
        # At the top, where it cannot run into a last line that has no line end.
        self.text = _MARKER + newline + _pattern(name) + newline + (self.text or "")
        self.hunks += ["@@ ignore rules @@", "+" + _MARKER, "+" + _pattern(name)]

    def unhide(self, path: Path) -> None:
        """Take back what `hide` added. The same rule without our marker is the person's own."""
        name = self._name(path)
        if name is None or not self.text:
            return
        ours = rf"^{re.escape(_MARKER)}\r?\n{re.escape(_pattern(name))}(\r?\n|\Z)"
        self.text, removed = re.subn(ours, "", self.text, flags=re.MULTILINE)
        if removed:
            self.hunks += ["@@ ignore rules @@", "-" + _MARKER, "-" + _pattern(name)]
        if _MARKER not in self.text:
            was_empty = self.notes.pop(_WAS_EMPTY, None) is not None
            if not self.text and not was_empty:
                self.discard(leaving="")

    def needed_by_another_worktree(self, path: Path) -> bool:
        copies = [folder / path.relative_to(self._root) for folder in self.other_worktrees()]
        return any(copy.is_file() and b"hardwon" in copy.read_bytes() for copy in copies)

    def other_worktrees(self) -> list[Path]:
        lines = git.output(self._root, "worktree", "list", "--porcelain").split("\n")
        folders = [Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")]
        return [folder for folder in folders if folder.resolve() != self._root.resolve()]

    def _name(self, path: Path) -> str | None:
        """What git calls the file that holds the bytes; None if a symlink leads out of the checkout."""
        target, root = path.resolve(), self._root.resolve()
        return target.relative_to(root).as_posix() if target.is_relative_to(root) else None

    def _rule(self, name: str) -> str:
        """The ignore rule that decides about this file, if any."""
        match = git.output(self._root, "check-ignore", "--verbose", "-z", "--stdin", stdin=name + "\0")
        return match.split("\0")[2] if match else ""


def _pattern(name: str) -> str:
    return "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", name)
