"""Whether a parsed command is the one that a `command:` trigger names."""

import posixpath
from fnmatch import fnmatchcase
from itertools import pairwise

from hardwon.matching.old_shell import Command

# Other spellings of one thing, by program.
_ALIASES = {
    "npm": {"i": "install", "add": "install", "t": "test", "--global": "-g", "--save-dev": "-D"},
    "pnpm": {"i": "install"},
    "git": {"--force": "-f", "--all": "-a", "--message": "-m", "-A": "-a", "--no-verify": "-n"},
    "rm": {"--force": "-f", "--recursive": "-r", "-R": "-r"},
    "pip": {"--upgrade": "-U", "--requirement": "-r", "--editable": "-e"},
}
ALIAS_WORDS = {word: meaning for table in _ALIASES.values() for word, meaning in table.items() if word.isalpha()}
ALIAS_WORDS["pip3"] = "pip"
# Options before a subcommand that take no value, so that the next word is the subcommand.
_SWITCHES = frozenset("-s -q -v -g -y -r --silent --quiet --verbose --global --yes --no-pager --recursive".split())
# Their first operand is no subcommand, so the trigger's may stand anywhere: `make clean deploy`.
_NO_SUBCOMMANDS = frozenset({"make", "rm", "mv", "cp", "cat", "chmod", "chown", "kill", "pkill", "gradle", "mvn"})
# Their long options have one dash, so `-name` is not `-n -a -m -e`.
_ONE_DASH_OPTIONS = frozenset({"find", "java", "go", "terraform", "gcc", "clang", "ffmpeg", "xcodebuild", "openssl"})


def runs(command: Command, wanted: Command) -> bool:
    """The same program, with at least the wanted subcommands, operands and flags.

    Launchers are not seen through: a lesson that says "`uv run pytest`, not `pytest`" must leave the first alone.
    """
    if "--dry-run" in command.words and "--dry-run" not in wanted.words:
        return False
    if not set(wanted.variables) <= set(command.variables):
        return False
    if wanted.wrappers and wanted.wrappers[0] not in command.wrappers:
        return False
    if not _same_program(command, wanted):
        return bool(command.wrappers) and runs(Command((*command.wrappers, *command.words)), wanted)
    return _flags(wanted) <= _flags(command) and _has_operands(_short_form(command), _short_form(wanted))


def _short_form(command: Command) -> Command:
    is_long = command.program in ("npm", "pnpm", "yarn") and command.words[1:3] in (("run", "test"), ("run", "start"))
    return command._replace(words=command.words[:1] + command.words[2:]) if is_long else command


def _same_program(command: Command, wanted: Command) -> bool:
    name, wanted_name = (each.words[0].removeprefix("./").replace("pip3", "pip") for each in (command, wanted))
    if name.startswith("/") and "venv/" not in name and name.endswith("/" + wanted_name):
        return True
    return _fits(name, wanted_name)


def _fits(word: str, pattern: str) -> bool:
    word, pattern = (posixpath.normpath(each) if "/" in each else each for each in (word, pattern))
    return word == pattern or ("*" in pattern and fnmatchcase(word, pattern))


def _flags(command: Command) -> set[str]:
    flags = set()
    messages = [word for flag, word in pairwise(command.words) if flag in ("-m", "--message")]
    for flag in (flag for flag in command.flags if flag not in messages or command.flags.count(flag) > 1):
        if flag.startswith("+"):
            flags.add("-f" if command.program == "git" else flag)  # `git push origin +main` forces
        elif flag[1:].isalpha() and command.program not in _ONE_DASH_OPTIONS:
            flags |= {"-" + letter for letter in flag[1:]}
        else:
            flags |= {flag, flag.partition("=")[0], flag.partition(".")[0]}
    aliases = _ALIASES.get(command.program, {})
    return {aliases.get(flag, flag) for flag in flags}


def _has_operands(command: Command, wanted: Command) -> bool:
    aliases = _ALIASES.get(command.program, {})
    missing = [aliases.get(word, word) for word in wanted.operands]
    anywhere = command.program in _NO_SUBCOMMANDS or not (missing and missing[0].replace("-", "").isalpha())
    after_flag = False
    for word in command.words[1:]:
        if not missing:
            break
        value = word.partition("=")[2] if word.startswith("-") else aliases.get(word, word)
        if value and _fits(value, missing[0]):
            missing.pop(0)
            anywhere = True
        elif not (anywhere or after_flag or word.startswith(("-", "+"))):
            return False  # another subcommand; a word after a flag may be its value, as in `git -C x push`
        after_flag = word.startswith("-") and "=" not in word and word not in _SWITCHES
    return not missing
