"""One project's settings and stores, opened together."""

import os
from collections.abc import Mapping
from typing import Any

from hardwon import settings
from hardwon.errors import InvalidInputError
from hardwon.model.questions import Questions
from hardwon.project import Project, user_lessons_path
from hardwon.store.alarms import AlarmTable
from hardwon.store.checkouts import USER_FILE, CheckoutTable
from hardwon.store.database import IN_MEMORY, Database
from hardwon.store.evidence import EvidenceTable
from hardwon.store.gates import GateTable
from hardwon.store.index import Index
from hardwon.store.lessons import LessonTable
from hardwon.store.mistakes import MistakeTable
from hardwon.store.runs import RunTable

SPOOL = "spool"


class Workspace:
    def __init__(
        self, project: Project, store: str = "", wait: float = 10, overrides: Mapping[str, Any] | None = None
    ) -> None:
        self.project = project
        self.settings = settings.load(project.root, overrides)
        store = store or self.settings.store
        if "://" in store:
            raise InvalidInputError("This version keeps its store in a SQLite file. Give a path, not a URL.")
        path = os.path.join(project.root, store) if store else os.path.join(project.state_folder, "store.db")
        self.spool_folder = f"{path}-{SPOOL}" if store else os.path.join(project.state_folder, SPOOL)
        self.database = Database(IN_MEMORY if store == IN_MEMORY else path, wait)
        self.index = Index(self.database)
        self.lessons = LessonTable(self.database, self.index)
        self.checkouts = CheckoutTable(self.database)
        self.runs = RunTable(self.database)
        self.mistakes = MistakeTable(self.database)
        self.alarms = AlarmTable(self.database)
        self.evidence = EvidenceTable(self.database)
        self.gates = GateTable(self.database)
        self.questions = Questions(self.database, self.settings)
        self.model: object = self.settings.model
        """A model's name, a Pydantic AI model or a function; or nothing."""
        self.lessons_path = project.lessons_path(self.settings.lessons_file)
        self.user_lessons_path = user_lessons_path() if self.settings.user_lessons else ""
        if self.user_lessons_path == self.lessons_path:
            self.user_lessons_path = ""

    @property
    def lessons_name(self) -> str:
        return os.path.relpath(self.lessons_path, self.project.root)

    @property
    def kept_in(self) -> str:
        """Where the lessons are, as an agent is told."""
        return self.lessons_name + " and the user's own file" * bool(file_stamp(self.user_lessons_path))

    def refresh(self) -> None:
        """Take in any edit, pull or branch switch that changed a lessons file. Usually one `stat` of each."""
        stamp, in_force = self.checkouts.file(self.lessons_path)
        if not stamp or not os.path.exists(self.lessons_path):
            self.lessons_path = self.project.lessons_path(self.settings.lessons_file)
            stamp, in_force = self.checkouts.file(self.lessons_path)
        changed = stamp != file_stamp(self.lessons_path) or (stamp and not in_force)
        if changed or self.checkouts.file(USER_FILE)[0] != file_stamp(self.user_lessons_path):
            from hardwon.capture.sync import sync

            with self.database.transaction():
                sync(self)


def file_stamp(path: str) -> str:
    """Changes whenever the file does. Empty when there is none."""
    try:
        found = os.stat(path)
    except OSError:
        return ""
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"
