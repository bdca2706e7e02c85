"""What is going on in a run, as far as triggers can see."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from hardwon.core.paths import below, has_drive, is_absolute, is_from_windows, is_same, joined, with_slashes
from hardwon.core.step import NO_VARIANT, Step
from hardwon.matching import actions
from hardwon.matching.output import head_and_tail
from hardwon.matching.shell import PROJECT_ROOT
from hardwon.text.words import holds_any, stem, words

if TYPE_CHECKING:
    from hardwon.matching.cel.evaluation import Evaluator
    from hardwon.matching.edits.edit import Edit
    from hardwon.matching.history import History
    from hardwon.matching.patterns import Clock, Lines
    from hardwon.matching.shell.command import Command

_MOMENTS = {"start": "start", "compaction": "start", "stop": "stop"}


class Situation:
    """A prompt, a call, an error, a stop or some edits, and where. What costs time is worked out when needed."""

    def __init__(
        self,
        *,
        prompt: str = "",
        command: str = "",
        path: str = "",
        tool: str = "",
        args: Mapping[str, Any] = MappingProxyType({}),
        error: str = "",
        diagnosis: str = "",
        skill: str = "",
        root: str = "",
        folder: str = "",
        context: str = "",
        is_past: bool = False,
        moment: str = "",
        reply: str = "",
        edits: "Sequence[Edit] | None" = None,
        history: "Callable[[], History] | None" = None,
        lessons_file: str = "",
    ) -> None:
        """With `is_past` the call is from a record, so what is checked out now says nothing about it.

        `moment` is `start` or `stop`. `edits` are changes that were already made, by whatever means.
        """
        self.prompt = prompt
        self.command = command
        self.path = path
        self.tool = tool
        self.args = args
        self.error = error
        self.diagnosis = diagnosis
        self.skill = skill
        self.root = with_slashes(root)
        self.folder = with_slashes(folder) or self.root
        self._knows_folder = bool(folder)
        self._context = context
        self.is_past = is_past
        self.moment = moment
        self.reply = reply
        self.unchecked: set[str] = set()
        """Why some lesson could not be tried here. That lets the call through, and must be said."""
        self.variant = NO_VARIANT
        self.failed: dict[str, str] = {}
        """By lesson, why a `cel:` condition of its own, or of its gate, was neither true nor false."""
        self.waived: dict[str, Any] = {}
        """By lesson, the `Hit` of a line that it would have fired on but for a `hardwon: allow`."""
        self._lines: dict[tuple[Edit, str], Lines] = {}
        self._made = edits
        self._history = history
        self._lessons_file = with_slashes(lessons_file)

    @classmethod
    def of(cls, step: Step, *, failed: bool = False, **where: Any) -> "Situation":
        """Describe a step of a run. The output of a call that has `failed` is its error.

        `where` is passed on: `root`, `folder`, `skill`, `history` and so on.
        """
        return cls(
            prompt=step.text if step.kind == "turn" else "",
            reply=step.text if step.kind in ("reply", "stop") else "",
            error=head_and_tail(step.text) if failed else "",
            moment=_MOMENTS.get(step.kind, ""),
            command=step.command,
            path=step.path,
            tool=step.tool,
            args=step.args,
            **where,
        )

    def with_command(self, command: str) -> "Situation":
        """Describe the same call with this command, read afresh."""
        other = Situation()
        vars(other).update({name: vars(self)[name] for name in vars(other)})
        other.command = command
        other.args = {**self.args, "command": command}
        return other

    @cached_property
    def context(self) -> str:
        """The situation in words, to tell whether it is like one in which a lesson helped or misled."""
        if self._context or self.prompt:
            return self._context or self.prompt
        error = self.error
        if len(error) >= 300:
            from hardwon.matching.results.errors import error_line

            error = error_line(error)
        action = self.command[:300] or (self.relative(self.path) if self.path else self.tool)
        return f"{action} {error}".strip() or self.skill

    @cached_property
    def commands(self) -> "tuple[Command, ...]":
        return actions.commands_in(self.command)

    @cached_property
    def files(self) -> list[tuple[str, str]]:
        """The files that the call names, each with its role (see `Command.files`) and its path in the project."""
        return [(role, place) for _, role, place in self.files_by_command]

    @cached_property
    def files_by_command(self) -> "list[tuple[Command | None, str, str]]":
        """The same, each led by the command that names it, if one does."""
        if self._made is not None:
            return [(None, "remove" if edit.is_removal else "write", edit.path) for edit in self.edits]
        named: list[tuple[Command | None, str, str]] = []
        named += [(command, role, path) for command in self.commands for role, path in command.files]
        if self.command and self.path:
            named.append((None, "name", self.path))
        elif not self.command:
            named += [(None, role, path) for role, path in actions.tool_files(self.tool, self.args, self.path)]
        if not self.path and (self.command.startswith("*** ") or "patch" in self.tool.lower()) and self.edits:
            return [(None, "remove" if edit.is_removal else "write", edit.path) for edit in self.edits]
        return [(command, role, place) for command, role, path in named for place in self.places(path)]

    @cached_property
    def path_words(self) -> set[str]:
        """The words of those files' paths, and of the root's, since a glob may be written in full."""
        return set(words(" ".join([self.root, *(path for _, path in self.files)])))

    @cached_property
    def edits(self) -> "list[Edit]":
        """What the call would change in the project's files, as far as that is known. The lessons file is left out."""
        if self._made is not None:
            edits = list(self._made)
        elif self.moment == "stop":
            edits = self.history.edits()
        else:
            from hardwon.matching.edits.calls import edits_of

            edits = [edit for edit in edits_of(self) if self._place(edit)]
        return [edit for edit in edits if not self.is_own_file(edit.path)]

    @cached_property
    def of_its_edits(self) -> "Situation":
        """At a stop, the turn's changes as a situation of their own, for triggers about files."""
        edits = Situation(root=self.root, skill=self.skill, edits=self.edits, history=lambda: self.history)
        edits.clock = self.clock
        edits.unchecked = self.unchecked
        edits.failed = self.failed
        return edits

    def _place(self, edit: "Edit") -> bool:
        """Give the edit its path in the project, and return whether it has one."""
        places = self.in_project(joined(self.root, edit.path))
        if places:
            edit.path = places[0]
        return bool(places)

    def is_own_file(self, path: str) -> bool:
        """Whether it is the lessons file, whose examples break its rules on purpose."""
        return is_same(path, self._from_root(self._lessons_file) if self._lessons_file else "lessons.md", self.root)

    def lines_of(self, edit: "Edit", kind: str) -> "Lines":
        """Give the lines that one of its edits `adds` or `removes`."""
        if (edit, kind) not in self._lines:
            from hardwon.matching.patterns import Lines

            self._lines[edit, kind] = Lines(edit.added, edit.new) if kind == "adds" else Lines(edit.removed, edit.old)
        return self._lines[edit, kind]

    @cached_property
    def history(self) -> "History":
        """The run so far. With none given: a run that has just begun or, for what is past, one that is not known."""
        if self._history:
            return self._history()
        from hardwon.matching.history import History

        if self._made is not None:
            return History(prompt=None, trail=None, changed={edit.path for edit in self.edits})
        return History(trail=None, changed=None, staged=None) if self.is_past else History()

    def file_before(self, path: str) -> tuple[bool | None, str | None]:
        return self.history.file_before(path)

    @cached_property
    def clock(self) -> "Clock":
        from hardwon.matching.patterns import Clock

        return Clock()

    @cached_property
    def evaluator(self) -> "Evaluator":
        from hardwon.matching.cel.evaluation import Evaluator

        return Evaluator(self.tool, self.args, self.prompt, self.history)

    @cached_property
    def error_signature(self) -> list[str]:
        from hardwon.matching.signatures import signature

        return signature(self.error)

    @cached_property
    def anonymous_signature(self) -> list[str]:
        """The same without the call's values and any names, as a lesson from a customer's run has it."""
        from hardwon.matching.signatures import signature
        from hardwon.sanitize.personal import anonymous_error

        return signature(anonymous_error(self.error, self.args))

    @cached_property
    def prompt_stems(self) -> set[str]:
        return {stem(word) for word in words(self.prompt)}

    def relative(self, path: str) -> str:
        """Give a path from the project's root if it is inside, and else in full."""
        return self._from_root(self._absolute(path))

    def places(self, path: str) -> list[str]:
        """Give the path as `relative` does and, if a link leads from it to elsewhere in the project, that too."""
        typed = self._absolute(path)
        places = [self._from_root(typed)]
        if (has_drive(typed) or path.startswith("\\\\")) and not is_from_windows(self.root):
            # The call is from a Windows machine, and any of its folders may be the project there.
            names = typed.lstrip("/").split("/")[-20:]
            return [*places, *("/".join(names[start:]) for start in range(1, len(names)))]
        if self.root and not self.is_past and "\0" not in typed and len(typed) < 1_000:
            real = self._from_root(with_slashes(os.path.realpath(typed)))
            if real != places[0] and not is_absolute(real):
                # Through a link to the project, what is in front of the root is no part of the file's name.
                places = [real] if is_absolute(places[0]) else [*places, real]
        return places

    def in_project(self, path: str) -> list[str]:
        """Give the path's places that are, or may be, in the project.

        A path in a variable may be. So may any but a temporary one, if the agent's tools work somewhere unknown to us.
        """
        places = self.places(path)
        if path.startswith(("$", "`")) or not self._knows_folder:
            return [place for place in places if not (is_absolute(place) and _is_temporary(place.lower()))]
        return [place for place in places if not is_absolute(place)]

    def folder_of(self, command: "Command") -> str:
        """Give the folder that the command runs in, in full."""
        return self._absolute(command.folder or ".")

    def is_elsewhere(self, command: "Command") -> bool:
        """Whether the command runs outside this checkout, or in another repository inside it."""
        if not self.root or (not command.folder and self.folder == self.root):
            return False
        places = self.in_project(command.folder or ".")
        if not places or self.is_past:
            return not places
        names = [] if places[0] == "." else places[0].split("/")
        folders = ("/".join(names[: depth + 1]) for depth in range(len(names)))
        return any(os.path.exists(f"{self.root}/{folder}/.git") for folder in folders)

    def branch_of(self, command: "Command") -> str:
        """Find the git branch that the command runs on. Empty if that is not known."""
        if command.branch or self.is_past or not self.root:
            return command.branch
        from hardwon.core.git_head import checked_out_branch

        return checked_out_branch(self.folder_of(command))

    def _absolute(self, path: str) -> str:
        path = with_slashes(path)
        if path.startswith(PROJECT_ROOT):
            path = self.root + path.removeprefix(PROJECT_ROOT) if self.root else path.partition("root/")[2]
        elif path == "~" or path.startswith("~/"):
            path = with_slashes(os.path.expanduser("~")) + path[1:]
        elif path.startswith("$"):
            path = "/" + path  # somewhere that we cannot know
        return joined(self.folder, path)

    def _from_root(self, path: str) -> str:
        return below(path, self.root) or path


def _is_temporary(path: str) -> bool:
    return holds_any(path[:16], ("tmp", "temp")) or "/appdata/local/temp/" in path
