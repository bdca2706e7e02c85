"""Drive the real Codex binary against a scripted Responses server on loopback.

Besides the shared moves, a script may hold the items of one reply: `call(...)`, `patch(...)`, or a list of them.
"""

import json
import os
import subprocess
import uuid
from http.server import BaseHTTPRequestHandler

import tomlkit
from claude_harness import PATIENCE_SECONDS, strings
from loopback import serving

from drivers import Remember, Say, Shell, Talk, client
from hardwon.hosts.codex.app_server import list_hooks

DIRECT_MODEL = "gpt-5.5"  # the default one has a single tool, which runs JavaScript that calls the others
SUBAGENTS_TASK = "No, never do it that way. You are the subagent."
_OFFLINE = {
    "model_provider": "scripted",
    "check_for_update_on_startup": False,
    "web_search": "disabled",
    "analytics": {"enabled": False},
    "feedback": {"enabled": False},
    "otel": {"exporter": "none", "trace_exporter": "none", "metrics_exporter": "none"},
    "features": {"apps": False, "remote_plugin": False, "plugins": False},
    "model_providers": {"scripted": {"name": "Scripted", "base_url": "http://127.0.0.1:9/v1", "env_key": "DUMMY_KEY"}},
    # A login shell would reset PATH.
    "allow_login_shell": False,
    # Left alone, Codex sends its first request without a server that is slow to start.
    "mcp_optional_startup_grace_ms": PATIENCE_SECONDS * 1000,
}


def call(tool, namespace=None, /, **arguments):
    item = {"type": "function_call", "name": tool, "arguments": json.dumps(arguments)}
    return item | ({"namespace": namespace} if namespace else {})


def patch(*lines):
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])
    return {"type": "custom_tool_call", "name": "apply_patch", "input": text}


def binary():
    return client("@openai/codex-*/vendor/*/bin/codex")


class Driver:
    host = "codex"

    def __init__(self, project, home, code_mode=False):
        self.project, self.home, self.code_mode = project, home, code_mode
        self.config = home / ".codex/config.toml"
        self.config.parent.mkdir(parents=True, exist_ok=True)
        self.program = binary()
        self.configure(_OFFLINE)

    def configure(self, settings):
        document = tomlkit.parse(self.config.read_text() if self.config.exists() else "")
        document.update(settings)
        self.config.write_text(tomlkit.dumps(document))

    def trust(self):
        self.configure({"projects": {str(self.project): {"trust_level": "trusted"}}})

    def prepare(self):
        """What Codex writes when the person trusts the folder and approves its hooks."""
        self.trust()
        hooks = list_hooks(self.program, self.project)["hooks"]
        self.configure({"hooks": {"state": {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}}})

    def converse(self, prompt, script, resume=False, *, options=(), subagent=()):
        replies = [[self._item(move) for move in (each if isinstance(each, list) else [each])] for each in script]
        with _scripted_model(replies, [[self._item(move)] for move in subagent]) as model:
            command = [self.program, "exec", "--sandbox", "workspace-write", *options]
            command += ["-c", f'model_providers.scripted.base_url="http://127.0.0.1:{model.server_port}/v1"']
            command += [] if self.code_mode else ["--model", DIRECT_MODEL]
            done = subprocess.run(
                [*command, *(["resume", "--last"] if resume else []), prompt],
                cwd=self.project,
                env={"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": str(self.home), "DUMMY_KEY": "dummy"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                timeout=PATIENCE_SECONDS,
            )
        assert done.returncode == 0, done.stderr[-2000:]
        assert len(model.requests) >= len(script), f"the turn ended before its script did: {done.stderr[-2000:]}"
        self.printed = done.stderr
        return Talk(model.requests)

    def _item(self, move):
        match move:
            case Say(text):
                return message(text)
            case Shell(command):
                move = call("exec_command", cmd=command, yield_time_ms=30_000)
            case Remember(arguments):
                move = call("remember", "mcp__hardwon", **arguments)
        if self.code_mode:
            tool = "__".join(filter(None, (move.get("namespace"), move["name"])))
            source = f"text(await tools.{tool}({move.get('arguments') or json.dumps(move['input'])}))"
            move = {"type": "custom_tool_call", "name": "exec", "input": source}
        return move | {"call_id": f"call_{uuid.uuid4().hex}"}


def message(text):
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "id": f"msg_{uuid.uuid4().hex}", "content": content}


def stream(items):
    usage = {"input_tokens": 1000, "output_tokens": 0, "total_tokens": 1000}
    response = {"id": f"resp_{uuid.uuid4().hex}", "usage": usage}
    yield {"type": "response.created", "response": response}
    yield from ({"type": "response.output_item.done", "item": item} for item in items)
    yield {"type": "response.completed", "response": response}


def _scripted_model(replies, subagents_replies):
    return serving(_Responses, replies=replies, subagents_replies=subagents_replies)


class _Responses(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = [message("Done.")]
        if SUBAGENTS_TASK in strings(request["input"]):
            reply = next(self.server.subagents_replies, reply)
        # A request that offers no tools is Codex's own errand, such as a summary.
        elif request.get("tools") or any(item.get("type") == "additional_tools" for item in request["input"]):
            self.server.requests.append(request)
            reply = next(self.server.replies, reply)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(reply):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
