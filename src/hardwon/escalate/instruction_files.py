"""Which files a promoted lesson goes in, and whether a host has read it there. Names are relative to the root."""

import os
from collections.abc import Iterable

from hardwon.core.errors import InvalidInputError
from hardwon.core.host_files import AGENTS_FILE, HostFiles, exists, text_of
from hardwon.core.lesson import Lesson
from hardwon.escalate import blocks, items
from hardwon.lessonfile.places import globs_in
from hardwon.store.workspace import Workspace


def known_names(workspace: Workspace) -> list[str]:
    """Every instruction file that some host may read, whether or not it exists."""
    return list(dict.fromkeys(name for host in workspace.host_files.values() for name in host.instructions))


def skill_files(workspace: Workspace, skill: str) -> list[str]:
    """The project's own copies of a skill. A plugin's skill, and one outside the repository, has none."""
    if not skill or any(mark in skill for mark in (":", "/", "\\", "..")):
        return []
    root = workspace.project.root
    names = [pattern.format(skill=skill) for host in workspace.host_files.values() for pattern in host.skills]
    return _inside_project(root, _existing(root, names))


def instruction_files(workspace: Workspace, lesson: Lesson) -> list[str]:
    """The files that a standing instruction must be in, to reach each host that the project uses."""
    root = workspace.project.root
    hosts = _hosts_in_use(workspace)
    if loading_globs(lesson) and len(hosts) == 1 and hosts[0].path_rule:
        return _inside_project(root, [hosts[0].path_rule.format(id=lesson.id)])
    sharing = [host for host in hosts if _shares_agents_file(host)]
    names = []
    for host in hosts:
        if host in sharing:
            names.append(_shared_file(root, sharing))
        elif host.choose:
            names.append(host.choose(root, bool(sharing))[0])
        else:
            names += _files_read(root, host) or host.instructions[:1]
    return _inside_project(root, names)


def loading_globs(lesson: Lesson) -> list[str]:
    """The globs by which a host may load the lesson. Empty if it can apply before such a file has been read."""
    kinds = {trigger.kind for trigger in lesson.triggers}
    if kinds and kinds <= {"path", "adds", "removes"} and (confined := globs_in(lesson.only, "path")):
        return confined
    return globs_in(lesson.when, "path") if kinds == {"path"} else []


def path_rules(workspace: Workspace, lesson: Lesson) -> list[str]:
    """The files that would hold this lesson alone, for the hosts that can load one by path."""
    return [host.path_rule.format(id=lesson.id) for host in workspace.host_files.values() if host.path_rule]


def every_place(workspace: Workspace, lesson: Lesson, skills: list[str]) -> list[str]:
    """The existing files that an earlier promotion could have put the lesson in."""
    root = workspace.project.root
    names = known_names(workspace) + path_rules(workspace, lesson)
    for skill in skills:
        names += skill_files(workspace, skill)
    return _inside_project(root, _existing(root, names))


def is_loaded(workspace: Workspace, lesson: Lesson, host_name: str, skill: str, path: str) -> bool:
    """Whether the host has this lesson, as it is worded now, in context from a file."""
    root, host = workspace.project.root, workspace.host_files[host_name]
    if lesson.tier == "skill":
        names = [pattern.format(skill=skill) for pattern in host.skills] if skill else []
    else:
        names = _files_read(root, host)
        if path and host.path_rule:
            names.append(host.path_rule.format(id=lesson.id))
    return any(items.says(item_in(root, name, lesson.id), lesson) for name in names)


def stands_for(workspace: Workspace, lesson: Lesson, host_name: str) -> bool:
    """Whether a file that the host loads, at once or by path, has the lesson's item, in whatever wording."""
    root, host = workspace.project.root, workspace.host_files[host_name]
    names = _files_read(root, host) + ([host.path_rule.format(id=lesson.id)] if host.path_rule else [])
    return any(items.marker(lesson.id) in text_of(root, name) for name in names)


def has_a_host(workspace: Workspace) -> bool:
    """Whether a coding agent may be at work in the project."""
    return bool(_hosts_in_use(workspace))


def item_in(root: str, name: str, id: str) -> str:
    """A lesson's item as it stands in a file. Empty if it is not there, or the block is damaged."""
    try:
        block = blocks.find(text_of(root, name), name)
    except InvalidInputError:
        return ""
    return block.item(id) if block else ""


def _hosts_in_use(workspace: Workspace) -> list[HostFiles]:
    """The hosts that the project shows signs of. Those that share AGENTS.md count as one.

    With no sign, it is the first, unless the latest runs have all been Python agents'.
    """
    root, hosts = workspace.project.root, list(workspace.host_files.values())
    seen = [host for host in hosts if _existing(root, host.signs)]
    if exists(root, AGENTS_FILE) or any(map(_shares_agents_file, seen)):
        return [host for host in hosts if host in seen or _shares_agents_file(host)]
    if seen:
        return seen
    latest = workspace.runs.recent(workspace.settings.keep_days * 86_400)
    in_python = {state.run for state in latest if state.is_in_python}
    return [] if in_python and all(state.run in in_python for state in latest) else hosts[:1]


def _shares_agents_file(host: HostFiles) -> bool:
    return not host.choose and AGENTS_FILE in host.instructions


def _shared_file(root: str, hosts: list[HostFiles]) -> str:
    """AGENTS.md, unless a file exists that one of these hosts reads in its place."""
    for host in hosts:
        preferred = host.instructions[: host.instructions.index(AGENTS_FILE)]
        if found := _existing(root, preferred):
            return found[0]
    return AGENTS_FILE


def _files_read(root: str, host: HostFiles) -> list[str]:
    return host.choose(root, False) if host.choose else _existing(root, host.instructions)[:1]


def _existing(root: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if exists(root, name)]


def _inside_project(root: str, names: list[str]) -> list[str]:
    """Keep one name for each real file, and none that is a link to outside the project."""
    found: dict[str, str] = {}
    for name in names:
        real = os.path.realpath(os.path.join(root, name))
        if real.startswith(root + os.sep):
            found.setdefault(real, name)
    return list(found.values())
