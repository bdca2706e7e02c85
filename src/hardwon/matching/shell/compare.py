"""Whether a command is the one that a trigger, or a gate's check, names."""

import posixpath

from hardwon.matching.shell.arguments import Option
from hardwon.matching.shell.command import Command
from hardwon.matching.shell.operands import Operand, fits, has_operands, launch_chain, readings
from hardwon.matching.shell.spellings import BranchOf

_USUAL_PAIRS = (("-f", "--force"), ("-y", "--yes"), ("-a", "--all"), ("-r", "--recursive"), ("-g", "--global"))


def is_spelled_as(command: Command, wanted: Command) -> bool:
    """Whether the program is started by the same name: `/usr/bin/git` is `git`, and `.venv/bin/pip` is not `pip`."""
    name, wanted_name = (_plain_name(each) for each in (command, wanted))
    if "/" in wanted_name:
        return fits(name, wanted_name) or fits(posixpath.join(command.folder, name), wanted_name)
    if name.startswith("/") or name[1:2] == ":":
        name = name if "venv/" in name else posixpath.basename(name)
    return fits(name, wanted_name)


def is_same_program(command: Command, wanted: Command) -> bool:
    """Whether it is that program under any name or path: `python3.12` is `python`, and `bin/rails` is `rails`."""
    if is_spelled_as(command, wanted):
        return True
    path = _plain_name(wanted)
    if "/" in path and (not wanted.arguments.root.is_known or wanted.program != wanted.words[0]):
        return _plain_name(command).endswith(f"/{path}")  # a project's script, or one installation of a program
    if len(wanted.words) == 1:  # a trigger that is only a name, such as `docker-compose`, is about that spelling
        return fits(command.arguments.spelling, wanted.arguments.spelling)
    return fits(command.arguments.root.name, wanted.arguments.root.name)


def has_arguments_of(command: Command, wanted: Command, branch_of: BranchOf, other_names: bool = False) -> bool:
    """Whether a command of the same program has at least the wanted wrappers, variables, options and operands."""
    if not set(wanted.variables) <= set(command.variables):
        return False
    if not all(any(_wraps_as(wrapper, each) for wrapper in command.wrappers) for each in wanted.wrappers):
        return False
    if not all(any(fits(path, each) for path in command.redirects) for each in wanted.redirects):
        return False
    options, candidates = _options(command), readings(command, other_names)
    options += _by_convention(options, command)
    if command.arguments.program.name == "git push":
        from hardwon.matching.shell import git_push

        options += git_push.implied_options(command.arguments)
        candidates.append(list(map(Operand, git_push.operands(command.arguments, branch_of(command)))))
    values = [] if _takes_tasks(command) else [option.value for option in options if option.value]
    if (found := _values_found(command, options, wanted)) is None:
        return False
    wanted_readings = [[each for each in reading if each not in found] for reading in readings(wanted, other_names)]
    return any(has_operands(operands, each, values) for operands in candidates for each in wanted_readings)


def only_pretends(command: Command, wanted: Command) -> bool:
    """Whether the program that the trigger names only shows its help, or what it would do.

    In `go run ./cli --help`, `go run` is real.
    """
    named = launch_chain(command)[: len(launch_chain(wanted))]
    return not wanted.pretends and any(each.arguments.pretends for each in named)


def _wraps_as(wrapper: Command, wanted: Command) -> bool:
    own_words = wanted.words[1 : len(wanted.words) - len(wanted.arguments.inner)]
    return wrapper.program == wanted.program and all(any(fits(w, each) for w in wrapper.words) for each in own_words)


def _plain_name(command: Command) -> str:
    """Give the program as it was typed, less the differences that no rule is about."""
    folder = posixpath.dirname(command.words[0].replace("\\", "/").removeprefix("./"))
    spelling = command.arguments.spelling
    return posixpath.join(folder, "pip" if spelling == "pip3" else spelling)


def _options(command: Command) -> list[Option]:
    return [option for each in launch_chain(command) for option in each.arguments.options]


def _by_convention(options: list[Option], command: Command) -> list[Option]:
    """List the options that nearly every program spells both ways, where the table does not say otherwise."""
    program = launch_chain(command)[-1].arguments.program
    given = {option.name for option in options if "." not in (option.value or "")}  # `-f a.yml` is a file
    pairs = [pair for pair in _USUAL_PAIRS if pair[0] not in program.values and pair[0] not in program.aliases]
    return [Option(name) for pair in pairs if not given.isdisjoint(pair) for name in pair]


def _values_found(command: Command, options: list[Option], wanted: Command) -> set[Operand] | None:
    """Find each wanted option. Returns the words that turned out to be their values, or None if one is missing."""
    aliases = command.arguments.program.aliases
    values = set()
    for option in _options(wanted):
        if option.name == "--" and _dashes_change_nothing(wanted):
            continue
        # A trigger such as `git -n` does not say which subcommand's option it means.
        names = aliases.get(option.name, option.name).split(",")
        found = [each for each in options if each.name in names]
        needs_value = option.is_certain and option.value not in (None, "", "true")
        is_on = {each.name for each in found if not each.is_off}.issuperset(names)
        if option.value and any(each.value and fits(each.value, option.value) for each in found):
            values.add(Operand(option.value, "maybe value"))
        elif needs_value or not is_on:
            return None
    return values


def _dashes_change_nothing(wanted: Command) -> bool:
    """`git checkout -- .` is `git checkout .`, but `git checkout --` and `git checkout -- *` ask for the dashes."""
    following = wanted.words[wanted.words.index("--") + 1 :] if "--" in wanted.words else ()
    return bool(following) and not any("*" in word for word in following)


def _takes_tasks(command: Command) -> bool:
    """Whether its operands are a list of tasks, which no option's value is one of: `make -C deploy build`."""
    return command.arguments.root.has_tasks and not command.arguments.root.depth
