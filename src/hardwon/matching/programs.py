"""What a parsed command is for: looking, editing, installing or testing."""

import re

from hardwon.matching.old_shell import Command
from hardwon.matching.outputs import GIT_VIEWERS, VIEWERS

_EDITORS = frozenset({"tee", "patch", "mv", "rm", "ed", "truncate", "apply_patch"})
_GIT_EDITORS = frozenset({"apply", "checkout", "restore", "reset", "stash", "revert", "mv", "rm"})
_NEUTRAL = frozenset({"cd", "pushd", "popd", "set", "exit", "wait", "false", ":", "[", "pgrep", "lsof", "id"})
_TEST_RUNNERS = frozenset(
    "pytest py.test unittest nose nosetests nose2 tox nox jest vitest mocha rspec phpunit ctest trial".split()
)
_INSTALLERS = frozenset(
    "pip pip3 uv poetry conda mamba pipenv npm pnpm yarn bun apt apt-get brew dnf apk gem bundle cargo go".split()
)


def is_python(command: Command) -> bool:
    return re.fullmatch(r"python[\d.]*|py", command.program) is not None


def edits(command: Command) -> bool:
    if command.program == "git":
        return bool(_GIT_EDITORS.intersection(command.operands[:1]))
    in_place = command.program in ("sed", "perl") and any(flag.startswith(("-i", "-pi")) for flag in command.flags)
    return in_place or command.program in _EDITORS or (command.program in VIEWERS and bool(command.writes))


def files_changed(command: Command) -> list[str]:
    if command.program in ("cp", "ln", "install", "rsync"):
        return [*command.operands[-1:], *command.writes]
    makes = command.program in ("touch", "mkdir", "chmod", "vi", "vim", "nano") or {"--fix", "--write"} & set(
        command.flags
    )
    return [*(command.operands if makes or edits(command._replace(writes=())) else ()), *command.writes]


def views(command: Command) -> bool:
    """It changes nothing, and proves nothing by succeeding."""
    if command.program == "git" and GIT_VIEWERS.intersection(command.operands[:1]):
        return True
    if {"--version", "--help", "-h", "-V", "--collect-only", "--dry-run"}.intersection(command.flags):
        return True
    if command.program in _INSTALLERS and {"list", "show", "freeze", "ls"}.intersection(command.operands[:1]):
        return True
    return command.program in _NEUTRAL or (command.program in VIEWERS and not edits(command))


def installs(command: Command) -> bool:
    words = command.words[2:] if is_python(command) and command.words[1:2] == ("-m",) else command.words
    verbs = {"install", "add", "sync", "ci", "i", "get", "require"}
    return bool(words) and words[0].rpartition("/")[2] in _INSTALLERS and bool(verbs.intersection(words[1:3]))


def test_runner(command: Command) -> tuple[str, ...]:
    """The words that start a test run, such as `python -m pytest` or `npm test`. Empty for any other command."""
    if views(command) or edits(command) or installs(command):
        return ()
    for position, word in enumerate(command.words[:4]):
        name = word.rpartition("/")[2]
        is_script = position < 1 + is_python(command) and re.fullmatch(r"(run[_-]?)?tests?(\.\w+)?", name)
        if name in _TEST_RUNNERS or is_script or (position and word in ("test", "test:unit") and _has_tasks(command)):
            return command.words[: position + 1]
    return ()


def _has_tasks(command: Command) -> bool:
    return command.program in _INSTALLERS | {"make", "just", "mvn", "gradle", "./gradlew", "dotnet", "mix"} or any(
        word.endswith(("manage.py", "setup.py", "django-admin")) for word in command.words[:2]
    )
