"""The Python API. The CLI and the MCP server are thin layers over it."""

import builtins
import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hardwon.api import tracing
from hardwon.api.admin_methods import AdminMethods
from hardwon.api.lesson_methods import PathLike
from hardwon.api.run import AsyncRun, Run, shielded
from hardwon.core.diagnosis import Alarm
from hardwon.core.errors import InvalidInputError
from hardwon.core.step import Advice, Step
from hardwon.curate import filing, summary
from hardwon.evidence import reports, retention
from hardwon.evidence.effect import Effect, estimate
from hardwon.guard.validity import read_tools
from hardwon.loop import live
from hardwon.recall.wording import describe
from hardwon.store.database import WAIT
from hardwon.store.evidence import Outcome

if TYPE_CHECKING:
    from hardwon.recordings.audit import Audit
    from hardwon.recordings.learn import Learned
    from hardwon.replay import Replay, Replayer

ToolDefinitions = Iterable[Any] | Mapping[str, Any] | None
_WARN_EVERY = 30  # seconds, so that an outage does not flood the log
_SUCCESS = dict.fromkeys(("helped", "success", "passed"), True) | dict.fromkeys(("misled", "failure", "failed"), False)


class Memory(AdminMethods):
    """A project's lessons, and the runs that use them. One instance can be shared by threads and by many runs."""

    _quiet_until = 0.0

    def evidence(self, id: str) -> dict[str, Any]:
        """A lesson's three `claims`, and the records behind them."""
        with self._reading() as workspace:
            return summary.of_lesson(workspace, workspace.lessons.require(id))

    def effect(self, id: str) -> Effect:
        """What the holdout shows so far. It may be looked at as often as you like."""
        with self._reading() as workspace:
            lesson = workspace.lessons.require(id)
            return estimate(workspace.evidence.tallies(lesson.id, lesson.edition))

    def status(self) -> dict[str, Any]:
        """Repeats, what lessons did and cost, the overall effect in a holdout, and what needs a decision."""
        with self._reading() as workspace:
            return summary.of_project(workspace)

    def report(self, out: PathLike | None = None, *, run: str | None = None) -> dict[str, Any]:
        """Write one self-contained HTML page to `out`, and return what is on it. `run` gets the first timeline."""
        from hardwon import report

        with self._reading() as workspace, workspace.database.snapshot():
            contents = report.gather(workspace, run or "")
        if out is not None:
            report.write(contents, os.fspath(out))
        return contents

    def outcome(
        self,
        id: str | None = None,
        verdict: str | None = None,
        *,
        context: str | None = None,
        run: str | None = None,
        success: bool | None = None,
        junit: PathLike | None = None,
    ) -> builtins.list[Outcome]:
        """Report that a lesson `helped` or `misled`, a `run`'s `success`, or a test report. Returns what was new."""
        said = _SUCCESS.get((verdict or "").strip().lower(), success)
        if (said is None) == (not junit) or (junit and id) or not (id or run or junit):
            raise InvalidInputError("Give one of: ID helped|misled; a run and success|failure; a JUnit file.")
        if context:
            self._load_embedder(everything=False)
        with self._writing() as workspace:
            if junit:
                return reports.test_report(workspace, os.fspath(junit), run or "")
            if not id:
                return reports.late_result(workspace, run or "", bool(said), context or "")
            lesson, source = workspace.lessons.require(id), "agent" if self._author.agent else "report"
            verdict = "helped" if said else "misled"
            return reports.explicit(workspace, lesson, verdict, context or "", run or self._author.run, source)

    def verify(
        self,
        id: str,
        replayer: "Replayer",
        *,
        pairs: int = 6,
        search: int = 0,
        executor: Executor | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> "Replay":
        """Replay with and without the lesson, from the blamed step and, if need be, up to `search` earlier ones.

        This runs the agent up to `2 * pairs * (1 + search)` times. A machine's lesson that is refuted is retired.
        """
        from hardwon.replay import experiment

        lesson = self.show(id)
        advice = describe([lesson._replace(reviewed=True)], self._workspace.settings.max_tokens).removeprefix("- ")
        replay = experiment.run(replayer, advice, pairs, search, executor, progress)
        with self._writing() as workspace:
            workspace.evidence.add_replay(lesson.id, lesson.edition, replay.to_json())
            retention.review(workspace, workspace.lessons.require(lesson.id))
        return replay

    def learn(
        self, *paths: PathLike, progress: Callable[[int, int], None] | None = None, executor: Executor | None = None
    ) -> "Learned":
        """Mine recorded runs; with no path, this project's own transcripts. `progress` gets bytes done, and in all.

        An `executor`'s workers do the mining, with the same result. They need hardwon, and neither files nor store.
        """
        from hardwon.recordings.learn import learn

        with self._reading() as workspace:
            return learn(workspace, [Path(path) for path in paths], progress, executor)

    def audit(self, *paths: PathLike, progress: Callable[[int, int], None] | None = None) -> "Audit":
        """What the guard would have said in recorded runs, with the judge if there is a model. Stores nothing."""
        from hardwon.recordings.audit import audit

        workspace = self._workspace
        return audit(workspace.project, [Path(path) for path in paths], self._overrides, workspace.model, progress)

    def alarms(self, run: str | None = None, limit: int = 100) -> builtins.list[Alarm]:
        """What the guard has diagnosed, said or would have said, and what came of it. The latest are last."""
        with self._reading() as workspace:
            return workspace.alarms.latest(limit, run)

    def model_calls(self) -> dict[str, int]:
        """How many of the last day's calls to the model were `answered`, `malformed`, a `timeout` or an `error`."""
        with self._reading() as workspace:
            return workspace.questions.outcomes()

    def run(self, task: str = "", *, tools: ToolDefinitions = None, id: str | None = None) -> Run:
        """Follow one episode of an agent. Given its `tools`, invalid calls are caught before they run.

        Pass the `id` of an earlier run to carry on with it.
        """
        run = live.LiveRun(id or os.urandom(16).hex(), tools=read_tools(tools or ()))
        return Run(run.id, task, lambda steps: self.answer(run, steps))

    def arun(self, task: str = "", *, tools: ToolDefinitions = None, id: str | None = None) -> AsyncRun:
        """`run` for `async with`. The work is done in threads, so the event loop is never held up."""
        return AsyncRun(lambda: self.run(task, tools=tools, id=id))

    def answer(self, run: live.LiveRun, steps: builtins.list[Step]) -> Advice | None:
        """For adapters: the loop's answer to one event."""
        started = time.time_ns()
        if any(step.kind == "turn" for step in steps):
            self._load_embedder(everything=False, lock_timeout=WAIT)
        advice = live.answer(self._workspace, run, steps)
        if advice and advice.trouble and time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _WARN_EVERY
            logging.getLogger("hardwon").warning("No advice for this step: %s", advice.trouble)
        if advice and (advice.lessons or advice.diagnosis or advice.denied):
            with shielded():
                tracing.emit(run.id, steps[0].kind, advice, started)
        return advice


class AgentMemory(Memory):
    """Memory in an agent's hands, through MCP or its shell. What it files is unreviewed unless it quotes the person."""

    def __init__(self, run: str = "", root: PathLike | None = None) -> None:
        super().__init__(root=root)
        self._author = filing.Author(agent=True, run=run, tells=True)
