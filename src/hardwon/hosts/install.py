"""`init` and `uninstall`: the project's own files, and each host's."""

import os
import shutil
from pathlib import Path

from hardwon.core.errors import InvalidInputError
from hardwon.core.project import Project, make_private_folder, user_folder
from hardwon.core.settings import load
from hardwon.hosts import host
from hardwon.hosts.host import Host
from hardwon.hosts.wiring import Change, Site
from hardwon.hosts.wiring.exclude import git_output
from hardwon.lessonfile import union_merge
from hardwon.lessonfile.refresh import refresh
from hardwon.store.workspace import Workspace


def site_of(project: Project, user: bool) -> Site:
    if user:
        return Site(Path.home(), Path(user_folder(), "wiring"), user=True)
    return Site(Path(project.root), Path(project.state_folder))


def chosen(names: list[str], site: Site) -> list[Host]:
    """With no names, the hosts that are on this machine or wired already; failing that, Claude Code."""
    if unknown := [name for name in names if name not in host.NAMES]:
        raise InvalidInputError(f"{unknown[0]!r} is not a host. Use: {', '.join(host.NAMES)}.")
    found = names or [each.name for each in host.every() if _is_on_this_machine(each) or is_wired(each, site)]
    return [host.named(name) for name in dict.fromkeys(found or host.NAMES[:1])]


def is_wired(each: Host, site: Site) -> bool:
    return each.is_named_in(str(site.hook_file(each))) and not _is_the_users_file(each, site)


def init(project: Project, hosts: list[str], user: bool = False) -> list[Change]:
    """All of the hosts or, if one's settings are refused, none that was not wired before."""
    site = site_of(project, user)
    wanted, changes = chosen(hosts, site), []
    for each in (each for each in wanted if _is_the_users_file(each, site)):
        raise InvalidInputError(
            f"{site.hook_file(each)} holds your {each.title} settings for every project. "
            "Run `hardwon init` in a project, or add --user."
        )
    # Bad settings or an unreadable lessons file stop us before anything is changed.
    path = "" if user else lessons_kept(project)[0]
    added: list[Host] = []
    try:
        for each in wanted:
            is_new = not is_wired(each, site)
            changes += each.module("install").install(site)
            added += [each] * is_new
    except InvalidInputError:
        for each in reversed(added):
            each.module("install").uninstall(site)
        raise
    if not user:
        make_private_folder(project.state_folder)
        if (name := _name_in_git(project, path)) and (line := union_merge.enable(project.root, name)):
            changes.append(Change(site.root / ".gitattributes", "keep both branches' lessons in a merge", f"+{line}\n"))
    return changes


def uninstall(project: Project, hosts: list[str] | None = None, user: bool = False) -> list[Change]:
    site = site_of(project, user)
    changes: list[Change] = []
    for each in reversed(chosen(hosts or list(host.NAMES), site)):
        try:
            changes += [] if _is_the_users_file(each, site) else each.module("install").uninstall(site)
        except InvalidInputError:
            if is_wired(each, site):  # another host's broken settings are none of our business
                raise
    if user or any(is_wired(each, site) for each in host.every()):
        return changes
    # While there is a lessons file, teammates' merges rely on the line.
    path = project.lessons_path(load(project.root).lessons_file)
    name = "" if Path(path).exists() else _name_in_git(project, path)
    if name and not _union_is_committed(site, name) and (line := union_merge.disable(project.root, name)):
        changes.append(Change(site.root / ".gitattributes", "there is no lessons file to merge", f"-{line}\n"))
    return changes


def _is_the_users_file(each: Host, site: Site) -> bool:
    """In the home folder, most hosts' project file is also the one that they read in every project."""
    return not site.user and site.hook_file(each).resolve() == site._replace(user=True).hook_file(each).resolve()


def _union_is_committed(site: Site, name: str) -> bool:
    """It is then the team's, whose first lesson may be on another branch."""
    rules = git_output(site.root, "show", "HEAD:./.gitattributes").splitlines()
    return any(Path(name).name in rule and rule.endswith(" merge=union") for rule in rules)


def _is_on_this_machine(each: Host) -> bool:
    return any(map(shutil.which, each.programs)) or os.path.isdir(each.user_folder())


def _name_in_git(project: Project, path: str) -> str:
    in_repository = project.git_dir and Path(path).is_relative_to(project.root)
    return str(Path(path).relative_to(project.root)) if in_repository else ""


def lessons_kept(project: Project) -> tuple[str, int]:
    """The lessons file, read now so that the first hook need not, and how many active lessons it holds."""
    workspace = Workspace.local(project)
    try:
        refresh(workspace)
        return workspace.lessons_path, sum(workspace.lessons.topics().values())
    finally:
        workspace.database.close()
