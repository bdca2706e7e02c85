"""Which lessons survive, in a seeded simulation that goes through the public API.

python3 dev.py bench retention [BANKS]

Each lesson fires on its own kind of task, which succeeds 50% to 80% of the time without it. A tenth of a bank is
harmful (-40 points), and the rest is split between helpful (+5 to +20) and useless. The other policies are
reimplemented from their descriptions, and see tasks of the same kinds with the lesson always shown.
"""

import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from typing import NamedTuple

from hardwon import Memory

BANK = 100
TRIGGERS = 150
CHECKED_FOR = 400  # triggers over which useless lessons are watched for a false verdict


class Truth(NamedTuple):
    kind: str
    base: float
    effect: float


def bank(rng, size):
    kinds = ["harmful"] * (size // 10) + ["helpful", "useless"] * size
    effects = {"harmful": lambda: -0.4, "helpful": lambda: rng.uniform(0.05, 0.2), "useless": lambda: 0}
    truths = [Truth(kind, rng.uniform(0.5, 0.8), effects[kind]()) for kind in kinds[:size]]
    rng.shuffle(truths)
    return truths


def through_hardwon(truths, rng, seed, triggers, watch=False):
    """For each lesson: whether it ended up retired and, with `watch`, whether it was ever given a verdict."""
    # Matching by meaning is off, so that the result does not depend on which extras and models are installed.
    settings = {"holdout": 0.5, "holdout_salt": str(seed), "semantic": False}
    with tempfile.TemporaryDirectory() as folder, Memory(root=folder, settings=settings) as memory:
        results = []
        for number, truth in enumerate(truths):
            lesson = memory.remember(f"Approach{number}x.", when=f"prompt:chore{number}x", reviewed=False)
            judged = False
            for trial in range(triggers):
                with memory.run(f"chore{number}x", id=f"{number}.{trial}") as run:
                    # Another lesson may come up while this one is withheld, and must not bring this one's effect.
                    advice = run.opening()
                    shown = advice is not None and lesson.id in [each.id for each in advice.lessons]
                    run.finish(success=rng.random() < truth.base + shown * truth.effect)
                # Looked at after every run, which is what breaks an ordinary test.
                judged = judged or (watch and memory.effect(lesson.id).verdict in ("helps", "harms"))
            results.append((memory.show(lesson.id).status == "retired", judged))
    return results


def votes(outcomes):
    """ExpeL: a count starts at 2 and the lesson goes at 0. Here each success is a vote for, each failure against."""
    return 0 in accumulate((1 if success else -1 for success in outcomes), initial=2)


def success_when_recalled(outcomes):
    """Dropped once it has 20 showings and under half of them have succeeded."""
    return any(2 * sum(outcomes[:seen]) < seen for seen in range(20, len(outcomes) + 1))


def retired_in_bank(seed, size=BANK):
    """How many of each kind each policy retires."""
    rng = random.Random(seed)
    truths, counts = bank(rng, size), Counter()
    for number, (truth, (retired, _)) in enumerate(
        zip(truths, through_hardwon(truths, rng, seed, TRIGGERS), strict=True)
    ):
        outcomes = [rng.random() < truth.base + truth.effect for _ in range(TRIGGERS)]
        retired_by = {
            "hardwon": retired,
            "Recency: the last three (Reflexion)": number < size - 3,
            "Vote counts (ExpeL)": votes(outcomes),
            "Success when recalled": success_when_recalled(outcomes),
        }
        counts["all", truth.kind] += 1
        for method, is_retired in retired_by.items():
            counts[method, truth.kind] += int(is_retired)
    return counts


def false_verdicts(seed, size=BANK // 2):
    rng = random.Random(-1 - seed)
    truths = [Truth("useless", rng.uniform(0.5, 0.8), 0) for _ in range(size)]
    return [judged for _, judged in through_hardwon(truths, rng, -1 - seed, CHECKED_FOR, watch=True)]


def main():
    seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 6)
    with ProcessPoolExecutor() as pool:
        counts = Counter()
        for each in pool.map(retired_in_bank, seeds):
            counts.update(each)
        judged = [verdict for each in pool.map(false_verdicts, seeds) for verdict in each]
    kinds = ("harmful", "helpful", "useless")
    print("| Retired by | " + " | ".join(f"Of {counts['all', kind]} {kind}" for kind in kinds) + " |")
    for policy in dict.fromkeys(policy for policy, _ in counts if policy != "all"):
        cells = [f"{counts[policy, kind] / counts['all', kind]:.1%}" for kind in kinds]
        print(f"| {policy} | " + " | ".join(cells) + " |")
    print(f"Useless lessons ever given a verdict in {CHECKED_FOR} triggers: {sum(judged)} of {len(judged)}")


if __name__ == "__main__":
    main()
