"""How `Memory` opens a project and its store, and who is using it."""

import copy
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Self

from hardwon import meaning
from hardwon.api import reviewers
from hardwon.api.tenants import OpenTenants
from hardwon.core.errors import (
    HardwonError,
    InvalidInputError,
    StoreBusyError,
    StoreError,
    StoreUnreachableError,
    StoreUnwritableError,
)
from hardwon.core.project import Project
from hardwon.core.settings import known_programs, load, names_a_host
from hardwon.curate import filing
from hardwon.hosts import HOST_FILES
from hardwon.lessonfile.refresh import is_current, refresh
from hardwon.loop import backlog
from hardwon.model.client import require_provider
from hardwon.store.all_tenants import post
from hardwon.store.database import IN_MEMORY, WAIT
from hardwon.store.reviews import Reviews
from hardwon.store.workspace import Workspace, check_tenant_name, is_url

PathLike = str | os.PathLike[str]
_logger = logging.getLogger("hardwon")


class StoreAccess:
    def __init__(
        self,
        store: PathLike | None = None,
        *,
        tenant: str | None = None,
        root: PathLike | None = None,
        model: object = None,
        settings: Mapping[str, Any] | None = None,
        reviewer: str | None = None,
        all_tenants: bool = False,
    ) -> None:
        """Open a project's lessons and its store.

        `root` is any folder of the project, by default the current one. `store` is a SQLite file of your own, or
        a PostgreSQL URL. A `tenant` has lessons and runs of its own in that store, and sees no other's.
        With `all_tenants`, the lessons and gates are those that hold for every tenant, and no tenant can change.
        `model` judges runs and words lessons: a name, a Pydantic AI model, or a function from a prompt to JSON.
        A host's name, such as `claude-code`, serves only `adopt` and `learn`.
        `settings` override the project's. `reviewer` is whom decisions about lessons are put down to.

        Raises InvalidInputError for a `root`, `tenant` or setting that cannot be used, and StoreError for a server
        whose schema is too new. A server that is down is only logged, so that an agent can start during an outage.
        """
        if root is not None and not os.path.isdir(root):
            raise InvalidInputError(f"{os.fspath(root)} is not a folder.")
        check_tenant(tenant)
        if all_tenants and (tenant or (settings or {}).get("tenant")):
            raise InvalidInputError("Give one tenant or all tenants, not both.")
        project = Project.around(os.fspath(root or "."))
        location = os.fspath(store or "")
        if location and not is_url(location):
            location = os.path.abspath(location)
        self._overrides = dict(settings or {})
        self._model = model
        if tenant:
            self._overrides["tenant"] = tenant
        loaded = load(project.root, self._overrides)
        self._reviewer = (
            reviewers.checked(reviewer)
            if reviewer is not None
            else loaded.reviewer and reviewers.checked(loaded.reviewer)
        )
        loaded = loaded._replace(tenant="") if all_tenants else loaded
        self._workspace = Workspace(project, location, settings=loaded, for_all=bool(all_tenants))
        self._workspace.host_files = HOST_FILES
        self._check_schema()
        if names_a_host(model):
            self._workspace.settings = self._workspace.settings._replace(model=str(model))
            self._workspace.model = ""
        elif model:
            if isinstance(model, str):
                require_provider()
            self._workspace.model = model
        self._author = filing.Author()
        self._folder = os.path.realpath(root or ".")
        self._tenants: OpenTenants[Any] = OpenTenants(limit=512 if self._workspace.database.is_remote else 64)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the store, after trying to write the events that were spooled while it was unavailable."""
        self._tenants.trim(0)
        if self._workspace.spool.names():
            with suppress(StoreError), self._workspace.database.session(WAIT):
                backlog.catch_up(self._workspace, seconds=self._workspace.settings.store_timeout)
        self._workspace.database.close()

    def reviewed_by(self, reviewer: str) -> Self:
        """Return this memory as one person's, so that what is decided through it is put down to them.

        The two share all else, so close only the original. Raises InvalidInputError for an empty or unprintable name.
        """
        theirs = copy.copy(self)
        theirs._reviewer = reviewers.checked(reviewer)
        return theirs

    def _check_schema(self) -> None:
        """Refuse a server whose schema is newer. An outage is only logged, so that an agent can start during one."""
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
        """With the `semantic` extra, load the embedder and embed what is new: `everything`, or only some of it."""
        workspace = self._workspace
        meaning.switch_on(workspace)
        if workspace.meanings:
            with suppress(HardwonError):  # what follows will meet the same trouble, and deal with it
                with workspace.database.session(lock_timeout):
                    refresh(workspace)
                workspace.meanings.catch_up(everything, lock_timeout)

    def _require_person(self, deed: str) -> None:
        if self._author.agent:
            raise InvalidInputError(f"Only a person can {deed}. Run this in your own terminal.")

    def _require_one_tenant(self, deed: str) -> None:
        if self._workspace.is_for_all:
            raise InvalidInputError(
                f"The rules for all tenants are a person's, and have no runs. Name a tenant to {deed}."
            )

    def _require_person_for_gate(self) -> None:
        if self._author.agent:
            raise InvalidInputError("Only a person turns a gate on or off. Run this in your own terminal.")

    @contextmanager
    def _apart(self) -> Iterator[Self]:
        """Yield this memory with a connection of its own, for long work that agents' threads must not queue behind."""
        ours = self._workspace
        if ours.store == IN_MEMORY:  # a second connection would find it empty
            yield self
            return
        twin = copy.copy(self)
        workspace = Workspace(ours.project, ours.store, settings=ours.settings, for_all=ours.is_for_all, is_apart=True)
        twin._workspace = workspace
        try:
            workspace.host_files, workspace.model = ours.host_files, ours.model
            if ours.meanings:
                meaning.switch_on(workspace)
            yield twin
        finally:
            workspace.database.close()

    @contextmanager
    def _reading(self) -> Iterator[Workspace]:
        """Open the store, and bring it up to date with the lessons file and the spool."""
        known_programs.take_from(self._workspace.settings)
        with self._workspace.database.session():
            refresh(self._workspace)
            with suppress(StoreBusyError, StoreUnwritableError):  # reading need not wait for that
                backlog.catch_up(self._workspace)
            yield self._workspace

    @contextmanager
    def _looking(self) -> Iterator[Workspace]:
        """Open the store to read this checkout's lessons, even while other worktrees put theirs in force."""
        with self._reading() as workspace:
            with workspace.database.snapshot():
                if is_current(workspace):
                    yield workspace
                    return
            with workspace.database.transaction():
                refresh(workspace)
                yield workspace

    @contextmanager
    def _writing(self) -> Iterator[Workspace]:
        """Open a transaction. After it, copy the gates to the spool, from where they hold during an outage."""
        with self._reading() as workspace, workspace.database.transaction():
            refresh(workspace)  # another writer may have got in before the lock was ours
            yield workspace
            workspace.gates.in_force()
            if workspace.is_for_all:
                post(workspace)
        workspace.spool.keep_gates(workspace.gates.last_seen)

    @contextmanager
    def _deciding(self) -> Iterator[Workspace]:
        """As `_writing`, with a record of who made each change to a lesson or a gate."""
        reviewer = self._who()
        with self._writing() as workspace, Reviews(workspace.database).recording(reviewer):
            yield workspace

    def _who(self) -> str:
        if self._author.agent:
            return "the agent"
        self._reviewer = self._reviewer or reviewers.default(self._workspace.project.root)
        return self._reviewer


def check_tenant(tenant: object) -> None:
    if tenant is not None and not (isinstance(tenant, str) and tenant):
        raise InvalidInputError("A tenant's name is text, and not empty. Leave it out for the store's own lessons.")
    check_tenant_name(tenant or "")


def as_list(values: Iterable[str] | None) -> list[str]:
    return [values] if isinstance(values, str) else [str(value) for value in values or ()]
