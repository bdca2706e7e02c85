"""Compare the number of lessons read from real files with their model-labelled counts.

Usage: python benchmarks/layouts.py [DATA_FOLDER]
"""

import argparse
import json
from pathlib import Path

from hardwon.lessonfile.layouts import read_lessons


def is_close(found: int, expected: int) -> bool:
    """Within 20% or 1, except that an empty template must give nothing."""
    return abs(found - expected) <= max(1, expected / 5) if expected else found == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"), help="holds lessons/")
    folder = parser.parse_args().data / "lessons"
    if not (folder / "manifest.jsonl").is_file():
        parser.error(f"{folder} has no manifest.jsonl")

    results: dict[str, list[bool]] = {"unambiguous": [], "ambiguous": []}
    print(f"{'read':>5} {'count':>5}  {'':16} file")
    for line in (folder / "manifest.jsonl").read_text(encoding="utf-8").splitlines():
        entry = json.loads(line)
        found = len(read_lessons((folder / entry["file"]).read_text(encoding="utf-8")))
        if entry["lessons"] is None:
            print(f"{found:5} {'-':>5}  {entry['kind']:16} {entry['file']}")
            continue
        group = "ambiguous" if entry["count_ambiguous"] else "unambiguous"
        results[group].append(close := is_close(found, entry["lessons"]))
        print(f"{found:5} {entry['lessons']:5}  {group + ('' if close else ' MISS'):16} {entry['file']}")
    for group, closes in results.items():
        if closes:
            print(f"{group}: {sum(closes)} of {len(closes)} within 20% or 1 ({sum(closes) / len(closes):.0%})")


if __name__ == "__main__":
    main()
