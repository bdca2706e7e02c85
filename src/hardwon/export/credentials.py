"""Credentials, by hardwon's own rules and by those of detect-secrets.

Only the plugins' patterns are used, so nothing is ever verified over the network. The entropy plugins are left out:
they flag plain English, and `find_secrets` has its own test for random strings.
"""

import re
from collections.abc import Iterator
from functools import cache

from hardwon.sanitize.secrets import find_secrets
from hardwon.sanitize.values import is_stand_in, looks_generated

Span = tuple[int, int]

# Some of the plugins' patterns take quadratic time, so a long line is read in overlapping pieces.
_PIECE = 600
_OVERLAP = 200
# These also match words and references, such as `APACHECONFIG` and `$PASSWORD`.
_LOOSE_PLUGINS = ("ArtifactoryDetector", "BasicAuthDetector", "JwtTokenDetector", "KeywordDetector")
_REST_OF_TOKEN = re.compile(r"[\w-]*(?:\.[\w-]{16,})*", re.ASCII)
_REST_OF_KEY = re.compile(
    r"-*(?:\s+(?:[A-Za-z0-9+/=]{16,}|[A-Z][\w-]+: [^\r\n]*))*(?:\s+(?:[A-Za-z0-9+/=]+\s+)?-----END[ A-Z]*-----)?"
)


def find_credentials(text: str) -> Iterator[Span]:
    yield from ((start, end) for start, end, _rule in find_secrets(text))
    for line in re.finditer(r"[^\r\n]{8,}", text):
        for offset in range(line.start(), max(line.end() - _OVERLAP, line.start() + 1), _PIECE - _OVERLAP):
            yield from _find_in_piece(text, offset, text[offset : min(offset + _PIECE, line.end())])


def _find_in_piece(text: str, offset: int, piece: str) -> Iterator[Span]:
    for plugin, pattern in _patterns():
        for match in pattern.finditer(piece):
            if plugin == "PrivateKeyDetector":  # it matches the first line alone, and the key is what follows
                rest = _REST_OF_KEY.match(text, offset + match.end())
                if rest and rest[0].strip("-"):
                    yield offset + len(piece[: match.start()].rstrip("-")), rest.end()
            elif (value := _value(plugin, match)) and _is_real(plugin, value):
                start = offset + piece.index(value, match.start())
                rest = _REST_OF_TOKEN.match(text, start + len(value))  # tokens outgrow the lengths that rules know
                yield start, rest.end() if rest else start + len(value)


def _value(plugin: str, match: re.Match[str]) -> str:
    """The secret in a plugin's match. A plugin uses a group either for the secret or for a choice of prefixes."""
    groups = [group for group in match.groups() if group]
    if plugin == "KeywordDetector":
        quoted = re.search(r"""["'`]([^\s"'`]+)["'`];?$""", match[0])
        return quoted[1] if quoted and quoted[1] in groups else ""
    longest = max(groups, key=len, default="")
    value = longest if len(longest) >= 16 or plugin == "BasicAuthDetector" else match[0].strip(' \t=:"')
    words = value.split()
    return words[0] if words else ""


def _is_real(plugin: str, value: str) -> bool:
    if plugin in _LOOSE_PLUGINS:
        return not is_stand_in(value) and looks_generated(value)
    return "xxxxxxxx" not in value.lower()


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.keyword import QUOTES_REQUIRED_DENYLIST_REGEX_TO_GROUP

    plugins: dict[str, type] = get_mapping_from_secret_type_to_class()
    return [
        (plugin.__name__, pattern)
        for plugin in plugins.values()
        if plugin.__name__ != "IPPublicDetector"  # a public address is no credential
        for pattern in getattr(plugin, "denylist", ())
    ] + [("KeywordDetector", pattern) for pattern in QUOTES_REQUIRED_DENYLIST_REGEX_TO_GROUP]
