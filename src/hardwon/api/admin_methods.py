"""The part of the Python API that looks after the store itself."""

import builtins
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hardwon.api.lesson_methods import LessonMethods
from hardwon.api.store_access import PathLike
from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.store.all_tenants import post
from hardwon.store.database import ALL_TENANTS
from hardwon.store.workspace import Workspace, check_tenant_name, is_url

if TYPE_CHECKING:
    from hardwon.upkeep.forgetting import Erased
    from hardwon.upkeep.team_sync import Synced


class AdminMethods(LessonMethods):
    """The methods of `Memory` that erase, share, back up and sync."""

    def forget(self, id: str | None = None, *, run: str | None = None, tenant: str | None = None) -> "Erased":
        """Erase a lesson, a `run` or a `tenant` from the store and the files. Unlike `retire`, this has no undo.

        Raises InvalidInputError unless exactly one is given, or if one tenant names another.
        """
        from hardwon.upkeep import forgetting

        self._require_person("erase what is stored")
        if sum(map(bool, (id, run, tenant))) != 1:
            raise InvalidInputError("Give one of: a lesson's id, a run, a tenant.")
        check_tenant_name(tenant or "")
        if tenant and self._workspace.settings.tenant not in ("", tenant):
            raise InvalidInputError("A tenant can erase only itself.")
        with self._open_tenant(tenant) if tenant else self._reading() as workspace:
            with workspace.database.transaction():
                if tenant:
                    erased = forgetting.forget_tenant(workspace)
                elif run:
                    erased = forgetting.forget_run(workspace, run)
                else:
                    erased = forgetting.forget_lesson(workspace, workspace.lessons.require_changeable(id or ""))
                workspace.gates.in_force()
                if workspace.is_for_all:
                    post(workspace)
            workspace.spool.keep_gates(workspace.gates.last_seen)
            for each in self._each_tenant() if workspace.is_for_all else ():
                forgetting.forget_copies(each, erased.lessons)
            workspace.database.scrub()
            if erased.lessons and os.path.exists(workspace.adoption_file):
                from hardwon.adoption import ledger

                ledger.forget(workspace, erased.lessons)
        return erased

    def share(self, id: str, to: str) -> Lesson:
        """Offer a lesson to the tenant `to`. It waits in their `review`, and none of its evidence goes with it.

        Raises InvalidInputError unless the lesson is active and reviewed, and `to` is another tenant.
        """
        self._require_person("share what is stored")
        lesson = self.show(id)
        if lesson.scope == "all-tenants":
            raise InvalidInputError(f"Lesson {lesson.id} is a rule for all tenants, so there is nobody to offer it to.")
        if not (lesson.reviewed and lesson.status == "active"):
            raise InvalidInputError(f"Lesson {lesson.id} is not both active and reviewed. Accept it first.")
        if not to or to == self._workspace.database.tenant:
            raise InvalidInputError("Name another tenant to share it with.")
        check_tenant_name(to)
        with self._open_tenant(to) as workspace, workspace.database.transaction():
            if not workspace.lessons.by_rule(lesson.rule):
                copy = lesson._replace(origin="import", status="candidate", reviewed=False, tier="advice", replaces="")
                copy = copy._replace(id=workspace.lessons.new_id(lesson.rule), scope="project", source="")
                workspace.lessons.save(copy, "offered by another tenant")
        return lesson  # not their copy, which would show what they have made of it

    def tenants(self) -> builtins.list[str]:
        """List the named tenants in the store. A tenant is told only of itself."""
        with self._reading() as workspace:
            if workspace.settings.tenant:
                return [workspace.settings.tenant]
            return [name for name in workspace.database.tenants() if name != ALL_TENANTS]

    def dump(self, file: PathLike) -> dict[str, int]:
        """Back up this tenant or, with none, the whole store. Returns how many rows each table had.

        The `file` is JSON Lines, gzipped if its name ends in `.gz`. Raises InvalidInputError if it exists and is not a
        dump.
        """
        from hardwon.upkeep import backup

        self._require_person("dump what is stored")
        with self._reading() as workspace:
            own = workspace.database.tenant
            tenants = [own] if own else [own, *workspace.database.tenants()]
        return backup.dump(self._workspace, os.fspath(file), tenants, self._open_tenant)

    def load(self, file: PathLike, *, replace: bool = False) -> dict[str, int]:
        """Restore a dump from either engine. Returns how many rows each table had.

        What a tenant in it already has is overwritten only with `replace`; without, that raises InvalidInputError.
        """
        from hardwon.upkeep import backup

        self._require_person("load what is stored")
        return backup.load(os.fspath(file), self._open_tenant, self._workspace.database.tenant, replace)

    def sync(self, server: str | None = None, *, tenant: str | None = None, switch: bool = False) -> "Synced":
        """Exchange lessons and evidence with a `tenant` of the team's `server`. Both default to the settings.

        A store keeps to the tenant that it first synced with, unless it is told to `switch`.
        Raises InvalidInputError if the server is not a postgresql:// URL, or the tenant's name is empty.
        """
        from hardwon.upkeep.team_sync import default_tenant, sync

        self._require_person("sync what is stored")
        self._require_one_tenant("sync")
        settings = self._workspace.settings
        server = server or settings.server
        if not is_url(server):
            raise InvalidInputError("Give the server's postgresql:// URL, or set HARDWON_SERVER.")
        if tenant == "":  # as from a script's unset variable
            raise InvalidInputError("A tenant's name is not empty. Leave it out for the server's own lessons.")
        settings = settings._replace(tenant=tenant or default_tenant(self._workspace, switch), lessons_file="")
        remote = Workspace(self._workspace.project, server, settings=settings, is_apart=True)
        try:
            with self._apart() as memory, memory._reading() as workspace:
                return sync(workspace, remote, switch)
        finally:
            remote.database.close()

    def _each_tenant(self) -> Iterator[Workspace]:
        """Open each tenant that follows the rules for all, one at a time. On a server, the one with no name does."""
        for name in ([""] if self._workspace.database.is_remote else []) + self.tenants():
            with self._open_tenant(name) as workspace:
                yield workspace

    @contextmanager
    def _open_tenant(self, tenant: str) -> Iterator[Workspace]:
        ours = self._workspace
        if tenant == ours.database.tenant:
            with self._reading() as workspace:
                yield workspace
            return
        for_all = tenant == ALL_TENANTS
        settings = ours.settings._replace(tenant="" if for_all else tenant)
        workspace = Workspace(ours.project, ours.store, settings=settings, for_all=for_all)
        workspace.host_files = ours.host_files
        try:
            yield workspace
        finally:
            workspace.database.close()
