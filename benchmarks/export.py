"""What an export misses among generated secrets, and what it takes from real lessons files.

    python benchmarks/export.py [DATA_FOLDER] [--seed N] [--samples N]

Each secret goes through a whole export, and counts as missed if any eight characters running of its random part are
in the output. Every hit on the real files is printed, to be read. The exit status is 1 if a secret was missed.
"""

import argparse
import base64
import json
import random
import string
import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path

from redaction import BARE, BASE62, CONTEXTS, NAMED, PASSWORDS, WORDS

from hardwon.core.project import Project
from hardwon.core.settings import Settings
from hardwon.export import export
from hardwon.export.scanner import Scanner

HEX, UPPER, URL_SAFE = "0123456789abcdef", string.ascii_uppercase + "234567", BASE62 + "_-"
BASE64 = BASE62 + "+/"

Maker = Callable[[random.Random], tuple[str, list[str]]]
"""Gives a secret, and the parts of it that must not survive."""


def shaped(*pieces: str | tuple[str, int]) -> Maker:
    """Fixed text, and (alphabet, length) for what is drawn."""

    def make(rng: random.Random) -> tuple[str, list[str]]:
        made = [piece if isinstance(piece, str) else "".join(rng.choices(piece[0], k=piece[1])) for piece in pieces]
        return "".join(made), [text for text, piece in zip(made, pieces, strict=True) if not isinstance(piece, str)]

    return make


def whole(make: Callable[[random.Random], str]) -> Maker:
    return lambda rng: (secret := make(rng), [secret])


def _jwt(rng: random.Random) -> str:
    parts = (b'{"alg":"HS256"}', json.dumps({"sub": rng.randbytes(8).hex()}).encode(), rng.randbytes(32))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


def _key(kind: str) -> Maker:
    return shaped(f"-----BEGIN {kind}-----\n", (BASE64, 64), "\n", (BASE64, 64), f"\n-----END {kind}-----")


_words = whole(lambda rng: f"{rng.choice(WORDS)}{rng.randrange(100)}{rng.choice(WORDS)}")
TOKENS: dict[str, Maker] = {
    "Anthropic": shaped("sk-ant-api03-", (URL_SAFE, 93), "AA"),
    "OpenAI": shaped("sk-proj-", (URL_SAFE, 120)),
    "GitHub classic": shaped("ghp_", (BASE62, 36)),
    "GitHub fine-grained": shaped("github_pat_", (BASE62, 22), "_", (BASE62, 59)),
    "GitLab": shaped("glpat-", (URL_SAFE, 20)),
    "GitLab runner registration": shaped("GR1348941", (URL_SAFE, 20)),
    "AWS key id": shaped("AKIA", (UPPER, 16)),
    "Google API": shaped("AIza", (URL_SAFE, 35)),
    "Google OAuth": shaped("GOCSPX-", (URL_SAFE, 28)),
    "Azure storage": shaped("AccountKey=", (BASE64, 86), "=="),
    "Slack bot": shaped("xoxb-", (string.digits, 12), "-", (string.digits, 13), "-", (BASE62, 24)),
    "Slack webhook": shaped("https://hooks.slack.com/services/T", (UPPER, 8), "/B", (UPPER, 8), "/", (BASE62, 24)),
    "Discord bot": shaped("M", (BASE62, 25), ".", (URL_SAFE, 6), ".", (URL_SAFE, 38)),
    "Telegram": shaped((string.digits, 10), ":AA", (URL_SAFE, 33)),
    "Stripe": shaped("sk_live_", (BASE62, 24)),
    "Square": shaped("sq0csp-", (URL_SAFE, 43)),
    "Shopify": shaped("shpat_", (HEX, 32)),
    "SendGrid": shaped("SG.", (URL_SAFE, 22), ".", (URL_SAFE, 43)),
    "Mailchimp": shaped((HEX, 32), "-us12"),
    "Twilio key": shaped("SK", (HEX, 32)),
    "Twilio account": shaped("AC", (HEX, 32)),
    "npm": shaped("npm_", (BASE62, 36)),
    "PyPI": shaped("pypi-AgEIcHlwaS5vcmc", (URL_SAFE, 90)),
    "Artifactory": shaped("AKCp", (BASE62, 69)),
    "Docker": shaped("dckr_pat_", (URL_SAFE, 27)),
    "Hugging Face": shaped("hf_", (string.ascii_letters, 34)),
    "DigitalOcean": shaped("dop_v1_", (HEX, 64)),
    "Databricks": shaped("dapi", (HEX, 32)),
    "Vault": shaped("hvs.", (URL_SAFE, 90)),
    "Linear": shaped("lin_api_", (BASE62, 40)),
    "JWT": whole(_jwt),
    "RSA key": _key("RSA PRIVATE" + " KEY"),
    "OpenSSH key": _key("OPENSSH PRIVATE" + " KEY"),
}
KINDS: dict[str, tuple[Maker, tuple[str, ...]]] = {
    **{name: (make, BARE) for name, make in TOKENS.items()},
    "AWS secret key": (shaped((BASE64, 40)), ("aws_secret_access_key = {}", "export AWS_SECRET_ACCESS_KEY='{}'")),
    "named, base62": (shaped((BASE62, 24)), NAMED),
    "named, hex": (shaped((HEX, 40)), NAMED),
    "named, UUID": (whole(lambda rng: str(uuid.UUID(bytes=rng.randbytes(16)))), NAMED),
    "password, words": (_words, PASSWORDS),
    "password, symbols": (shaped((BASE62 + "!#%^*+-_@", 14)), PASSWORDS),
    "password in context": (_words, CONTEXTS),
}


def missed(make: Maker, places: tuple[str, ...], rng: random.Random, samples: int) -> list[str]:
    """Each in an export of its own, or a secret found in one place would be known in the next."""
    misses = []
    for _ in range(samples):
        secret, parts = make(rng)
        with tempfile.TemporaryDirectory() as folder:
            source, out = Path(folder, "notes.md"), Path(folder, "out")
            source.write_text(f"# Notes\n\n{rng.choice(places).format(secret)}\n", "utf-8")
            export(Project(folder, ""), Settings(), [], [source], out)
            text = (out / source.name).read_text("utf-8")
        if any(part[at : at + 8] in text for part in parts for at in range(len(part) - 7)):
            misses.append(text)
    return misses


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the export on generated secrets and on real lessons files.")
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--samples", type=int, default=50, help="of each kind")
    options = parser.parse_args()
    if not (files := sorted(options.data.glob("lessons/*.md"))):
        parser.error(f"{options.data} has no lessons/*.md")

    rng, total = random.Random(options.seed), 0
    for name, (make, places) in KINDS.items():
        misses = missed(make, places, rng, options.samples)
        total += len(misses)
        print(f"  {name:28}{len(misses):4} of {options.samples}", *map(repr, misses))
    print(f"Missed {total} of {len(KINDS) * options.samples:,} secrets, of {len(KINDS)} kinds")

    scanner, texts = Scanner(Project("", ""), Settings()), [path.read_text("utf-8") for path in files]
    scanner.learn(texts)
    hits = [(kind, text[:start][-40:], text[start:end]) for text in texts for start, end, kind in scanner.scan(text)]
    print(f"{len(hits)} hits in {len(files)} real files, of {sum(len(text.splitlines()) for text in texts):,} lines")
    for kind, before, value in hits:
        print(f"  {kind}: {before!r} >>> {value!r}")
    sys.exit(total > 0)


if __name__ == "__main__":
    main()
