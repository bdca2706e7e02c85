"""The reader of results on recorded sessions: python3 dev.py bench results [DATA FOLDER] [PROJECT ...]

It takes each test, lint or build whose exit status can be trusted, since nothing in the line hides it. It then
hides that status, as `| tail -N` would, and asks the reader what happened. The exit status is the truth.
"""

import json
import lzma
import re
import sys
from collections import Counter
from pathlib import Path

from hardwon.core.step import Step
from hardwon.matching.output import CHECKS
from hardwon.matching.results.reader import read_result
from hardwon.matching.shell.reader import parse

TAILS = (5, 20)
HOSTS_NOTES = r"\n?Shell cwd was reset to .*|^\(Bash completed with no output\)$"  # no pipe would see these


def recorded_calls(project):
    """Yield each shell call of a project's sessions once, as its command, its output and whether it failed."""
    seen = set()
    for path in sorted((project / "sessions").glob("*.jsonl.xz")):
        commands = {}
        for row in map(json.loads, filter(None, lzma.decompress(path.read_bytes()).split(b"\n"))):
            content = row.get("message", {}).get("content")
            for block in content if isinstance(content, list) else []:
                if block["type"] == "tool_use" and block["name"] == "Bash":
                    commands[block["id"]] = block["input"].get("command", "")
                elif block.get("tool_use_id") in commands and block["tool_use_id"] not in seen:
                    seen.add(block["tool_use_id"])
                    yield commands[block["tool_use_id"]], block.get("content"), bool(block.get("is_error"))


def trusted_checks(project):
    """Yield the calls that are one check, perhaps after a `cd`, and that ran to their end."""
    for command, output, failed in recorded_calls(project):
        commands = [each for each in parse(command) if each.program != "cd"]
        if len(commands) != 1 or commands[0].purpose not in CHECKS or not commands[0].decides_status:
            continue
        if not isinstance(output, str) or output.startswith(("<persisted-output>", "Command running in background")):
            continue
        if failed and not output.startswith("Exit code "):
            continue  # a person or the host turned it back
        if failed:
            output = output.partition("\n")[2]
        yield command, re.sub(HOSTS_NOTES, "", output), failed


def through_tail(command, output, lines):
    shown = "\n".join(output.split("\n")[-lines:])
    return Step("result", shown, "Bash", {"command": f"{command} | tail -{lines}"}, ok=True)


def score(calls, lines):
    """Count each pair of what happened and what was read."""
    counts = Counter()
    for command, output, failed in calls:
        counts["failed" if failed else "passed", read_result(through_tail(command, output, lines)).status] += 1
    return counts


def main():
    data = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data") / "histories"
    projects = sys.argv[2:] or sorted(path.name for path in data.iterdir() if path.is_dir())
    print("| Project | Through | Passes: right | wrong | unknown | Failures: right | wrong | unknown |")
    for project in projects:
        calls = list(trusted_checks(data / project))
        for lines in TAILS:
            counts = score(calls, lines)
            cells = [counts["passed", read] for read in ("passed", "failed", "unknown")]
            cells += [counts["failed", read] for read in ("failed", "passed", "unknown")]
            print(f"| {project} | `tail -{lines}` | " + " | ".join(map(str, cells)) + " |")


if __name__ == "__main__":
    main()
