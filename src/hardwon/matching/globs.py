"""Globs, which work as the lines of a `.gitignore` do."""

from fnmatch import fnmatchcase

_WILDCARDS = frozenset("*?[")


def glob_fits(path: str, glob: str) -> bool:
    """Whether the path fits. A glob with no inner slash fits at any depth, and a folder covers what is in it.

    The path may have wildcards of its own, as in `rm *.lock`.
    """
    names = path.split("/")
    return any(_fits(names, parts) for parts in _alternatives(glob))


def removes(path: str, glob: str) -> bool:
    """Whether removing this file or folder removes something that fits the glob."""
    *folders, last = path.split("/")
    # A clean-up such as `rm -r src/*/__pycache__` is not about any one of those folders.
    names = [*(folder.replace("*", "…") for folder in folders), last]
    if names == ["."] or glob_fits("/".join(names), glob):
        return True
    anchored = [parts for parts in _alternatives(glob) if len(parts) >= len(names) and "**" not in parts[: len(names)]]
    is_a_file = "." in last[1:]  # most likely, unless the glob has it as a folder
    return any(all(map(_name_fits, names, parts)) and (not is_a_file or last in parts) for parts in anchored)


def _alternatives(glob: str) -> list[list[str]]:
    """Split the glob at its slashes, once for each choice in its braces."""
    head, brace, rest = glob.partition("{")
    choices, closed, tail = rest.partition("}")
    if brace and closed and "{" not in tail:
        return [parts for choice in choices.split(",") for parts in _alternatives(head + choice + tail)]
    glob = glob.removeprefix("./").rstrip("/")
    return [glob.removeprefix("/").split("/") if "/" in glob else ["**", glob]]


def _fits(names: list[str], parts: list[str]) -> bool:
    reachable = {0}  # how many of the path's names the parts so far can have used up
    anchored = True
    for part in parts:
        if part == "**":
            reachable = set(range(min(reachable), len(names) + 1))
            anchored = False
        else:
            reachable = {
                used + 1
                for used in reachable
                if used < len(names) and _name_fits(names[used], part, anchored or not used)
            }
        if not reachable:
            return False
    return True


def _name_fits(name: str, part: str, is_known_place: bool = True) -> bool:
    if name == part or (not _WILDCARDS.isdisjoint(part) and fnmatchcase(name, part)):
        return True  # `[id].tsx` is a file's name as well as a glob
    # `rm *.lock` takes the project's `yarn.lock`. That `build/*` holds one is only possible.
    is_hidden = part.startswith(".") and not name.startswith(".")
    return is_known_place and "*" in name and not is_hidden and fnmatchcase(part, name)
