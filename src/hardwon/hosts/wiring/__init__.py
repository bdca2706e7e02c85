"""Being a careful guest in a host's configuration: edits that touch nothing else, and that can be taken back."""

from pathlib import Path
from typing import NamedTuple

from hardwon.core.project import Project, user_folder
from hardwon.hosts.host import Host


class Site(NamedTuple):
    """Where a host is wired: in one project, or for the user in all of them."""

    root: Path
    """The project's root, or the user's home."""
    state: Path
    """hardwon's own folder for it, where the undo record is kept."""
    user: bool = False

    @classmethod
    def of(cls, project: Project, user: bool) -> "Site":
        if user:
            return cls(Path.home(), Path(user_folder(), "wiring"), user=True)
        return cls(Path(project.root), Path(project.state_folder))

    def hook_file(self, host: Host) -> Path:
        return Path(host.user_folder(), host.user_hook_file) if self.user else self.root / host.hook_file

    def run_init(self, host: Host) -> str:
        """The cure for most of what `doctor` finds."""
        option = " --user" if self.user else ""
        return f"Run `hardwon init --host {host.name}{option}`."


class Change(NamedTuple):
    """What was done to one file. The diff holds only hardwon's entries: their neighbours may be secrets."""

    path: Path
    summary: str
    diff: str


class Check(NamedTuple):
    """One finding of `doctor`. When it is not ok, the detail says what to do."""

    name: str
    ok: bool
    detail: str
    host: str = ""
