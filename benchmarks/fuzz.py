"""Coverage-guided fuzzing of hardwon's own parsers: python3 dev.py bench fuzz [SECONDS] [TARGET]

A finding is an exception other than InvalidInputError, a broken invariant, a hang or a crash. Each kind is printed with
the shortest input that showed it, to be kept in tests/test_fuzz_findings.py. Needs Linux, for atheris.
"""

import ast
import json
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
import traceback
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import samples

from hardwon import Memory
from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson, Trigger
from hardwon.core.project import Project
from hardwon.core.step import Advice
from hardwon.curate.refusals import require_working
from hardwon.hosts import HOST_FILES, NAMES, events_of, hook, named
from hardwon.hosts.event import read_payload
from hardwon.lessonfile.disk import lines_of
from hardwon.lessonfile.drafts import checked_trigger, sanitize_lesson
from hardwon.lessonfile.entries.syntax import HEADER
from hardwon.lessonfile.entries.writing import render
from hardwon.lessonfile.importing import read_any_layout
from hardwon.loop.events import LiveRun, handle
from hardwon.matching.implied import implied_by
from hardwon.matching.situation import Situation
from hardwon.matching.triggers import hits, kind_of, required_words
from hardwon.recall.delivery import combined
from hardwon.recordings.audit import audit
from hardwon.recordings.learn import learn
from hardwon.store.database import IN_MEMORY
from hardwon.store.workspace import Workspace

SOURCE = Path(hook.__file__).parents[1]
PROJECT = Project(".", "")
LONGEST, HANG = 4_096, 5  # bytes, seconds
ODD_VALUES = (None, True, 0, -1, 2**70, float("nan"), "", "\0", "\ud83d", "é\n", '{"a": "\\ud83d"}', [], {}, [[]], [{}])


@cache
def stocked_workspace():
    workspace = Workspace(PROJECT, IN_MEMORY)
    workspace.host_files = HOST_FILES
    when = map(Trigger.parse, ["command:npm install", "error:ERESOLVE", "prompt:npm", "skill:deploy"])
    with tempfile.TemporaryDirectory() as root, Memory(root=root) as memory:
        gated = memory.promote(memory.remember("Leave lock files alone.", when="path:*.lock").id, "gate")
        (gate,) = Workspace(Project.around(root)).gates.in_force()
    with workspace.database.transaction():
        for lesson in (sanitize_lesson(Lesson("Use pnpm.", "0123abcd", when=tuple(when))), gated):
            workspace.lessons.save(lesson, "filed")
        workspace.gates.turn_on(gate)
    return workspace


@contextmanager
def borrowed_workspace():
    """With a lesson and a gate, and as it was afterwards, so that each input stands alone."""
    with suppress(InterruptedError), stocked_workspace().database.transaction():
        yield stocked_workspace()
        raise InterruptedError


def entries(data):
    """As a file that hardwon started or, with NULs between them, as the fields of a new lesson."""
    text = data.decode(errors="replace")
    if "\0" not in text:
        return comes_back(read_any_layout(HEADER + text))
    rule, mistake, cause, topic, skill, tags, *when = [*text.split("\0"), *[""] * 4]
    when = tuple(checked_trigger(each) for each in when if each)
    draft = Lesson(rule, mistake=mistake, cause=cause, topic=topic, skill=skill, tags=(tags,), when=when)
    require_working(lesson := sanitize_lesson(draft))  # as `remember` does before it writes
    return comes_back([lesson])


def layouts(data):
    comes_back(read_any_layout(data.decode(errors="replace")))


def _accepted(lesson):
    return lesson._replace(status="active", reviewed=True, why="") if lesson.status == "candidate" else lesson


def comes_back(lessons):
    """What is written to the lessons file is read from it unchanged, and leaves its neighbours alone."""
    lessons = [
        _accepted(each)._replace(id=f"{n:08x}", origin="import")
        for n, each in enumerate([*lessons, sanitize_lesson(Lesson("Last."))])
    ]
    text = HEADER + "".join("\n" + "\n".join(render(lesson)) + "\n" for lesson in lessons)
    assert len(lines_of(text)) == text.count("\n"), "a line ends in the middle of a field"
    read = read_any_layout(text)
    assert len(read) == len(lessons), "a lesson was lost or split"
    for written, found in zip(lessons, read, strict=True):
        changed = [name for name in Lesson._fields if getattr(written, name) != getattr(found, name)]
        assert not changed, f"{changed[0]} changed in the file"


