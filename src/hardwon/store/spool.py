"""Steps put aside, one file each, while the store cannot be written."""

import json
import os
import time
from contextlib import suppress

from hardwon.matching.outputs import error_line
from hardwon.matching.shell import without_heredocs
from hardwon.project import make_private_folder
from hardwon.sanitize.storable import safe
from hardwon.step import Step

_LENGTH = 4_000
_PER_EVENT = 200


def put(folder: str, run: str, steps: list[Step]) -> None:
    for step in steps:
        make_private_folder(os.path.dirname(folder))
        make_private_folder(folder)
        args = {"command": safe(without_heredocs(step.command), _LENGTH), "path": safe(step.path, _LENGTH)}
        text = safe(error_line(step.text) if step.kind == "result" else step.text, _LENGTH)
        kept = step._replace(text=text, args={name: value for name, value in args.items() if value}, reasoning="")
        path = os.path.join(folder, f"{time.time_ns()}-{os.getpid()}")
        with open(path + ".part", "w", encoding="utf-8") as file:
            json.dump({"run": run, "step": kept._asdict()}, file)
        os.replace(path + ".part", path + ".json")


def read(folder: str) -> list[tuple[str, str, Step]]:
    """The oldest, each as its file, its run and the step."""
    found = []
    for name in sorted(name for name in os.listdir(folder) if name.endswith(".json"))[:_PER_EVENT]:
        path = os.path.join(folder, name)
        # Another hook may have just taken it.
        with suppress(OSError, ValueError, KeyError, TypeError), open(path, encoding="utf-8") as file:
            spooled = json.load(file)
            found.append((path, spooled["run"], Step(**spooled["step"])))
    return found


def discard(paths: list[str]) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            os.remove(path)
