"""The kinds of trigger that say when a lesson fires. All that differs between them is here, a class for each.

To add one, write its class and put its name in `TRIGGER_KINDS`. Those that only narrow one are in `conditions.py`.
"""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from hardwon.core.lesson import FIRST_KINDS, HOLDS_READS, HOLDS_USE, SPARES, as_regex
from hardwon.core.paths import is_absolute
from hardwon.matching.globs import glob_fits
from hardwon.matching.kind import KINDS, PATTERN, Event, Hit, Kind, Term, Value
from hardwon.matching.situation import Situation
from hardwon.matching.tools import spellings
from hardwon.text.words import fold, holds_any, stem, words

if TYPE_CHECKING:
    from hardwon.matching.shell.command import Command

__all__ = ["KINDS", "Event"]

# Stores index command triggers under these spellings, so they cannot change.
_INDEXED_AS = {"i": "install", "add": "install", "t": "test", "pip3": "pip"}
_MAX_RESTYLED = 300  # each takes a search of the whole file


class CommandKind(Kind):
    name = "command"
    event = "action"
    value = "command"

    def applies(self, situation: Situation) -> bool:
        return bool(situation.command)

    def required_words(self, value: str) -> list[str]:
        return [_INDEXED_AS.get(word, word) for word in super().required_words(value) if word != "run"]

    def keys(self, situation: Situation) -> set[str]:
        from hardwon.matching.shell.spellings import all_words

        found = set(words(" ".join(all_words(situation.commands, situation.branch_of))))
        return found | {_INDEXED_AS[word] for word in found & _INDEXED_AS.keys()}

    def subjects(self, situation: Situation, term: Term) -> Sequence[Hit]:
        if not situation.commands:
            return []
        from hardwon.matching.shell import search

        if term.stakes == "gate":
            implied = term.owner.implied or ()
            spared = frozenset(item.removeprefix(SPARES) for item in implied if item.startswith(SPARES))
            found = search.by_any_name(situation.commands, term.value, situation.branch_of, spared)
        else:
            found = search.as_spelled(situation.commands, term.value, situation.branch_of)
        # `rm -rf build src` is not spared by an exception for `build`.
        return [Hit(command, operand=path) for command in found for path in _removed_by(command) or [""]]

    def test(self, situation: Situation, term: Term, hit: Hit) -> bool:
        if not situation.commands:
            return False
        from hardwon.matching.shell import search
        from hardwon.matching.shell.reader import parse_trigger

        is_gate = term.stakes == "gate"
        # `pip install -e` is an exception to `pip install` under all of pip's names. `.venv/bin/pip` is about a name.
        same_program = hit.trigger.kind == self.name and term.value.split()[0] == hit.trigger.value.split()[0]
        any_name = is_gate and (same_program or term.place == "only")
        covered = search.excepted(situation.commands, term.value, situation.branch_of, is_gate, any_name)
        if not hit.command:
            return bool(covered)
        if hit.command not in covered:
            return False
        named = [path for command in parse_trigger(term.value) for path in _removed_by(command)]
        if hit.operand and named:  # `rm -rf build` spares only that
            return any(glob_fits(hit.operand, f"**/{path.lstrip('/')}") for path in named)
        return True

    def problem(self, value: str) -> str:
        if re.search(rf"[,;] ?({'|'.join(FIRST_KINDS)}):|\(\w+\|\w|^(\S+) [^|]*\| ?\2 ", value):
            return "names more than one command. Give each as a trigger of its own."
        return ""


