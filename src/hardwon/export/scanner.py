"""Every rule together: what in a text must not leave the project."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from hardwon.core.project import Project
from hardwon.core.settings import Settings
from hardwon.export import network
from hardwon.export.credentials import Span, find_credentials
from hardwon.export.paths import find_paths
from hardwon.sanitize.values import looks_generated

Kind = Literal["secret", "remote", "path", "email", "host", "address", "name"]

# The second spelling is for a skill's name, which can have neither capitals nor underscores.
PLACEHOLDER = re.compile(
    r"(?:REDACTED_(?:SECRET|REMOTE|PATH|EMAIL|HOST|ADDRESS|NAME)_"
    r"|redacted-(?:secret|remote|path|email|host|address|name)-)[0-9]{1,6}(?![0-9])"
)
_SHORT_NAME = 3


class Hit(NamedTuple):
    start: int
    end: int
    kind: Kind


class Scanner:
    def __init__(self, project: Project, settings: Settings) -> None:
        self._root = project.root
        self._remotes = network.own_remotes(project.git_dir)
        self._names = [_name_pattern(name) for name in settings.internal_names if name.strip()]
        self._secrets: set[str] = set()

    def learn(self, texts: Iterable[str]) -> None:
        """Note the secrets that a label gives away, so that they are also found where they stand without one."""
        for text in texts:
            values = (text[start:end] for start, end in _credentials(text))
            self._secrets.update(value for value in values if looks_generated(value))

    def scan(self, text: str) -> list[Hit]:
        """Find everything private in the text, in order.

        Hits that overlap become one: a secret if any of them is, else of the widest one's kind.
        """
        hits: list[Hit] = []
        for hit in sorted(self._find(text), key=lambda hit: (hit.start, -hit.end)):
            if hits and hit.start < hits[-1].end:
                last = hits.pop()
                leading = max(last, hit, key=lambda each: (each.kind == "secret", each.end - each.start))
                hit = Hit(last.start, max(last.end, hit.end), leading.kind)
            hits.append(hit)
        return hits

    def own_remote(self, value: str) -> str:
        """The same text for every form of one of the project's own remotes, and empty for any other value."""
        return next((remote.pattern for remote in self._remotes if remote.fullmatch(value)), "")

    def _find(self, text: str) -> Iterator[Hit]:
        masked = _masked(text)
        known = (re.finditer(re.escape(secret), masked) for secret in self._secrets if secret in masked)
        rules: list[tuple[Kind, Iterable[Span]]] = [
            ("secret", _credentials(text)),
            ("secret", (match.span() for matches in known for match in matches)),
            ("remote", (match.span() for remote in self._remotes for match in remote.finditer(masked))),
            ("remote", network.find_ssh_remotes(text)),
            ("path", find_paths(text, self._root)),
            ("email", network.find_emails(text)),
            ("host", network.find_hosts(text)),
            ("address", network.find_addresses(text)),
            ("name", (match.span() for name in self._names for match in name.finditer(masked))),
        ]
        return (Hit(start, end, kind) for kind, spans in rules for start, end in spans)


def _masked(text: str) -> str:
    """Blank out the placeholders, keeping every offset, so that no rule finds them again."""
    return PLACEHOLDER.sub(lambda match: "*" * len(match[0]), text)


def _credentials(text: str) -> Iterator[Span]:
    masked = _masked(text).replace("&lt;", "<***")  # a lessons file spells `<your-key>` that way
    return ((start, end) for start, end in find_credentials(masked) if masked[start:end].strip("*_"))


def _name_pattern(name: str) -> re.Pattern[str]:
    """A pattern for every spelling of a name: `Blue Falcon`, `blue-falcon`, `BLUE_FALCON` and `getBlueFalcon`."""
    words = re.split(r"[\s_-]+|(?<=[a-z])(?=[A-Z])", name.strip())
    body = r"(?:[\s_.+-]{0,8}|%20)".join(re.escape(word) for word in words if word) or re.escape(name)
    if len(name) <= _SHORT_NAME and name.isascii():  # inside any word, `ion` would take half the language with it
        return re.compile(rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{body})(?:(?![A-Za-z])|(?=[A-Z][a-z]))")
    return re.compile(body, re.IGNORECASE)
