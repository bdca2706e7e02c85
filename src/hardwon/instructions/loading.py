"""Whether a host loads an instruction file by itself. A hook asks, so git is not run and the project is not walked."""

import os
from collections.abc import Iterator

from hardwon.core.host_files import HostFiles, exists
from hardwon.instructions import disk, markup
from hardwon.instructions.imports import imported_by


def is_read_by(root: str, host: HostFiles, name: str, path: str = "") -> bool:
    """Whether the host has this file in its context when it works on what the file covers.

    `path` is the file being worked on, if any. With it, an import by the instructions of its folders counts too.
    """
    wanted = disk.path_of(root, [host], name)
    if not os.path.isfile(wanted):
        return False
    if name.startswith(disk.MEMORY):
        return True
    folders = [root, *_folders_above(root, name), *_folders_above(root, path)] if host.reads_nested else [root]
    level = {os.path.realpath(each) for folder in dict.fromkeys(folders) for each in _loaded_in(root, host, folder)}
    wanted = os.path.realpath(wanted)
    seen = set(level)
    for _ in range(host.import_depth):
        if wanted in seen:
            break
        texts = {file: markup.cleaned(disk.content_or_nothing(file)) for file in level}
        imported = (each for file, text in texts.items() for each in imported_by(file, text, host.has_literal_imports))
        level = set(map(os.path.realpath, imported)) - seen
        seen |= level
    return wanted in seen


def rules_in(host: HostFiles, folder: str) -> list[str]:
    """List the full paths of the rules that a folder has for this host."""
    place, _, ending = host.rules.partition("/*")
    return disk.files_under(os.path.join(folder, place), ending) if place else []


def _loaded_in(root: str, host: HostFiles, folder: str) -> Iterator[str]:
    if host.loads:
        names = host.loads(root, folder)
    elif host.choose:
        names = [*host.choose(root, False), *host.extras]
    else:
        names = [*[name for name in host.instructions if exists(folder, name)][:1], *host.extras]
    yield from (os.path.join(folder, name) for name in names)
    yield from (rule for rule in rules_in(host, folder) if not host.always_key or _is_attached(host, rule))


def _is_attached(host: HostFiles, rule: str) -> bool:
    fields = markup.front_matter(disk.content_or_nothing(rule))
    return markup.is_on(fields.get(host.always_key, [])) or bool(markup.items(fields.get(host.scope_key, [])))


def _folders_above(root: str, name: str) -> list[str]:
    parts = (disk.inside(os.path.normpath(os.path.join(root, name)), root) or "").split("/")
    return [os.path.join(root, *parts[:depth]) for depth in range(1, len(parts))]
