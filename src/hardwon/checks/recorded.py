"""A recorded run's history, pieced together from its calls. What they do not show is unknown, and makes no hit."""

import os
from collections import Counter, deque
from collections.abc import Collection, Mapping, Sequence, Set
from functools import lru_cache
from typing import Any

from hardwon.checks.history import MAX_CALLS, are_ignored
from hardwon.checks.mending import restores
from hardwon.core import paths
from hardwon.core.project import Project
from hardwon.core.step import Step
from hardwon.matching.actions import commands_in, name_words
from hardwon.matching.cel.fields import EarlierCall, fields_of
from hardwon.matching.edits.edit import Edit
from hardwon.matching.history import HIDDEN, Deed, History, Since, staged_by_line
from hardwon.matching.results.reader import is_in_background
from hardwon.matching.shell.command import SOME_FILE, UNKNOWN_BRANCH, Command
from hardwon.matching.situation import Situation
from hardwon.matching.trail import deeds_of, may_write_anywhere

_FILES_KEPT = 200  # whose whole text is known
_HOSTS_WORKTREES = "/.claude/worktrees/"  # which are mostly gone by the time that they are looked at
_READ_ONLY_AGENTS = ("Explore", "Plan", "explore")


class RecordedHistory(History):
    """One agent's. The project's scripts and ignore rules are read as they are today: that can only spare a hit."""

    def __init__(self, project: Project, is_subagent: bool, expressions: tuple[str, ...]) -> None:
        super().__init__(prompt=None)
        self.root = paths.with_slashes(project.root)
        """Where the project was when the run was recorded."""
        self.scripts_root = self.root
        self._project = project
        self._has_begun = self._is_root_seen = False
        self._deeds: deque[Deed] = deque([HIDDEN] if is_subagent else [], maxlen=2 * MAX_CALLS)
        self._expressions = expressions
        self._calls: deque[EarlierCall] = deque(maxlen=MAX_CALLS)
        self._turns_deeds: list[Deed] = []
        self._turns_edits: list[Edit] = []
        self._changes: dict[Since, set[str]] = {"run": set(), "turn": set(), "commit": set()}
        self._added: set[str] = set()
        self._is_whole_run_shown = not is_subagent
        self._texts: dict[str, str] = {}
        self._exists: dict[str, bool] = {}
        self._created: set[str] = set()
        self._net_lines: Counter[tuple[str, str]] = Counter()

    def begin_turn(self, prompt: str | None) -> None:
        self._prompt = prompt
        self.end_turn()

    def end_turn(self) -> None:
        self._turns_deeds, self._turns_edits, self._changes["turn"] = [], [], set()

    def locate(self, call: Step) -> None:
        """Note where a call began. Where its checkout cannot be seen, that is the highest folder so far."""
        self.branch = call.branch or self.branch
        if not (folder := paths.with_slashes(call.folder)):
            return
        if checkout := _checkout_of(folder, self._project):
            self.root, self._is_root_seen = checkout, True
        elif not self._has_begun or (not self._is_root_seen and paths.below(self.root, folder)):
            self.root = folder
        self._has_begun = True

    def note_earlier_file(self, result: Step, situation: Situation) -> None:
        """Take in what a result says of its file as the call found it."""
        if not result.path or (result.created is None and result.old_text is None):
            return
        path = situation.relative(result.path)
        self._exists[path] = not result.created
        if result.created:
            self._texts.pop(path, None)
        elif result.old_text is not None:
            self._texts[path] = result.old_text

    def take_in(self, result: Step, situation: Situation, failed: bool) -> None:
        """Add what a call did. Of one that went to the background, the recording does not show the end."""
        deeds = deeds_of(result, situation) if result.ran else []
        if is_in_background(result):
            deeds.append(HIDDEN)
        if hands_work_over(result):
            deeds.append(HIDDEN)
            self._is_whole_run_shown &= result.args.get("subagent_type") in _READ_ONLY_AGENTS
        self._deeds.extend(deeds)
        self._turns_deeds += deeds
        if not result.ran:
            return
        if self._expressions:
            self._calls.append(EarlierCall(result.tool, not failed, fields_of(result, self._expressions)))
        if any(map(may_write_anywhere, situation.commands)):
            self._is_whole_run_shown = False
        self._note_files(deeds, situation)
        for command in situation.commands:
            if command.arguments.root.name == "git" and not situation.is_elsewhere(command):
                self._note_git(command, result, situation)

    def _note_files(self, deeds: list[Deed], situation: Situation) -> None:
        has_written = any(what == "wrote" for what, _, _ in deeds)
        edits = situation.edits if has_written else []  # now, since they depend on what is known of the files
        for what, path, _ in deeds:
            if what in ("wrote", "formatted", "brought"):
                self._texts.pop(path, None)
            if what == "wrote" and (path == "." or path.endswith(SOME_FILE) or "*" in path):
                self._is_whole_run_shown = False
            elif what == "wrote":
                for changed in self._changes.values():
                    changed.add(path)
            if what in ("wrote", "read"):
                self._exists[path] = True
        for edit in edits:
            self._note_edit(edit)
        for role, path in situation.files if has_written else ():
            if role == "remove":
                self._exists[path] = False
                self._unchange([each for each in self._created if paths.below(each, path) is not None])

    def _note_edit(self, edit: Edit) -> None:
        self._turns_edits.append(edit)
        if edit.is_new:
            self._created.add(edit.path)
        self._net_lines.update((edit.path, text) for _, text in edit.added)
        self._net_lines.subtract((edit.path, text) for _, text in edit.removed)
        if edit.is_whole and not (edit.is_too_large or edit.is_removal or edit.path.endswith(".ipynb")):
            self._texts[edit.path] = edit.new
            if len(self._texts) > _FILES_KEPT:
                del self._texts[next(iter(self._texts))]

    def _note_git(self, command: Command, result: Step, situation: Situation) -> None:
        name = command.arguments.program.name
        if name == "git add":
            self._added = staged_by_line(self._added, [command], self._changes["commit"], situation.relative)
        elif restores(command) and command.writes:
            self._unchange([situation.relative(path) for path in command.writes])
        elif name in ("git commit", "git stash", "git reset", "git restore") and result.ok is not False:
            self._changes["commit"], self._added = set(), set()
        if name in ("git checkout", "git switch") and result.ok is not False:
            after = commands_in(f"{command.source} && true")[-1].branch
            self.branch = None if after == UNKNOWN_BRANCH else after or self.branch
        if command.effect == "edit":
            self._texts.clear()

    def _unchange(self, restored: list[str]) -> None:
        def is_restored(path: str) -> bool:
            return any(each == "." or paths.below(path, each) is not None for each in restored)

        for changed in self._changes.values():
            changed -= {path for path in changed if is_restored(path)}
        self._turns_edits = [edit for edit in self._turns_edits if not is_restored(edit.path)]

    def prompt_text(self) -> str:
        return self._prompt or ""

    def earlier_calls(self, args: Mapping[str, Any]) -> Sequence[EarlierCall]:
        return self._calls

    def trail(self, since: Since = "run") -> Sequence[Deed]:
        return self._turns_deeds if since == "turn" else self._deeds

    def changed(self, since: Since) -> Set[str]:
        return self._changes[since]

    def staged(self, commands: Sequence[Command], commit: Command | None) -> Set[str]:
        return staged_by_line(self._added, commands, self._changes["commit"], self._from_root)

    def _from_root(self, path: str) -> str:
        return paths.below(paths.joined(self.root, path), self.root) or path

    def shows_all(self, kind: str) -> bool:
        """What was staged, or left uncommitted, before the run began is in no recording."""
        return self._is_whole_run_shown and kind != "staged"

    def edits(self) -> list[Edit]:
        return self._turns_edits

    def file_before(self, path: str) -> tuple[bool | None, str | None]:
        return self._exists.get(path), self._texts.get(path)

    def is_new(self, path: str) -> bool:
        return path in self._created

    def undoes_own_edit(self, edit: Edit, line: str, is_removed: bool) -> bool:
        net = self._net_lines[edit.path, line]
        return net > 0 if is_removed else net < 0

    def are_ignored(self, paths: Collection[str]) -> bool:
        return all(_is_ignored(self._project, path) for path in sorted(paths))


def hands_work_over(call: Step) -> bool:
    name = list(name_words(call.tool))
    return call.ran and (name in (["task"], ["task", "output"]) or name[-1:] == ["agent"])


@lru_cache(maxsize=4_096)
def _is_ignored(project: Project, path: str) -> bool:
    return are_ignored(project, [path])


@lru_cache(maxsize=256)
def _checkout_of(folder: str, project: Project) -> str:
    """Find the project's checkout that holds a folder, as it is spelled there, which may be by a link."""
    if os.path.isdir(folder) and project.git_dir and (around := Project.around(folder)).git_dir == project.git_dir:
        inside = os.path.relpath(os.path.realpath(folder), around.root)
        return folder.removesuffix(f"/{paths.with_slashes(inside)}")
    parent, found, rest = folder.partition(_HOSTS_WORKTREES)
    return f"{parent}{found}{rest.partition('/')[0]}" if found else ""
