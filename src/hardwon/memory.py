"""The Python API. The CLI and the MCP server are thin layers over it."""

import builtins
import os
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hardwon import live
from hardwon.capture import filing, inbox
from hardwon.capture.category import infer_category
from hardwon.capture.drafts import checked_trigger
from hardwon.capture.sync import read_any_layout
from hardwon.diagnosis import Alarm
from hardwon.errors import InvalidInputError
from hardwon.guard.validity import read_tools
from hardwon.lesson import Lesson, parse_category
from hardwon.matching.outputs import edges
from hardwon.matching.triggers import Situation
from hardwon.model.client import require_provider
from hardwon.project import Project
from hardwon.recall.finder import find
from hardwon.session import AsyncRun, Run
from hardwon.step import Advice, Step
from hardwon.store.lessons_file import read_text
from hardwon.workspace import Workspace

if TYPE_CHECKING:
    from hardwon.audit import Audit
    from hardwon.learn import Learned

PathLike = str | os.PathLike[str]
ToolDefinitions = Iterable[Any] | Mapping[str, Any] | None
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
    ) -> Lesson:
        """File a lesson, or add an occurrence to the one that says the same. `tag` is the CLI's name for `tags`."""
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
            return filing.remember(workspace, draft, self._filer, quote or "", same_as or "", replaces or "")

    def recall(self, text: str, on: str = "prompt") -> builtins.list[Lesson]:
        """What would be shown for this `prompt`, `command` or `error`, best first. Records nothing."""
        if on not in _RECALL_ON:
            raise InvalidInputError(f"Cannot recall on {on!r}. Use one of: {', '.join(_RECALL_ON)}.")
        with self._reading() as workspace:
            situation = Situation(root=workspace.project.root, **{on: edges(text) if on == "error" else text})
            matches = find(workspace, situation, _RECALL_ON[on])
            return [match.lesson for match in matches[: workspace.settings.max_lessons]]

    def list(self, all: bool = False) -> builtins.list[Lesson]:
        """The active lessons or, with `all`, every one."""
        with self._reading() as workspace:
            return workspace.lessons.every() if all else workspace.lessons.active()

    def show(self, id: str) -> Lesson:
        with self._reading() as workspace:
            return workspace.lessons.require(id)

    def evidence(self, id: str) -> dict[str, builtins.list[dict[str, Any]]]:
        """A lesson's `history` of versions, the runs it occurred in (`seen`), its `showings` and its `recoveries`."""
        with self._reading() as workspace:
            id = workspace.lessons.require(id).id
            return {
                "history": [{"at": at, "what": what} for at, what in workspace.lessons.history(id)],
                "seen": [occurrence._asdict() for occurrence in workspace.lessons.occurrences(id)],
                "showings": [
                    {"at": at, "paused": paused, "why": why} for at, paused, why in workspace.runs.showings(id)
                ],
                "recoveries": workspace.mistakes.evidence(id),
            }

    def review(self, accept: Iterable[str] | None = None, reject: Iterable[str] | None = None) -> builtins.list[Lesson]:
        """Apply the decisions, then return what still awaits one: the likeliest candidates, and unreviewed lessons."""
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
            return inbox.candidates(workspace) + workspace.lessons.unreviewed("active")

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
        self._filer = filing.Filer(agent=True, run=run)


def _several(values: Iterable[str] | None) -> builtins.list[str]:
    return [values] if isinstance(values, str) else [str(value) for value in values or ()]
