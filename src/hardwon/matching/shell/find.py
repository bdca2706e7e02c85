"""`find`, whose arguments are a language of their own."""

import posixpath
from itertools import islice, product, takewhile

from hardwon.matching.shell.command import SOME_FILE

_MAX_FOUND = 200
_RUNNING = ("-exec", "-execdir", "-ok", "-okdir")


def starting_points(words: tuple[str, ...]) -> list[str]:
    given = [word for word in words[1:] if word not in ("-L", "-H", "-P")]
    return list(takewhile(lambda word: not word.startswith(("-", "(", "!")), given)) or ["."]


def found_files(words: tuple[str, ...]) -> list[str]:
    """Describe what it finds, as paths that may hold wildcards."""
    tests = list(takewhile(lambda word: word not in _RUNNING, words))
    names, paths = [], []
    for position, test in enumerate(tests[:-1]):
        value = tests[position + 1]
        if tests[position - 1] in ("!", "-not") or "-prune" in tests[position + 2 : position + 3]:
            continue
        if test in ("-name", "-iname"):
            names.append(value)
        elif test in ("-path", "-ipath", "-wholename"):
            paths.append(value.removeprefix("*/").rstrip("*"))
    pairs = product(paths or starting_points(words), names or [SOME_FILE])
    return [posixpath.join(place, name) for place, name in islice(pairs, _MAX_FOUND)]


def commands_run(words: tuple[str, ...]) -> list[list[str]]:
    """List its `-exec` commands, with what it finds in place of `{}`."""
    found = found_files(words)
    commands = []
    for position, word in enumerate(words):
        if word in _RUNNING:
            given = takewhile(lambda each: each not in (";", "+"), words[position + 1 :])
            commands.append([path for each in given for path in (found if each == "{}" else [each])])
    return commands
