"""Recall by text alone: python3 dev.py bench recall [DATA FOLDER]"""

import json
import sys
import tempfile
from pathlib import Path

from hardwon import Memory


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def measure(data):
    """For each type of situation, whether each one got the right answer."""
    right = {"hits found": [], "near misses left alone": [], "unrelated prompts left alone": []}
    with tempfile.TemporaryDirectory() as folder, Memory(root=folder) as memory:
        ids = {row["id"]: memory.remember(row["text"]).id for row in rows(data / "recall/lessons.jsonl")}
        for row in rows(data / "recall/situations.jsonl"):
            shown = {lesson.id for lesson in memory.recall(row["text"], on=row["kind"])}
            if row["type"] == "hit":
                right["hits found"].append(any(ids[name] in shown for name in row["applies"]))
            else:
                kind = "near misses" if row["type"] == "near_miss" else "unrelated prompts"
                right[f"{kind} left alone"].append(not shown)
        turns = rows(data / "corrections/turns.jsonl")
        right["real turns from other projects left alone"] = [not memory.recall(row["text"]) for row in turns]
    return right


if __name__ == "__main__":
    for name, results in measure(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")).items():
        print(f"{name}: {sum(results)}/{len(results)} ({sum(results) / len(results):.0%})")