def transcripts(data):
    path = Path("log")
    path.unlink(missing_ok=True)
    if data.startswith(b'"opencode"\n'):
        write_opencode_database(path, data.decode(errors="replace").split("\n")[1:])
    else:
        path.write_bytes(data)
    with borrowed_workspace() as workspace:
        json.dumps(learn(workspace, [path], None).to_json(), ensure_ascii=False).encode()
    json.dumps([run.to_json() for run in audit(PROJECT, [path], {}, None).runs], ensure_ascii=False).encode()


def write_opencode_database(path, rows):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            PRAGMA synchronous = OFF;
            CREATE TABLE session AS SELECT 's' id, NULL parent_id, '.' directory, 0 time_created;
            CREATE TABLE message (id INTEGER PRIMARY KEY, session_id DEFAULT 's', time_created DEFAULT 0, data);
            CREATE TABLE part (id INTEGER PRIMARY KEY, message_id, data);
        """)
        message, part = "message (data) VALUES (?)", "part (message_id, data) SELECT max(id), ? FROM message"
        for row in rows:
            database.execute(f"INSERT INTO {message if 'role' in row else part}", [row])


def hooks(data):
    """The readers and the loop, without the net that `hook` puts under them. A payload's paths are not followed."""
    first, *payloads = data.split(b"\n")
    host = named(next((name for name in NAMES if name.encode() in first), NAMES[0]))
    events = events_of(host)
    Path("rollout.jsonl").write_bytes(samples.ROLLOUT)
    with borrowed_workspace() as workspace:
        for line in payloads:
            with suppress(InvalidInputError):
                payload = read_payload(line)
                if isinstance(payload.get("transcript_path"), str):
                    payload["transcript_path"] = "rollout.jsonl"
                event = events.read(payload)
                run = LiveRun(event.run, event.folder, events.TOOLS, host.name)
                steps = [step._replace(mute=event.mute) for step in event.steps]
                advice = combined(handle(workspace, run, steps), []) or Advice()
                json.dumps(events.reply(event, advice), ensure_ascii=False, allow_nan=False).encode()


def triggers(data):
    when, unless, seen = [*data.decode(errors="replace").split("\n", 2), "", ""][:3]
    trigger = checked_trigger(when)
    assert Trigger.parse(str(trigger)) == trigger, "a trigger changed when it was written"
    required_words(trigger)
    situation = Situation(command=seen, prompt=seen, error=seen, tool=seen[:40], skill=seen[:40], root="/shop")
    lesson, event = Lesson("", when=(trigger,), implied=implied_by(unless, [trigger])), kind_of(trigger).event
    fires = hits(situation, lesson, event)
    kind_of(trigger).keys(situation)
    hits(situation, lesson, event, "gate")
    assert fires or not hits(situation, lesson._replace(unless=(checked_trigger(unless),)), event), (
        "unless made it fire"
    )


# Each with its seeds, and the folders whose strings make its dictionary.
TARGETS = {
    "entries": (entries, samples.ENTRIES, ["lessonfile/entries", "sanitize"]),
    "layouts": (layouts, samples.LAYOUTS, ["lessonfile/layouts"]),
    "transcripts": (transcripts, samples.TRANSCRIPTS, ["transcripts", "hosts"]),
    "hooks": (hooks, samples.HOOKS, ["hosts"]),
    "triggers": (triggers, samples.TRIGGERS, ["matching"]),
}


@cache
def dictionary(target):
    """The keys and phrases that the parsers look for, which are the short strings in their source."""
    files = (file for folder in TARGETS[target][2] for file in (SOURCE / folder).rglob("*.py"))
    readers = (file for file in files if not {file.stem, file.parent.name} & {"install", "doctor", "wiring", "config"})
    nodes = (node for file in readers for node in ast.walk(ast.parse(file.read_bytes())))
    strings = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return sorted(each for each in strings if 0 < len(each.encode()) < 60)


