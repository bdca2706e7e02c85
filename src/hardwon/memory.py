"""The Python API. The CLI and the MCP server are thin layers over it."""

import builtins
import os
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager
from datetime import date, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hardwon import live
from hardwon.capture import filing, inbox
from hardwon.capture.category import infer_category
from hardwon.capture.drafts import checked_trigger
from hardwon.capture.sync import read_any_layout
from hardwon.diagnosis import Alarm
from hardwon.errors import InvalidInputError
from hardwon.evidence import betting, reports, retention, staleness, summary
from hardwon.evidence.holdout import assign
from hardwon.guard.validity import read_tools
from hardwon.lesson import Lesson, parse_category
from hardwon.matching.outputs import edges
from hardwon.matching.triggers import Situation
from hardwon.model.client import require_provider
from hardwon.project import Project
from hardwon.recall.finder import find
from hardwon.recall.wording import describe
from hardwon.replay import experiment
from hardwon.session import AsyncRun, Run
from hardwon.step import Advice, Step
from hardwon.store.evidence import Outcome
from hardwon.store.lessons_file import read_text
from hardwon.workspace import Workspace

if TYPE_CHECKING:
    from hardwon.audit import Audit
    from hardwon.learn import Learned

PathLike = str | os.PathLike[str]
ToolDefinitions = Iterable[Any] | Mapping[str, Any] | None
_SUCCESS = dict.fromkeys(("helped", "success", "passed"), True) | dict.fromkeys(("misled", "failure", "failed"), False)
_RECALL_ON = {"prompt": "prompt", "command": "action", "error": "error"}


