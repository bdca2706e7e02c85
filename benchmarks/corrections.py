"""How many real turns the correction detector flags, by label.

    python benchmarks/corrections.py [DATA_FOLDER]

The turns are model-labelled. They are split by a hash of their id. The wordings were adjusted on the tuning half only;
the threshold was chosen with the totals of both halves in view.
"""

import argparse
import json
import zlib
from pathlib import Path
from typing import Any

from hardwon.text.corrections import is_correction

Turn = dict[str, Any]


def is_held_out(turn: Turn) -> bool:
    return zlib.crc32(str(turn["id"]).encode()) % 2 == 1


def flagged(turns: list[Turn]) -> str:
    count = sum(is_correction(turn["text"]) for turn in turns)
    return f"{count}/{len(turns)} = {count / max(len(turns), 1):.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the correction detector on labelled turns.")
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    path = parser.parse_args().data / "corrections" / "turns.jsonl"
    if not path.is_file():
        parser.error(f"{path} does not exist")
    with path.open(encoding="utf-8") as lines:
        turns = [json.loads(line) for line in lines]

    row = "{:10}{:>20}{:>24}{:>24}{:>20}".format
    print(row("", "durable (>= 80%)", "random none (<= 15%)", "random all (<= 25%)", "random oneoff"))
    for name, part in (
        ("tuning", [turn for turn in turns if not is_held_out(turn)]),
        ("held out", [turn for turn in turns if is_held_out(turn)]),
        ("both", turns),
    ):
        random = [turn for turn in part if not turn["enriched"]]
        durable = [turn for turn in part if turn["label"] == "durable"]
        none, oneoff = ([turn for turn in random if turn["label"] == label] for label in ("none", "oneoff"))
        print(row(name, flagged(durable), flagged(none), flagged(random), flagged(oneoff)))


if __name__ == "__main__":
    main()
