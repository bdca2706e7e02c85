"""Input past each limit, and large input within them, under caps on memory and time: python3 dev.py bench limits [WORD]

Each case writes its input in a scratch project and gives the command that reads it. Needs Linux, for the caps.
"""

import gzip
import json
import lzma
import os
import resource
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import NamedTuple

from samples import ERROR, NPM, ROLLOUT, chat, event, failure, jsonl

HERE = Path(__file__).resolve().parent
MB = 2**20
MEMORY, CPU_SECONDS = 1024 * MB, 30
HOSTS = ("claude-code", "codex", "gemini", "opencode", "cursor")
HARDWON = [sys.executable, "-m", "hardwon"]
RULE = "Use pnpm here."
LESSONS = f"<!-- hardwon: -->\n## npm\n**Rule:** {RULE}\n**When:** command `npm install`, error `ERESOLVE`\n"
DUMP = jsonl({"format": "hardwon dump", "schema": 1})
ONE_RUN = jsonl({"messages": chat()})
API = "import hardwon; print(hardwon.Memory().run().after('make', {}, open('output').read(), ok=False).text)"


class Case(NamedTuple):
    command: Callable[[], list[str]]
    says: str
    """Part of what it must print."""
    status: int = 0
    quick: bool = True
    """Whether the tests run it."""


