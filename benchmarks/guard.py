"""The guard's alarms on recorded runs, beside simpler loop rules: python3 dev.py bench guard [DATA FOLDER]

Only this script reads whether a run succeeded. The OpenHands and Gemini CLI rules are reimplemented from
descriptions of their tool-call checks, and are not those projects' code.
"""

import json
import lzma
import sys
import tempfile
from collections import Counter
from pathlib import Path

from hardwon import Memory
from hardwon.matching.results.reader import has_failed
from hardwon.transcripts import read_runs

SETS = ("swebench-mini", "claude-code", "intercode", "tau-bench")
EARLY = 7


def call(step):
    return step.tool, json.dumps(dict(step.args), sort_keys=True)


def three_repeats(steps):
    """The same call for the third time, anywhere in the run."""
    return Counter(call(step) for step in steps if step.kind == "result").most_common(1)[0][1] >= 3


def openhands(steps):
    """Since the person last spoke: four equal calls and results; three equal calls that fail; A-B three times; or
    three messages with no call. The thought is part of a call."""
    turn = max((n for n, step in enumerate(steps) if step.kind == "turn"), default=-1)
    recent = [step for step in steps[turn + 1 :] if step.kind in ("result", "reply")][-10:]
    results = [step for step in recent if step.kind == "result"]
    pairs = [(call(step), step.reasoning, step.text) for step in results]
    return (
        (len(pairs) >= 4 and len(set(pairs[-4:])) == 1)
        or (len(pairs) >= 3 and len({pair[:2] for pair in pairs[-3:]}) == 1 and all(map(has_failed, results[-3:])))
        or (len(pairs) >= 6 and pairs[-6:-2] == pairs[-4:])
        or (len(recent) >= 3 and all(step.kind == "reply" for step in recent[-3:]))
    )


def gemini_cli(steps):
    """A cycle of one to five calls, five times over. Results are ignored."""
    calls = [call(step) for step in steps if step.kind == "result"]
    return any(len(calls) >= 5 * n and calls[-5 * n :] == calls[-n:] * 5 for n in range(1, 6))


def first_alarm(rule, steps):
    steps = [step for step in steps if step.kind in ("turn", "reply") or (step.kind == "result" and step.ran)]
    actions = 0
    for number, step in enumerate(steps, 1):
        if step.kind == "result":
            actions += 1
        if actions and rule(steps[:number]):
            return actions
    return None


def first_alarms(path, rules):
    """For each rule, the step of each run's first alarm."""
    with tempfile.TemporaryDirectory() as folder, Memory(root=folder) as memory:
        audited = memory.audit(path).runs
    ours = {run.run: min((a.step for a in run.alarms if a.type != "invalid_action"), default=None) for run in audited}
    recorded = {run.id: list(run.steps) for run in read_runs(path, print)}
    return {"hardwon": ours} | {
        name: {id: first_alarm(rule, steps) for id, steps in recorded.items()} for name, rule in rules.items()
    }


def outcomes(path):
    with lzma.open(path) as lines:
        return {run["id"]: run["success"] for run in map(json.loads, lines)}


def alarm_rates(data, rules):
    """For each row of the table and each rule, how many runs had an alarm, and out of how many."""
    table = {}
    for name in SETS:
        path = data / "runs" / name / "runs.jsonl.xz"
        succeeded, alarms = outcomes(path), first_alarms(path, rules)
        rows = [("successful", True, None), ("failed", False, None)]
        if name == "intercode":
            rows.append((f"failed, by action {EARLY}", False, EARLY))
        for title, success, by in rows:
            ids = [id for id in succeeded if succeeded[id] == success]
            table[name, title] = {
                rule: (sum(steps[id] is not None and steps[id] <= (by or steps[id]) for id in ids), len(ids))
                for rule, steps in alarms.items()
            }
    return table


def judge_calls_per_step(data):
    """With a judge that finds nothing, and no budget to hold it back."""
    path = data / "runs/swebench-mini/runs.jsonl.xz"
    calls = []
    unlimited = {"model_calls_per_day": 10**6, "model_calls_per_run": 10**6}
    with tempfile.TemporaryDirectory() as folder, lzma.open(path) as lines:
        successful = Path(folder, "successful.jsonl")
        successful.write_bytes(b"".join(line for line in lines if json.loads(line)["success"]))
        with Memory(root=folder, model=lambda _: calls.append(1) or {"label": "none"}, settings=unlimited) as memory:
            steps = sum(run.steps for run in memory.audit(successful).runs)
    return len(calls) / steps


def alarms_in(paths, refuse_repeats):
    settings = {"refuse_repeats": refuse_repeats}
    with tempfile.TemporaryDirectory() as folder, Memory(root=folder, settings=settings) as memory:
        return [alarm for run in memory.audit(*paths).runs for alarm in run.alarms if alarm.type != "invalid_action"]


def refusals(paths, succeeded):
    """What `refuse_repeats` would turn back. In the recording the call ran, which shows what it had to give."""
    without = alarms_in(paths, refuse_repeats=False)
    refused = Counter(alarms_in(paths, refuse_repeats=True)) - Counter(without)
    runs = {run.id: list(run.steps) for path in paths for run in read_runs(path, print)}
    calls = {id: [step for step in steps if step.kind == "result" and step.ran] for id, steps in runs.items()}
    gave_news = 0
    for alarm in refused.elements():
        *earlier, result = [step for step in calls[alarm.run] if step.agent == alarm.agent][: alarm.step + 1]
        last = next(
            step for step in reversed(earlier) if (step.command or call(step)) == (result.command or call(result))
        )
        gave_news += result.text != last.text
    healthy = {id for id in runs if succeeded.get(id, True)}
    alarmed = [len(healthy & {alarm.run for alarm in alarms}) for alarms in (without, [*without, *refused])]
    return [sum(map(len, calls.values())), refused.total(), gave_news, *alarmed]


def refusal_table(data):
    paths = {name: data / "runs" / name / "runs.jsonl.xz" for name in SETS}
    table = {name: refusals([path], outcomes(path)) for name, path in paths.items()}
    return table | {"histories": refusals(sorted(data.glob("histories/*/sessions/*.xz")), {})}


def main():
    data = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
    table = alarm_rates(data, {"Three repeats": three_repeats, "OpenHands": openhands, "Gemini CLI": gemini_cli})
    print("| Runs | " + " | ".join(next(iter(table.values()))) + " |")
    for (name, title), rates in table.items():
        cells = [f"{count / total:.1%} ({count})" for count, total in rates.values()]
        print(f"| `{name}`, {rates['hardwon'][1]} {title} | " + " | ".join(cells) + " |")
    print("| Runs | Calls | Turned back | Gave something new | False alarms, off | False alarms, on |")
    for name, counts in refusal_table(data).items():
        print(f"| `{name}` | " + " | ".join(f"{count:,}" for count in counts) + " |")
    print(f"Judge calls per step on successful swebench-mini runs: {judge_calls_per_step(data):.3f}")


if __name__ == "__main__":
    main()
