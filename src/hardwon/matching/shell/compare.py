"""Whether a command is the one that a trigger, or a gate's check, names."""

import posixpath
from fnmatch import fnmatchcase
from typing import NamedTuple

from hardwon.matching.shell.arguments import Option
from hardwon.matching.shell.command import Command
from hardwon.matching.shell.spellings import BranchOf


class Operand(NamedTuple):
    word: str
    may_be_value: bool = False
    """It follows an option of which it is not known whether it takes a value."""


def is_spelled_as(command: Command, wanted: Command) -> bool:
    """Whether the program is started by the same name: `/usr/bin/git` is `git`, and `.venv/bin/pip` is not `pip`."""
    name, wanted_name = (_plain_name(each) for each in (command, wanted))
    if "/" in wanted_name:
        return _fits(name, wanted_name) or _fits(posixpath.join(command.folder, name), wanted_name)
    if name.startswith("/") or name[1:2] == ":":
        name = name if "venv/" in name else posixpath.basename(name)
    return _fits(name, wanted_name)


def is_same_program(command: Command, wanted: Command) -> bool:
    """Whether it is that program under any name or path: `python3.12` is `python`, and `bin/rails` is `rails`."""
    if is_spelled_as(command, wanted):
        return True
    path = _plain_name(wanted)
    if "/" in path and (not wanted.arguments.root.is_known or wanted.program != wanted.words[0]):
        return _plain_name(command).endswith(f"/{path}")  # a project's script, or one installation of a program
    if len(wanted.words) == 1:  # a trigger that is only a name, such as `docker-compose`, is about that spelling
        return _fits(command.arguments.spelling, wanted.arguments.spelling)
    return _fits(command.arguments.root.name, wanted.arguments.root.name)


def does_what(command: Command, wanted: Command, branch_of: BranchOf) -> bool:
    """Whether a command of the same program has at least the wanted wrappers, variables, options and operands."""
    if command.pretends and not wanted.pretends:
        return False
    if not set(wanted.variables) <= set(command.variables):
        return False
    if not all(any(_wraps_as(wrapper, each) for wrapper in command.wrappers) for each in wanted.wrappers):
        return False
    if not all(any(_fits(path, each) for path in command.redirects) for each in wanted.redirects):
        return False
    options, operand_lists = _options(command), _operand_lists(command)
    if command.arguments.program.name == "git push":
        from hardwon.matching.shell import git_push

        options += git_push.implied_options(command.arguments)
        operand_lists += [list(map(Operand, git_push.operands(command.arguments, branch_of(command))))]
    if (taken := _values_taken(command, options, wanted)) is None:
        return False
    values = [option.value for option in options if option.value] if _has_subcommands(command) else []
    return any(
        _has_operands(operands, _without(wanted_operands, taken), _depth(command), values)
        for operands in operand_lists
        for wanted_operands in _operand_lists(wanted, with_values=True)
    )


def _wraps_as(wrapper: Command, wanted: Command) -> bool:
    own_words = wanted.words[1 : len(wanted.words) - len(wanted.arguments.inner)]
    return wrapper.program == wanted.program and all(any(_fits(w, each) for w in wrapper.words) for each in own_words)


def _plain_name(command: Command) -> str:
    """The program as it was typed, less the differences that no rule is about."""
    folder = posixpath.dirname(command.words[0].replace("\\", "/").removeprefix("./"))
    spelling = command.arguments.spelling
    return posixpath.join(folder, "pip" if spelling == "pip3" else spelling)


def _fits(word: str, pattern: str) -> bool:
    word, pattern = (posixpath.normpath(each) if "/" in each else each for each in (word, pattern))
    return word == pattern or ("*" in pattern and fnmatchcase(word, pattern))


def _launch_chain(command: Command) -> list[Command]:
    """The command, then what it launches, for as long as those are words of its own line and not a script."""
    chain = [command]
    while chain[-1].arguments.inner and chain[-1].launched:
        chain.append(chain[-1].launched[0])
    return chain


def _options(command: Command) -> list[Option]:
    return [option for each in _launch_chain(command) for option in each.arguments.options]


def _operand_lists(command: Command, with_values: bool = False) -> list[list[Operand]]:
    """List its operands, and those of what it launches. A subcommand with another name gives a second list."""
    operands = []
    for each in _launch_chain(command):
        arguments = each.arguments
        if each is not command:
            operands.append(Operand(each.words[0] if "/" in each.words[0] else arguments.spelling))
        operands += [Operand(word, n in arguments.maybe_values) for n, word in enumerate(arguments.operands)]
        if not each.launched:
            operands += map(Operand, arguments.inner)
        if with_values:
            given = [option.value for option in arguments.options if option.value and option.is_certain]
            operands += [Operand(value, may_be_value=True) for value in dict.fromkeys(given)]
    program = command.arguments.program
    is_bare = len(operands) == command.arguments.subcommands and program.depth > 0  # `pnpm run` is not `pnpm`
    if not program.same_as or is_bare:
        return [operands]
    return [operands, [*map(Operand, program.same_as.split()[1:]), *operands[command.arguments.subcommands :]]]


def _values_taken(command: Command, options: list[Option], wanted: Command) -> set[str] | None:
    """Find each wanted option. Returns the values that were found with theirs, or None if an option is missing.

    A value that is not found must be among the operands instead: `docker run -p nginx` asks for any port.
    """
    aliases = command.arguments.program.aliases
    taken = set()
    for option in _options(wanted):
        if option.name == "--" and _dashes_change_nothing(wanted):
            continue
        # A trigger such as `git -n` does not say which subcommand's option it means.
        names = aliases.get(option.name, option.name).split(",")
        found = [each for each in options if each.name in names]
        if option.value and any(each.value and _fits(each.value, option.value) for each in found):
            taken.add(option.value)
        elif not {each.name for each in found if not each.is_off}.issuperset(names):
            return None
    return taken


def _dashes_change_nothing(wanted: Command) -> bool:
    """`git checkout -- .` is `git checkout .`, but `git checkout --` and `git checkout -- *` ask for the dashes."""
    following = wanted.words[wanted.words.index("--") + 1 :] if "--" in wanted.words else ()
    return bool(following) and not any("*" in word for word in following)


def _without(operands: list[Operand], values: set[str]) -> list[Operand]:
    return [operand for operand in operands if not (operand.may_be_value and operand.word in values)]


def _has_subcommands(command: Command) -> bool:
    """A task runner's operands are a list of tasks, which no option's value is one of: `make -C deploy build`."""
    return bool(command.arguments.root.depth) or not command.arguments.root.has_tasks


def _depth(command: Command) -> int:
    """How many of its first operands are subcommands, which a trigger cannot skip."""
    arguments = command.arguments
    return max(arguments.subcommands + arguments.program.depth, arguments.root.depth)


def _has_operands(operands: list[Operand], wanted: list[Operand], depth: int, values: list[str]) -> bool:
    """Whether the wanted operands are there in order: subcommands first, and then the others anywhere."""
    position = 0
    for word, may_be_value in wanted:
        is_subcommand = position < depth and word.replace("-", "").replace(":", "").isalpha() and not may_be_value
        found = _find(operands, word, position, depth if is_subcommand else 0)
        if found is not None:
            position = found + 1
        elif (is_subcommand and (position == 0 or len(operands) > position)) or not any(
            _fits(value, word) for value in values
        ):
            return False
    return True


def _find(operands: list[Operand], word: str, start: int, depth: int) -> int | None:
    for position in range(start, len(operands)):
        if _fits(operands[position].word, word):
            return position
        if depth and not operands[position].may_be_value:
            return None  # another subcommand
    return None
