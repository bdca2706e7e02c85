"""Ask Codex itself which hooks it would run. Only it knows how it hashes an approved one."""

import json
import subprocess
import threading
from pathlib import Path
from typing import Any

from hardwon.hosts.wiring.probes import ANSWER_TIMEOUT

# With plugins on, starting the server would also bring them up to date over the network.
_ARGUMENTS = ("app-server", "-c", "features.plugins=false")


def list_hooks(program: str, folder: Path) -> dict[str, Any]:
    """Codex's `hooks`, `warnings` and `errors` for a session in `folder`. Empty if this Codex cannot say."""
    pipe = subprocess.PIPE
    try:
        with subprocess.Popen(
            [program, *_ARGUMENTS], cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        ) as server:
            deadline = threading.Timer(ANSWER_TIMEOUT, server.kill)
            deadline.start()
            try:
                _ask(server, "initialize", {"clientInfo": {"name": "hardwon", "version": "1"}})
                return dict(_ask(server, "hooks/list", {"cwds": [str(folder)]})["result"]["data"][0])
            finally:
                server.communicate()  # it ends when its input does
                deadline.cancel()
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def _ask(server: subprocess.Popen[bytes], method: str, params: dict[str, Any]) -> Any:
    assert server.stdin
    assert server.stdout
    server.stdin.write(json.dumps({"id": method, "method": method, "params": params}).encode() + b"\n")
    server.stdin.flush()
    return next((message for message in map(json.loads, server.stdout) if message.get("id") == method), {})
