"""The Python API. The CLI and the MCP server are thin layers over it."""

import builtins
import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import TYPE_CHECKING, Any

from hardwon.api import tracing
from hardwon.api.asking import Ask, AsyncAsk, check_ask
from hardwon.api.recording_methods import RecordingMethods
from hardwon.api.run import AsyncRun, Run, read_context, shielded
from hardwon.api.store_access import PathLike, check_tenant
from hardwon.api.tenants import without_gates
from hardwon.capture import withdrawal
from hardwon.core.diagnosis import Alarm
from hardwon.core.errors import HardwonError, InvalidInputError
from hardwon.core.step import Advice, Context, Step
from hardwon.curate import across_tenants, filing, summary
from hardwon.evidence import reports, retention, scores, variants
from hardwon.evidence.effect import Effect
from hardwon.guard.validity import read_tools
from hardwon.loop import live
from hardwon.recall.wording import describe
from hardwon.store.database import WAIT
from hardwon.store.evidence import Outcome
from hardwon.store.gate_format import read_gate

if TYPE_CHECKING:
    from hardwon.checks.scan import Scan
    from hardwon.replay import Replay, Replayer

ToolDefinitions = Iterable[Any] | Mapping[str, Any] | None
_WARN_EVERY = 30  # seconds, so that an outage does not flood the log


