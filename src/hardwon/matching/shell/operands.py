"""Whether a command has the subcommands and operands that a trigger asks for."""

import posixpath
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from hardwon.matching.shell.command import Command


class Operand(NamedTuple):
    word: str
    sort: Literal["subcommand", "program", "maybe value", "other"] = "other"
    """A `program` is one that is launched. A `maybe value` follows an option that may or may not take one."""


def fits(word: str, pattern: str) -> bool:
    word, pattern = (posixpath.normpath(each) if "/" in each else each for each in (word, pattern))
    return word == pattern or ("*" in pattern and fnmatchcase(word, pattern))


def launch_chain(command: Command) -> list[Command]:
    """List the command, then what it launches, for as long as those are words of its own and not a script."""
    chain = [command]
    while chain[-1].arguments.inner and chain[-1].launched:
        chain.append(chain[-1].launched[0])
    return chain


def readings(command: Command, other_names: bool) -> list[list[Operand]]:
    """List its operands as typed, with those of what it launches, and then in each other way of saying the same.

    With `other_names`, that includes the subcommands which usually do the same, but which a rule may tell apart.
    """
    typed = [operand for each in launch_chain(command) for operand in _operands(each, is_launched=each is not command)]
    arguments = command.arguments
    program = arguments.program
    subcommands, rest = typed[: arguments.subcommands], typed[arguments.subcommands :]
    found = [typed]
    name = program.alias_of or (program.same_as if other_names else "")
    if name and (rest or not program.depth):  # `pnpm run lint` is `pnpm lint`, but `pnpm run` is not `pnpm`
        found.append([*(Operand(word, "subcommand") for word in name.split()[1:]), *rest])
    if program.default and all(each.sort == "maybe value" for each in rest):
        found.append([*subcommands, Operand(program.default, "subcommand"), *rest])
    if program.separator:
        pieces = [piece for each in rest for piece in each.word.split(program.separator) if piece]
        found.append([*subcommands, *(Operand(program.aliases.get(piece, piece)) for piece in pieces)])
    return found


def has_operands(operands: list[Operand], wanted: list[Operand], values: list[str]) -> bool:
    """Whether the wanted operands are there in order. Others may come between them, but another subcommand may not.

    `values` are the options' values, which can stand for any but a subcommand: `psql prod` fires on `psql -d prod`.
    """
    position = 0
    for each in wanted:
        following = next((operand for operand in operands[position:] if operand.sort != "maybe value"), None)
        is_name = each.sort != "maybe value" and each.word.replace("-", "").replace(":", "").isalpha()
        must_be_next = is_name and following is not None and following.sort == "subcommand"
        takes_place_of_next = following is not None and "subcommand" in (each.sort, following.sort)
        found = _find(operands, each.word, position, must_be_next)
        if found is not None:
            position = found + 1
        elif (is_name and takes_place_of_next) or not any(fits(value, each.word) for value in values):
            return False
    return True


def _operands(command: Command, is_launched: bool) -> list[Operand]:
    arguments = command.arguments
    found = []
    if is_launched:
        is_file = "/" in command.words[0] or "." in arguments.spelling
        path = posixpath.join(command.folder, command.words[0])
        found.append(Operand(path if is_file and "@" not in path else arguments.spelling, "program"))
    subcommands_left = arguments.program.depth + arguments.subcommands
    for position, word in enumerate(arguments.operands):
        if position in arguments.maybe_values:
            found.append(Operand(word, "maybe value"))
            if position < arguments.subcommands:
                subcommands_left -= 1
        else:
            found.append(Operand(word, "subcommand" if subcommands_left > 0 else "other"))
            subcommands_left -= 1
    return found if command.launched else [*found, *map(Operand, arguments.inner)]


def _find(operands: list[Operand], word: str, start: int, must_be_next: bool) -> int | None:
    for position in range(start, len(operands)):
        operand = operands[position]
        if fits(operand.word, word):
            return position
        if operand.sort == "program" and operand.word.endswith("/" + posixpath.normpath(word)):
            return position  # `python backend/manage.py`
        if must_be_next and operand.sort != "maybe value":
            return None
    return None
