"""Steps against large stores, a fleet on one PostgreSQL, round trips, steps beside long work, and a year's store.

python3 dev.py bench load [growth | fleet | trips | beside | year]

A step is a call's `before` and `after`, both recorded.
"""

import json
import logging
import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import chain, product
from logging.handlers import BufferingHandler
from pathlib import Path
from unittest import mock

import generated

from hardwon import InvalidInputError, Lesson, Memory, Trigger
from hardwon.frameworks.episode import MemoryProvider
from hardwon.state.call import CallRecord
from hardwon.store.lesson_format import plain_wording
from hardwon.text.words import fingerprint

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import postgres_server
from relay import Relay
from transcripts.samples import assistant, bash, jsonl, tool, user

STEPS_IN_A_RUN = 20
WORKERS, SECONDS = 32, 30
THINKING = 0.02  # seconds between the steps of an agent that is timed beside long work


def fill(memory, lessons, events):
    """Through a dump, since filing them one by one would take an hour. Eight events in ten are steps."""
    rng, now, runs = random.Random(1), time.time(), events // 50
    versions, current = [], []
    for number in range(1, lessons + 1):
        topic, rule, trigger = generated.lesson(rng)
        lesson = Lesson(rule, f"{number:08x}", topic=topic, when=(Trigger(*trigger),) if trigger else ())
        versions.append([number, lesson.id, now, "imported", json.dumps(lesson.content())])
        current.append([number, lesson.id, number, now, "active", 1, topic, fingerprint(plain_wording(rule))])
    record = json.dumps(CallRecord(1, "bash", command="make test")._asdict())
    shown = [(f"{1 + int(lessons * rng.random() ** 3):08x}", f"old {n % runs}", n) for n in range(events // 10)]
    tables = {
        "versions version lesson at reason content": versions,
        "lessons number id version filed_at status reviewed topic wording": current,
        "runs run agent started_at seen_at state": ([f"old {n}", "", now, now, "{}"] for n in range(runs)),
        "steps run agent number at record": ([f"old {n}", "", k, now, record] for n in range(runs) for k in range(40)),
        "trials lesson run edition at kind withheld propensity context closed": (
            [*each, now, "task", 0, 1, "[]", 1] for each in shown
        ),
        "outcomes lesson key verdict source context at standing": (
            [id, run, "helped", "check", "[1]", now, 1] for id, run, _ in shown
        ),
    }
    with tempfile.NamedTemporaryFile("w") as file:
        count = 0
        print('{"format": "hardwon dump", "schema": 2}', file=file)
        for heading, rows in tables.items():
            print(json.dumps({"table": heading.split()[0], "columns": heading.split()[1:]}), file=file)
            for row in rows:
                count += 1
                print(json.dumps(row), file=file)
        print(json.dumps({"rows": count}), file=file, flush=True)
        memory.load(file.name)


def episode(memory, rng, steps=STEPS_IN_A_RUN, thinking=0):
    """Each step's seconds."""
    times = []
    with memory.run(generated.prompt(rng)) as run:
        for _ in range(steps):
            tool, args, output, ok = generated.call(rng)
            if thinking:
                time.sleep(thinking)
            started = time.perf_counter()
            run.before(tool, args)
            run.after(tool, args, output, ok)
            times.append(time.perf_counter() - started)
        run.finish(success=rng.random() < 0.7)
    return times


def summary(times):
    return f"median {statistics.median(times) * 1000:.2f} ms, p95 {statistics.quantiles(times, n=20)[-1] * 1000:.1f} ms"


def growth(server, folder):
    for engine in ("SQLite", "PostgreSQL"):
        with ExitStack() as stack:
            stores = {}
            for size in (10_000, 100_000):
                store = server.new_database() if engine == "PostgreSQL" else folder / f"{size}.db"
                stores[size] = stack.enter_context(Memory(store, root=folder, tenant="bench"))
                fill(stores[size], size, events=size)
            times = {size: [] for size in stores}
            for seed in range(60):  # in turns, so that load hits both alike
                for size, memory in stores.items():
                    times[size] += episode(memory, random.Random(seed))
        small, large = times.values()
        ratio = statistics.median(large) / statistics.median(small)
        print(f"{engine}: 10,000 lessons {summary(small)}; 100,000 {summary(large)}; {ratio:.2f}x", flush=True)


def work(url, folder, seed, start):
    times, rng, warnings = [], random.Random(seed), BufferingHandler(sys.maxsize)
    logging.getLogger("hardwon").addHandler(warnings)
    with Memory(url, root=folder, tenant="bench") as memory:
        time.sleep(max(0, start - time.time()))
        while time.time() < start + SECONDS:
            times += episode(memory, rng)
    return times, time.time() - start, len(warnings.buffer)


def fleet(server, folder):
    with Memory(url := server.new_database(), root=folder, tenant="bench") as memory:
        fill(memory, 100_000, events=1_000_000)
    for workers in (1, WORKERS):
        before = steps_in(url)
        with multiprocessing.get_context("fork").Pool(workers) as pool:
            start = time.time() + 3
            done = pool.starmap(work, [(url, folder, workers + seed, start) for seed in range(workers)], chunksize=1)
        steps, seconds, warnings = zip(*done, strict=True)
        times = [*chain(*steps)]
        rate, recorded = len(times) / max(seconds), steps_in(url) - before
        print(
            f"{workers} workers: {rate:.0f} steps/s, {summary(times)}; {recorded:,} of {len(times):,} recorded;",
            f"{sum(warnings)} warnings, such as of a step that got no advice in time",
            flush=True,
        )


def steps_in(url):
    with postgres_server.psycopg.connect(url) as connection:
        return connection.execute("SELECT count(*) FROM hardwon_data.steps").fetchone()[0]


def trips(server, folder):
    """Round trips on the wire, by what came of each event, with the lessons copied and with too many to copy."""
    relay = Relay(server.port)
    for size in (1_000, 30_000):
        with Memory(relay.in_front_of(server.new_database()), root=folder, tenant="bench") as memory:
            fill(memory, size, events=size)
            memory.remember("Look the order up before a refund.", when="tool:refund", unless="ran:get_order")
            memory.remember("Refund what was paid.", when="tool:refund", only="cel:calls.exists(c, c.result.paid == 0)")
            memory.promote(memory.remember("Never drop a table.", when="tool:drop_table").id, "gate")
            memory.promote(memory.remember("Test first.", when="command:make deploy").id, "gate", require="make test")
            counts = defaultdict(list)
            for seed in range(30):
                for name, sent in counted_run(memory, relay, random.Random(seed)):
                    counts[name].append(len(sent))
        print(f"{size:,} lessons: median (most)")
        for name, each in counts.items():
            print(f"  {name}: {statistics.median(each):.0f} ({max(each)})", flush=True)
    relay.cut()


def counted_run(memory, relay, rng):
    """Yield what each of a run's steps was, and its round trips."""

    def counted(*events):
        with relay.counting() as sent:
            answers = [event() for event in events]
        return sent, any(answers)

    def step(tool, args, output, ok=True):
        return counted(lambda: run.before(tool, args), lambda: run.after(tool, args, output, ok))

    run, other, order = memory.run(), memory.run("Hello."), {"order": generated.name(rng)}
    yield "turn", counted(lambda: run.said(generated.prompt(rng)))[0]
    yield "pause", counted(lambda: other.before("refund", order))[0]
    yield "denial", counted(lambda: other.before("drop_table"))[0]
    step("get_order", order, '{"paid": 12}')
    yield "healthy step, of a tool that has checks", step("refund", order, '{"paid": 12}')[0]
    adapter = MemoryProvider(memory).episode(f"{run.id} adapter")
    adapter.heard("Hello.")
    adapter.advice()
    adapter.after("get_order", order, '{"paid": 12}')
    events = [
        lambda: adapter.advice("request"),
        lambda: adapter.before("refund", order, "call"),
        lambda: adapter.after("refund", order, '{"paid": 12}', call="call"),
    ]
    yield "the same, through an adapter", counted(*events)[0]
    for call in sorted((generated.call(rng) for _ in range(8)), key=lambda call: not call[3]):
        sent, was_told = step(*call)
        yield (
            "failure" if not call[3] else "step that is told a lesson" if was_told else "healthy command or edit",
            sent,
        )
    yield "stop", counted(lambda: run.finish(success=True))[0]


def beside(server, folder):
    """An agent's steps during `learn` and `sync`, against like steps just afterwards."""
    logs = write_logs(folder / "logs.jsonl")
    with Memory(team := server.new_database(), root=folder, tenant="bench") as memory:
        fill(memory, 500, events=3_000)
    spawning = multiprocessing.get_context("spawn")
    for engine, deed, place in product(("SQLite", "PostgreSQL"), ("learn", "sync"), ("thread", "process")):
        store = server.new_database() if engine == "PostgreSQL" else folder / f"{deed}-{place}.db"
        given = logs if deed == "learn" else team
        worker = ThreadPoolExecutor(1) if place == "thread" else ProcessPoolExecutor(1, spawning)
        with Memory(store, root=folder, tenant="bench") as memory, worker:
            if deed == "learn":
                fill(memory, 1_000, events=1_000)
            episode(memory, random.Random(0))
            worker.submit(summary, [0, 0]).result()  # so that it has started
            is_here = place == "thread"
            done = worker.submit(*((getattr(memory, deed),) if is_here else (open_and_do, store, folder, deed)), given)
            busy, seed = [], 0
            while not done.done():
                seed += 1
                busy += episode(memory, random.Random(seed), 5, THINKING)
            done.result()
            idle = [each for n in range(1, 21) for each in episode(memory, random.Random(seed + n), 5, THINKING)]
        ratios = [statistics.quantiles(busy, n=20)[at] / statistics.quantiles(idle, n=20)[at] for at in (9, 18)]
        print(
            f"{engine}, {deed} in another {place}: median {ratios[0]:.2f}x, p95 {ratios[1]:.2f}x;",
            f"{len(busy)} steps, the longest {max(busy) * 1000:.0f} ms; idle {summary(idle)}",
            flush=True,
        )


def open_and_do(store, folder, deed, given):
    with Memory(store, root=folder, tenant="bench") as memory:
        getattr(memory, deed)(given)


def write_logs(path):
    """200 runs of 20 commands."""
    rng, runs = random.Random(3), []
    for number in range(200):
        messages = [user(generated.prompt(rng))]
        while len(messages) < 40:
            name, args, output, _ = generated.call(rng)
            if name == "bash":
                messages += [assistant("", bash(args["command"], id := f"c{len(messages)}")), tool(output, id)]
        runs.append({"id": f"log {number}", "messages": messages})
    path.write_text(jsonl(runs))
    return path


def year(_, folder):
    """Every day, ten runs of 50 calls and three new lessons."""
    rng, real_time, ahead = random.Random(2), time.time, 0

    def clock():
        return real_time() + ahead

    with Memory(folder / "year/store.db", root=folder) as memory, mock.patch("time.time", clock):
        for day in range(1, 366):
            ahead = day * 86_400
            for _ in range(3):
                topic, rule, trigger = generated.lesson(rng)
                with suppress(InvalidInputError):  # a made-up word after "token" can pass for a secret
                    memory.remember(rule, topic=topic, when=trigger and ":".join(trigger))
            for _ in range(10):
                episode(memory, rng, steps=50)
            if day in (30, 180, 365):
                size = sum(path.stat().st_size for path in (folder / "year").iterdir())
                print(f"day {day}: {size / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    with postgres_server.running("-c shared_buffers=512MB") as postgres:
        parts = {part.__name__: part for part in (growth, fleet, trips, beside, year)}
        for part in sys.argv[1:] or parts:
            with tempfile.TemporaryDirectory() as scratch:
                parts[part](postgres, Path(scratch))
