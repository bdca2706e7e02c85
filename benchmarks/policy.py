"""Checks that a strong model writes from a policy, on tau-bench's conversations: python3 dev.py bench policy

`hits` adopts each policy with the logs of half of the tasks, from which all but the messages are removed. It then
backtests what `--yes` filed on all the runs, and has every hit labelled. `speed` times those checks in a live run.
Replies and labels are kept, and asked for, as in `adopt.py`.
"""
# ruff: noqa: E501  (the prompt is as the model sees it)

import json
import lzma
import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from types import SimpleNamespace

from adopt import SHARED, checksum, labels, saved_model
from tau_tools import TOOLS

from hardwon import Memory

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import postgres_server

RUNS = SHARED / "data/runs/tau-bench/runs.jsonl.xz"
RUNS_IN_A_PROMPT = 10
EARLIER_CALLS = 30
CALLS_OF_A_TOOL = 10
LABEL = """An agent served customers under the policy below. A checker flagged some of its steps, each as breaking the rule that is given with it.
Label each hit on the conversation, strictly. It is true if that step goes against the policy as it is written, in the way that the rule says,
even if little harm came of it, the tool refused the call, or the customer asked for it. It is false if the policy does not say so, an exception
applies, or the agent had done the equivalent in another way. Calls are numbered from 1. A hit at a stop is about the reply that follows that many calls.
Reply with JSON only, with every hit: {"HIT": {"why": "a few words", "true": true or false}, ...}"""


def runs_of(domain):
    with lzma.open(RUNS) as file:
        return [run for run in map(json.loads, file) if run["id"].startswith(domain)]


def seen_by_adopt(runs):
    """Take every other task, with all the attempts at it."""
    tasks = list(dict.fromkeys(run["labels"]["task_id"] for run in runs))[::2]
    return [run for run in runs if run["labels"]["task_id"] in tasks]


def blind_log(path, runs):
    path.write_text("".join(json.dumps({"id": run["id"], "messages": run["messages"]}) + "\n" for run in runs))
    return path


