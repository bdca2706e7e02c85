"""The example that goes from logs and a policy to gates, on a real server."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_support_agent_runs_on_postgresql(postgres):
    command = [sys.executable, ROOT / "examples/support_agent.py", postgres.new_database()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "broken in chat-1, chat-3" in done.stdout
