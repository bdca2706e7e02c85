"""Enters the runs that `learn` reads in the account, each with its own date. A run with no mistake counts too."""

import time
from collections.abc import Iterable, Iterator

from hardwon.core.step import Step
from hardwon.store.giving_way import in_turns
from hardwon.store.workspace import Workspace

_AT_ONCE = 500
_EARLIEST = 1_577_836_800  # 2020, before any agent: an earlier time is a log's own clock, or was never set


class Register:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._waiting: list[tuple[str, float, bool]] = []

    def watch(self, run: str, steps: Iterable[Step]) -> Iterator[Step]:
        """Pass a run's steps on, and note when it began. A file with no steps of its own is no run."""
        if len(self._waiting) >= _AT_ONCE:
            self.store()
        latest = time.time() + 86_400
        at = 0.0
        has_steps = has_acted = False
        for step in steps:
            if not at and _EARLIEST < step.at < latest:
                at = step.at
            has_steps |= step.kind not in ("start", "stop")
            has_acted |= step.kind == "result" and step.ran
            yield step
        if has_steps:
            self._waiting.append((run, at, has_acted))

    def store(self) -> None:
        in_turns(self._workspace.database, self._waiting, lambda run: self._workspace.runs.add_recorded(*run))
        self._waiting = []
