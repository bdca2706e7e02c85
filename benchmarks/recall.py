"""Recall by text alone, by words and with meaning: python3 dev.py bench recall [SET…]

A set is a folder with `lessons.jsonl` and `situations.jsonl`. Each is filed as plain text in a store of its own. The
first is then tried in stores of five of its lessons, and among 5,000 made from the last.
"""

import json
import random
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from hardwon import Memory

DATA = Path(__file__).resolve().parents[2] / "shared/data"
LARGE = 5_000


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@contextmanager
def filed(lessons, semantic):
    settings = {"semantic": semantic, "user_lessons": False}
    with tempfile.TemporaryDirectory() as folder, Memory(root=folder, settings=settings) as memory:
        yield memory, {row["id"]: memory.remember(row["text"]).id for row in lessons}


def judge(memory, ids, situations, right):
    for row in situations:
        shown = {lesson.id for lesson in memory.recall(row["text"], on=row["kind"])}
        found = any(ids.get(name) in shown for name in row["applies"])
        right[row["type"]].append(found if row["type"] == "hit" else not shown)
    return right


def tried(folder, semantic, also=()):
    """For each type of situation, whether each one got the right answer."""
    with filed(rows(folder / "lessons.jsonl"), semantic) as (memory, ids):
        return judge(memory, ids, [*rows(folder / "situations.jsonl"), *also], defaultdict(list))


def report(name, right):
    shares = (f"{kind} {sum(each)}/{len(each)} ({sum(each) / len(each):.0%})" for kind, each in right.items())
    print(f"  {name:16}", "  ".join(sorted(shares)), flush=True)


def padding(folder):
    """Lessons about other things, each of three sentences from that set's."""
    rng, texts = random.Random(0), [row["text"] for row in rows(folder / "lessons.jsonl")]
    sentences = [" ".join(part.split()).strip("-#* ") for text in texts for part in text.split(". ") if len(part) > 30]
    return "".join(f"## Note {n}\n**Rule:** {'. '.join(rng.sample(sentences, 3))}\n\n" for n in range(LARGE))


def measure(folders, semantic):
    turns = rows(path) if (path := DATA / "corrections/turns.jsonl").exists() else []
    real = [row | {"kind": "prompt", "type": "real turns", "applies": []} for row in turns]
    for folder in folders:
        report(folder.name, tried(folder, semantic, real))
    lessons, situations = (rows(folders[0] / f"{name}.jsonl") for name in ("lessons", "situations"))
    right = defaultdict(list)
    for start in range(0, len(lessons), 5):
        with filed(lessons[start : start + 5], semantic) as (memory, ids):
            judge(memory, ids, [row for row in situations if row["about"] in (None, *ids)], right)
    report("in stores of 5", right)
    if len(folders) > 1:
        with filed(lessons, semantic) as (memory, ids), tempfile.NamedTemporaryFile("w", suffix=".md") as file:
            print(padding(folders[-1]), file=file, flush=True)
            memory.import_(file.name)
            report(f"among {len(memory.list()):,}", judge(memory, ids, situations + real, defaultdict(list)))


def main(given=()):
    folders = [*map(Path, given)] or [DATA / "recall", Path(__file__).with_name("recall_set")]
    print("Hits that were found, and the rest that were left alone")
    for semantic in (False, True):
        print("with `semantic`" if semantic else "default install")
        measure([folder for folder in folders if folder.exists()], semantic)


if __name__ == "__main__":
    main(sys.argv[1:])