def written(name, *parts):
    """Each part is bytes, or bytes and how many megabytes to fill with them."""
    opener = {".gz": partial(gzip.open, compresslevel=6), ".xz": partial(lzma.open, preset=0)}.get(name[-3:], open)
    with opener(name, "wb") as file:
        for part in parts:
            piece, megabytes = part if isinstance(part, tuple) else (part, 0)
            if megabytes:
                file.writelines([piece * (MB // len(piece))] * megabytes)
            else:
                file.write(piece)
    return name


def reading(command, name, *parts):
    return lambda: [*HARDWON, *command.split(), written(name, *parts)]


def beside(command, name, *parts):
    """For input that the command finds by itself."""
    return lambda: written(name, *parts) and [*HARDWON, *command.split()]


def hook(payload, host="claude-code"):
    return lambda: beside(f"hook {host}", "stdin", jsonl(payload()))()


def shell(before, after, times):
    """A command that a lesson is about, and then one that is hard to parse."""
    command = lambda: f"npm install zod; {before * times} ls {after * times}"  # noqa: E731
    return Case(hook(lambda: event("PreToolUse", tool_name="Bash", tool_input={"command": command()})), RULE)


def output():
    return "compiling module 17 of the shop\n" * (10 * MB // 32) + ERROR


def failed_in(host):
    return Case(hook(lambda: failure(host, output(), {"command": "make"}), host), RULE)


def edited(files):
    patch = "".join(f"*** Add File: {number}.py\n+a\n" for number in range(files))
    return event("PreToolUse", tool_name="apply_patch", tool_input={"command": patch})


def nested(depth):
    return b'{"a":' * depth + b"1" + b"}" * depth


def deep_call(depth):
    return jsonl(failure("claude-code", ERROR, NPM | {"a": "?"})).replace(b'"?"', nested(depth))


def xz_that_wants(size_code):
    """A header asks for the memory to unpack with, whatever the size of the content."""
    data = bytearray(lzma.compress(ONE_RUN))
    data[16] = size_code
    data[20:24] = zlib.crc32(data[12:20]).to_bytes(4, "little")
    return bytes(data)


_ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
_LAUGHS = f'<!DOCTYPE a [<!ENTITY e0 "ha">{_ENTITIES}]><testcase name="&e10;"/>'.encode()
_PADDED = b'{"tenant":""}' + b" " * 4_000 + b"\n"
_JUNIT = "outcome --junit"
_LONG_RULE = "import hardwon.cli, sys; sys.argv[1:] = 'remember', 'word ' * 2**21; hardwon.cli.run()"

PAST = {
    "Hook payload, 200 MB": Case(beside("hook claude-code", "stdin", (b" ", 200)), "over 64 MB", quick=False),
    "Hook payload, 65 MB": Case(beside("hook claude-code", "stdin", (b" ", 65)), "over 64 MB"),
    "Hook payload, 20 million values": Case(beside("hook codex", "stdin", b"[", (b"{},", 60), b"1]"), "2,000,000"),
    "Hook payload, 100,000 files in a patch": Case(hook(lambda: edited(100_000), "codex"), "10,000 steps"),
    "Hook payload, 900 levels": Case(beside("hook claude-code", "stdin", deep_call(900)), "200 levels"),
    "Hook payload, 10 million levels": Case(beside("hook gemini", "stdin", (b"[", 10)), "hardwon ignored", quick=False),
    "Lesson, 10 MB": Case(lambda: [sys.executable, "-c", _LONG_RULE], "20,000 characters", 2),
    "Lessons file, 65 MB": Case(reading("import", "big.md", (b"- Test first.\n", 65)), "64 MB", 2),
    "Lessons in another layout, 20 MB": Case(reading("import", "big.md", (b"word ", 20)), "8 million", 2),
    "Lessons in another layout, 500,000 lines": Case(reading("import", "big.md", (b"- a\n", 2)), "100,000 lines", 2),
    "Lessons in another layout, 500,000 nested items": Case(
        reading("import", "big.md", b"- - - - *\n" * 99_999), "100,000 lines", 2, quick=False
    ),
    "Lessons file, 60 million empty lines": Case(reading("import", "big.md", (b"\n", 60)), "3,000,000 lines", 2),
    "Markdown, 500,000 levels": Case(reading("import", "deep.md", (b"> ", 1), b"a\n\n- Never use yarn.\n"), "mported"),
    "Markdown, 1,000 levels of indented lists": Case(
        reading("import", "deep.md", "".join(f"{'  ' * n}- a\n" for n in range(1_000)).encode()), "mported", quick=False
    ),
    "Shell, 100,000 levels of $(": shell("$(", ")", 100_000),
    "Shell, 3,000 levels of $(": shell("a $(", ")", 3_000),
    "Shell, 100,000 levels of eval": shell("eval ", "", 100_000),
    "Shell, a pipeline of 10 MB": shell("a $b | ", "", 10 * MB // 7),
    "Shell, 3,000 options": shell("a -x ", "", 3_000),
    "Shell, 800 nested loops": shell("for a in $(b); do ", "; done", 800),
    "Shell, 10,000 syntax errors": shell("!|", "", 10_000)._replace(quick=False),
    "Shell, a pipeline of 5,000 lines": shell("$a|\n", "", 5_000)._replace(quick=False),
    "Settings, 100 MB": Case(beside("list", "hardwon.toml", (b"#\n", 100)), "1 MB", 2, quick=False),
    "Settings, 100,000 levels": Case(beside("list", "hardwon.toml", b"a = " + b"[" * 100_000), "200 levels", 2),
    "Settings, a key of 100,000 parts": Case(beside("list", "hardwon.toml", b"a." * 100_000 + b"a=1"), "200 levels", 2),
    "Log, a record of 100 MB": Case(reading("learn", "log", b'{"a":"', (b"x", 100), b'"}\n', ONE_RUN), "16,000,000"),
    "Log, a record of 5 million values": Case(
        reading("learn", "log", b'{"a":[', (b"{},", 15), b"1]}\n", ONE_RUN), "neither a run", quick=False
    ),
    "Log, 900 levels": Case(reading("learn", "log", ONE_RUN, nested(900)), "nested too deeply"),
    "Log, 1 GB in a .gz": Case(reading("learn", "log.gz", ONE_RUN, (b" ", 1024)), "300 times", quick=False),
    "Log, 100 MB in a .xz": Case(reading("learn", "log.xz", ONE_RUN, (b" ", 100)), "300 times"),
    "Log, 50 million bad lines in a .gz": Case(reading("learn", "log.gz", ONE_RUN, (b"x\n", 100)), "not a JSON"),
    "Log, a .xz that asks for 4 GB": Case(reading("learn", "log", xz_that_wants(40)), "more memory", 1),
    "Dump, 200 MB in a .gz": Case(reading("load", "dump.gz", DUMP, (_PADDED, 200)), "300 times", 2),
    "Dump, a line of 100 MB": Case(reading("load", "dump", DUMP, b'["', (b"x", 100), b'"]\n'), "line 2", 2, False),
    "Dump, 100,000 levels": Case(reading("load", "dump", DUMP, nested(100_000)), "200 levels", 2),
    "JUnit, 65 MB": Case(reading(_JUNIT, "report.xml", (b" ", 65)), "64 MB", 2),
    "JUnit, 20 million levels": Case(reading(_JUNIT, "report.xml", (b"<a>", 60)), "200 levels", 2),
    "JUnit, entities that unpack to 20 GB": Case(reading(_JUNIT, "report.xml", _LAUGHS), "not JUnit XML", 2),
}
WITHIN = {
    **{f"10 MB of output, {host}": failed_in(host) for host in HOSTS},
    "10 MB of output, Python": Case(lambda: written("output", output().encode()) and [sys.executable, "-c", API], RULE),
    "10 MB of output, in a log": Case(lambda: reading("learn", "log", jsonl(*chat(output())))(), "1 run"),
    "10 MB of output on one line": Case(
        hook(lambda: failure("claude-code", f"{'aB3/' * (5 * MB // 2)}\n{ERROR}")), RULE
    ),
    "A prompt of 10 MB": Case(hook(lambda: event("UserPromptSubmit", prompt=output())), "", quick=False),
    "A last message of 10 MB": Case(hook(lambda: event("Stop", last_assistant_message=output())), "", quick=False),
    "A 10 MB heredoc that failed": Case(
        hook(lambda: failure("claude-code", ERROR, {"command": f"cat > a <<E\n{output()}\nE\nmake"})), RULE, quick=False
    ),
    "A patch of 5,000 files": Case(hook(lambda: edited(5_000), "codex"), "", quick=False),
    "Hook payload, 190 levels": Case(beside("hook claude-code", "stdin", deep_call(190)), RULE),
    "JUnit, 60 MB": Case(
        reading(_JUNIT, "report.xml", b"<a>", (b'<testcase classname="tests.test_shop" name="test_it"/>', 60), b"</a>"),
        "",
        quick=False,
    ),
}
CASES = PAST | WITHIN


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def capped(command):
    """Its status, what it printed, and its seconds and megabytes."""
    env = {"HOME": os.path.abspath("home"), "PATH": os.defpath, "COLUMNS": "500", "HARDWON_SEMANTIC": "false"}
    with open("stdin", "rb") as given, open("printed", "wb") as printed:
        started = time.monotonic()
        process = subprocess.Popen(command, stdin=given, stdout=printed, stderr=printed, env=env, preexec_fn=cap)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return process.returncode, Path("printed").read_text(), time.monotonic() - started, usage.ru_maxrss / 1024


def check(name):
    """Call it in an empty folder. Raises unless the outcome is the expected one, and what was there still is."""
    case = CASES[name]
    Path(".hardwon").mkdir()
    Path("lessons.md").write_text(LESSONS)
    Path("stdin").touch()
    Path("rollout.jsonl").write_bytes(ROLLOUT)  # where Codex's exit codes are
    # Another process makes the input, because a child's peak memory starts at its parent's size.
    script = "import json, sys, limits; print(json.dumps(limits.CASES[sys.argv[1]].command()))"
    env = os.environ | {"PYTHONPATH": str(HERE)}
    command = json.loads(subprocess.check_output([sys.executable, "-c", script, name], env=env))
    status, printed, seconds, megabytes = capped(command)
    assert status == case.status, f"status {status}: {printed[-500:]}"
    assert case.says in printed, printed[-500:]
    assert not any(sign in printed for sign in ("Traceback", "MemoryError", "RecursionError", "a bug")), printed[-500:]
    assert name in PAST or "hardwon ignored" not in printed, printed
    assert Path("lessons.md").read_text().startswith(LESSONS), "the lessons file was changed"
    assert sum(file.stat().st_size for file in Path(".hardwon").rglob("*")) < 2 * MB, "the input was kept whole"
    Path("hardwon.toml").unlink(missing_ok=True)
    later = event("PreToolUse", tool_name="Bash", tool_input=NPM, session_id="later")
    assert RULE in capped(hook(lambda: later)())[1], "the lesson is no longer given"
    return seconds, megabytes


def main(word=""):
    failed = False
    for name in CASES:
        if word.lower() in name.lower():
            with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
                try:
                    print("{}: {:.2f} s, {:.0f} MB".format(name, *check(name)), flush=True)
                except AssertionError as error:
                    print(f"{name}: FAILED, {error}", flush=True)
                    failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
