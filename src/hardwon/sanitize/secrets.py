"""Find secrets in text and take them out.

Compiling a regex costs a hook more than running it, so every rule has hints: substrings without which it cannot
match. Ordinary text has none of them, and neither compiles a pattern nor imports the modules behind them.
"""

import re
from collections.abc import Iterator

from hardwon.sanitize import LABEL_HINTS, Finding
from hardwon.text.words import holds_any

REDACTED = "[REDACTED]"

_SYNTAX_HINTS = ("@", " -", '"-', "bearer", "basic", "authorization", "cookie", "private key", "hook", "identified")
_STDIN_HINTS = ("echo ", "printf ", "yes ")
_LOGIN_HINTS = (
    "cred", "login", "log in", "log-in", "logon", "log on", "logged in", "signin", "sign in", "sign-in", "signed in",
    "auth ", "auth:", "auth=", "authenticate", "account", "/pass", "/ pass", ":pass", "/pw",
)  # fmt: skip
_SHORTEST_TOKEN = 16
_ESCAPE = r'\\(?:u[0-9a-fA-F]{4}|[nrt"\\/])'
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_DEEPEST_ESCAPING = 3
_MOST_PASSES = 8


def redact(text: str) -> str:
    """`text` with each secret replaced by `[REDACTED]`. Redacting the result changes nothing."""
    # Taking one secret out can bring a label next to another, so go on until nothing is left.
    for _ in range(_MOST_PASSES):
        findings = find_secrets(text)
        if not findings:
            break
        pieces: list[str] = []
        position = 0
        for start, end, _rule in findings:
            pieces += text[position:start], REDACTED
            position = end
        text = "".join(pieces) + text[position:]
    return text


def find_secrets(text: str) -> list[Finding]:
    """The secrets in `text`, in order. Overlapping ones are joined under the name of the first."""
    findings: list[Finding] = []
    if not (found := list(_find_through_escapes(text, _DEEPEST_ESCAPING) if "\\" in text else _find(text))):
        return findings
    for start, end, rule in sorted(found, key=lambda each: each[0]):
        if findings and start <= findings[-1][1]:
            first, last, rule = findings.pop()
            start, end = first, max(last, end)
        findings.append((start, end, rule))
    return [each for each in findings if text[each[0] : each[1]] != REDACTED]


def _find_through_escapes(text: str, depth: int) -> Iterator[Finding]:
    """Search JSON-dumped text as it reads when loaded, so that `\\n` ends a value and `\\"` stays whole."""
    if not depth or "\\" not in text:
        yield from _find(text)
        return
    pieces: list[str] = []
    offsets: list[int] = []
    position = 0
    for match in re.finditer(_ESCAPE, text):
        code = match[0][1:]
        pieces += text[position : match.start()], chr(int(code[1:], 16)) if code[1:] else _ESCAPED.get(code, code)
        offsets += range(position, match.start() + 1)
        position = match.end()
    offsets += range(position, len(text) + 1)
    for start, end, rule in _find_through_escapes("".join(pieces) + text[position:], depth - 1 if pieces else 0):
        yield offsets[start], offsets[end], rule


def _find(text: str) -> Iterator[Finding]:
    lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer, which would shift offsets
    has_long_word = max(map(len, text.split()), default=0) >= _SHORTEST_TOKEN
    if has_long_word:
        from hardwon.sanitize.vendors import find_vendor_tokens

        yield from find_vendor_tokens(text)
    if holds_any(lowered, _SYNTAX_HINTS):
        from hardwon.sanitize.syntax import find_by_syntax

        yield from find_by_syntax(text, lowered)
    if "<<<" in text or ("|" in text and holds_any(lowered, _STDIN_HINTS)):
        from hardwon.sanitize.stdin import find_in_stdin

        yield from find_in_stdin(text, lowered)
    if (":" in text or "/" in text) and holds_any(lowered, _LOGIN_HINTS):
        from hardwon.sanitize.logins import find_logins

        yield from find_logins(text)
    if holds_any(lowered, LABEL_HINTS):
        from hardwon.sanitize.labels import find_labelled

        yield from find_labelled(text, lowered)
    if has_long_word:
        from hardwon.sanitize.randomness import find_random_strings

        yield from find_random_strings(text, lowered)
