"""When a model's server refuses, `adopt` says why."""

import json
from http.server import BaseHTTPRequestHandler

import pytest
from loopback import serving

from hardwon import Memory

KEY = "plainword"
TOKEN = "Zq8xV2mK9pL4wR7tY3nB6cH1dF5gJ0sA"


class Refusing(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        status, message = next(self.server.errors)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"error": {"message": message}}).encode())

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("status", "message", "cause"),
    [
        (400, f"No such\nfield for {KEY}, API_KEY={TOKEN}", "HTTP 400 Bad Request: No such field for "),
        (401, f"Wrong key: {KEY[:7]}", "HTTP 401 Unauthorized: the server did not accept the key."),
    ],
)
def test_the_cause_is_named_without_secrets(repo, monkeypatch, caplog, status, message, cause):
    (repo / "CLAUDE.md").write_text("- Use pnpm, never npm.\n")
    monkeypatch.setenv("HARDWON_MODEL_KEY", KEY)
    with serving(Refusing, errors=[(status, message)]) as server:
        monkeypatch.setenv("HARDWON_MODEL_URL", f"http://127.0.0.1:{server.server_port}/v1")
        with Memory() as memory:
            (failure,) = memory.adopt(model="local").failures
    assert cause in failure
    assert not [each for each in (KEY[:7], TOKEN) if each in failure + caplog.text]
