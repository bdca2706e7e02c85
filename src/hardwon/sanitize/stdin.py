"""Secrets fed to a command that reads one from its input: `echo … | sudo -S`, `docker login --password-stdin <<< …`."""

import re
from collections.abc import Iterator

from hardwon.sanitize import Finding
from hardwon.sanitize.values import is_stand_in, value_span

_READER_HINTS = ("stdin", "sudo", "passw", "-fd", "--with-", "secret", "kinit", "cryptsetup", "vault")
_READER = (
    r"--(?:password|passphrase|token)-stdin|--passphrase-fd[ =]0|--with-(?:token|api-key)|-pass(?:in|out)? stdin"
    r"|\bsudo(?: -[ugp] \S+| -[a-zA-Z]+){0,4} (?:-[a-zA-Z]{0,3}S|--stdin)"  # and not `sudo pacman -S`
    r"|\bsecrets? (?:set|put|create|versions add)\b|\bvault login\b"
    r"|^\s*(?:sudo )?(?:(?:ch|smb|ht)?passwd|kinit|cryptsetup)\b"
)
_WORD = r"""(?:"((?:[^"\\\n]|\\.){1,512})"|\$?'([^'\n]{1,512})'|([^\s"'`|]{1,512}))"""
_COMMAND = r"(?:[^\n|;&<]|(?<=\\)\n){1,300}"
_PIPED = (
    rf"""\b(?:echo(?: -[neE]{{1,2}}){{0,2}}|printf(?: ["']?%s\s?["']?)?|yes) {_WORD}"""
    rf"[\s\\]{{0,20}}\|(?=({_COMMAND}))"
)
_HERE_STRING = rf"<<< ?{_WORD}"


def find_in_stdin(text: str, lowered: str) -> Iterator[Finding]:
    if not any(hint in lowered for hint in _READER_HINTS):
        return
    for start, end, command in _inputs(text):
        if re.search(_READER, command):
            if "chpasswd" in command:  # reads `user:password`
                start += text[start:end].find(":") + 1
            if end - start > 2 and not is_stand_in(text[start:end].partition("\n")[0]):
                yield start, end, "stdin"


def _inputs(text: str) -> Iterator[tuple[int, int, str]]:
    """Where each literal input starts and ends, and the command that gets it."""
    if "|" in text:
        for match in re.finditer(_PIPED, text):
            start, end = max(match.span(group) for group in (1, 2, 3))  # the others' spans are (-1, -1)
            yield start, end, match[4]
    if "<<<" in text:
        for match in re.finditer(_HERE_STRING, text):
            start, end = value_span(match)
            before = text[max(match.start() - 300, 0) : match.start()]
            yield start, end, re.split(r"[\n|;&]", before)[-1]