def mutated(target, data, rng):
    """A JSON line with one value changed, since changing bytes seldom leaves JSON; or else a word put in anywhere."""
    words, lines = dictionary(target), data.split(b"\n")
    number = rng.randrange(len(lines))
    with suppress(ValueError, RecursionError, IndexError):
        row = json.loads(lines[number])
        holder, key = rng.choice(list(places(row)))
        word, (other, other_key) = rng.choice(words), rng.choice(list(places(row)))
        copy, longer = json.loads(json.dumps(other[other_key])), f"{word}{holder[key]}"
        odd = rng.choice(ODD_VALUES)
        value = rng.choice([word, longer, copy, odd, odd, [holder[key]], f"{holder[key]}{odd}"])
        holder[rng.choice(words) if isinstance(holder, dict) and rng.random() < 0.3 else key] = value
        lines[number : number + 1] = [json.dumps(row).encode()] * rng.choice([1, 1, 1, 4])
        return b"\n".join(lines)
    at = rng.randint(0, len(data))
    return data[:at] + rng.choice(words).encode() + data[at + rng.randrange(4) :]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def fault(target, data):
    """What went wrong and where, or nothing. Call it in a scratch folder."""
    try:
        with suppress(InvalidInputError):
            TARGETS[target][0](data)
    except AssertionError as error:
        return f"Invariant: {error}"
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        place = [frame for frame in frames if frame.filename.startswith((str(SOURCE), __file__))][-1]
        return f"{type(error).__name__} in {os.path.relpath(place.filename, SOURCE)}, line {place.lineno}"
    return ""


def quick_run(target, count, seed):
    """Without atheris or its guidance. Call it in a scratch folder."""
    rng, findings = random.Random(seed), {}
    for _ in range(count):
        data = rng.choice(TARGETS[target][1])
        for _ in range(rng.randint(1, 4)):
            data = mutated(target, data, rng)
        if found := fault(target, data):
            findings[found] = min(data, findings.get(found, data), key=len)
    return findings


def fuzz_here(target, seconds):
    """Ends the process. It carries on past a finding, so that one fault does not hide the others."""
    import atheris

    def attempt(data):
        if found := fault(target, data):
            path = Path("findings", re.sub(r"[^\w .,:]", "_", found))
            if not path.exists() or len(data) < path.stat().st_size:
                path.write_bytes(data)

    def mutate(data, size, seed):
        rng = random.Random(seed)
        by_bytes = rng.random() < (0.2 if target in ("transcripts", "hooks") else 0.8)
        return atheris.Mutate(data, size) if by_bytes else mutated(target, data, rng)[:size]

    for number, seed in enumerate(TARGETS[target][1]):
        Path("corpus", str(number)).write_bytes(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in dictionary(target))
    Path("words").write_text("".join(f'"{word}"\n' for word in escaped))
    options = f"-max_total_time={seconds} -max_len={LONGEST} -timeout={HANG} -dict=words -artifact_prefix=findings/"
    atheris.Setup([target, "corpus", "-print_final_stats=1", *options.split()], attempt, custom_mutator=mutate)
    atheris.Fuzz()


def fuzz(target, seconds):
    """The executions, the edges covered, and an input for each kind of finding."""
    # Modules are instrumented as they are imported, so that starts before this one is.
    script = (
        "import atheris\nwith atheris.instrument_imports(include=['hardwon']):\n"
        f" import fuzz; fuzz.fuzz_here({target!r}, {seconds})"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("corpus", "findings", ".hardwon"):
            Path(scratch, name).mkdir()
        env = {"HOME": f"{scratch}/home", "PATH": os.defpath, "PYTHONPATH": str(Path(__file__).resolve().parent)}
        env["HARDWON_SEMANTIC"] = "false"
        done = subprocess.run([sys.executable, "-c", script], cwd=scratch, env=env, capture_output=True)
        findings = {path.name: path.read_bytes() for path in Path(scratch, "findings").iterdir()}
    log = done.stderr.decode(errors="replace")
    if done.returncode and not any(name.startswith(("crash-", "timeout-", "oom-")) for name in findings):
        findings[f"Ended with status {done.returncode}"] = done.stderr[-2_000:]
    runs, edges = (re.findall(pattern, log) or [0] for pattern in (r"executed_units: (\d+)", r"cov: (\d+)"))
    return int(runs[-1]), int(edges[-1]), findings


def main(seconds="120", *targets):
    if unknown := set(targets) - TARGETS.keys():
        sys.exit(f"{unknown.pop()} is not a target. Use one of: {', '.join(TARGETS)}.")
    failed = False
    for target in targets or TARGETS:
        runs, edges, findings = fuzz(target, int(seconds))
        print(f"{target}: {runs:,} executions, {edges:,} edges, {len(findings)} findings", flush=True)
        for name, data in findings.items():
            print(f"  {name}\n    {data!r}", flush=True)
        if findings:
            failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