class FileKind(Kind):
    """A kind that is about a file which the call works on. The index knows it by the words of the file's path."""

    event = "action"
    value: Value = "glob"
    roles: tuple[str, ...] = ()

    def applies(self, situation: Situation) -> bool:
        return any(role in self.roles for role, _ in situation.files)

    def keys(self, situation: Situation) -> set[str]:
        return situation.path_words

    def is_vague(self, situation: Situation) -> bool:
        # A folder or a wildcard may hold what the trigger names.
        return any(role == "remove" or "*" in path for role, path in situation.files)

    def test(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        found = self.subjects(situation, term)
        if hit.path:
            return any(each.path == hit.path for each in found)
        return any(hit.command in (None, each.command) for each in found)


class PathKind(FileKind):
    name = "path"
    roles = ("write", "remove", "read", "use", "name")

    def subjects(self, situation: Situation, term: Term) -> Sequence[Hit]:
        # A rule about a path is about changing it, unless it says otherwise. Agents read a file before they edit it.
        implied = term.owner.implied or ()
        held = {"write": True, "remove": True, "read": HOLDS_READS in implied, "use": HOLDS_USE in implied}
        return [
            Hit(command, path, holds_up=held.get(role, False))
            for command, role, path in situation.files_by_command
            if (term.goes_with(path) if role == "remove" else term.fits(path))
        ]

    def test(self, situation: Situation, term: Term, hit: Hit) -> bool:
        if hit.path or hit.operand:
            places = [hit.path] if hit.path else situation.places(hit.operand)
            # `rm *` is not spared because one of the files that it takes would be.
            return any(term.fits(place.replace("*", "…") if term.place == "unless" else place) for place in places)
        commands = [hit.command] if hit.command else situation.commands
        paths = [path for command in commands for path in (command.folder, *(path for _, path in command.files))]
        places = [place for path in paths for place in situation.places(path)]
        places += [] if hit.command else [path for _, path in situation.files]
        return any(map(term.fits, places))


class OpensKind(FileKind):
    name = "opens"
    roles = ("read", "use")

    def subjects(self, situation: Situation, term: Term) -> Sequence[Hit]:
        return [
            Hit(command, path)
            for command, role, path in situation.files_by_command
            # A program that is handed a file is taken to read it. What git is handed, it only tracks.
            if (role == "read" or (role == "use" and not (command and command.arguments.root.name == "git")))
            and term.fits(path)
        ]


class CreatesKind(FileKind):
    name = "creates"
    roles = ("write",)

    def subjects(self, situation: Situation, term: Term) -> Sequence[Hit]:
        written = {path: command for command, role, path in situation.files_by_command if role == "write"}
        fitting = [path for path in written if term.fits(path) and not situation.is_own_file(path)]
        return [Hit(written[path], path) for path in fitting if self._is_new(situation, term, path, written[path])]

    def test(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        if super().test(situation, term, hit):
            return True
        # "Unless the file is new" still holds at the agent's next edit of it.
        return term.place == "unless" and bool(hit.path) and term.fits(hit.path) and situation.history.is_new(hit.path)

    def _is_new(self, situation: Situation, term: Term, path: str, command: "Command | None") -> bool:
        edit = next((edit for edit in situation.edits if edit.path == path), None)
        gone = [each for by, role, each in situation.files_by_command if role == "remove" and by is command]
        gone += [each.path for each in situation.edits if each.is_removal]
        if (edit.old if edit else command) and any(map(term.fits, gone)):
            return False  # it is only renamed, and was already such a file
        if edit:
            return edit.is_new
        # `touch`, `cp` and `mv` give no text to read, but the file is missing all the same.
        is_plain = not any(mark in path for mark in "*?$`…") and not is_absolute(path)
        if not command or not is_plain or situation.is_past or not situation.root:
            return False
        return not os.path.lexists(os.path.join(situation.root, path))


class LineKind(FileKind):
    """A kind that looks for text in the lines that an edit changes. The index has the pattern's literals."""

    value = "pattern"
    roles = ("write", "remove")
    cost = PATTERN
    tests_lines = True

    def required_words(self, value: str) -> list[str]:
        return []

    def is_vague(self, situation: Situation) -> bool:
        return False

    def may_fire(self, situation: Situation, keys: set[str], indexed: list[str]) -> bool:
        for edit in situation.edits:
            # One that is too large is said not to have been checked, if the lesson is about it.
            if edit.is_too_large or not indexed or holds_any(situation.lines_of(edit, self.name).words, indexed):
                return True
        return False

    def subjects(self, situation: Situation, term: Term) -> Sequence[Hit]:
        return [Hit(edit.command, edit.path, edit) for edit in situation.edits]

    def parts(self, situation: Situation, term: Term, subject: Hit) -> Sequence[Hit]:
        is_removed = self.name == "removes"
        found = []
        for edit in subject.edits_in(situation):
            lines = list(situation.lines_of(edit, self.name).matching(term.value, situation.clock).items())
            if edit.may_be_restyled:
                lines = [line for line in lines[:_MAX_RESTYLED] if not edit.only_restyles(line[1], is_removed)]
            found += [Hit(edit.command, edit.path, edit, line, is_removed=is_removed) for line in lines]
        return found

    def test(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        if hit.line and hit.edit and hit.trigger.kind == self.name:
            return hit.line in situation.lines_of(hit.edit, self.name).matching(term.value, situation.clock)
        if self.parts(situation, term, hit):
            return True
        is_known = hit.has_known_text(situation) and all(edit.knows_lines for edit in hit.edits_in(situation))
        return False if is_known else None


class AddsKind(LineKind):
    name = "adds"


class RemovesKind(LineKind):
    name = "removes"


class MomentKind(Kind):
    value = "none"

    def applies(self, situation: Situation) -> bool:
        return situation.moment == self.name

    def holds(self, situation: Situation, value: str) -> bool:
        return self.applies(situation)


class StartKind(MomentKind):
    name = "start"
    event = "start"


class StopKind(MomentKind):
    name = "stop"
    event = "stop"


class ErrorKind(Kind):
    name = "error"
    event = "error"

    def applies(self, situation: Situation) -> bool:
        return bool(situation.error)

    def required_words(self, value: str) -> list[str]:
        from hardwon.matching.signatures import signature

        return words(" ".join(word for word in signature(value) if word.isascii()))

    def keys(self, situation: Situation) -> set[str]:
        from hardwon.matching.output import plain

        found = set(words(plain(situation.error)))
        if "not found" in situation.error:
            found.add("command")  # which dash leaves out
        return found

    def holds(self, situation: Situation, value: str) -> bool:
        from hardwon.matching.signatures import GAP, anchors, contains, signature

        wanted = signature(value)
        is_there = contains(situation.error_signature, wanted)
        if wanted and not is_there and not (GAP in value and contains(situation.anonymous_signature, wanted)):
            return False
        literal = anchors(value) or ([] if wanted else [fold(value)])
        return all(piece in fold(situation.error) for piece in literal)


class PromptKind(Kind):
    name = "prompt"
    event = "prompt"

    def applies(self, situation: Situation) -> bool:
        return bool(situation.prompt)

    def required_words(self, value: str) -> list[str]:
        return [] if as_regex(value) else [stem(word) for word in words(value)]

    def keys(self, situation: Situation) -> set[str]:
        return situation.prompt_stems

    def holds(self, situation: Situation, value: str) -> bool:
        if as_regex(value):
            from hardwon.matching.patterns import compiled

            return compiled(value).found_in(situation.prompt, situation.clock)
        wanted = self.required_words(value)
        return bool(wanted) and situation.prompt_stems.issuperset(wanted)

    def test(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        if situation.prompt:
            return self.holds(situation, term.value)
        prompt = situation.history.prompt()
        return self.holds(Situation(prompt=prompt), term.value) if prompt else situation.history.meets(term.trigger)


class NamedKind(Kind):
    """A kind whose value is the name of something, or a pattern for one."""

    def names(self, situation: Situation) -> list[str]:
        """List the thing's names in lower case, its own first."""
        raise NotImplementedError

    def applies(self, situation: Situation) -> bool:
        return bool(self.names(situation)[0])

    def keys(self, situation: Situation) -> set[str]:
        return {word for name in self.names(situation) for word in words(f"{name} {name.rpartition('__')[2]}")}

    def holds(self, situation: Situation, value: str) -> bool:
        names = self.names(situation)
        pattern = value.lower().removeprefix("/")
        # Plugins and MCP servers put their own name in front: `tools:deploy`, `mcp__github__create_issue`.
        short_name = names[0].rpartition(":")[2].rpartition("__")[2]
        return bool(names[0]) and (short_name == pattern or any(fnmatchcase(name, pattern) for name in names))


class ToolKind(NamedKind):
    name = "tool"
    event = "action"
    value = "tool"

    def names(self, situation: Situation) -> list[str]:
        return spellings(situation.tool)


class SkillKind(NamedKind):
    name = "skill"
    event = "skill"
    value = "skill"

    def names(self, situation: Situation) -> list[str]:
        return [situation.skill.lower()]


class DiagnosisKind(NamedKind):
    name = "diagnosis"
    event = "diagnosis"

    def names(self, situation: Situation) -> list[str]:
        return [situation.diagnosis.lower()]


def _removed_by(command: "Command") -> list[str]:
    return [path for role, path in command.files if role == "remove"]
