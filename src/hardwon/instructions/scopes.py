"""What an instruction file is about, as hardwon's globs."""

import re

from hardwon.core.host_files import HostFiles
from hardwon.instructions import markup

_EVERYTHING = frozenset({"*", "**", "**/*"})


def of_folder(folder: str) -> tuple[str, ...]:
    """`folder` is from the root, and empty for the root itself."""
    return (f"{_literal(folder)}/**",) if folder else ()


def of_rule(host: HostFiles, folder: str, raw: str) -> tuple[str, ...]:
    """Read a rule's globs, which start from the folder that has the host's folder of rules."""
    fields = markup.front_matter(raw)
    globs = [glob.removeprefix("./") for glob in markup.items(fields.get(host.scope_key, []))]
    left_out = [glob for glob in globs if glob.startswith("!")]
    if markup.is_on(fields.get(host.always_key, [])) or not globs:
        return of_folder(folder)
    if left_out == globs or not _EVERYTHING.isdisjoint(globs):
        if not left_out:
            return of_folder(folder)
        globs = ["**", *left_out]
    return tuple(_from_root(folder, glob) for glob in globs)


def joined(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    """Give the scope of a file that is loaded for both of these."""
    return tuple(dict.fromkeys(first + second)) if first and second else ()


def _from_root(folder: str, glob: str) -> str:
    if not folder:
        return glob
    if glob.startswith("!"):
        return "!" + _from_root(folder, glob[1:])
    is_anchored = "/" in glob.rstrip("/") or glob == "**"
    return f"{_literal(folder)}/{'' if is_anchored else '**/'}{glob.removeprefix('/')}"


def _literal(folder: str) -> str:
    """Brackets need nothing, since a glob's part also fits a name that it equals."""
    return re.sub(r"^!|[{}]", "?", folder)