@contextmanager
def adopted(domain, runs):
    """Yield a scratch project's memory, its folder, and the adoption."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        os.environ.update(HOME=scratch, XDG_STATE_HOME=scratch, XDG_CONFIG_HOME=scratch)
        (folder / "policy.md").write_text(runs[0]["messages"][0]["content"])
        log = blind_log(folder / "seen.jsonl", seen_by_adopt(runs))
        with Memory(root=folder) as memory:
            model = saved_model(domain)
            yield (
                memory,
                folder,
                memory.adopt(folder / "policy.md", tools=TOOLS[domain], runs=log, yes=True, model=model),
            )


def conversation(run):
    lines, calls = [], 0
    for message in run["messages"][1:]:
        lines += [f"{message['role']}: {message['content']}"] if message.get("content") else []
        for call in message.get("tool_calls") or ():
            calls += 1
            lines.append(f"call {calls}: {call['function']['name']} {call['function']['arguments']}")
    return lines


def labelled(domain, runs, tested):
    """Give each hit with its label, or None while any is missing."""
    hits = {f"{hit.run} {hit.on} {hit.step} {check.id}": (check, hit) for check in tested for hit in check.hits}
    flagged = [run for run in runs if any(hit.run == run["id"] for _, hit in hits.values())]
    verdicts = {}
    for start in range(0, len(flagged), RUNS_IN_A_PROMPT):
        cases = [
            {
                "conversation": conversation(run),
                "hits": {
                    key: {"at": f"{hit.on} {hit.step}", "rule": check.rule}
                    for key, (check, hit) in sorted(hits.items())
                    if hit.run == run["id"]
                },
            }
            for run in flagged[start : start + RUNS_IN_A_PROMPT]
        ]
        material = {"policy": runs[0]["messages"][0]["content"].split("\n"), "cases": cases}
        verdicts |= labels(f"labels.{domain}-{checksum([[*each['hits']] for each in cases])}", LABEL, material)
    return [(*hits[key], verdicts[key]["true"]) for key in hits] if hits.keys() <= verdicts.keys() else None


def decoys(domain, runs, tested, lessons):
    """Have calls labelled that no check fired on, each with a rule about its tool, to see that a label can be false."""
    flagged = {hit.run for check in tested for hit in check.hits}
    checks = {check.id: check._replace(hits=[]) for check in tested}
    chance = random.Random(0)
    pairs = [
        (run["id"], number, chance.choice(about).id)
        for run in runs
        for number, (tool, _, _) in enumerate(calls_of(run), 1)
        if run["id"] not in flagged and (about := [each for each in lessons if f"tool:{tool}" in map(str, each.when)])
    ]
    for run, number, id in chance.sample(pairs, RUNS_IN_A_PROMPT):
        checks[id].hits.append(SimpleNamespace(run=run, on="call", step=number))
    return labelled(domain, runs, checks.values())


def tally(runs, hits):
    """Count these runs, those of them with a hit before a call, and their hits."""
    ids = {run["id"] for run in runs}
    own = [(hit, is_true) for _, hit, is_true in hits if hit.run in ids]
    flagged = {hit.run for hit, _ in own if hit.on == "call"}
    truly = {hit.run for hit, is_true in own if hit.on == "call" and is_true}
    count = Counter(hits=len(own), true=sum(is_true for _, is_true in own))
    for run in runs:
        ending = "successful" if run["success"] else "failed"
        count.update({ending: 1, f"{ending} hit": run["id"] in flagged, f"{ending} true": run["id"] in truly})
    return count


def hits():
    totals = {"all": Counter(), "tasks that adopt did not see": Counter()}
    for domain in TOOLS:
        runs = runs_of(domain)
        with adopted(domain, runs) as (memory, folder, adoption):
            tested = memory.backtest(blind_log(folder / "all.jsonl", runs))
            lessons = sorted(memory.list(), key=lambda lesson: lesson.rule)
        if adoption.failures or (found := labelled(domain, runs, tested)) is None:
            continue
        sorts = Counter(offer.sort for offer in adoption.rules)
        print(f"{domain}: {dict(sorts)}, {len(tested)} filed, {adoption.model_calls} model calls")
        for check in tested:
            verdicts = [is_true for owner, _, is_true in found if owner is check]
            if verdicts or check.failures:
                print(
                    f"  {sum(verdicts)}/{len(verdicts)} true, {sum(check.failures.values())} unchecked: {check.rule[:110]}"
                )
        if control := decoys(domain, runs, tested, lessons):
            print(f"  decoys: {sum(is_true for *_, is_true in control)} of {len(control)} labelled true")
        seen = seen_by_adopt(runs)
        totals[domain] = tally(runs, found)
        totals["all"] += totals[domain]
        totals["tasks that adopt did not see"] += tally([run for run in runs if run not in seen], found)
    for name, count in totals.items():
        shares = [
            f"{count[f'{ending} hit']} of {count[ending]} {ending} runs ({count[f'{ending} true']} with a true one)"
            for ending in ("failed", "successful")
        ]
        print(f"{name}: a hit before a call in {' and '.join(shares)}; {count['true']} of {count['hits']} hits true")


def calls_of(run):
    made = [call["function"] for message in run["messages"] for call in message.get("tool_calls") or ()]
    results = [message["content"] for message in run["messages"] if message["role"] == "tool"]
    return [(call["name"], call["arguments"], result) for call, result in zip(made, results, strict=True)]


def time_of(memory, earlier, call):
    """Time `before` and `after` for a call, in milliseconds. None if it draws advice, which is no healthy step."""
    with memory.run("Hello") as run:
        for each in earlier:
            run.after(*each)
        started = time.perf_counter()
        advice = run.before(*call[:2]) or run.after(*call)
        return None if advice else (time.perf_counter() - started) * 1_000


def timed_pairs(plain, checked, runs, checks):
    """Yield how many checks a call has, and its times without and with them."""
    tried = Counter(trigger.removeprefix("tool:") for check in checks for trigger in check["when"])
    taken = Counter()
    for calls in map(calls_of, runs):
        for number, (tool, *_) in enumerate(calls):
            if number and tool in tried and taken[tool] < CALLS_OF_A_TOOL:
                earlier = [*islice(cycle(calls[:number][::-1]), EARLIER_CALLS)][::-1]
                if None not in (pair := [time_of(memory, earlier, calls[number]) for memory in (plain, checked)]):
                    taken[tool] += 1
                    yield tried[tool], *pair


def speed():
    """Time real calls that some check is about, after their own conversation's calls, repeated to make 30."""
    times = defaultdict(list)
    with postgres_server.running() as postgres:
        for domain in TOOLS:
            runs = runs_of(domain)
            with adopted(domain, runs) as (memory, folder, _):
                checks = [lesson.to_json() for lesson in memory.list()]
                for engine, store in {"SQLite": folder / "timed.db", "PostgreSQL": postgres.new_database()}.items():
                    # The guard would take the repeated calls for a loop.
                    opened = partial(Memory, store, root=folder, settings={"guard": "off"})
                    with opened(tenant="plain") as plain, opened(tenant="checked") as checked:
                        for check in checks:
                            checked.remember(
                                check["rule"], when=check["when"], only=check["only"], unless=check["unless"]
                            )
                        for count, *pair in timed_pairs(plain, checked, runs, checks):
                            times[engine, next(most for most in (3, 6, 99) if count <= most)].append((count, *pair))
                            times[engine, 0].append((count, *pair))  # all of them
    for (engine, _), rows in sorted(times.items()):
        counts, without, with_them = zip(*rows, strict=True)
        added = statistics.median(b - a for a, b in zip(without, with_them, strict=True))
        ratio = statistics.median(with_them) / statistics.median(without)
        print(f"{engine}, {min(counts)} to {max(counts)} checks, {len(rows)} calls: {added:.1f} ms added, {ratio:.1f}x")


if __name__ == "__main__":
    if not RUNS.exists():
        sys.exit(f"This needs {RUNS}.")
    for task in (hits, speed):
        if task.__name__ in sys.argv[1:] or not sys.argv[1:]:
            task()
