"""A live run's history. The store and git are asked only for what some lesson's condition needs."""

import os
from collections.abc import Collection, Mapping, Sequence, Set
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, cast

from hardwon.core.lesson import Lesson, Trigger
from hardwon.core.paths import leaves_its_folder
from hardwon.core.project import Project
from hardwon.core.step import Step
from hardwon.matching.history import Deed, History, Since
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.store.workspace import Workspace

if TYPE_CHECKING:
    from hardwon.checks.worktree import Worktree
    from hardwon.matching.cel.fields import EarlierCall
    from hardwon.matching.edits.edit import Edit
    from hardwon.matching.shell.command import Command
    from hardwon.matching.situation import Situation

MAX_CALLS = 2_000
_GIT_TIMEOUT = 1.0
_CLOCK_SLACK = 0.5  # seconds


class LiveHistory(History):
    """It is the whole run's, since a subagent may run the tests, and it lasts for one step."""

    def __init__(self, workspace: Workspace, state: RunState, situation: "Situation", step: Step | None = None) -> None:
        super().__init__()
        self._step = step
        self._workspace = workspace
        self._state = state
        self._situation = situation
        self._written_since: dict[Since, set[str]] = {}
        self._changed_since: dict[Since, Set[str]] = {}

    def meets(self, trigger: Trigger) -> bool:
        heard = self._main_agent.checks
        return trigger.value in (heard.prompt_meets if trigger.kind == "prompt" else heard.reply_meets)

    def prompt_text(self) -> str | None:
        heard = self._main_agent.checks
        return heard.prompt[0] if heard.prompt else None if heard.turns_begun or self._workspace.is_stand_in else ""

    def earlier_calls(self, args: Mapping[str, Any]) -> "list[EarlierCall] | None":
        from hardwon.checks.kept import earlier_calls

        return None if self._workspace.is_stand_in else earlier_calls(self.calls(), args)

    def calls_under_way(self, args: Mapping[str, Any]) -> "list[EarlierCall]":
        if not (self._state.checks.under_way and self._step and self._step.kind == "action"):
            return []
        from hardwon.checks.kept import earlier_calls
        from hardwon.checks.under_way import ahead_of

        ahead = ahead_of(self._state, self._step)
        return earlier_calls([CallRecord(0, each["tool"], fields=each["fields"]) for each in ahead], args)

    def calls(self, since: Since = "run") -> list[CallRecord]:
        """List the finished calls of all of the run's agents, the oldest first."""
        start = self.turn_began if since == "turn" else 0
        return [record for at, record in self._calls if at >= start]

    def trail(self, since: Since = "run") -> list[Deed]:
        return [(what, subject, folder) for call in self.calls(since) for what, subject, folder in call.trail]

    def written(self, since: Since) -> set[str]:
        """List the files that the agent's calls are known to have changed."""
        if since not in self._written_since:
            self._written_since[since] = {path for what, path, _ in self.trail(since) if what in ("wrote", "formatted")}
        return self._written_since[since]

    def undoes_own_edit(self, edit: "Edit", line: str, is_removed: bool) -> bool:
        # To put back a line is rare, and not worth reading the whole run for at each pause.
        lately = (path for call in self._state.records for what, path, _ in call.trail if what == "wrote")
        if edit.path not in (self.written("run") if is_removed else lately) or not edit.is_whole:
            return False
        original = self.worktree.committed_text(edit.path)
        return original is not None and line not in _net_lines(original, edit.new, is_removed)

    def may_have_written_unseen(self) -> bool:
        """Whether a call of this turn may have changed files in a way that only git can show."""
        return any(what == "unseen" for what, _, _ in self.trail("turn"))

    def was_shown(self, lesson: Lesson) -> bool:
        return lesson.id in self._state.showings.shown

    def changed(self, since: Since) -> Set[str]:
        if since not in self._changed_since:
            self._changed_since[since] = self._find_changed(since)
        return self._changed_since[since]

    def _find_changed(self, since: Since) -> Set[str]:
        written = self.written(since)
        if since == "commit":
            found = self.worktree.uncommitted()
        elif since == "run":
            found = self.worktree.changed_in_run(written)
        elif written or self.may_have_written_unseen():
            is_mixed = any(what == "brought" for what, _, _ in self.trail("turn"))
            found = self.worktree.changed_in_turn(written, only_written=is_mixed or not self.may_have_written_unseen())
            if found:
                found = {path for path in found if path in written or not self._was_changed_afterwards(path)}
        else:
            found = set()
        return written if found is None else found

    def _was_changed_afterwards(self, path: str) -> bool:
        """Whether the file changed after the last of the agent's commands had ended, and so by another hand."""
        ended = max((at for at, call in self._calls if call.command or call.effect == "run"), default=0)
        try:
            return os.stat(os.path.join(self._workspace.project.root, path)).st_mtime > ended + _CLOCK_SLACK
        except OSError:
            return False

    def staged(self, commands: "Sequence[Command]", commit: "Command | None") -> Set[str] | None:
        if not commit:
            if not (status := self.worktree.status):
                return None
            return {path for path, change in status.changes.items() if change.is_staged and change.new}
        from hardwon.checks.staging import staged_by

        return staged_by(self.worktree, commands, commit, self._situation.relative)

    def edits(self) -> "list[Edit]":
        edits = self.worktree.edits_in_turn(self.changed("turn"))
        trail = self.trail("turn")
        has_formatted = any(what == "formatted" for what, _, _ in trail)
        for edit in edits:  # a script that names no file may be a formatter too
            edit.may_be_restyled = has_formatted or ("wrote", edit.path, "") not in trail
        return edits

    def is_new(self, path: str) -> bool:
        return self.worktree.committed_text(path) == ""

    def are_ignored(self, paths: Collection[str]) -> bool:
        return are_ignored(self._workspace.project, paths)

    @cached_property
    def worktree(self) -> "Worktree":
        from hardwon.checks.worktree import Worktree

        return Worktree(self._workspace.project, self._state.run)

    @cached_property
    def turn_began(self) -> float:
        return self._workspace.runs.last_turn_at(self._state.run)

    @cached_property
    def _main_agent(self) -> RunState:
        return self._workspace.runs.load(self._state.run, "") if self._state.agent else self._state

    @cached_property
    def _calls(self) -> list[tuple[float, CallRecord]]:
        stored = self._workspace.runs.calls_of(self._state, MAX_CALLS)
        last = max((record.number for _, agent, record in stored if agent == self._state.agent), default=0)
        # Those that this event has reported are stored only when it ends.
        fresh = [(float("inf"), record) for record in self._state.records if record.number > last]
        return [(at, record) for at, _, record in stored] + fresh


def are_ignored(project: Project, paths: Collection[str]) -> bool:
    if not project.git_dir or any(path == "." or leaves_its_folder(path) for path in paths):
        return False
    from hardwon.core import git

    # A folder that has just been removed fits `dist/` only with its slash.
    asked = "".join(f"{path}\0{path}/\0" for path in paths)
    ignored = git.output(project.root, "check-ignore", "-z", "--stdin", stdin=asked, timeout=_GIT_TIMEOUT).split("\0")
    return {path.rstrip("/") for path in ignored}.issuperset(paths)


@lru_cache(maxsize=2)  # it is asked again for each offending line
def _net_lines(original: str, new: str, removed: bool) -> set[str]:
    from hardwon.matching.edits.edit import Edit

    net = Edit("", original, new)
    return {text for _, text in (net.removed if removed else net.added)}


def live_history(situation: "Situation") -> LiveHistory:
    """Give the history of a situation that the loop has made."""
    return cast(LiveHistory, situation.history)
