"""Drive the real Claude Code binary against a scripted model on loopback.

talk = converse(project, home, "Add zod", [call("Bash", command="npm install zod"), say("Done.")])
assert "Use pnpm" in talk.seen(1)
"""

import importlib.util
import json
import os
import subprocess
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
from loopback import serving

PATIENCE_SECONDS = 180


def say(text):
    """A reply in words, which ends the model's turn."""
    return [{"type": "text", "text": text}]


def call(tool, /, **arguments):
    """A reply that calls one tool."""
    return [{"type": "tool_use", "name": tool, "input": arguments}]


def calls(*replies):
    """One reply that does all of these at once: `calls(call(...), call(...))`."""
    return [block for reply in replies for block in reply]


@dataclass
class Conversation:
    requests: list[dict]
    """What the model was sent: `requests[n]` is what it had read when it gave `script[n]`."""
    events: list[dict]
    """What the CLI printed, as stream-json."""
    stderr: str

    def seen(self, index=None):
        """Every string in one request, or in all. Where added context travels depends on the model."""
        return "\n".join(strings(self.requests if index is None else self.requests[index]))

    @property
    def shown(self):
        """Every string that the CLI printed, hooks' messages to the person included."""
        return "\n".join(strings(self.events))

    @property
    def start(self):
        """The CLI's account of its set-up: `session_id`, `tools`, `mcp_servers`."""
        return next(event for event in self.events if event.get("subtype") == "init")

    @property
    def results(self):
        """Each tool call's outcome, in the order of the script."""
        blocks = [block for event in self.events for block in _content(event)]
        answers = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
        return [
            ToolResult(block["name"], _text(answer["content"]), answer.get("is_error", False))
            for block in blocks
            if block["type"] == "tool_use" and (answer := answers.get(block["id"]))
        ]


@dataclass
class ToolResult:
    tool: str
    text: str
    failed: bool


def converse(project, home, prompt, script, *, allowed_tools="Bash", resume=False, env=None, program=None):
    """Run one turn of `claude -p` in `project`. The model gives the replies of `script` in order, and all of them.

    `home` holds Claude Code's own files; pass the same one with `resume=True` to go on with the last conversation.
    A script may call an MCP tool straight away: `-p` asks for neither folder trust nor a `ToolSearch` first.
    `program` is a release other than the pinned one.
    """
    home.mkdir(parents=True, exist_ok=True)
    command = [program or claude_binary(), "-p", prompt, "--output-format", "stream-json", "--verbose"]
    command += ["--include-hook-events", "--permission-mode", "default"]
    command += ["--allowedTools", allowed_tools] if allowed_tools else []
    command += ["--continue"] if resume else []
    with scripted_model(script) as model:
        done = subprocess.run(
            command,
            cwd=project,
            env=environment(home, model.server_port) | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
        )
    assert done.returncode == 0, done.stderr + done.stdout[-2000:]
    assert len(model.requests) >= len(script), f"the turn ended before its script did: {done.stdout[-2000:]}"
    return Conversation(model.requests, [json.loads(line) for line in done.stdout.split("\n") if line], done.stderr)


def claude_binary():
    package = importlib.util.find_spec("claude_agent_sdk")
    binary = package and Path(package.origin).parent / "_bundled" / "claude"
    if not (binary and binary.exists()):
        pytest.skip("needs the Claude Code binary from the claude-agent-sdk wheel")
    return binary


def environment(home, port):
    return {
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "HOME": str(home),
        "TMPDIR": str(home),
        "GIT_CONFIG_NOSYSTEM": "1",
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}",
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        # Left alone, the CLI gives a server about two seconds and then sends its first request without it.
        "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": str(PATIENCE_SECONDS * 1000),
        "MCP_TIMEOUT": str(PATIENCE_SECONDS * 1000),
    }


def scripted_model(script):
    return serving(_Messages, replies=script)


class _Messages(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            self.send_error(404)
            return
        reply = say("Done.")
        # A request that offers no tools is the CLI's own errand, such as a title for the conversation.
        if request.get("tools"):
            self.server.requests.append(request)
            reply = next(self.server.replies, reply)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(reply, request["model"]):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def stream(reply, model):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    for index, block in enumerate(reply):
        if block["type"] == "text":
            opening, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            opening = block | {"id": f"toolu_{uuid.uuid4().hex}", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if any(block["type"] == "tool_use" for block in reply) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _content(event):
    content = event["message"]["content"] if event["type"] in ("assistant", "user") else []
    return content if isinstance(content, list) else []


def _text(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
