"""Changes that make an error go away by switching off what raised it, or by destroying something.

They work, so they would verify as recoveries. Whether one is right is for a person to decide each time.
"""

from hardwon.matching.shell.reader import parse

_OPTION_STEMS = (
    *("force", "skip", "no-verify", "no_verify", "insecure", "unsafe", "ignore", "disable", "allow", "deselect"),
    *("break-system", "trusted-host", "no-check", "no-gpg", "no-sandbox", "privileged", "admin", "hard", "snapshot"),
    *("unauthorized", "awarnings", "cap-lints", "passwithnotests", "husky", "sslverify", "verify=", "strict"),
)
_WORDS = frozenset(
    "sudo doas kill killall pkill fuser prune reset clean drop dropdb flush flushall purge destroy truncate 777 "
    "strict-ssl http.sslverify setenforce".split()
)
_STRICTNESS = ("warnings", "werror", "strict", "frozen", "locked", "--check")


def bypasses(failed: str, later: str) -> bool:
    """Whether the later line gets round a safeguard, or destroys something, where the failed one did not."""
    before, after = _words(failed), _words(later)
    if any(_is_bypass(word) for word in after if word not in before):
        return True
    if _relaxes_tests(later) and not _relaxes_tests(failed):
        return True
    same_program = before[:1] == after[:1]
    return same_program and any(sign in word for word in set(before) - set(after) for sign in _STRICTNESS)


def _relaxes_tests(line: str) -> bool:
    """Whether it runs only some tests (`-k`), or accepts whatever they now give (`-u`)."""
    commands = (command for typed in parse(line) for command in typed.with_launched())
    return any(command.purpose == "test" and command.arguments.has("-k", "-u") for command in commands)


def _words(line: str) -> list[str]:
    """List a line's words in lower case, with each option in its usual spelling too: `--force` for `-f`."""
    found: list[str] = []
    for typed in parse(line):
        for command in (*typed.with_launched(), *typed.wrappers):
            found += (*command.words, *command.variables, *(option.name for option in command.arguments.options))
    return [piece for word in found for piece in word.lower().split()]


def _is_bypass(word: str) -> bool:
    is_setting = word.startswith("-") or "=" in word
    return word in _WORDS or (is_setting and any(stem in word for stem in _OPTION_STEMS))
