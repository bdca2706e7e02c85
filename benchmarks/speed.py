"""A hook's time against a bare interpreter's, and the memory that `learn` takes.

python3 dev.py bench speed [RUNS FILE]

hardwon is installed into a new virtual environment first: an interpreter with much in it starts slower, which would
flatter the ratio. Each event is timed as a whole process, against the baseline run just before it, so that
load hits both alike.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from generated import lessons_file

ROOT = Path(__file__).resolve().parents[1]
LESSONS = 10_000
ROUNDS = 60


def events(number):
    def bash(command):
        return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": f"{number} {command}"}

    traceback = f'Exit code 1\nTraceback (most recent call last):\n  File "a.py", line {number}\nValueError: bad row'
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "src/app/views.py"}}
    fresh = {"session_id": f"fresh {number}"}
    return {
        "prompt": ("UserPromptSubmit", {"prompt": "Add a retry to the login handler and update the session test"}),
        "correction": ("UserPromptSubmit", {"prompt": f"No, never cache the export query in worker {number}."}),
        "action: command": ("PreToolUse", bash("cd web && git status --short")),
        "action: quoted command": ("PreToolUse", bash('git commit -m "Add a retry to the login handler"')),
        "action: edit": ("PreToolUse", edit),
        "action: paused": ("PreToolUse", bash("cd web && npm install zod") | fresh),
        "action: paused, needs the grammar": (
            "PreToolUse",
            bash("(cd web; npm install zod)") | {"session_id": str(number)},
        ),
        "result": ("PostToolBatch", {"tool_calls": [bash("ls src") | {"tool_response": "app.py\nviews.py"}]}),
        "failure": ("PostToolUseFailure", bash("python a.py") | {"error": traceback}),
    }


def seconds(command, payload, **options):
    started = time.perf_counter()
    done = subprocess.run(command, input=payload, capture_output=True, check=True, **options)
    elapsed = time.perf_counter() - started
    if done.stderr or b"not giving advice" in done.stdout:
        sys.exit(f"The hook failed: {done.stderr or done.stdout}")
    return elapsed


def time_hooks(python, **options):
    hook, baseline = [python, "-P", "-m", "hardwon", "hook", "claude-code"], [python, "-c", "import json, re, sqlite3"]
    floors, ratios = [], {}
    for number in range(ROUNDS):
        for name, (event, fields) in events(number).items():
            payload = {"hook_event_name": event, "session_id": "long run", "cwd": str(options["cwd"])} | fields
            floors.append(seconds(baseline, b"", **options))
            ratios.setdefault(name, []).append(seconds(hook, json.dumps(payload).encode(), **options) / floors[-1])
    print(f"baseline: median {statistics.median(floors) * 1000:.0f} ms")
    for name, values in ratios.items():
        print(f"{name:34} median {statistics.median(values):.2f}x   p95 {statistics.quantiles(values, n=20)[-1]:.2f}x")


def measure_learn(python, runs, **options):
    started = time.perf_counter()
    process = subprocess.Popen([python, "-m", "hardwon", "learn", runs], stdout=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("learn failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"learn {runs.name}: {time.perf_counter() - started:.1f} s, peak {megabytes:.0f} MB")


def main():
    runs = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data/runs/swebench-mini/runs.jsonl.xz").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        folder, project = Path(scratch), Path(scratch, "project")
        venv.create(folder / "venv", with_pip=True, symlinks=True)
        python = str(folder / "venv/bin/python")
        subprocess.run([python, "-m", "pip", "install", "--quiet", ROOT], check=True, capture_output=True)
        subprocess.run(["git", "init", "-q", project], check=True)
        (project / "lessons.md").write_text(lessons_file(random.Random(0), LESSONS), encoding="utf-8")
        options = {"cwd": project, "env": {"HOME": scratch, "PATH": os.defpath, "LANG": "C.UTF-8"}}
        first_read = seconds([python, "-m", "hardwon", "recall", "anything"], b"", **options)
        print(f"first read of a file of {LESSONS:,} lessons: {first_read:.1f} s")
        time_hooks(python, **options)
        if runs.exists():
            measure_learn(python, runs, **options)


if __name__ == "__main__":
    main()
