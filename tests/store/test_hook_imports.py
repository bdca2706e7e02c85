import json
import subprocess
import sys

from support import HARDWON


def test_an_ordinary_event_imports_only_the_tables_that_it_uses(memory):
    memory.remember("Use pnpm.", when="command:npm install")
    payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    command = [sys.executable, "-X", "importtime", *HARDWON[1:], "hook", "claude-code"]
    report = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True).stderr
    imported = {line.rpartition("hardwon.store.")[2] for line in report.splitlines() if "hardwon.store." in line}
    assert "lessons" in imported
    assert not imported & {"schema", "evidence", "forgotten", "mistakes", "alarms", "overview"}