class Memory(RecordingMethods):
    """A project's lessons, and the runs that use them. One instance can be shared by threads and by many runs.

    A lesson's `id` may be cut to its first four or more characters; one that fits no lesson, or several, raises
    UnknownLessonError. A method that needs the store raises StoreError if it cannot be read or written.
    """

    _next_warning_at = 0.0

    def evidence(self, id: str) -> dict[str, Any]:
        """Return the evidence for a lesson, as `hardwon show --json` gives it.

        `claims` says whether something `failed`, whether the lesson names the `cause`, and whether it helps in other
        runs (`transfer`). The other keys hold the records behind those. With `all_tenants`, the counts are summed over
        the tenants, and `tenants` has each one's.
        """
        with self._reading() as workspace:
            lesson = workspace.lessons.require(id)
            if workspace.is_for_all:
                return across_tenants.of_lesson(workspace, self._each_tenant(), lesson)
            return summary.of_lesson(workspace, lesson)

    def effect(self, id: str) -> Effect:
        """Estimate a lesson's effect from the holdout so far. Looking often does not invalidate the estimate.

        Where runs name a `model` or a `prompt_version` in their context, `variants` has the effect for each.
        """
        with self._reading() as workspace:
            lesson = workspace.lessons.require(id)
            if workspace.is_for_all:
                return across_tenants.effect(self._each_tenant(), lesson)
            return variants.estimate(workspace.evidence.tallies(lesson.id, lesson.edition))

    def status(self) -> dict[str, Any]:
        """Sum up the project: repeats, what lessons did and cost, their effect in a holdout, and what to decide.

        With `all_tenants`, it has the number of `tenants`, and the `rules` with what each did in them.
        """
        with self._reading() as workspace:
            if workspace.is_for_all:
                return across_tenants.of_all(workspace, self._each_tenant())
            return summary.of_project(workspace)

    def report(
        self, out: PathLike | None = None, *, run: str | None = None, lesson: str | None = None
    ) -> dict[str, Any]:
        """Return the report's contents and, given `out`, write them there as one self-contained HTML page.

        `run` is a run whose whole timeline comes first, and `lesson` a lesson that comes first with all of its runs.
        Raises UnknownLessonError, or InvalidInputError if nothing is stored about the run, or if `out` is a folder or
        an existing file that is not a report.
        """
        from hardwon import report

        self._require_one_tenant("see its report")
        with self._reading() as workspace, workspace.database.snapshot():
            contents = report.gather(workspace, run or "", lesson or "")
        if out is not None:
            report.write(workspace, contents, os.fspath(out))
        return contents

    def outcome(
        self,
        id: str | None = None,
        verdict: str | None = None,
        *,
        context: str | None = None,
        run: str | None = None,
        success: float | None = None,
        junit: PathLike | None = None,
    ) -> builtins.list[Outcome]:
        """Record what came of a lesson or a run, and return the outcomes that were new.

        Give one of these, or InvalidInputError is raised:

        - a lesson's `id` and a `verdict`, `helped` or `misled`;
        - a `run` and its `success`: True, False or a score from 0 to 1;
        - a `junit` file, which is about `run` or else the latest run that was shown a lesson.

        `context` describes the situation that a lesson was used in, or the command, error or files behind a result.
        """
        self._require_one_tenant("report an outcome")
        score = None if success is None else scores.of_value(success)
        if verdict not in (None, ""):
            score = scores.of_verdict(verdict)
        is_test_report = junit and not id and score is None
        is_verdict = not junit and (id or run) and score is not None
        if not (is_test_report or is_verdict):
            raise InvalidInputError("Give one of: ID helped|misled; a run and success|failure|SCORE; a JUnit file.")
        if context:
            self._load_embedder(everything=False)
        with self._writing() as workspace:
            if score is None:
                return reports.test_report(workspace, os.fspath(junit or ""), run or "")
            if not id:
                outcomes = reports.late_result(workspace, run or "", score, context or "")
                withdrawal.note_result(workspace, run or "", has_failed=score < scores.PASS_MARK)
                return outcomes
            lesson = workspace.lessons.require(id)
            source = "agent" if self._author.agent else "report"
            verdict = "helped" if score >= scores.PASS_MARK else "misled"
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
        """Replay a task with and without the lesson, `pairs` times each, and store the result as evidence.

        Replays start from the blamed step and, if that shows nothing, from up to `search` earlier ones, so the agent
        runs up to `2 * pairs * (1 + search)` times. A machine's lesson that is refuted is retired.
        An `executor` runs replays side by side. `progress` is called with how many are done, and the total.
        """
        from hardwon.replay import experiment

        lesson = self.show(id)
        advice = describe([lesson._replace(reviewed=True)], self._workspace.settings.max_tokens).removeprefix("- ")
        replay = experiment.run(replayer, advice, pairs, search, executor, progress)
        with self._writing() as workspace:
            workspace.evidence.add_replay(lesson.id, lesson.edition, replay.to_json())
            retention.review(workspace, workspace.lessons.require(lesson.id))
        return replay

    def scan(self, *, staged: bool = False, since: str | None = None) -> "Scan":
        """Run the checks on edits over the uncommitted changes, and list the violations. Records nothing.

        `staged` scans the index instead, and `since` all that has changed since the branch left that ref.
        Raises InvalidInputError outside git, for both together, or for a ref that shares no commit with HEAD.
        """
        from hardwon.checks import changeset, scan

        changes = changeset.read(self._workspace.project, staged, since)
        with self._reading() as workspace:
            lessons = scan.lessons_to_scan(workspace)
        return scan.scan(self._workspace, lessons, changes)

    def alarms(self, run: str | None = None, limit: int = 100) -> builtins.list[Alarm]:
        """List the guard's latest alarms, oldest first: what it diagnosed, what it said, and what came of it."""
        self._require_one_tenant("see its alarms")
        with self._reading() as workspace:
            return workspace.alarms.latest(limit, run)

    def model_calls(self) -> dict[str, int]:
        """Count the last day's calls to the model by result: `answered`, `malformed`, `timeout` or `error`."""
        with self._reading() as workspace:
            return workspace.questions.outcomes()

    def run(
        self,
        task: str = "",
        *,
        tools: ToolDefinitions = None,
        id: str | None = None,
        context: Context | None = None,
        tenant: str | None = None,
        ask: Ask | None = None,
    ) -> Run:
        """Start following one episode of an agent. Use the result in a `with` block.

        Given the definitions of its `tools`, invalid calls are caught before they run; definitions that cannot be read
        raise InvalidInputError. Pass the `id` of an earlier run to carry on with it. `context` is what your
        application knows of the run, for `cel:` conditions. It is read at each step, so you may update it as you go.
        With a `tenant`, the run is that tenant's, in the same store. `ask` is given an `Approval` when a gate asks,
        and returns True to let the call run; without it, such a gate denies.
        """
        check_ask(ask)
        return self._start(task, tools, id, context, tenant, ask)

    def arun(
        self,
        task: str = "",
        *,
        tools: ToolDefinitions = None,
        id: str | None = None,
        context: Context | None = None,
        tenant: str | None = None,
        ask: Ask | AsyncAsk | None = None,
    ) -> AsyncRun:
        """Start following one episode of an agent, for `async with`. The arguments are those of `run`.

        The work is done in threads, so the event loop is never held up. `ask` may be async.
        """
        check_ask(ask, may_be_async=True)
        return AsyncRun(lambda: self._start(task, tools, id, context, tenant, ask))

    def _start(
        self,
        task: str,
        definitions: ToolDefinitions,
        id: str | None,
        context: Context | None,
        tenant: str | None,
        ask: Ask | AsyncAsk | None,
    ) -> Run:
        check_tenant(tenant)
        if tenant is None:
            self._require_one_tenant("start a run")
        tools = read_tools(definitions or ())
        # An agent is not told to call a tool that it lacks, or to file what a tenant's customer says.
        has_remember = any(name.endswith("remember") for name in tools.schemas)
        run = live.LiveRun(
            id or os.urandom(16).hex(),
            tools=tools,
            can_file=has_remember or not (tools.schemas or tenant or self._workspace.settings.tenant),
            abilities=("ask",) if ask else (),
            context=read_context(context),
        )
        return Run(run.id, task, lambda steps: self.answer_for(tenant, run, steps), ask)

    def answer_for(self, tenant: str | None, run: live.LiveRun, steps: builtins.list[Step]) -> Advice | None:
        """Answer an event of a tenant's run, or with None, of this memory's own. This is for framework adapters."""
        with ExitStack() as stack:
            try:
                memory = stack.enter_context(self._of_tenant(tenant))
            except (HardwonError, OSError) as error:
                logging.getLogger("hardwon").warning("The tenant's store cannot be opened, so no call runs: %s", error)
                return without_gates(steps)
            return memory.answer(run, steps)

    def may_ask(self, tenant: str | None) -> bool:
        """Whether some gate asks, as far as was seen at the last event. This is for framework adapters."""
        with self._of_tenant(tenant) as memory:
            known, for_all = memory._workspace.gates.last_seen, memory._workspace.gates.for_all_last_seen()
        return known is None or any(read_gate(gate).kind == "ask" for gate in for_all + known)

    def _of_tenant(self, tenant: str | None) -> AbstractContextManager["Memory"]:
        def open(name: str) -> Memory:
            store = self._workspace.store
            return Memory(store, tenant=name, root=self._folder, model=self._model, settings=self._overrides)

        is_own = tenant in (None, self._workspace.settings.tenant)
        return nullcontext(self) if is_own else self._tenants.using(str(tenant), open)

    def answer(self, run: live.LiveRun, steps: builtins.list[Step]) -> Advice | None:
        """Put the steps of one event through the loop, and return its advice. This is for framework adapters."""
        if self._workspace.is_for_all:
            logging.getLogger("hardwon").warning(
                "Memory(all_tenants=True) has no runs, so no call runs. Name a tenant."
            )
            return without_gates(steps)
        started = time.time_ns()
        if any(step.kind == "turn" for step in steps):
            self._load_embedder(everything=False, lock_timeout=WAIT)
        advice = live.answer(self._workspace, run, steps)
        if advice and advice.trouble and time.monotonic() >= self._next_warning_at:
            self._next_warning_at = time.monotonic() + _WARN_EVERY
            logging.getLogger("hardwon").warning("No advice for this step: %s", advice.trouble)
        if advice and (advice.lessons or advice.diagnosis or advice.denied or advice.withheld):
            with shielded():
                tracing.emit(run, steps[0].kind, advice, started)
        if advice and advice.withheld:  # the caller must not be able to tell, or it could undo the holdout
            advice = advice._replace(withheld=())
            return None if advice == Advice() else advice
        return advice


class AgentMemory(Memory):
    """Memory in an agent's hands, through MCP or its shell. What it files is unreviewed unless it quotes the person."""

    def __init__(self, run: str = "", root: PathLike | None = None) -> None:
        super().__init__(root=root)
        self._author = filing.Author(agent=True, run=run, notify_person=True)
