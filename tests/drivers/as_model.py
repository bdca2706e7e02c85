"""A host's real program on PATH, signed in with a dummy key to a scripted model on loopback.

with as_model("codex", monkeypatch, home, lambda prompt: '{"rules": []}') as requests:
    headless.named("codex").answer("List the rules.", schema, 60)
"""

import json
import os
import shlex
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

import claude_harness
from loopback import serving

from drivers import client, codex, gemini


@dataclass
class Refuse:
    """In place of a reply's text: an HTTP error."""

    status: int
    message: str


@contextmanager
def as_model(host_name, monkeypatch, home, reply, program=None):
    """Yield the list of requests. `reply(prompt)` gives each answer's text, and may be called from several threads.

    `home` becomes HOME. `program` is a release other than the pinned one.
    """
    name, handler, find, sign_in = _HOSTS[host_name]
    program = program or find()
    launcher = home / "bin" / name
    launcher.parent.mkdir(parents=True, exist_ok=True)
    words = ["node"] * (program.suffix == ".js") + [str(program)]
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
    launcher.chmod(0o755)
    with serving(handler) as server:
        server.reply = reply
        path = f"{launcher.parent}{os.pathsep}{os.environ['PATH']}"
        for variable, value in (sign_in(home, server.server_port) | {"HOME": str(home), "PATH": path}).items():
            monkeypatch.setenv(variable, value)
        yield server.requests


class _Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if (prompt := self.prompt_in(request)) is None:
            self.send_error(404)
            return
        self.server.requests.append(request | {"path": self.path})
        is_valid = request.get("tools") != [{"functionDeclarations": []}]  # Google refuses this
        reply = self.server.reply(prompt) if is_valid else Refuse(400, "tools[0].tool_type must be set")
        if isinstance(reply, Refuse):
            error = {"type": "invalid_request_error", "code": reply.status, "message": reply.message}
            status, kind, body = reply.status, "application/json", json.dumps({"type": "error", "error": error})
        else:
            status, kind, body = 200, "text/event-stream", "".join(self.events(request, reply))
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class _Messages(_Model):
    def prompt_in(self, request):
        if self.path.partition("?")[0] != "/v1/messages":
            return None
        content = request["messages"][0]["content"]
        return content if isinstance(content, str) else content[-1]["text"]

    def events(self, request, text):
        """A JSON object goes to the tool for it, once. Anything else is said in words."""
        blocks = claude_harness.say(text)
        is_first = not any(message["role"] == "assistant" for message in request["messages"])
        if request.get("tools") and (fields := _object_in(text)) is not None:
            blocks = claude_harness.call("StructuredOutput", **fields) if is_first else blocks
        return map(_event, claude_harness.stream(blocks, request["model"]))


class _Responses(_Model):
    def prompt_in(self, request):
        return [item for item in request["input"] if item.get("role") == "user"][-1]["content"][-1]["text"]

    def events(self, request, text):
        return map(_event, codex.stream([codex.message(text)]))


class _GenerateContent(_Model):
    def prompt_in(self, request):
        """The CLI's own side questions, such as which model to use, are not streamed."""
        return request["contents"][-1]["parts"][-1]["text"] if "alt=sse" in self.path else None

    def events(self, request, text):
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
        yield f"data: {json.dumps({'candidates': [candidate]})}\n\n"


def _event(fields):
    return f"event: {fields['type']}\ndata: {json.dumps(fields)}\n\n"


def _object_in(text):
    try:
        return value if isinstance(value := json.loads(text), dict) else None
    except ValueError:
        return None


def _codex(home, port):
    provider = {"name": "Scripted", "base_url": f"http://127.0.0.1:{port}/v1", "env_key": "DUMMY_KEY"}
    codex.Driver(home, home).configure({"model_providers": {"scripted": provider}})
    return {"DUMMY_KEY": "dummy"}


def _gemini(home, port):
    gemini.Driver(home / "project", home).prepare()
    return {
        "GEMINI_API_KEY": "dummy",
        "GEMINI_MODEL": "gemini-2.5-flash",
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "GOOGLE_GEMINI_BASE_URL": f"http://127.0.0.1:{port}",
    }


_HOSTS = {
    "claude-code": ("claude", _Messages, claude_harness.claude_binary, claude_harness.environment),
    "codex": ("codex", _Responses, codex.binary, _codex),
    "gemini": ("gemini", _GenerateContent, lambda: client("@google/gemini-cli/bundle/gemini.js"), _gemini),
}
