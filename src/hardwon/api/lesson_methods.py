"""The half of the Python API that files, finds, curates and ships lessons. `Memory` adds runs and their evidence."""

import builtins
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hardwon import meaning
from hardwon.capture import inbox
from hardwon.core.errors import (
    HardwonError,
    InvalidInputError,
    StoreBusyError,
    StoreError,
    StoreUnreachableError,
    StoreUnwritableError,
)
from hardwon.core.lesson import Lesson, parse_category
from hardwon.core.project import Project
from hardwon.core.settings import load
from hardwon.curate import filing, review
from hardwon.escalate import promotion
from hardwon.evidence import staleness
from hardwon.evidence.holdout import assign
from hardwon.hosts import HOST_FILES
from hardwon.lessonfile.disk import read_text
from hardwon.lessonfile.drafts import checked_trigger
from hardwon.lessonfile.reconcile import read_any_layout
from hardwon.lessonfile.refresh import refresh
from hardwon.loop import backlog
from hardwon.matching.outputs import head_and_tail
from hardwon.matching.triggers import Situation
from hardwon.model.client import require_provider
from hardwon.recall.finder import find
from hardwon.store.database import WAIT
from hardwon.store.workspace import Workspace, is_url
from hardwon.text.category import infer_category

if TYPE_CHECKING:
    from hardwon.export import Exported, Leak

PathLike = str | os.PathLike[str]
_logger = logging.getLogger("hardwon")
_RECALL_ON = {"prompt": "prompt", "command": "action", "error": "error"}


