"""The run so far, as conditions see it. None stands for what is not known."""

from collections.abc import Callable, Collection, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, Literal

from hardwon.core.lesson import Trigger
from hardwon.core.step import NO_CONTEXT

if TYPE_CHECKING:
    from hardwon.matching.cel.fields import EarlierCall
    from hardwon.matching.edits.edit import Edit
    from hardwon.matching.shell.command import Command

Deed = tuple[str, str, str]
"""What happened, to what, and in which folder of the project.

A command or a tool has `passed`, `failed`, `started` in the background, or `ended`, if it is not known how.
A file was `read`, `wrote`, `formatted`, which takes no pass back, or `brought`, when git put in text that may be
somebody else's. A tool, and a file, have no folder. `unseen` marks a call that may have written more than it shows.
"""

HIDDEN: Deed = ("hidden", "", "")
"""In a recording, it stands for calls that are not shown, such as a subagent's. Anything may have been run or read."""

Since = Literal["turn", "run", "commit"]


class History:
    """One whose facts are all given, as an example's are. A live run's finds them out as they are asked for."""

    scripts_root = ""
    """For what is past, the checkout whose scripts say what a command ran."""
    context = NO_CONTEXT

    def __init__(
        self,
        prompt: str | None = "",
        trail: "Sequence[Deed] | None" = (),
        changed: Set[str] | None = frozenset(),
        staged: Set[str] | None = frozenset(),
        branch: str | None = None,
        edits: "Sequence[Edit]" = (),
    ) -> None:
        self._prompt = prompt
        self._trail = trail
        self._changed = changed
        self._staged = staged
        self._edits = edits
        self.scripted: dict[tuple[str, str], list[Command]] = {}
        """What the project's scripts run for a line in a folder, once that has been looked up."""
        self.branch = branch
        """The branch, where it is not to be read from the checkout."""

    def prompt(self) -> str | None:
        """Give this turn's prompt. A live run keeps none, and answers `meets` in its place."""
        return self._prompt

    def prompt_text(self) -> str | None:
        """Give it for an expression. A live run does keep it, if some expression reads it."""
        return self._prompt

    def earlier_calls(self, args: Mapping[str, Any]) -> "Sequence[EarlierCall] | None":
        """List the finished calls, the oldest first, for expressions about a call with these arguments."""
        return None if self._trail is None else ()

    def calls_under_way(self, args: Mapping[str, Any]) -> "Sequence[EarlierCall]":
        """List the calls that were let through ahead of this one, and have no result yet."""
        return ()

    def meets(self, trigger: Trigger) -> bool | None:
        """Whether a `prompt:` or `reply:` condition was met when those words were said."""
        return None if self._prompt is None else False

    def trail(self, since: Since = "run") -> "Sequence[Deed] | None":
        """List what the calls did, the oldest first."""
        return self._trail

    def changed(self, since: Since) -> Set[str] | None:
        """List the files with a net change."""
        return self._changed

    def staged(self, commands: "Sequence[Command]", commit: "Command | None") -> Set[str] | None:
        """List the files that this command of the line would commit."""
        return self._staged

    def shows_all(self, kind: str) -> bool:
        """Whether a file that `changed`, or `staged`, does not list is known not to be so."""
        return True

    def file_before(self, path: str) -> tuple[bool | None, str | None]:
        """For a past call, say whether the file existed, and what it held."""
        return None, None

    def undoes_own_edit(self, edit: "Edit", line: str, is_removed: bool) -> bool:
        """Whether the line goes back to how the run found it."""
        return False

    def edits(self) -> "list[Edit]":
        """Give this turn's net changes."""
        return list(self._edits)

    def is_new(self, path: str) -> bool:
        """Whether this run made the file."""
        return False

    def are_ignored(self, paths: Collection[str]) -> bool:
        """Whether git ignores all of them, as it does caches and build output."""
        return False


def staged_by_line(
    staged: Set[str], commands: "Sequence[Command]", uncommitted: Set[str], placed: Callable[[str], str]
) -> set[str]:
    """Add what a line's `git add` and `git commit` take in, where git cannot be asked."""
    found = set(staged)
    for command in commands:
        if command.arguments.program.name in ("git add", "git commit"):
            named = {placed(f"{command.folder or '.'}/{path}") for path in command.arguments.own_operands}
            takes_all = command.arguments.has("--all", "--update") or "." in named
            found |= named - {"."}
            found |= {path for path in uncommitted if takes_all or any(path.startswith(f"{each}/") for each in named)}
    return found
