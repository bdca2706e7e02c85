"""Draws the report's contents as one page that fetches nothing."""

import re
import shlex
import time
from base64 import b64encode
from contextlib import suppress
from hashlib import sha256
from importlib.resources import files
from typing import Any
from zlib import crc32

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from hardwon.curate import claims
from hardwon.report import charts, prose
from hardwon.store.files import write_text
from hardwon.store.outputs import require_replaceable
from hardwon.store.workspace import Workspace
from hardwon.text.words import counted

_MARK = b'<meta name="generator" content="hardwon"'
_OPTIONS: dict[str, Any] = {"autoescape": True, "trim_blocks": True, "lstrip_blocks": True}
# Controls, halves of surrogate pairs, and the overrides that would make text read as something else.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\u202d\u202e]")


def write(workspace: Workspace, contents: dict[str, Any], path: str) -> None:
    """Write the page to `path`. An existing file is replaced only if it is empty or a report."""
    require_replaceable(workspace, path, "report", lambda start: _MARK in start)
    write_text(path, render(contents))


def render(contents: dict[str, Any]) -> str:
    environment = Environment(
        loader=PackageLoader("hardwon.report"), undefined=StrictUndefined, bytecode_cache=_compiled(), **_OPTIONS
    )
    environment.filters |= {
        "prose": prose.as_html,
        "quoted": shlex.quote,
        "when": lambda moment, form="%Y-%m-%d %H:%M": time.strftime(form, time.localtime(moment)),
        "number": lambda value: f"{round(value):,}",
        "counted": lambda count, noun: counted(round(count), noun),
        "points": lambda share: f"{round(share * 100):+}".replace("-", "−") if round(share * 100) else "0",
        "share": lambda side: f"{side['repeated'] / side['runs']:.0%}",
        "duration": _duration,
        "chart": charts.repeats,
    }
    style, script = ((files(__package__) / "templates" / name).read_text("utf-8") for name in ("page.css", "page.js"))
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}"
    page = environment.get_template("page.html").render(
        contents,
        by_id={lesson["id"]: lesson for lesson in contents["lessons"]},
        anchors=_anchors(contents["timelines"]),
        outcome_words=claims.OUTCOMES,
        policy=Markup(f"{policy}; base-uri 'none'; form-action 'none'"),
        style=Markup(style),
        script=Markup(script),
    )
    return _UNPRINTABLE.sub("\ufffd", page)


class _Compiled(FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def _compiled() -> _Compiled | None:
    """Compiling the templates takes longer than filling them, so Jinja keeps them in its private temporary folder."""
    try:
        return _Compiled(pattern=f"hardwon-{crc32(repr(_OPTIONS).encode()):x}-%s")  # Jinja's own key lacks the options
    except (OSError, RuntimeError):
        return None


def _digest(source: str) -> str:
    """The hash by which the page's policy allows this style or script, and so none that is injected."""
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _anchors(timelines: list[dict[str, Any]]) -> dict[tuple[str, str], str]:
    """Name the place of each run on the page, under the lesson "", and of each lesson's first event in it."""
    anchors = {}
    for number, timeline in enumerate(timelines, 1):
        anchors[timeline["run"], ""] = f"run-{number}"
        for place, event in enumerate(timeline["events"], 1):
            anchors.setdefault((timeline["run"], event.get("lesson", "")), f"run-{number}-{place}")
    return anchors


def _duration(seconds: float) -> str:
    if seconds < 0.01:
        return f"{seconds * 1000:.1f} ms"
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"