class LessonMethods:
    """A project's lessons."""

    def __init__(
        self,
        store: PathLike | None = None,
        *,
        tenant: str | None = None,
        root: PathLike | None = None,
        model: object = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """`root` is any folder of the project, by default the current one. `store` is a SQLite file of your own, or
        a PostgreSQL URL. A `tenant` has lessons and runs of its own in that store, and sees no other's.

        `model` judges runs and words lessons: a name, a Pydantic AI model, or a function from a prompt to JSON.
        `settings` override the project's.
        """
        if root is not None and not os.path.isdir(root):
            raise InvalidInputError(f"{os.fspath(root)} is not a folder.")
        if tenant is not None and not (isinstance(tenant, str) and tenant):
            raise InvalidInputError("A tenant's name is text, and not empty. Leave it out for the store's own lessons.")
        project, location = Project.around(os.fspath(root or ".")), os.fspath(store or "")
        self._overrides = dict(settings or {}) | ({"tenant": tenant} if tenant else {})
        location = location if not location or is_url(location) else os.path.abspath(location)
        self._workspace = Workspace(project, location, settings=load(project.root, self._overrides))
        self._workspace.host_files = HOST_FILES
        self._check_schema()
        if model:
            if isinstance(model, str):
                require_provider()
            self._workspace.model = model
        self._author = filing.Author()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """What was put aside is taken in first, if it can be."""
        if self._workspace.spool.names():
            with suppress(StoreError), self._workspace.database.session(WAIT):
                backlog.catch_up(self._workspace, seconds=self._workspace.settings.store_timeout)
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
        user: bool = False,
    ) -> Lesson:
        """File a lesson, or add an occurrence to the one that says the same. `tag` is the CLI's name for `tags`.

        Pass `reviewed=False` for one that a model of yours wrote: it stays out of the file, and must earn its place.
        With `user`, it goes to your own lessons file, and holds in every project.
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
            scope="user" if user else "project",
        )
        self._load_embedder(everything=False)
        with self._writing() as workspace:
            return filing.remember(
                workspace,
                draft,
                self._author if reviewed else filing.Author(agent=True),
                quote or "",
                same_as or "",
                replaces or "",
            )

    def recall(self, text: str, on: str = "prompt") -> builtins.list[Lesson]:
        """What would be shown for this `prompt`, `command` or `error`, best first. Records nothing."""
        if on not in _RECALL_ON:
            raise InvalidInputError(f"Cannot recall on {on!r}. Use one of: {', '.join(_RECALL_ON)}.")
        self._load_embedder(everything=not self._author.agent)
        with self._reading() as workspace:
            situation = Situation(root=workspace.project.root, **{on: head_and_tail(text) if on == "error" else text})
            matches = find(workspace, situation, _RECALL_ON[on])
            lessons = [match.lesson for match in matches[: workspace.settings.max_lessons]]
            # An agent that looks a lesson up must not undo a holdout.
            return [each for each in lessons if not (self._author.run and assign(workspace, each, self._author.run)[0])]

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

    def review(self, accept: Iterable[str] | None = None, reject: Iterable[str] | None = None) -> builtins.list[Lesson]:
        """Apply the decisions, then return what still awaits one: candidates, then flagged and unreviewed lessons."""
        accept, reject = _several(accept), _several(reject)
        if accept and self._author.agent:
            raise InvalidInputError(
                "Only a person can accept a lesson. Run this in your own terminal, not the agent's."
            )
        with self._writing() if accept or reject else self._reading() as workspace:
            accepted, rejected = ([workspace.lessons.require(id) for id in ids] for ids in (accept, reject))
            if both := {lesson.id for lesson in accepted} & {lesson.id for lesson in rejected}:
                raise InvalidInputError(f"Lesson {both.pop()} cannot be both accepted and rejected.")
            for lesson in accepted:
                review.accept(workspace, lesson)
            for lesson in rejected:
                self._require_person_for_gate(bool(lesson.gate))
                review.reject(workspace, lesson)
            return inbox.candidates(workspace) + review.waiting(workspace)

    def retire(self, id: str) -> Lesson:
        """Stop showing a lesson. Nothing is erased."""
        with self._writing() as workspace:
            lesson = workspace.lessons.require(id)
            self._require_person_for_gate(bool(lesson.gate))
            filing.set_status(workspace, lesson, "retired", "retired")
            return workspace.lessons.require(id)

    def restore(self, id: str) -> Lesson:
        """Bring back a retired or superseded lesson, to the lessons file too if it was there."""
        with self._writing() as workspace:
            filing.restore(workspace, workspace.lessons.require(id))
            return workspace.lessons.require(id)

    def promote(
        self, id: str, to: str, *, require: str | None = None, verify: str | None = None, yes: bool = True
    ) -> Lesson:
        """To `skill`, `instructions` or `gate`. `why` says what was done. Without `yes`, a gate is only checked."""
        self._require_person_for_gate(to == "gate")
        with self._writing() as workspace:
            lesson = workspace.lessons.require(id)
            if self._author.agent and not lesson.reviewed:
                raise InvalidInputError("Only a person can promote a lesson that nobody has reviewed.")
            if to == "gate" and not yes:
                return lesson._replace(why=str(promotion.gate_for(lesson, require or "", verify or "")))
            done = promotion.promote(workspace, lesson, to, require or "", verify or "")
            return workspace.lessons.require(id)._replace(why=done)

    def preview_gate(self, id: str, *, require: str | None = None, verify: str | None = None) -> promotion.GatePreview:
        """Whether the gate would match the original incident, and which recorded calls it would have met."""
        self._require_person_for_gate(True)
        with self._reading() as workspace:
            lesson = workspace.lessons.require(id)
            return promotion.preview(workspace, lesson, promotion.gate_for(lesson, require or "", verify or ""))

    def demote(self, id: str) -> Lesson:
        """Turn the lesson's gate off or, if it has none, take it out of the files that it was promoted to."""
        with self._writing() as workspace:
            lesson = workspace.lessons.require(id)
            self._require_person_for_gate(bool(lesson.gate))
            done = promotion.demote(workspace, lesson)
            return workspace.lessons.require(id)._replace(why=done)

    def import_(self, *files: PathLike) -> builtins.list[Lesson]:
        """Read lessons files in any layout, and return the lessons that were new."""
        drafts = [draft for file in files for draft in read_any_layout(read_text(os.fspath(file)))]
        with self._writing() as workspace:
            return filing.import_lessons(workspace, drafts)

    def export(self, *paths: PathLike, out: PathLike, skill: str | None = None, dry_run: bool = False) -> "Exported":
        """Write sanitized copies of these files or, with none, of the lessons that a person stands behind."""
        from hardwon.export import export

        lessons = [] if paths else [lesson for lesson in self.list() if lesson.reviewed and lesson.scope != "user"]
        project, settings = self._workspace.project, self._workspace.settings
        return export(project, settings, lessons, [*map(Path, paths)], Path(out), skill=skill or "", dry_run=dry_run)

    def check(self, *paths: PathLike) -> "builtins.list[Leak]":
        """What in these files must not leave the project."""
        from hardwon.export import check

        return check(self._workspace.project, self._workspace.settings, [*map(Path, paths)])

    def _check_schema(self) -> None:
        """A newer schema is refused now. An outage is not, so that an agent can start during one."""
        workspace = self._workspace
        if recovery_notice := workspace.database.recovery_notice:
            workspace.database.recovery_notice = ""
            _logger.warning("%s", recovery_notice)
        if workspace.database.is_remote:
            try:
                with workspace.database.session(WAIT):
                    workspace.gates.in_force()
            except (StoreUnreachableError, StoreBusyError) as error:
                _logger.warning("%s", error)
            except StoreError:
                workspace.database.close()
                raise

    def _load_embedder(self, everything: bool, lock_timeout: float | None = None) -> None:
        """With the `semantic` extra, load the embedder and bring the vectors up to date, or nearer to it."""
        workspace = self._workspace
        meaning.switch_on(workspace)
        if workspace.meanings:
            with suppress(HardwonError):  # what follows will meet the same trouble, and deal with it
                with workspace.database.session(lock_timeout):
                    refresh(workspace)
                workspace.meanings.catch_up(everything, lock_timeout)

    def _require_person_for_gate(self, touches_one: bool) -> None:
        if touches_one and self._author.agent:
            raise InvalidInputError("Only a person turns a gate on or off. Run this in your own terminal.")

    @contextmanager
    def _reading(self) -> Iterator[Workspace]:
        with self._workspace.database.session():
            refresh(self._workspace)
            with suppress(StoreBusyError, StoreUnwritableError):  # reading need not wait for that
                backlog.catch_up(self._workspace)
            yield self._workspace

    @contextmanager
    def _writing(self) -> Iterator[Workspace]:
        with self._reading() as workspace, workspace.database.transaction():
            refresh(workspace)  # another writer may have got in before the lock was ours
            yield workspace
            workspace.gates.in_force()
        workspace.spool.keep_gates(workspace.gates.last_seen)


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
