"""How long `status` and `report` take with 10,000 lessons that have all recurred:

    python3 dev.py bench account

Each lesson has come up two to four times, in 1,000 live runs. Six in ten have a trigger, and so may be due a gate.
The commands are whole processes of a default install, and take turns with the baseline of `speed`.
"""

import os
import random
import statistics
import tempfile
from pathlib import Path

import generated
from speed import Installed

from hardwon import Memory

RUNS = 1_000
ROUNDS = 9


def add_runs(root):
    rng = random.Random(0)
    with Memory(root=root, settings={"semantic": False}) as memory:
        for number in range(RUNS):
            with memory.run(generated.prompt(rng), id=f"run {number}") as run:
                run.before("bash", {"command": "npm install zod"})
                tool, args, output, ok = generated.call(rng)
                run.after(tool, args, output, ok=ok)
        with memory._writing() as workspace:
            for lesson in workspace.lessons.active():
                for number in rng.sample(range(RUNS), rng.randint(1, 3)):
                    workspace.occurrences.add(lesson.id, f"run {number}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        installed = Installed(Path(scratch))
        os.environ["HOME"] = scratch
        add_runs(installed.project)
        for command in ("--version", "status", "report"):
            rounds = [(installed.seconds("-m", "hardwon", command), installed.baseline()) for _ in range(ROUNDS)]
            took, floor = map(statistics.median, zip(*rounds, strict=True))
            print(f"{command:10} {took:.2f} s, {took / floor:.0f} times a baseline of {floor * 1000:.0f} ms")
