"""`init` and `uninstall`: the project's own files, and each host's."""

from pathlib import Path

from hardwon.errors import InvalidInputError
from hardwon.hosts.claude_code import install as claude_code
from hardwon.hosts.wiring import Change
from hardwon.project import Project, make_private_folder
from hardwon.settings import load
from hardwon.store import git
from hardwon.workspace import Workspace

HOSTS = {"claude-code": claude_code}


def init(project: Project, hosts: list[str]) -> list[Change]:
    if unknown := [name for name in hosts if name not in HOSTS]:
        raise InvalidInputError(f"{unknown[0]!r} is not a host that this version can wire. Use: {', '.join(HOSTS)}.")
    path, _ = lessons_kept(project)  # bad settings or an unreadable lessons file stop us before anything is changed
    root, changes = Path(project.root), []
    make_private_folder(project.state_folder)
    for name in hosts or HOSTS:
        changes += HOSTS[name].install(root, Path(project.state_folder))
    if (name := _name_in_git(project, path)) and (line := git.merge_by_union(project.root, name)):
        changes.append(Change(root / ".gitattributes", "keep both branches' lessons in a merge", f"+{line}\n"))
    return changes


def uninstall(project: Project) -> list[Change]:
    root, state = Path(project.root), Path(project.state_folder)
    changes = [change for host in HOSTS.values() for change in host.uninstall(root, state)]
    # While there is a lessons file, teammates' merges rely on the line.
    path = project.lessons_path(load(project.root).lessons_file)
    name = "" if Path(path).exists() else _name_in_git(project, path)
    if name and (line := git.stop_merging_by_union(project.root, name)):
        changes.append(Change(root / ".gitattributes", "there is no lessons file to merge", f"-{line}\n"))
    return changes


def _name_in_git(project: Project, path: str) -> str:
    in_repository = project.git_dir and Path(path).is_relative_to(project.root)
    return str(Path(path).relative_to(project.root)) if in_repository else ""


def lessons_kept(project: Project) -> tuple[str, int]:
    """The lessons file, read now so that the first hook need not, and how many active lessons it holds."""
    workspace = Workspace(project)
    try:
        workspace.refresh()
        return workspace.lessons_path, sum(workspace.lessons.topics().values())
    finally:
        workspace.database.close()
