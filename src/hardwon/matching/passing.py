"""Whether a command has passed since the last edit. hardwon only watches for it, and never runs it."""

import posixpath
from collections.abc import Callable, Sequence
from functools import lru_cache

from hardwon.matching.history import Deed
from hardwon.matching.shell.command import Command
from hardwon.matching.shell.reader import parse, parse_trigger
from hardwon.matching.shell.search import runs_of_check
from hardwon.matching.situation import Situation
from hardwon.matching.trail import command_deed, file_deeds
from hardwon.text.words import code_span

_MAX_COMMANDS = 300  # different ones, counting back
_MAX_SCRIPTS = 50


def has_passed(check: str, trail: Sequence[Deed], situation: Situation, matters: Callable[[str], bool]) -> bool:
    """Whether each command of the check passed when it last ran, and no file that `matters` has been written since."""
    return shortfall(check, trail, situation, matters) == ""


def shortfall(check: str, trail: Sequence[Deed], situation: Situation, matters: Callable[[str], bool]) -> str | None:
    """Say why the check does not stand passed. Empty if it does, and None if a recording does not show."""
    waiting = set(_parts(check))
    unproven: set[int] = set()
    touched: set[str] = set()
    written: set[str] = set()
    seen: set[tuple[str, str]] = set()  # only a command's last run counts
    for what, subject, folder in reversed(trail):
        if what == "hidden" and not written:
            return None
        if what in ("wrote", "brought") and subject not in touched:
            touched.add(subject)
            if matters(subject):
                written.add(subject)
        if what in ("ended", "started") and not written and len(seen) < _MAX_SCRIPTS:
            unproven |= _parts_run(check, subject, folder)
        if what not in ("passed", "failed") or (subject, folder) in seen or len(seen) >= _MAX_COMMANDS:
            continue
        seen.add((subject, folder))
        ran = waiting & _parts_run(check, subject, folder)
        if ran and what == "failed":
            return f"{_named(check, ran)} failed when it last ran"
        if what == "passed" and ran != waiting and folder and len(seen) <= _MAX_SCRIPTS:
            ran |= _parts_scripted(check, subject, folder, situation)
        if not waiting - ran:
            if not written or situation.history.are_ignored(written):
                return ""
            break
        waiting -= ran
    is_coding = bool(written or situation.command or situation.path or " " in check)
    return f"{_named(check, waiting)} {_not_yet(is_coding, has_run=waiting <= unproven)}"


def _not_yet(is_coding: bool, has_run: bool) -> str:
    if not is_coding:  # no shell and no file is in sight
        return "has not succeeded yet"
    if has_run:
        return "ran, but counts only in the foreground, with its status or summary in view"
    return "has not passed since the last edit"


def _named(check: str, parts: set[int]) -> str:
    commands = parse_trigger(check)
    is_whole = parts == set(_parts(check))
    return code_span(check if is_whole else " && ".join(commands[number].source for number in sorted(parts)))


def is_running(check: str, trail: Sequence[Deed]) -> bool:
    """Whether some part of the check was left running in the background, and nothing has been written since."""
    for what, subject, folder in reversed(trail[-_MAX_COMMANDS:]):
        if what == "wrote":
            break
        if what in ("started", "failed") and _parts_run(check, subject, folder):
            return what == "started"
    return False


def before(command: Command, situation: Situation) -> list[Deed]:
    """List what the line will have done by the time that this command runs: in `make test && git commit`, a pass."""
    deeds = []
    for earlier in situation.commands:
        if earlier.bit >= command.bit or command in earlier.with_launched(guesses=True):
            break
        deeds += file_deeds(earlier, situation)
        if command.runs_only_after(earlier) and not situation.is_elsewhere(earlier):
            deeds.append(command_deed("passed", earlier, situation))
    return deeds


def run_first_by(command: Command, situation: Situation) -> list[Deed]:
    """List what must pass for the command itself to succeed, as a commit's hooks must."""
    folder = _folder(situation, situation.relative(command.folder))
    return [command_deed("passed", each, situation) for each in _scripted([command], folder)]


@lru_cache(maxsize=500)
def _parts(check: str) -> dict[int, str]:
    """Number the check's commands, each with the folder that it must run in. `cd web && npm test` has one."""
    commands = parse_trigger(check)
    working = [(number, each) for number, each in enumerate(commands) if each.program != "cd"]
    names_folders = len(working) < len(commands)
    return {n: each.folder if names_folders and each.folder[:1] not in "/~$." else "" for n, each in working}


@lru_cache(maxsize=20_000)
def _parts_run(check: str, line: str, folder: str) -> frozenset[int]:
    return _parts_among(check, parse(line), folder)


def _parts_scripted(check: str, line: str, folder: str, situation: Situation) -> frozenset[int]:
    known = situation.history.scripted
    if (line, folder) not in known:
        known[line, folder] = _scripted(parse(line), _folder(situation, folder))
    return _parts_among(check, known[line, folder], folder) if known[line, folder] else frozenset()


def _parts_among(check: str, commands: Sequence[Command], folder: str) -> frozenset[int]:
    runs = runs_of_check(commands, check)

    def runs_in(command: Command, wanted: str) -> bool:
        return not wanted or f"/{wanted}/" in f"/{posixpath.normpath(posixpath.join(folder, command.folder))}/"

    return frozenset(n for n, wanted in _parts(check).items() if any(runs_in(each, wanted) for each in runs[n]))


def _folder(situation: Situation, folder: str) -> str:
    """Give the folder in full, or nothing where its scripts cannot be read."""
    root = situation.history.scripts_root if situation.is_past else situation.root
    return posixpath.join(root, folder) if root else ""


def _scripted(commands: Sequence[Command], folder: str) -> list[Command]:
    working = [command for command in commands if command.effect != "look"]
    if not folder or not working:
        return []
    from hardwon.matching.scripts import commands_run_by

    return [inner for command in working for inner in commands_run_by(command, folder)]
