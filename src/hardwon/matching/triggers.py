"""Whether a trigger fires in a situation, and the cheap check that says it might."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import cached_property

from hardwon.core.lesson import Trigger
from hardwon.matching import old_shell as shell
from hardwon.matching.commands import ALIAS_WORDS, runs
from hardwon.matching.outputs import error_line
from hardwon.matching.signatures import anchors, contains, plain, signature
from hardwon.matching.tools import spellings
from hardwon.text.words import fold, is_common, stem, words

ACTION_KINDS = ("command", "path", "tool")
_PRINTERS = frozenset({"echo", "printf"})


class Situation:
    """What is going on, as far as triggers can see. Parts that cost time are worked out when first needed."""

    def __init__(
        self,
        *,
        prompt: str = "",
        command: str = "",
        path: str = "",
        tool: str = "",
        error: str = "",
        diagnosis: str = "",
        skill: str = "",
        root: str = "",
        folder: str = "",
        context: str = "",
    ) -> None:
        self.prompt, self.command, self.path, self.tool = prompt, command, path, tool
        self.error, self.diagnosis, self.skill = error, diagnosis, skill
        self.root, self.folder = root, folder or root
        self._context = context

    @cached_property
    def context(self) -> str:
        """The situation in words, to tell whether it is like one in which a lesson helped or misled."""
        error = self.error if len(self.error) < 300 else error_line(self.error)
        action = self.command[:300] or self._relative(self.path) * bool(self.path) or self.tool
        return self._context or self.prompt or f"{action} {error}".strip() or self.skill

    @cached_property
    def commands(self) -> list[shell.Command]:
        return shell.parse(self._script) if self.command else []

    @cached_property
    def _script(self) -> str:
        return shell.clipped(self.command)

    @cached_property
    def error_signature(self) -> list[str]:
        return signature(self.error)

    @cached_property
    def prompt_stems(self) -> set[str]:
        return {stem(word) for word in words(self.prompt)}

    def keys(self, kind: str) -> set[str]:
        """A trigger of this kind can fire only if all of its `required_words` are among these."""
        match kind:
            case "command":
                found = set(words(self._script))
                return found | {ALIAS_WORDS[word] for word in found & ALIAS_WORDS.keys()}
            case "path":
                return set(words(f"{self.folder} {self.path} {self._script}"))
            case "error":
                return set(words(plain(self.error))) | ({"command"} if "not found" in self.error else set())
            case "prompt":
                return self.prompt_stems
            case "tool":
                return {word for name in spellings(self.tool) for word in words(f"{name} {name.rpartition('__')[2]}")}
        name = getattr(self, kind)
        return {*words(name), *words(name.rpartition("__")[2])}

    def may_fire(self, trigger: Trigger) -> bool:
        """The cheap check, for a trigger that is not in the index."""
        return self.keys(trigger.kind).issuperset(required_words(trigger))

    def changes(self, glob: str) -> bool:
        """Whether the shell command writes, moves or removes a file that fits, as far as its words show."""
        from hardwon.matching.programs import files_changed

        changed = (self._relative(each.folder, path) for each in self.commands for path in files_changed(each))
        return any(glob_fits(path, glob) for path in changed)

    def fires(self, trigger: Trigger, unless: tuple[Trigger, ...] = ()) -> bool:
        """Whether the trigger fires for something here that no exception covers."""
        if trigger.kind == "command":
            return any(not self.excepted(unless, command) for command in self.matching(trigger.value))
        if trigger.kind == "path":
            paths = [path for path in self._paths(self.commands) if glob_fits(path, trigger.value)]
            spared = [exception.value for exception in unless if exception.kind == "path"]
            others = tuple(exception for exception in unless if exception.kind != "path")
            uncovered = any(not any(glob_fits(path, glob) for glob in spared) for path in paths)
            return uncovered and not self.excepted(others)
        return self._holds(trigger) and not self.excepted(unless)

    def excepted(self, unless: tuple[Trigger, ...], command: shell.Command | None = None) -> bool:
        """Whether an exception covers this command or, with none given, anything here."""
        for exception in unless:
            if exception.kind == "command":
                matching = self.matching(exception.value)
                covered = command in matching if command else bool(matching)
            elif exception.kind == "path":
                commands = [command] if command else self.commands
                places = [*self._paths(commands), *(self._relative(c.folder) + "/" for c in commands)]
                covered = any(glob_fits(place, exception.value) for place in places)
            else:
                covered = self._holds(exception)
            if covered:
                return True
        return False

    def _holds(self, trigger: Trigger) -> bool:
        if trigger.kind == "error":
            wanted = signature(trigger.value)
            literal = anchors(trigger.value) or ([] if wanted else [fold(trigger.value)])
            has_words = not wanted or contains(self.error_signature, wanted)
            return has_words and all(piece in fold(self.error) for piece in literal)
        if trigger.kind == "prompt":
            wanted = required_words(trigger)
            return bool(wanted) and self.prompt_stems.issuperset(wanted)
        name, pattern = getattr(self, trigger.kind).lower(), trigger.value.lower().removeprefix("/")
        # Plugins and MCP servers put their own name in front: `tools:deploy`, `mcp__github__create_issue`.
        short_name = name.rpartition(":")[2].rpartition("__")[2]
        names = spellings(name) if trigger.kind == "tool" else [name]
        return bool(name) and (short_name == pattern or any(fnmatchcase(each, pattern) for each in names))

    def matching(self, value: str) -> list[shell.Command]:
        """The commands that match the last one in `value`, provided that the others are there too."""
        matching: list[shell.Command] = []
        for wanted in shell.parse(value) if self.command else []:
            matching = [command for command in self.commands if runs(command, wanted)]
            if not matching:
                break
        return matching

    def _paths(self, commands: list[shell.Command]) -> list[str]:
        paths = [self._relative(self.path)] if self.path else []
        for command in commands:
            operands = [] if command.program in _PRINTERS else [word for word in command.operands if " " not in word]
            paths += [self._relative(command.folder, path) for path in (*operands, *command.writes)]
        return paths

    def _relative(self, *parts: str) -> str:
        path = posixpath.normpath(posixpath.join(*(part.replace("\\", "/") for part in (self.folder, *parts))))
        return path.removeprefix(self.root.replace("\\", "/") + "/") if self.root else path


def required_words(trigger: Trigger) -> list[str]:
    """Words without which the trigger cannot fire, the most telling first. The store indexes it under that one."""
    if trigger.kind == "prompt":
        found = [stem(word) for word in words(trigger.value)]
    elif trigger.kind == "error":
        found = words(" ".join(word for word in signature(trigger.value) if word.isascii()))
    else:
        # Flags have other spellings, and a word that touches a wildcard is only part of one.
        pieces = re.split(r"[\s/.]", re.sub(r"\[.*\]|\{.*\}", "*", trigger.value))
        found = words(" ".join(p for p in pieces if not p.startswith("-") and "*" not in p and "?" not in p))
        if trigger.kind == "command":
            found = [ALIAS_WORDS.get(word, word) for word in found if word != "run"]
    return sorted(set(found), key=lambda word: (is_common(stem(word)), -len(word), word))


def glob_fits(path: str, glob: str) -> bool:
    """As in .gitignore: a glob with no inner slash fits at any depth, and a folder covers what is in it."""
    head, brace, rest = glob.partition("{")
    choices, closed, tail = rest.partition("}")
    if brace and closed and "{" not in tail:
        return any(glob_fits(path, head + choice + tail) for choice in choices.split(","))
    glob = glob.removeprefix("./").rstrip("/")
    names = path.split("/")
    reachable = {0}  # how many of the path's names the parts so far can have used up
    for part in glob.removeprefix("/").split("/") if "/" in glob else ["**", glob]:
        if part == "**":
            reachable = set(range(min(reachable), len(names) + 1))
        else:
            reachable = {used + 1 for used in reachable if used < len(names) and _name_fits(names[used], part)}
        if not reachable:
            return False
    return True


def _name_fits(name: str, part: str) -> bool:
    return name == part or fnmatchcase(name, part)  # `[id].tsx` is a file's name as well as a glob