class Memory:
    """A project's lessons. One instance can be shared by threads and by many runs."""

    def __init__(
        self,
        store: PathLike | None = None,
        *,
        root: PathLike | None = None,
        model: object = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """`root` is any folder of the project, by default the current one. `store` is a SQLite file of your own.

        `model` judges runs and words lessons: a name, a Pydantic AI model, or a function from a prompt to JSON.
        `settings` override the project's.
        """
        if root is not None and not os.path.isdir(root):
            raise InvalidInputError(f"{os.fspath(root)} is not a folder.")
        location = os.fspath(store or "")
        location = location if not location or "://" in location else os.path.abspath(location)
        self._workspace = Workspace(Project.around(os.fspath(root or ".")), location, overrides=settings)
        self._overrides = dict(settings or {})
        if model:
            if isinstance(model, str):
                require_provider()
            self._workspace.model = model
        self._lock = threading.RLock()
        self._filer = filing.Filer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._workspace.database.close()

    def remember(
        self,
        rule: str,
        *,
        category: str | None = None,
        topic: str | None = None,
        mistake: str | None = None,
        cause: str | None = None,
        tags: Iterable[str] | None = None,
        tag: Iterable[str] | None = None,
        skill: str | None = None,
        when: Iterable[str] | None = None,
        unless: Iterable[str] | None = None,
        quote: str | None = None,
        same_as: str | None = None,
        replaces: str | None = None,
        reviewed: bool = True,
    ) -> Lesson:
        """File a lesson, or add an occurrence to the one that says the same. `tag` is the CLI's name for `tags`.

        Pass `reviewed=False` for one that a model of yours wrote: it stays out of the file, and must earn its place.
        """
        draft = Lesson(
            rule,
            category=parse_category(category) if category else infer_category(rule),
            topic=topic or "",
            mistake=mistake or "",
            cause=cause or "",
            tags=(*_several(tags), *_several(tag)),
            skill=skill or "",
            when=tuple(map(checked_trigger, _several(when))),
            unless=tuple(map(checked_trigger, _several(unless))),
        )
        with self._writing() as workspace:
            return filing.remember(
                workspace,
                draft,
                self._filer if reviewed else filing.Filer(agent=True),
                quote or "",
                same_as or "",
                replaces or "",
            )

    def recall(self, text: str, on: str = "prompt") -> builtins.list[Lesson]:
        """What would be shown for this `prompt`, `command` or `error`, best first. Records nothing."""
        if on not in _RECALL_ON:
            raise InvalidInputError(f"Cannot recall on {on!r}. Use one of: {', '.join(_RECALL_ON)}.")
        with self._reading() as workspace:
            situation = Situation(root=workspace.project.root, **{on: edges(text) if on == "error" else text})
            matches = find(workspace, situation, _RECALL_ON[on])
            lessons = [match.lesson for match in matches[: workspace.settings.max_lessons]]
            # An agent that looks a lesson up must not undo a holdout.
            return [each for each in lessons if not (self._filer.run and assign(workspace, each, self._filer.run)[0])]

    def list(self, all: bool = False, *, as_of: str | date | None = None, stale: bool = False) -> builtins.list[Lesson]:
        """The active lessons or, with `all`, every one; now, or `as_of` a date. `stale` gives only those."""
        with self._reading() as workspace:
            if stale:
                return staleness.stale(workspace)
            if as_of:
                return [each for each in workspace.lessons.as_of(_moment(as_of)) if all or each.status == "active"]
            return workspace.lessons.every() if all else workspace.lessons.active()

    def show(self, id: str) -> Lesson:
        with self._reading() as workspace:
            return workspace.lessons.require(id)

    def evidence(self, id: str) -> dict[str, Any]:
        """A lesson's three `claims`, and the records behind them."""
        with self._reading() as workspace:
            return summary.of_lesson(workspace, workspace.lessons.require(id))

    def effect(self, id: str) -> betting.Effect:
        """What the holdout shows so far. It may be looked at as often as you like."""
        with self._reading() as workspace:
            lesson = workspace.lessons.require(id)
            return betting.effect(workspace.evidence.tallies(lesson.id, lesson.edition))

    def status(self) -> dict[str, Any]:
        """Repeats, what lessons did and cost, the overall effect in a holdout, and what needs a decision."""
        with self._reading() as workspace:
            return summary.of_project(workspace)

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
        with self._writing() as workspace:
            if junit:
                return reports.test_report(workspace, os.fspath(junit), run or "")
            if not id:
                return reports.late_result(workspace, run or "", bool(said), context or "")
            lesson, source = workspace.lessons.require(id), "agent" if self._filer.agent else "report"
            verdict = "helped" if said else "misled"
            return reports.explicit(workspace, lesson, verdict, context or "", run or self._filer.run, source)

    def verify(
        self,
        id: str,
        replayer: experiment.Replayer,
        *,
        pairs: int = 6,
        search: int = 0,
        executor: Executor | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> experiment.Replay:
        """Replay with and without the lesson, from the blamed step and, if need be, up to `search` earlier ones.

        This runs the agent up to `2 * pairs * (1 + search)` times. A machine's lesson that is refuted is retired.
        """
        lesson = self.show(id)
        advice = describe([lesson._replace(reviewed=True)], self._workspace.settings.max_tokens).removeprefix("- ")
        replay = experiment.run(replayer, advice, pairs, search, executor, progress)
        with self._writing() as workspace:
            workspace.evidence.add_replay(lesson.id, lesson.edition, replay.to_json())
            retention.review(workspace, workspace.lessons.require(lesson.id))
        return replay

    def review(self, accept: Iterable[str] | None = None, reject: Iterable[str] | None = None) -> builtins.list[Lesson]:
        """Apply the decisions, then return what still awaits one: candidates, then flagged and unreviewed lessons."""
        accept, reject = _several(accept), _several(reject)
        if accept and self._filer.agent:
            raise InvalidInputError(
                "Only a person can accept a lesson. Run this in your own terminal, not the agent's."
            )
        with self._writing() if accept or reject else self._reading() as workspace:
            accepted, rejected = ([workspace.lessons.require(id) for id in ids] for ids in (accept, reject))
            if both := {lesson.id for lesson in accepted} & {lesson.id for lesson in rejected}:
                raise InvalidInputError(f"Lesson {both.pop()} cannot be both accepted and rejected.")
            for lesson in accepted:
                filing.accept(workspace, lesson)
            for lesson in rejected:
                filing.set_status(workspace, lesson, "retired", "rejected")
            return inbox.candidates(workspace) + retention.awaiting_decision(workspace)

    def retire(self, id: str) -> Lesson:
        """Stop showing a lesson. Nothing is erased."""
        with self._writing() as workspace:
            filing.set_status(workspace, workspace.lessons.require(id), "retired", "retired")
            return workspace.lessons.require(id)

    def restore(self, id: str) -> Lesson:
        """Bring back a retired or superseded lesson, to the lessons file too if it was there."""
        with self._writing() as workspace:
            filing.restore(workspace, workspace.lessons.require(id))
            return workspace.lessons.require(id)

    def import_(self, *files: PathLike) -> builtins.list[Lesson]:
        """Read lessons files in any layout, and return the lessons that were new."""
        drafts = [draft for file in files for draft in read_any_layout(read_text(os.fspath(file)))]
        with self._writing() as workspace:
            return filing.import_lessons(workspace, drafts)

    def learn(self, *paths: PathLike, progress: Callable[[int, int], None] | None = None) -> "Learned":
        """Mine recorded runs; with no path, this project's own transcripts. `progress` gets bytes done, and in all."""
        from hardwon.learn import learn

        with self._reading() as workspace:
            return learn(workspace, [Path(path) for path in paths], progress)

    def audit(self, *paths: PathLike, progress: Callable[[int, int], None] | None = None) -> "Audit":
        """What the guard would have said in recorded runs, with the judge if there is a model. Stores nothing."""
        from hardwon.audit import audit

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
        run = live.LiveRun(id or uuid.uuid4().hex, tools=read_tools(tools or ()))

        def answer(steps: builtins.list[Step]) -> Advice | None:
            return live.answer(self._workspace, run, steps, self._briefly)

        return Run(run.id, task, answer)

    def arun(self, task: str = "", *, tools: ToolDefinitions = None, id: str | None = None) -> AsyncRun:
        """`run` for `async with`. The work is done in threads, so the event loop is never held up."""
        return AsyncRun(lambda: self.run(task, tools=tools, id=id))

    @contextmanager
    def _briefly(self) -> Iterator[None]:
        """An agent is waiting, so a locked store is not waited for long."""
        with self._lock, self._workspace.database.waiting(live.WAIT):
            yield

    @contextmanager
    def _reading(self) -> Iterator[Workspace]:
        with self._lock:
            self._workspace.refresh()
            live.catch_up(self._workspace)
            yield self._workspace

    @contextmanager
    def _writing(self) -> Iterator[Workspace]:
        with self._reading() as workspace, workspace.database.transaction():
            workspace.refresh()  # another writer may have got in before the lock was ours
            yield workspace


class AgentMemory(Memory):
    """Memory in an agent's hands, through MCP or its shell. What it files is unreviewed unless it quotes the person."""

    def __init__(self, run: str = "", root: PathLike | None = None) -> None:
        super().__init__(root=root)
        self._filer = filing.Filer(agent=True, run=run, tells=True)


def _moment(when: str | date) -> float:
    """A day means its end. A time with no zone is local."""
    try:
        if isinstance(when, str):
            when = date.fromisoformat(when.strip()) if len(when.strip()) <= 10 else datetime.fromisoformat(when.strip())
        return (when if isinstance(when, datetime) else datetime.combine(when, time.max)).timestamp()
    except (ValueError, OverflowError) as error:
        raise InvalidInputError(f"{when!r} is not a date. Write it as 2026-06-10 or 2026-06-10T14:30.") from error


def _several(values: Iterable[str] | None) -> builtins.list[str]:
    return [values] if isinstance(values, str) else [str(value) for value in values or ()]
