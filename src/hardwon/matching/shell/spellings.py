"""The words by which a line's commands can be named, which is what the index of triggers is searched with."""

from collections.abc import Callable, Sequence

from hardwon.matching.shell.command import Command

BranchOf = Callable[[Command], str]


def all_words(commands: Sequence[Command], branch_of: BranchOf) -> list[str]:
    """List the words that were typed, and the other spellings of each program and subcommand."""
    found: list[str] = []
    for command in commands:
        for each in (*command.wrappers, *command.with_launched()):
            found += (*each.variables, *each.words, *each.redirects, each.folder, *_other_spellings(each, branch_of))
    return found


def _other_spellings(command: Command, branch_of: BranchOf) -> list[str]:
    arguments = command.arguments
    usual = {arguments.root.name, *arguments.operands[: arguments.subcommands + 1]}
    usual |= {arguments.program.aliases.get(word.partition("/")[0], "") for word in arguments.operands}
    found = [*usual, arguments.program.default, *arguments.root.other_names]
    found += [alias for alias, meaning in arguments.program.aliases.items() if meaning in usual]
    if arguments.program.name == "git push":
        from hardwon.matching.shell import git_push

        found += git_push.operands(arguments, branch_of(command))
    return found
