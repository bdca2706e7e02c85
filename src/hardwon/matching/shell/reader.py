"""Reads a shell line as the commands that it would run: each with its folder, its files and its part in the status."""

import re
from functools import lru_cache
from itertools import pairwise

from hardwon.core.settings import Extensions, known_programs
from hardwon.matching.shell import files, programs, syntax
from hardwon.matching.shell.arguments import Arguments
from hardwon.matching.shell.command import Command, classify
from hardwon.matching.shell.syntax import Group, Script, Simple

_MAX_NESTING = 8
_MAX_WORDS = 20_000  # that variables and pipes may add to a line, since each use can multiply them


def parse(line: str) -> tuple[Command, ...]:
    """List every command in a line's lists, pipelines, substitutions and `bash -c`, in order.

    Quoted text and heredocs are data, unless a shell reads them. What a launcher runs is in its `launched`.
    """
    return _parse(line, known_programs.rows, False)


def parse_trigger(text: str) -> tuple[Command, ...]:
    """Read a trigger's commands, in which an option's value may be left out."""
    return _parse(text, known_programs.rows, True)


@lru_cache(maxsize=128)  # each step asks several times
def _parse(line: str, extensions: Extensions, is_trigger: bool) -> tuple[Command, ...]:
    reader = _Reader(programs.table(extensions), is_trigger)
    commands: list[Command] = []
    passed = reader.line(syntax.clipped(line), _Shell(commands), 0)
    for command in reader.everything:
        command.decides_status = bool(command.bit & passed)
    return tuple(commands)


class _Shell:
    """What one command leaves behind for the next, and what the commands here have in common."""

    def __init__(self, commands: list[Command]) -> None:
        self.commands = commands
        """Where the commands that are read go."""
        self.folder = ""
        self.earlier_folders: tuple[str, ...] = ()
        self.values: dict[str, list[str]] = {}
        self.variables: tuple[str, ...] = ()
        self.wrappers: tuple[Command, ...] = ()
        self.launcher: Command | None = None
        self.options: frozenset[str] = frozenset()
        self.depth = 0
        self.is_guess = False
        self.piped_in: list[str] = []
        """The paths that the command before the pipe prints."""
        self.piped_text = ""
        self.pipe_has_run = False
        """Whether a program that does more than show things feeds the pipe."""

    def child(self) -> "_Shell":
        child = _Shell(self.commands)
        vars(child).update(vars(self), values=dict(self.values))
        return child


