"""E-mail addresses, private hosts and addresses, and git remotes."""

import ipaddress
import os
import re
from collections.abc import Iterator

from hardwon.export.credentials import Span

_EMAIL = re.compile(r"(?<![\w.%+-])[^\W_][\w.%+-]{0,63}(?:@|%40)((?:[^\W_][\w-]*\.)+([^\W\d_]{2,}))(?![^\W_])")
_EXAMPLE_DOMAIN = re.compile(r"(?:.*\.)?(?:example\.(?:com|org|net)|example|invalid)")
_FILE_TYPES = frozenset("png jpg jpeg gif svg webp js ts json css service socket timer patch tgz".split())
_HOST = re.compile(
    r"(?<![A-Za-z0-9.-])\.?((?:[a-z0-9][a-z0-9-]{0,62}\.){1,12}"
    r"(?:(?:internal|local|corp|lan|intranet|intra|localdomain|home\.arpa|ts\.net|svc|consul)"
    r"|(?:internal|corp|intranet|intra|lan)\.[a-z0-9-]{1,63}\.(?:com|net|org|io|dev|cloud|(?:co\.)?(?:uk|jp)|de|fr)))"
    r"(?![a-z0-9(-]|[._][a-z0-9])",
    re.IGNORECASE,
)
# Files, attributes and packages that end as a private host does.
_CODE = re.compile(
    r"(?i)(?:env|settings|config|claude|agents|rc|self|this|cls|threading|storage|options|args|compose)\.\w+"
    r"|.*\.(?:storage|settings)\.local|(?:com|org|java|jdk)\..*"
)
_WELL_KNOWN_HOST = re.compile(r"(?i)\w+\.docker\.internal|(?:svc\.)?cluster\.local|localhost\.localdomain")
# A name with no domain resolves only on a private network. Only its place shows that it is a host.
_BARE_NAME = r"((?:[\w.-]{1,64}@)?[a-z][a-z0-9-]{1,62})"
_BARE_HOSTS = (
    re.compile(rf"\b(?:https?|wss?|ftp|postgres(?:ql)?|mysql|redis|mongodb|amqp)://{_BARE_NAME}(?=:[0-9]|/|[\s`]|$)"),
    re.compile(rf"\b(?:ssh|sftp|mosh)(?: +-\w(?: +\S+)??){{0,6}} +(?=[\w.-]+@){_BARE_NAME}(?![\w@-]|\.\w)"),
    re.compile(rf"(?<![\w./-])(?=[\w.-]{{1,64}}@){_BARE_NAME}(?=:[/~])"),
)
_STAND_IN_HOST = re.compile(
    r"(?:(?:my|your|remote)-?)?(?:localhost|host|hostname|server|remote|example|test|testserver|app|api|web|db|backend"
    r"|frontend|postgres|mysql|redis|mongo)"
)
_IPV4 = re.compile(r"(?:(?<![A-Za-z0-9.])|(?<=\\[nt]))(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?![0-9]|\.[0-9])")
_IPV6 = re.compile(r"(?<![0-9a-z])f[cde][0-9a-f]{2}:[0-9a-f:]{1,40}(?![0-9a-z])", re.IGNORECASE)
_PRIVATE_NETWORKS = tuple(
    map(ipaddress.ip_network, "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 fc00::/7 fe80::/9".split())
)
_SSH_REMOTE = re.compile(
    r"(?<![\w.+-])(?:(?:git\+ssh|ssh|git)://(?:[\w.-]+@)?[\w.-]+(?::[0-9]+)?/|git@[\w.-]+:)[\w~/.-]*\w"
    r"|(?<![\w.+-])[\w.-]{1,64}@[\w.-]+:(?:[\w~/.-]+\.git\b|[A-Za-z][\w.-]*/[\w/.-]*\w)"
)


def find_emails(text: str) -> Iterator[Span]:
    for match in _EMAIL.finditer(text):
        in_url = re.search(r"://[^\s/\"'<>()]*$", text[max(match.start() - 200, 0) : match.start()])
        harmless = match[0].startswith("git@") or _EXAMPLE_DOMAIN.fullmatch(match[1].lower()) or match[2] in _FILE_TYPES
        if not in_url and not harmless:
            yield match.span()


def find_hosts(text: str) -> Iterator[Span]:
    for match in _HOST.finditer(text):
        before = text[max(match.start() - 2, 0) : match.start()]
        is_dotfile = match[0].startswith(".") and not before.endswith("*")
        is_addressed = before.endswith(("//", "@"))
        if not _WELL_KNOWN_HOST.fullmatch(match[1]) and (is_addressed or not (is_dotfile or _CODE.fullmatch(match[1]))):
            yield match.span(1)
    for pattern in _BARE_HOSTS:
        for match in pattern.finditer(text):
            if not _STAND_IN_HOST.fullmatch(match[1].rpartition("@")[2]):
                yield match.span(1)


def find_addresses(text: str) -> Iterator[Span]:
    for pattern in (_IPV4, _IPV6):
        for match in pattern.finditer(text):
            value = match[0] if match[0].endswith("::") else match[0].rstrip(":")
            try:
                address = ipaddress.ip_address(value)
            except ValueError:
                continue
            # The first address of a range names the range, as in `10.0.0.0/8`, and nobody's machine.
            if any(address in network and address != network[0] for network in _PRIVATE_NETWORKS):
                yield match.start(), match.start() + len(value)


def find_ssh_remotes(text: str) -> Iterator[Span]:
    return (match.span() for match in _SSH_REMOTE.finditer(text))


def own_remotes(git_dir: str) -> list[re.Pattern[str]]:
    """A pattern for each remote in the repository's configuration, which matches its ssh and https forms alike."""
    try:
        with open(os.path.join(git_dir, "config"), encoding="utf-8", errors="replace") as file:
            config = file.read() if git_dir else ""
    except OSError:
        return []
    patterns = []
    for url in re.findall(r'(?im)^\s*(?:push)?url\s*=\s*"?([^\s"]+)', config):
        if parts := re.fullmatch(r"(?:[\w+]+://)?(?:[^/]*@)?(\w[\w.-]+)(?::[0-9]+(?=/))?[:/]+(.+?)(?:\.git)?/?", url):
            host, path = map(re.escape, parts.groups())
            # `org/repo` also stands alone, in `gh -R org/repo` and in the URLs of raw files.
            place = rf"(?:(?:[a-z+]{{1,9}}://)?(?:[\w.-]{{1,64}}@)?{host}(?::[0-9]+)?[:/]+)"
            if "/" in path:
                place += "?"
            patterns.append(re.compile(rf"(?<![\w-]){place}{path}(?:\.git)?(?![\w-])", re.IGNORECASE))
    return patterns
