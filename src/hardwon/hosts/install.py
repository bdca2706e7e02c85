"""`init` and `uninstall`: the project's own files, and each host's."""

import os
import shutil
from pathlib import Path

from hardwon.core import git
from hardwon.core.errors import InvalidInputError
from hardwon.core.project import Project, make_private_folder
from hardwon.core.settings import load
from hardwon.hosts import NAMES, adapter_of, every, named
from hardwon.hosts.host import Host
from hardwon.hosts.wiring import Change, Site
from hardwon.lessonfile import union_merge
from hardwon.lessonfile.refresh import refresh
from hardwon.store.workspace import Workspace


def chosen(names: list[str], site: Site) -> list[Host]:
    """The hosts named or, with no names, those that are on this machine or wired already; failing that, the first."""
    if unknown := [name for name in names if name not in NAMES]:
        raise InvalidInputError(f"{unknown[0]!r} is not a host. Use: {', '.join(NAMES)}.")
    found = names or [host.name for host in every() if _is_on_this_machine(host) or is_wired(host, site)]
    return [named(name) for name in dict.fromkeys(found or NAMES[:1])]


def is_wired(host: Host, site: Site) -> bool:
    return host.is_named_in(str(site.hook_file(host))) and not _is_the_users_file(host, site)


def init(project: Project, hosts: list[str], user: bool = False) -> list[Change]:
    """Wire the hosts and, in a project, prepare its own files."""
    site = Site.of(project, user)
    wanted = chosen(hosts, site)
    for host in wanted:
        if _is_the_users_file(host, site):
            raise InvalidInputError(
                f"{site.hook_file(host)} holds your {host.title} settings for every project. "
                "Run `hardwon init` in a project, or add --user."
            )
    if user:
        return _wire(wanted, site)
    # Bad settings or an unreadable lessons file stop us before anything is changed.
    path, _ = lessons_kept(project)
    changes = _wire(wanted, site)
    make_private_folder(project.state_folder)
    if (name := _name_in_git(project, path)) and (line := union_merge.enable(project.root, name)):
        changes.append(Change(site.root / ".gitattributes", "keep both branches' lessons in a merge", f"+{line}\n"))
    return changes


def uninstall(project: Project, hosts: list[str] | None = None, user: bool = False) -> list[Change]:
    """Unwire the hosts named, or all of them. The lessons stay."""
    site = Site.of(project, user)
    changes: list[Change] = []
    for host in reversed(chosen(hosts or list(NAMES), site)):
        if _is_the_users_file(host, site):
            continue
        try:
            changes += adapter_of(host).installer.uninstall(site)
        except InvalidInputError:
            if is_wired(host, site):  # another host's broken settings are none of our business
                raise
    if user or any(is_wired(host, site) for host in every()):
        return changes
    # While there is a lessons file, teammates' merges rely on the line.
    path = project.lessons_path(load(project.root).lessons_file)
    name = "" if Path(path).exists() else _name_in_git(project, path)
    if name and not _union_is_committed(site, name) and (line := union_merge.disable(project.root, name)):
        changes.append(Change(site.root / ".gitattributes", "there is no lessons file to merge", f"-{line}\n"))
    return changes


def _wire(hosts: list[Host], site: Site) -> list[Change]:
    """Wire all of the hosts or, if one's settings are refused, none that was not wired before."""
    changes: list[Change] = []
    added: list[Host] = []
    try:
        for host in hosts:
            was_wired = is_wired(host, site)
            changes += adapter_of(host).installer.install(site)
            if not was_wired:
                added.append(host)
    except InvalidInputError:
        for host in reversed(added):
            adapter_of(host).installer.uninstall(site)
        raise
    return changes


def _is_the_users_file(host: Host, site: Site) -> bool:
    """Whether the project's file is also the one that the host reads in every project, as in the home folder."""
    return not site.user and site.hook_file(host).resolve() == site._replace(user=True).hook_file(host).resolve()


def _union_is_committed(site: Site, name: str) -> bool:
    """Whether the merge rule is committed. It is then the team's, whose first lesson may be on another branch."""
    rules = git.output(site.root, "show", "HEAD:./.gitattributes").splitlines()
    return any(Path(name).name in rule and rule.endswith(" merge=union") for rule in rules)


def _is_on_this_machine(host: Host) -> bool:
    return any(map(shutil.which, host.programs)) or os.path.isdir(host.user_folder())


def _name_in_git(project: Project, path: str) -> str:
    in_repository = project.git_dir and Path(path).is_relative_to(project.root)
    return str(Path(path).relative_to(project.root)) if in_repository else ""


def lessons_kept(project: Project) -> tuple[str, int]:
    """Read the lessons file, so that the first hook need not. Returns its path and its number of active lessons."""
    workspace = Workspace.local(project)
    try:
        refresh(workspace)
        return workspace.lessons_path, sum(workspace.lessons.topics().values())
    finally:
        workspace.database.close()
