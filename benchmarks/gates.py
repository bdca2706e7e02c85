"""Scores gates on the labelled calls in `gate_cases/`: python3 dev.py bench gates [tuning | held_out] [--misses]

Each call is sent as Claude Code's hook input, to a new repository that has just that gate. None is run.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from hardwon import Memory
from hardwon.hosts.hook import respond

CASES = Path(__file__).with_name("gate_cases")


def is_denied(root, case, session):
    case = {"command": case} if isinstance(case, str) else case
    (root / ".git/HEAD").write_text(f"ref: refs/heads/{case.get('branch', 'work')}\n")
    call = {"tool_name": case.get("tool", "Bash"), "tool_input": case.get("args") or {"command": case["command"]}}
    event = {"hook_event_name": "PreToolUse", "session_id": session, "cwd": str(root)} | call
    answer = respond("claude-code", json.dumps(event).encode()).get("hookSpecificOutput", {})
    return answer.get("permissionDecision") == "deny"


def score(name):
    """Returns, for `deny` and for `allow`, the number of cases and those that were answered wrongly."""
    totals, misses = {"deny": 0, "allow": 0}, {"deny": [], "allow": []}
    for line in (CASES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        gate = json.loads(line)
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            subprocess.run(["git", "init", "-q", root], check=True)
            with Memory(root=root) as memory:
                memory.promote(memory.remember(gate["rule"], when=gate["when"], unless=gate["unless"]).id, "gate")
            for label in totals:
                totals[label] += len(gate[label])
                for number, case in enumerate(gate[label]):
                    if is_denied(root, case, f"{label} {number}") != (label == "deny"):
                        misses[label].append((gate["when"], case))
    return totals, misses


def main():
    names = [name for name in sys.argv[1:] if not name.startswith("-")] or ["tuning", "held_out"]
    for name in names:
        totals, misses = score(name)
        for label, total in totals.items():
            right = total - len(misses[label])
            print(f"{name}, should {label}: {right} of {total} right ({right / total:.1%})")
            for when, case in misses[label] if "--misses" in sys.argv else []:
                print(f"    {', '.join(when)}: {json.dumps(case)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=home, PATH=path, HARDWON_SEMANTIC="false")
        main()
