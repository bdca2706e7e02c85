"""Faults injected on purpose: python3 dev.py bench faults [SEED]

Each function returns how many acknowledged writes it checked, and raises if one was lost or doubled. The tests run them
small.
"""

import logging
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import generated

from hardwon import Memory

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import postgres_server

AT_ONCE = 4


def start_writer(root, store, name, lessons, acknowledged):
    """A process that files lessons and outcomes, and says so once each call has returned."""
    if child := os.fork():
        return child
    status = 1
    try:
        rng = random.Random(name)
        with open(acknowledged, "a", buffering=1) as log, Memory(store, root=root) as memory:
            for number in range(lessons):
                # Long enough for entries to straddle the file's pages often.
                rule = f"Mind w{name}x{number} " + " ".join(generated.name(rng) for _ in range(rng.randrange(60)))
                lesson = memory.remember(rule, when=f"command:tool{name} step{number}")
                print("lesson", lesson.id, file=log)
                memory.outcome(lesson.id, "helped", context="here")
                print("outcome", lesson.id, file=log)
                if rng.random() < 0.3:
                    memory.retire(lesson.id)
                    print("retired", lesson.id, file=log)
        status = 0
    except Exception:
        traceback.print_exc()  # `os._exit` would hide it
    finally:
        os._exit(status)


def entries(root):
    """The ids in the lessons file, which must be whole."""
    text = (root / "lessons.md").read_text() if (root / "lessons.md").exists() else ""
    opened, closed = re.findall(r"(?m)^## .*<!-- (\w{8}) -->", text), re.findall(r"<!-- /(\w{8}) -->", text)
    assert opened == closed, "the lessons file is torn"
    assert not text or text.endswith(f"{closed[-1]} -->\n"), "the lessons file is torn"
    return opened


def verify(root, store, acknowledged):
    said = [line.split() for line in acknowledged.read_text().splitlines(keepends=True) if line.endswith("\n")]
    with Memory(store, root=root) as memory:
        lessons = {lesson.id: lesson for lesson in memory.list(all=True)}
        assert max(Counter(lesson.rule for lesson in lessons.values()).values()) == 1, "a lesson is there twice"
        for kind, id in said:
            assert lessons[id].occurrences == 1
            assert kind != "outcome" or memory.evidence(id)["outcomes"]["helped"] == 1
            assert kind != "retired" or lessons[id].status == "retired"
    if not store:
        assert sorted(entries(root)) == sorted(lessons), "the file and the store disagree"
        with Memory(root / "rebuilt.db", root=root) as rebuilt:
            assert {(each.id, each.rule, each.status) for each in rebuilt.list(all=True)} == {
                (each.id, each.rule, each.status) for each in lessons.values()
            }
    return len(said)


def killed_writers(root, store, writers, seed):
    rng, acknowledged = random.Random(seed), root / "acknowledged"
    os.waitpid(start_writer(root, store, "first", 1, acknowledged), 0)
    for batch in range(0, writers, AT_ONCE):
        children = [start_writer(root, store, batch + n, 10_000, acknowledged) for n in range(AT_ONCE)]
        rng.shuffle(children)
        for child in children:
            time.sleep(rng.uniform(0, 0.06))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL, "a writer failed by itself"
        entries(root)
    return verify(root, store, acknowledged)


def crowd_on_a_new_store(root, store, writers):
    children = [start_writer(root, store, name, 10, root / "acknowledged") for name in range(writers)]
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * writers
    return verify(root, store, root / "acknowledged")


def restarts_under_load(root, workers, restarts, seed):
    with postgres_server.running("") as server:
        return restart(server, root, workers, restarts, seed)


def restart(server, root, workers, restarts, seed):
    """The server crashes and comes back while agents work. A gate must deny every time, and every step arrive once."""
    rng, url, stop = random.Random(seed), server.new_database(), threading.Event()
    with Memory(url, root=root) as memory:
        memory.promote(memory.remember("Use pnpm here.", when="command:npm install").id, "gate")

    def work(name):
        with Memory(url, root=root) as memory:
            runs = 0
            while not (runs and stop.is_set()):
                runs += 1
                with memory.run("Tidy up", id=f"{name} {runs}") as run:
                    for step in range(5):
                        assert run.before("bash", {"command": "npm install"}).denied, "a gate let a call through"
                        run.after("bash", {"command": f"echo {step}"}, str(step), ok=True)
                        time.sleep(0.01)
            return runs

    with ThreadPoolExecutor(workers) as pool:
        working = [pool.submit(work, name) for name in range(workers)]
        try:
            for _ in range(restarts):
                time.sleep(rng.uniform(1.5, 2.5))
                server.stop(rng.choice(["immediate", "fast"]))
                time.sleep(rng.uniform(0, 0.5))
                server.start()
        finally:
            stop.set()
        runs = sum(each.result() for each in working)
    with Memory(url, root=root) as memory:
        assert memory.status()["shown"] == runs * 5, "a denial was lost or doubled"
    with postgres_server.psycopg.connect(url) as connection:
        sql = "SELECT string_agg(record::json ->> 'command', ' ' ORDER BY number) FROM hardwon_data.steps GROUP BY run"
        assert connection.execute(sql).fetchall() == [("echo 0 echo 1 echo 2 echo 3 echo 4",)] * runs
    return runs * 5


def main(seed):
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch, postgres_server.running("") as server:
        os.environ |= {"HOME": scratch, "XDG_CONFIG_HOME": scratch}

        def report(name, fault, *arguments):
            subprocess.run(["git", "init", "-q", root := Path(tempfile.mkdtemp(dir=scratch))], check=True)
            print(f"{name}: {fault(root, *arguments):,} acknowledged writes, none lost or doubled", flush=True)

        for engine, new_store in (("SQLite", lambda: None), ("PostgreSQL", server.new_database)):
            report(f"{engine}, 32 writers on a new store", crowd_on_a_new_store, new_store(), 32)
            report(f"{engine}, 1,000 writers killed", killed_writers, new_store(), 1_000, seed)
        report("PostgreSQL restarted 10 times under 8 agents", restarts_under_load, 8, 10, seed)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
