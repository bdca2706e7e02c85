"""One project's settings and stores, opened together."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from hardwon.core.errors import InvalidInputError
from hardwon.core.paths import shortened
from hardwon.core.project import Project, user_lessons_path
from hardwon.core.settings import Settings, known_programs, load, names_a_host
from hardwon.store.checkouts import CHECKOUT, CheckoutTable
from hardwon.store.database import ALL_TENANTS, IN_MEMORY, Database
from hardwon.store.gates import GateTable
from hardwon.store.index import Index
from hardwon.store.lessons import LessonTable
from hardwon.store.runs import RunTable
from hardwon.store.spool import Spool
from hardwon.store.sqlite import SQLite, tenants_folder

if TYPE_CHECKING:
    from hardwon.core.host_files import HostFiles
    from hardwon.store.alarms import AlarmTable
    from hardwon.store.bulletin import Bulletin
    from hardwon.store.evidence import EvidenceTable
    from hardwon.store.forgotten import Forgotten
    from hardwon.store.meanings import MeaningSearch
    from hardwon.store.mistakes import MistakeTable
    from hardwon.store.occurrences import OccurrenceTable
    from hardwon.store.questions import Questions
    from hardwon.store.traps import TrapTable
    from hardwon.store.unchecked import UncheckedTable

SPOOL = "spool"
_LONGEST_TENANT = 200


class Workspace:
    host_files: "Mapping[str, HostFiles]"
    """The files that each host reads, by its name. Whoever opens a workspace to advise or promote must set it."""
    is_stand_in = False
    """Whether it only holds the gates while the real store is out of reach, and so lacks each run's past."""

    def __init__(
        self,
        project: Project,
        store: str = "",
        wait: float = 10,
        settings: Settings | None = None,
        for_all: bool = False,
        is_apart: bool = False,
    ) -> None:
        """Open the store, with the project's own settings unless others are given.

        `wait` is how many seconds another writer is waited for. `for_all` opens the rules for all tenants.
        One that `is_apart` takes no connection from agents.
        """
        self.project = project
        self.settings = settings or load(project.root)
        known_programs.take_from(self.settings)  # now, since the gates must hold if the store cannot be opened
        store = store or self.settings.store
        check_tenant_name(self.settings.tenant)
        tenant = ALL_TENANTS if for_all else self.settings.tenant
        self.is_for_all = for_all
        is_a_path = bool(store) and not is_url(store) and store != IN_MEMORY
        self.store = os.path.join(project.root, store) if is_a_path else store
        self.spool = Spool(spool_folder(project, self.store, tenant))
        self.database = self._open_database(wait, tenant, is_apart)
        self.has_files = not tenant and store != IN_MEMORY and (not is_url(store) or bool(self.settings.lessons_file))
        """Whether it uses the project's lessons and instruction files. A tenant's never does: all could read them."""
        self.index, self.lessons = self._open_lessons()
        self.checkouts = CheckoutTable(self.database, self.checkout_key(project.worktree))
        self.runs = RunTable(self.database)
        self.gates = GateTable(self.database)
        self.bulletin = self._open_bulletin() if store != IN_MEMORY and (tenant or is_url(store)) else None
        """The rules for all tenants. A local store's own lessons are the project's, and follow none."""
        if not for_all:
            self.lessons.bulletin = self.gates.bulletin = self.bulletin
        self.model: object = "" if names_a_host(self.settings.model) else self.settings.model
        """A model's name, a Pydantic AI model or a function; or nothing."""
        self.meanings: MeaningSearch | None = None
        """None until the embedder is loaded, which only a long-lived process does."""
        self.lessons_path = project.lessons_path(self.settings.lessons_file)
        self.user_lessons_path = ""
        uses_own_file = self.settings.user_lessons and self.has_files and not is_url(store)
        if uses_own_file and user_lessons_path() != self.lessons_path:
            self.user_lessons_path = user_lessons_path()

    @classmethod
    def local(cls, project: Project, wait: float = 10) -> "Workspace":
        """Open the workspace that hooks use, which is never a server's or a tenant's."""
        settings = load(project.root)
        store = "" if is_url(settings.store) else settings.store
        return cls(project, wait=wait, settings=settings._replace(store=store, tenant=""))

    # Most events need none of the next tables, so their modules are imported when first used.

    @cached_property
    def questions(self) -> "Questions":
        from hardwon.store.questions import Questions

        return Questions(self.database, self.settings)

    @cached_property
    def evidence(self) -> "EvidenceTable":
        from hardwon.store.evidence import EvidenceTable

        return EvidenceTable(self.database)

    @cached_property
    def forgotten(self) -> "Forgotten":
        from hardwon.store.forgotten import Forgotten

        return Forgotten(self.database)

    @cached_property
    def mistakes(self) -> "MistakeTable":
        from hardwon.store.mistakes import MistakeTable

        return MistakeTable(self.database)

    @cached_property
    def occurrences(self) -> "OccurrenceTable":
        from hardwon.store.occurrences import OccurrenceTable

        return OccurrenceTable(self.database)

    @cached_property
    def traps(self) -> "TrapTable":
        from hardwon.store.traps import TrapTable

        return TrapTable(self.database)

    @cached_property
    def unchecked(self) -> "UncheckedTable":
        from hardwon.store.unchecked import UncheckedTable

        return UncheckedTable(self.database)

    @cached_property
    def alarms(self) -> "AlarmTable":
        from hardwon.store.alarms import AlarmTable

        return AlarmTable(self.database)

    @property
    def lessons_name(self) -> str:
        return shortened(self.lessons_path, self.project.root)

    @property
    def kept_in(self) -> str:
        """Where the lessons are, as an agent is told."""
        if file_stamp(self.user_lessons_path):
            return f"{self.lessons_name} and the user's own file"
        return self.lessons_name

    @property
    def adoption_file(self) -> str:
        return f"{self.spool.folder}.adoption"

    @property
    def recordings_file(self) -> str:
        """It lists the paths that `learn` has been given."""
        return f"{self.spool.folder}.recordings"

    def checkout_key(self, worktree: str) -> str:
        """Name a worktree of this project in the store. A store that moves with the project needs no path for that."""
        is_inside = not self.store or self.store.startswith(os.path.join(self.project.root, ""))
        project = "" if is_inside else self.project.git_dir or self.project.root
        return CHECKOUT + ascii(f"{project}|{worktree}")[1:-1]

    @property
    def _store_file(self) -> str:
        return self.store or os.path.join(self.project.state_folder, "store.db")

    def _open_bulletin(self) -> "Bulletin":
        from hardwon.store.bulletin import FileBulletin, ServerBulletin

        spool = Spool(spool_folder(self.project, self.store, ALL_TENANTS))
        if is_url(self.store):
            return ServerBulletin(self.store, spool, self.database)
        return FileBulletin(os.path.join(tenants_folder(self._store_file), "all.json"), spool, file_stamp)

    def _open_database(self, wait: float, tenant: str, is_apart: bool) -> Database:
        if not is_url(self.store):
            return SQLite(self._store_file, wait, tenant, self._restore_gates)
        if not self.store.startswith(("postgresql://", "postgres://")):
            raise InvalidInputError("A store is a SQLite file's path, or a URL that starts with postgresql://.")
        try:
            from hardwon.store.postgres.database import Postgres
        except ImportError as error:
            raise InvalidInputError("This needs hardwon's `postgres` extra: pip install 'hardwon[postgres]'") from error
        settings = self.settings
        return Postgres(self.store, wait, tenant, settings.store_timeout, settings.pool_size, is_apart)

    def _open_lessons(self) -> tuple[Index, LessonTable]:
        if not self.database.is_remote:
            index = Index(self.database)
            return index, LessonTable(self.database, index)
        from hardwon.store.postgres.lesson_copy import CopiedIndex, CopiedLessons, LessonCopy

        copy = LessonCopy(self.database)
        index = CopiedIndex(self.database, copy)
        return index, CopiedLessons(self.database, index, copy)

    def _restore_gates(self, database: Database) -> None:
        """Fill a new store with the spool's copy of the gates.

        Gates are in no lessons file, and must outlast a store that was damaged or deleted. So must the rules
        for all tenants, whose bulletin stands in for that file.
        """
        from hardwon.store.gate_format import read_gate

        if self.store == IN_MEMORY:
            return
        for stored in self.spool.gates():
            GateTable(database).turn_on(read_gate(stored))
        if self.is_for_all:
            posted = self._open_bulletin().read().lessons
            LessonTable(database, Index(database)).add_all(posted, "read from what the tenants follow")


def check_tenant_name(tenant: str) -> None:
    if len(tenant) > _LONGEST_TENANT or not tenant.isprintable() or tenant != tenant.strip():
        raise InvalidInputError(f"A tenant's name is up to {_LONGEST_TENANT} printable characters, unpadded.")


def is_url(store: str) -> bool:
    return "://" in store


def spool_folder(project: Project, store: str = "", tenant: str = "") -> str:
    """Return the folder in which one store's and tenant's events wait."""
    folder = f"{store}-{SPOOL}" if store and not is_url(store) else os.path.join(project.state_folder, SPOOL)
    if not tenant and not is_url(store):
        return folder
    from hardwon.store.forgotten import digest

    # Without the password, so that what is waiting is still found after that is changed.
    server = store.rpartition("@")[2] if is_url(store) else ""
    return f"{folder}-{digest(repr((server, tenant)))}"


def file_stamp(path: str) -> str:
    """Return a text that changes whenever the file does. Empty if there is no file."""
    try:
        found = os.stat(path)
    except OSError:
        return ""
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"


def has_any_changed(stamps: Mapping[str, str]) -> bool:
    """Whether one of these files no longer has its stamp."""
    return any(file_stamp(path) != stamp for path, stamp in stamps.items())
