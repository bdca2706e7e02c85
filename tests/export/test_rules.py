"""Each rule, with what it must take and what it must leave. Fake secrets are drawn at run time."""

import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import git

from hardwon.core.project import Project
from hardwon.core.settings import Settings
from hardwon.export.ledger import Ledger
from hardwon.export.placeholders import Scrubber
from hardwon.export.scanner import Scanner

PROJECT = Project("/code/team/shop", "")
NAMES = Settings(internal_names=("Acme", "Blue Falcon", "ion", "name"))


def draw(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def found(text, project=PROJECT, settings=NAMES):
    return [(kind, text[start:end]) for start, end, kind in Scanner(project, settings).scan(text)]


PRIVATE = {
    "secret": [
        "ghp_" + draw(36),
        "AC" + draw(32, "0123456789abcdef"),  # only detect-secrets knows this one
        "https://hooks.slack.com/" + "services/TVXVHBVWB/BAWAEWYWO/" + draw(24, string.ascii_letters),
        f"M{draw(25)}.{draw(6)}.{draw(38)}",
        "-----BEGIN RSA PRIVATE" + f" KEY-----\n{draw(64)}\n-----END RSA PRIVATE KEY-----",
    ],
    "path": [
        "/home/dana", "/Users/dana/src/app.py", "/Users/Dana Roe/notes.md", "/root/.ssh/config", "/srv/billing",
        "/opt/billing/bin/run", "/mnt/c/Users/dana", "/var/folders/x1/T/build", "/etc/billing/db.conf", "/home/дана/x",
        "/tank/team/billing/main.py", "~/clients/bank", "~dana/notes", r"C:\Users\dana\app", r"C:\Users\Dana Roe\app",
        r"C:\\Users\\dana\\app", "D:/work/billing", r"\\files01\share\plans", "-Users-dana-src-shop", r"D:\tools\x",
        r"/Users/dana/My\ notes/x", "/usr/bin/../../home/dana",
    ],
    "email": ["dana@bank.com", "dana.roe+ci@mail.bank.co.uk", "дана@почта.рф", "deploy@db.internal", "dana%40bank.com"],
    "host": [
        "db.internal", "Build-01.eu.CORP", "printer.local", "nas.lan", "router.home.arpa", "jira.corp.bank.com",
        "api.prod.svc.cluster.local", "laptop.tail1234.ts.net",
    ],
    "address": ["10.1.2.3", "172.31.0.9", "192.168.1.20", "100.100.1.2", "fd12:3456:789a::1", "fe80::1c2b:3aff:fe4d:5"],
    "remote": [
        "git@github.com:bank/billing.git", "git@forge:billing", "ssh://git@forge.bank.com:2222/team/billing.git",
        "dana@forge.bank.com:team/billing.git",
    ],
    "name": ["Acme", "ACME", "Blue Falcon", "blue-falcon", "BLUE_FALCON", "bluefalcon", "ION"],
}  # fmt: skip
HARMLESS = [
    "#!/usr/bin/env python", "2>/dev/null", "/bin/sh", "/usr/local/bin/node", "/etc/hosts", "/tmp/out.log",
    "/proc/1/fd", "**/tmp/cache/**",
    "/var/run/docker.sock", "GET /api/users", "/api/v1/users/me.json", "run /deploy", "/users/42/orders", "and/or",
    "src/home/page.tsx", "./data/x.csv", "$HOME/work/x", "${ROOT}/data/x", "~/.claude/settings.json", "**/data/*.csv",
    "https://example.com/home/about", r"C:\Windows\System32", r"C:\Program Files\Git", r"print('a:\n')", r"\\d+\\w",
    "you@example.com", "logo@2x.png", "react@18.2.0", "@types/node", "actions/checkout@v4", "ssh -T git@github.com",
    ".env.local", "settings.local.json", "CLAUDE.local.md", "threading.local()", "chrome.storage.local", "localhost:80",
    "host.docker.internal", "com.sun.internal", "docs.python.org", "127.0.0.1", "0.0.0.0", "8.8.8.8", "172.32.0.1",
    "10.0.0.0/8", "v10.1.2.3", "10.1.2.3.4", "10.1.2.300", "::1", "2001:4860::8888", "fe80::/10", "face:b00c",
    "https://github.com/psf/requests.git", "the region option", "password: $DB_PASSWORD", 'api_key = "<your-key>"',
    "Authorization: Bearer &lt;TOKEN>", "http://localhost:3000/x", "ssh user@host", "redis://redis:6379", "ssh into it",
    "APACHECONFIG is set", "It begins with BEGIN RSA PRIVATE" + " KEY.", "Internationalization takes considerable care",
]  # fmt: skip


@pytest.mark.parametrize(("kind", "value"), [(kind, value) for kind, values in PRIVATE.items() for value in values])
def test_private_values_are_found_whole(kind, value):
    for place in ("{}", "Use {}.", "see `{}`, then", '{{"a": "{}"}}', "(**{}**)"):
        assert found(place.format(value)) == [(kind, value)]


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_text_is_left(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("getAcmeClient(acme_id) on acmecorp.com with newIonPool", ["Acme", "acme", "acme", "Ion"]),
        ("/code/team/shop/src/app.py", ["/code/team/shop"]),
        ("file:///home/dana/x -I/opt/sdk/inc", ["/home/dana/x", "/opt/sdk/inc"]),
        ("ssh -p 22 dana@prod-db-1 ls; scp f dana@stage:/tmp", ["dana@prod-db-1", "dana@stage"]),
        ("curl http://buildbox:8080/x https://wiki/page", ["buildbox", "wiki"]),
        ("PATH=/usr/bin:/home/dana/bin", ["/home/dana/bin"]),
        (r"first\n/home/dana/x", ["/home/dana/x"]),
        ("postgres://app:hunter" + "2blue@db.internal:5432/shop", ["hunter" + "2blue", "db.internal"]),
        ("http://[fd00:1::2]:80 http://config.local *.bank.corp", ["fd00:1::2", "config.local", "bank.corp"]),
    ],
)  # fmt: skip
def test_values_inside_longer_ones(text, values):
    assert [value for _, value in found(text)] == values


def test_every_form_of_the_projects_remote_gets_one_placeholder(repo):
    git("remote", "add", "origin", "git@github.com:bank/billing.git")
    project = Project.around(".")
    scrubber = Scrubber(Scanner(project, Settings()), Ledger(project))
    forms = ["git@github.com:bank/billing.git", "https://github.com/Bank/billing", "ssh://git@github.com/bank/billing"]
    assert {scrubber.scrub(form) for form in [*forms, "bank/billing"]} == {"REDACTED_REMOTE_1"}
    assert found("https://github.com/bank/billing-docs", project) == []


PIECES = [*(value for values in PRIVATE.values() for value in values), *HARMLESS, "password: ", "token=", "7"]


@given(
    st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", "\n", "", "/", "_", ":", "@", "."])), max_size=8)
)
def test_nothing_is_found_in_scrubbed_text(pieces):
    scanner = Scanner(PROJECT, NAMES)
    assert scanner.scan(Scrubber(scanner, Ledger(PROJECT)).scrub("".join(map("".join, pieces)))) == []
