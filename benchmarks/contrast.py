"""Hypotheses that a strong model proposes from tau-bench's attempts: python3 dev.py bench contrast

`hypotheses` runs `learn --labels` on each domain's logs, which hold only the messages, the task's id and the result.
Replies are kept, and asked for, as in `adopt.py`. `pairs` hides the ids, and counts how often the runs that are paired
by their likeness are attempts at one task.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from adopt import checksum, reply_to
from policy import RUNS, runs_of
from tau_tools import TOOLS

from hardwon import Memory
from hardwon.adoption.contrast import attempts
from hardwon.adoption.contrast.pairs import choose
from hardwon.transcripts.reading import Reading


def saved_model(domain):
    """A reply is found by the conversations, and the refused checks, that it is about."""

    def model(prompt):
        material = json.loads(prompt.partition("<material>")[2].partition("</material>")[0])
        openings = [(pair["failed"][0], pair["successful"][0]) for pair in material["pairs"]]
        checks = [entry["check"] for entry in material.get("entries", [])]
        return reply_to(f"{domain}.{'amend' if checks else 'compare'}-{checksum([openings, checks])}", prompt)

    return model


@contextmanager
def project_with(runs, has_task_ids=True):
    """Yield a scratch project's memory, and its log."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, XDG_STATE_HOME=scratch, XDG_CONFIG_HOME=scratch)
        with (log := Path(scratch, "runs.jsonl")).open("w") as file:
            for run in runs:
                row = {name: run[name] for name in ("id", "success", "messages")}
                print(json.dumps(row | ({"task_id": run["labels"]["task_id"]} if has_task_ids else {})), file=file)
        with Memory(root=Path(scratch).resolve()) as memory:
            yield memory, log


def hypotheses():
    for domain in TOOLS:
        with project_with(runs_of(domain)) as (memory, log):
            learned = memory.learn(log, labels="success", model=saved_model(domain))
        if (compared := learned.compared).why_not:
            print(f"{domain}: {compared.why_not}")
            continue
        verdicts = Counter(lesson.hypothesis.verdict for lesson in learned.hypotheses)
        print(
            f"{domain}: {compared.pairs} pairs, {compared.model_calls} model calls; {compared.proposed} proposed, "
            f"{compared.refused} refused, {len(compared.filed)} filed; {verdicts['borne out']} borne out, "
            f"{verdicts['contradicted']} contradicted"
        )
        for lesson in learned.hypotheses:
            standing = lesson.hypothesis
            print(f"  {lesson.rule}\n    {standing.summary} (evidence {standing.evidence} of {standing.needed})")


def pairs():
    runs = runs_of("airline")
    with project_with(runs, has_task_ids=False) as (memory, log):
        surveyed, _ = attempts.survey(memory._workspace, Reading([log], None, labels="success"))
    task_of = {attempt.run: run["labels"]["task_id"] for attempt, run in zip(surveyed, runs, strict=True)}
    chosen = choose(surveyed)
    same = sum(task_of[pair.failed.run] == task_of[pair.successful.run] for pair in chosen)
    print(f"airline without ids: {same} of {len(chosen)} pairs are at one task")
    groups = {(task_of[attempt.run], attempt.task) for attempt in surveyed}
    split = sum(count > 1 for count in Counter(task for task, _ in groups).values())
    print(f"  {split} of its {len(set(task_of.values()))} tasks are taken for several")


if __name__ == "__main__":
    if not RUNS.exists():
        sys.exit(f"This needs {RUNS}.")
    for task in (hypotheses, pairs):
        if task.__name__ in sys.argv[1:] or not sys.argv[1:]:
            task()