class _Reader:
    """Each method takes the commands that must have passed to get there, and returns those that have if it succeeds.

    Both are sets of `Command.bit`, held in a number because a chain of thousands would otherwise be copied as often.
    """

    def __init__(self, table: programs.Programs, is_trigger: bool) -> None:
        self._table = table
        self._is_trigger = is_trigger
        self._branch = ""
        self._words_left = _MAX_WORDS
        self._printed: list[str] = []
        """The paths that the substitutions of the next command print."""
        self.everything: list[Command] = []

    def line(self, text: str, shell: _Shell, given: int) -> int:
        text = text.strip()
        script = syntax.split_plain(text)
        if text and not script:
            from hardwon.matching.shell import grammar

            script = grammar.split(text)
        return self._script(script, shell, given)

    def _script(self, script: Script, shell: _Shell, given: int) -> int:
        passed = given  # if the last pipeline has succeeded
        certain = given  # however it has ended
        previous: list[Command] = []
        for before, items, after in _pipelines(script):
            first = len(shell.commands)
            start = passed if before == "&&" else certain
            result = self._pipeline(items, shell.child() if after == "&" else shell, start)
            commands = shell.commands[first:]
            if before == "||" and _leaves(items[-1]):
                certain = passed  # `check || exit 1`
            elif before == "||" or after == "&":
                passed = certain
            else:
                passed = start if "!" in items else result
            if before == after == ";" and "e" in shell.options:
                certain = passed
            if before == "||" and not _leaves(items[-1]) and all(each.effect == "look" for each in commands):
                for command in previous:
                    command.failure_ignored = True
            previous = commands
        return passed

    def _pipeline(self, items: Script, shell: _Shell, given: int) -> int:
        stages = sum(item == "|" for item in items)
        pipe = shell.child() if stages else shell
        passed = given
        for item in items:
            if item == "|":
                stages -= 1
            if isinstance(item, str):
                continue
            first = len(shell.commands)
            result = self._group(item, pipe, given) if isinstance(item, Group) else self._simple(item, pipe, given)
            if not stages or "pipefail" in shell.options:
                passed |= result
            if stages and not (isinstance(item, Group) and item.kind == "substitution"):
                _feed_pipe(pipe, item, shell.commands[first:])
        return passed

    def _group(self, group: Group, shell: _Shell, given: int) -> int:
        inside = shell.child() if group.kind in ("subshell", "substitution") else shell
        first = len(shell.commands)
        for name, words in group.variables.items():
            # The grammar has the loop's substitutions inside it.
            for item in group.script:
                if isinstance(item, Group) and item.kind == "substitution":
                    self._group(item, _Shell([]), given)
            inside.values[name] = self._expanded(words, shell)
        options = inside.options
        inside.options -= {"e"}  # whether it holds in there depends on what is around the group
        passed = self._script(group.script, inside, given)
        inside.options = options
        commands = shell.commands[first:]
        if commands:
            self._redirect(commands[-1], group, shell)
        if group.kind == "substitution" and commands:
            self._printed = []
            for command in commands:
                self._printed = files.listed_files(command, self._printed)
        return passed if group.kind in ("block", "subshell") else given

    def _simple(self, simple: Simple, shell: _Shell, given: int) -> int:
        words = self._expanded(simple.words, shell, is_command=True)
        first = len(shell.commands)
        if all(map(_is_assignment, words)):
            for name, _, value in (word.partition("=") for word in words):
                shell.values[name] = [value]
            words = [":"] if simple.outputs or simple.inputs else []  # `> log` empties the file
        passed = self._run(tuple(words), simple, shell, given)
        if len(shell.commands) > first:
            self._redirect(shell.commands[first], simple, shell)
            self._follow(shell.commands[first], shell)
        return passed

    def _run(self, words: tuple[str, ...], simple: Simple, shell: _Shell, given: int) -> int:
        """Read one command, and then what it runs."""
        assigned = next((position for position, word in enumerate(words) if not _is_assignment(word)), len(words))
        if assigned == len(words) or not words[assigned]:
            return given
        command = Command(words[assigned:], Arguments(words[assigned:], self._table, self._is_trigger), simple.source)
        command.variables = (*shell.variables, *words[:assigned])
        command.wrappers = shell.wrappers
        command.launcher = shell.launcher
        command.branch = self._branch
        command.folder = shell.folder
        for folder in command.arguments.values("folder"):
            command.folder = files.resolve(command.folder, folder)
        command.bit = 1 << len(self.everything)
        command.passed_before = given
        self.everything.append(command)

        arguments = command.arguments
        can_nest = shell.depth < _MAX_NESTING
        if arguments.program.runs == "wrapper" and arguments.inner and can_nest and not arguments.pretends:
            return self._run(self._wrapped(command, shell), simple, _inside(command, shell), given)
        shell.commands.append(command)
        command.files = files.named_files(arguments, command.folder)
        passed = self._run_inner(command, simple, shell, given) if can_nest and not arguments.pretends else given
        classify(command)
        if inline := files.inline_files(command, simple.stdin or shell.piped_text):
            command.files += inline
            command.effect = "edit" if command.writes and not command.purpose else command.effect
        if can_nest and not shell.is_guess and not command.pretends:
            self._guess_launched(command, simple, shell, given)
        if arguments.root.name == "find" and can_nest:
            self._find(command, shell, given)
        return passed | command.bit

    def _run_inner(self, command: Command, simple: Simple, shell: _Shell, given: int) -> int:
        arguments = command.arguments
        runs = arguments.program.runs
        script = arguments.script
        if runs in ("shell", "remote") and not script and not arguments.inner:
            script = simple.stdin or shell.piped_text
        if not script and not arguments.inner:
            return given
        if script and runs in ("shell", "wrapper"):
            inside = _inside(command, shell)
            inside.options = _options_after(command.words, frozenset()) if runs == "shell" else shell.options
            return self.line(script, inside, given)
        inside = _launched_by(command, shell)
        passed = self.line(script, inside, given) if script else self._run(arguments.inner, simple, inside, given)
        command.launched = tuple(inside.commands)
        if runs in ("shell", "interpreter") and arguments.inner and not arguments.has("-m"):
            command.files.append(("use", files.resolve(command.folder, arguments.inner[0])))
        if runs != "remote":
            command.files += [file for each in command.launched for file in each.files]
        return passed

    def _guess_launched(self, command: Command, simple: Simple, shell: _Shell, given: int) -> None:
        """Add what else the command may be running. That is for gates to see, and says nothing of its effect."""
        guesses = command.arguments.other_inners
        if command.arguments.program.arguments_from_stdin and (stdin := simple.stdin or shell.piped_text):
            guesses += [(*command.words, *row.split()) for row in stdin.splitlines()[:20]]
        for words in guesses:
            inside = _launched_by(command, shell)
            inside.is_guess = True
            self._run(tuple(self._within_limit(list(words))), simple, inside, given)
            command.may_launch += tuple(inside.commands)

    def _wrapped(self, wrapper: Command, shell: _Shell) -> tuple[str, ...]:
        """The words of the command that a wrapper runs. `xargs` adds what it is fed."""
        inner = wrapper.arguments.inner
        if wrapper.arguments.root.name not in ("xargs", "parallel"):
            return inner
        fed = self._within_limit(shell.piped_in)
        mark = next((option.value for option in wrapper.arguments.options if option.name == "-I"), None) or "{}"
        if not any(mark in word for word in inner):
            return (*inner, *fed)
        return tuple(word.replace(mark, fed[0]) for word in inner) if fed else inner

    def _find(self, command: Command, shell: _Shell, given: int) -> None:
        from hardwon.matching.shell import find

        command.files += [("name", files.resolve(command.folder, path)) for path in find.starting_points(command.words)]
        if "-delete" in command.words:
            command.effect = "edit"
            command.files += [
                ("write", files.resolve(command.folder, path)) for path in find.found_files(command.words)
            ]
        for words in find.commands_run(command.words):
            words = self._within_limit(words)
            self._run(tuple(words), Simple(words, " ".join(words)), _inside(command, shell), given)

    def _redirect(self, command: Command, item: Simple | Group, shell: _Shell) -> None:
        inputs = [files.resolve(shell.folder, path) for path in self._expanded(item.inputs, shell)]
        outputs = [files.resolve(shell.folder, path) for path in self._expanded(item.outputs, shell)]
        command.files += [("read", path) for path in inputs] + [("write", path) for path in outputs]
        command.redirects += (*item.inputs, *item.outputs)
        # `echo x > a.py` is an edit. `pytest > log` and `pytest | tee log` only keep what a program printed.
        if command.effect == "look" and command.writes and not shell.pipe_has_run and not command.pretends:
            command.effect = "edit"

    def _follow(self, command: Command, shell: _Shell) -> None:
        """Take in what the command changes for those after it."""
        operands = command.arguments.own_operands
        match command.arguments.program.name:
            case "cd" | "pushd" | "popd":
                _change_folder(command, shell)
            case "set":
                shell.options = _options_after(command.words, shell.options)
            case "export" | "declare" | "local":
                assignments = [word for word in operands if _is_assignment(word)]
                shell.variables = (*shell.variables[-20:], *assignments)
                shell.values |= {name: [value] for name, _, value in (word.partition("=") for word in assignments)}
            case "read" if operands and shell.piped_in:
                shell.values[operands[-1]] = shell.piped_in
            case "git switch" | "git checkout" if command.arguments.dashes is None:
                names = command.arguments.values("branch") or [name for name in operands if name != "."]
                self._branch = names[0] if len(names) == 1 else self._branch

    def _expanded(self, words: list[str], shell: _Shell, is_command: bool = False) -> list[str]:
        """Put in the values of the variables that the line itself has set, and the paths that `$(…)` prints."""
        expanded: list[str] = []
        for word in words:
            is_program = is_command and not expanded
            if word.startswith(("$(", "`")) and word.endswith((")", "`")) and self._printed and not is_program:
                expanded += self._within_limit(self._printed)
            elif "$" in word and shell.values:
                values = self._within_limit(_with_values(word, shell.values))
                expanded += values[0].split() if values and is_program and word.startswith("$") else values
            else:
                expanded.append(word)
        if words:
            self._printed = []
        return expanded

    def _within_limit(self, words: list[str]) -> list[str]:
        self._words_left -= sum(1 + len(word) // 20 for word in words)
        return words if self._words_left >= 0 else []


def _pipelines(script: Script) -> list[tuple[str, Script, str]]:
    """Split a script into its pipelines, each with the operators before and after it."""
    pipelines: list[tuple[str, Script, str]] = []
    before = ";"
    items: Script = []
    is_complete = False
    for item in [*script, ";"]:
        is_separator = item in (";", "&", "&&", "||")
        starts_line = is_complete and item != "|" and not (isinstance(item, Group) and item.kind == "substitution")
        if items and (is_separator or starts_line):
            pipelines.append((before, items, str(item) if is_separator else ";"))
            before, items = ";", []
        if is_separator:
            before = ";" if item == "&" else str(item)
        else:
            items.append(item)
        if not (isinstance(item, Group) and item.kind == "substitution"):
            is_complete = not isinstance(item, str)
    return pipelines


def _leaves(item: Simple | Group | str) -> bool:
    """Whether it ends the script with a failure."""
    if isinstance(item, Group):
        return item.kind == "block" and any(map(_leaves, item.script))
    return isinstance(item, Simple) and item.words[:1] in (["exit"], ["return"]) and item.words[1:] != ["0"]


def _inside(command: Command, shell: _Shell) -> _Shell:
    """The shell for what this command runs."""
    inside = shell.child()
    inside.depth += 1
    inside.folder = command.folder
    inside.variables = command.variables
    inside.wrappers = (*shell.wrappers, command)
    return inside


def _launched_by(command: Command, shell: _Shell) -> _Shell:
    inside = _inside(command, shell)
    inside.commands = []
    inside.wrappers = shell.wrappers
    inside.launcher = command
    return inside


def _feed_pipe(pipe: _Shell, item: Simple | Group, commands: list[Command]) -> None:
    for command in commands:
        for each in command.with_launched():
            each.piped = True
        pipe.pipe_has_run |= command.effect == "run"
    if commands:
        last = commands[-1]
        pipe.piped_in = files.listed_files(last, pipe.piped_in)
        is_echo = last.arguments.root.name in ("echo", "printf")
        pipe.piped_text = " ".join(last.arguments.operands) if is_echo else item.stdin


def _change_folder(command: Command, shell: _Shell) -> None:
    target = next(iter(command.arguments.operands), "~")
    if command.program == "popd" or target == "-":
        *earlier, shell.folder = shell.earlier_folders or [shell.folder]
        shell.earlier_folders = tuple(earlier)
    else:
        shell.earlier_folders = (*shell.earlier_folders[-20:], shell.folder)
        shell.folder = files.resolve(shell.folder, target)[:1_000]


def _options_after(words: tuple[str, ...], options: frozenset[str]) -> frozenset[str]:
    """Apply `set -euo pipefail`, or a shell's own options."""
    for before, word in pairwise(words):
        if word in ("pipefail", "errexit"):
            name = "e" if word == "errexit" else word
            options = options - {name} if before.startswith("+") else options | {name}
        elif re.fullmatch(r"[-+][a-z]*e[a-z]*", word[:20]):
            options = options - {"e"} if word.startswith("+") else options | {"e"}
    return options


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _with_values(word: str, values: dict[str, list[str]]) -> list[str]:
    """Expand the word once for each value of its first known variable, and the others with their first."""
    pattern = r"\$(?:(\w+)|\{(\w+)\})"
    known = [name for found in re.finditer(pattern, word) if values.get(name := found[1] or found[2])]
    if not known or len(known) > 8:
        return [word]
    first = {name: values[name][0] for name in known}

    def expand(chosen: dict[str, str]) -> str:
        return re.sub(pattern, lambda found: chosen.get(found[1] or found[2], found[0]), word)

    return [expand(first | {known[0]: value}) for value in values[known[0]][:50]]
