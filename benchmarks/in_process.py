"""The parts of `speed` that run inside the clean environment, in its project."""

import json
import lzma
import random
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import generated

from hardwon import Memory


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def steps():
    floor = sqlite3.connect(".git/floor.db")
    floor.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE IF NOT EXISTS t (a, b)")

    def insert(number, output):
        with floor:
            floor.execute("INSERT INTO t VALUES (?, ?)", (number, output))

    rng, ours, theirs = random.Random(1), [], []
    with Memory() as memory:
        for _ in range(40):
            calls = [call for call in (generated.call(rng) for _ in range(60)) if call[3]]
            # A run at a time, so that the inserts have their caches as warm as they can be.
            theirs += [timed(insert, number, call[2]) for number, call in enumerate(calls)]
            with memory.run("Tidy up") as run:
                ours += [timed(run.after, *call) for call in calls]
    after, commit = statistics.median(ours), statistics.median(theirs)
    print(f"run.after: {after * 1e6:.0f} µs, {after / commit:.1f}x an insert and commit ({commit * 1e6:.1f} µs)")


def learn(path):
    """At ten times the size, each copy of a run has an id of its own."""
    with tempfile.TemporaryDirectory() as folder, lzma.open(path, "rt") as source:
        with lzma.open(larger := Path(folder, "runs.jsonl.xz"), "wt", preset=0) as file:
            for run in map(json.loads, source):
                file.writelines(json.dumps(run | {"id": f"{run['id']} {copy}"}) + "\n" for copy in range(10))
        for each in (path, larger):
            subprocess.run([sys.executable, __file__, "learn_once", each], check=True)


def learn_once(path):
    def parse():
        with lzma.open(path, "rt") as file:
            for line in file:
                json.loads(line)

    with tempfile.TemporaryDirectory() as folder, Memory(root=folder) as memory:
        before, started = timed(parse), time.perf_counter()
        runs = memory.learn(path).runs
        took, floor = time.perf_counter() - started, (before + timed(parse)) / 2
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"learn, {runs:,} runs: {took:.1f} s, {took / floor:.1f}x unpacking and parsing, peak {peak:.0f} MB")


if __name__ == "__main__":
    {"steps": steps, "learn": learn, "learn_once": learn_once}[sys.argv[1]](*sys.argv[2:])
