"""The files that a command names, and what it does with each."""

import posixpath

from hardwon.matching.shell import PROJECT_ROOT
from hardwon.matching.shell.arguments import Arguments
from hardwon.matching.shell.command import SOME_FILE, Command, changes_files

_HERE = ("$PWD", "${PWD}", "$(pwd)", "`pwd`")
_ROOTS = ("$(git rev-parse --show-toplevel)", "`git rev-parse --show-toplevel`")
_HOMES = ("$HOME", "${HOME}")
_FILE_ROLES = ("name", "use", "read", "write", "remove")


def resolve(folder: str, path: str) -> str:
    """Join a path to the folder in which it is used."""
    if path.startswith(("$", "`")):
        for spellings, meaning in ((_HERE, "."), (_ROOTS, PROJECT_ROOT), (_HOMES, "~")):
            for spelling in spellings:
                if path.startswith(spelling):
                    path = meaning + path.removeprefix(spelling)
    if path.startswith(("~", "$")):
        return path
    return posixpath.normpath(posixpath.join(folder, path))


def named_files(arguments: Arguments, folder: str) -> list[tuple[str, str]]:
    """List the files among a command's arguments, each with its role."""
    if arguments.pretends:
        return []
    named = _operand_roles(arguments) + [(option.role, option.value or "") for option in arguments.options]
    named = [(role, path) for role, path in named if path]
    sources = [path for role, path in named if role in ("read", "remove", "name")]
    files = []
    for role, path in named:
        if role == "target":
            files += [("write", target) for target in _targets(path, sources)]
        elif role == "output":
            files.append(("write", path))
        elif role == "revision":
            files.append(("read", _path_in_revision(path)))
        elif role == "glob" and not path.startswith("!"):
            files += [("read", posixpath.join(place, path)) for place in sources or ["."]]
        elif role == "data" and "@" in path:
            files.append(("read", path.partition("@")[2]))
        elif role in _FILE_ROLES:
            files.append((role, path))
    return [(role, resolve(folder, path)) for role, path in files]


def listed_files(command: Command, piped_in: list[str]) -> list[str]:
    """Guess what a command prints, for `xargs` or `$(…)` to hand on. The paths are as it would print them."""
    arguments = command.arguments
    if arguments.root.name in ("echo", "printf"):
        return [word for operand in arguments.operands for word in operand.split()]
    if arguments.root.name == "find":
        from hardwon.matching.shell.find import found_files

        return found_files(command.words)
    places = _operand_roles(arguments)
    if arguments.has("-l", "--files-with-matches", "--name-only"):
        places = [("name", path) for role, path in places if role == "read"]
    names = [path for role, path in places if role == "name"]
    if names:
        return [name if "*" in name else posixpath.join(name, SOME_FILE) for name in names]
    return piped_in if command.effect == "look" else []  # `grep`, `sort` and `head` only filter


def _operand_roles(arguments: Arguments) -> list[tuple[str, str]]:
    program = arguments.program
    operands = arguments.own_operands
    roles = program.operands or ["use*"]
    if program.runs:
        return []  # its operands are hosts, images and profiles
    if arguments.values("pattern") and roles[0] == "pattern":
        roles = roles[1:]  # `grep -e PATTERN FILE`
    if arguments.values("target"):
        roles = roles[:-1]  # `cp -t FOLDER FILE`
    if arguments.dashes is not None and arguments.root.name == "git":
        operands = arguments.operands[arguments.dashes :]  # what comes before is a revision
    if roles[:1] == ["pattern"]:
        operands = list(filter(None, operands))  # `sed -i '' …`, on macOS
    repeated = next((index for index, role in enumerate(roles) if role.endswith("*")), None)
    if repeated is not None:
        count = max(0, len(operands) - len(roles) + 1)
        roles = [*roles[:repeated], *[roles[repeated][:-1]] * count, *roles[repeated + 1 :]]
    if program.edits_with and changes_files(arguments):
        roles = ["write" if role == "read" else role for role in roles]
    elif program.edits_unless and not changes_files(arguments):
        roles = ["use" if role in ("write", "remove") else role for role in roles]
    return list(zip(roles, operands, strict=False))


def _targets(target: str, sources: list[str]) -> list[str]:
    """Where `cp` and `mv` put things: into the target, if that is plainly a folder of the project."""
    is_folder = target.endswith(("/", ".")) or len(sources) > 1
    if not is_folder or target.startswith(("/", "~", "$")):
        return [target]
    return [posixpath.join(target, posixpath.basename(source.rstrip("/"))) for source in sources] or [target]


def _path_in_revision(word: str) -> str:
    """`HEAD:.env` is from the repository's root, and `HEAD:./.env` from here."""
    _, colon, path = word.partition(":")
    if not colon:
        return word
    return path if path.startswith(("./", "../")) else f"{PROJECT_ROOT}/{path}"
