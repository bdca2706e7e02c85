"""How long `status` and `report` take with 10,000 lessons that have all recurred:

    python3 dev.py bench account [LESSONS]

Each lesson has come up in two to four of 1,000 live runs. Six in ten have a trigger, and so may be due a gate. Times
are the median of five whole commands, each a new process, with its CPU time beside it.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import generated

from hardwon import Memory

RUNS = 1_000
ROUNDS = 5


def fill(root, lessons):
    rng = random.Random(0)
    (root / "lessons.md").write_text(generated.lessons_file(rng, lessons), encoding="utf-8")
    with Memory(root=root) as memory:
        for number in range(RUNS):
            with memory.run(generated.prompt(rng), id=f"run {number}") as run:
                run.before("bash", {"command": "npm install zod"})
                tool, args, output, ok = generated.call(rng)
                run.after(tool, args, output, ok=ok)
        with memory._writing() as workspace:
            for lesson in workspace.lessons.active():
                for number in rng.sample(range(RUNS), rng.randint(1, 3)):
                    workspace.lessons.add_occurrence(lesson.id, f"run {number}")


def seconds(root, *arguments):
    started, before = time.perf_counter(), os.times()
    subprocess.run([sys.executable, "-m", "hardwon", *arguments], cwd=root, check=True, capture_output=True)
    return time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"HOME": scratch, "HARDWON_SEMANTIC": "false"}
        project = Path(scratch, "project")
        project.mkdir()
        fill(project, int(sys.argv[1]) if sys.argv[1:] else 10_000)
        for command in ("--version", "status", "report"):
            wall, cpu = map(statistics.median, zip(*(seconds(project, command) for _ in range(ROUNDS)), strict=True))
            print(f"{command:10} {wall:.2f} s ({cpu:.2f} s of CPU)")
