"""The invented conversations that every fixture holds, and a model and tools that play them back."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MODEL = "shop-model-1"


def load(path):
    return [Script(json.loads(line)) for line in Path(path).read_text().splitlines()]


def write(path, rows):
    Path(path).write_text("".join(json.dumps(row, separators=(",", ":"), default=str) + "\n" for row in rows))


class ToolError(Exception):
    pass


class Script:
    """One conversation in OpenAI's chat form, which must end with the agent's reply."""

    playing = None

    def __init__(self, row):
        self.row = row
        self.id = row["id"]
        self.messages = row["messages"]
        self.system = self.messages[0]["content"]
        self.tools = row["tools"]
        self.metadata = row["metadata"] | {"task_id": row["task_id"]}
        self.success = row["success"]

    def play(self):
        """Rewind the model and the tools, and list the person's turns."""
        Script.playing = self
        self.replies = [each for each in self.messages if each["role"] == "assistant"]
        calls = [call["function"] for reply in self.replies for call in reply.get("tool_calls", [])]
        results = [each for each in self.messages if each["role"] == "tool"]
        self.results = [
            ((call["name"], json.loads(call["arguments"])), result) for call, result in zip(calls, results, strict=True)
        ]
        return [each["content"] for each in self.messages if each["role"] == "user"]

    def call(self, name, arguments):
        entry = next(each for each in self.results if each[0] == (name, arguments))
        self.results.remove(entry)
        if entry[1].get("is_error"):
            raise ToolError(entry[1]["content"])
        return entry[1]["content"]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append(body)
        self._answer(self._completion() if self.path.endswith("/chat/completions") else {})

    do_PATCH = do_POST

    def do_GET(self):
        self._answer({})

    def _completion(self):
        reply = Script.playing.replies.pop(0)
        choice = {"index": 0, "message": reply, "finish_reason": "tool_calls" if reply.get("tool_calls") else "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        id = f"chatcmpl-{len(self.server.received)}"
        fields = {"id": id, "object": "chat.completion", "created": 1_760_000_000, "model": MODEL}
        return fields | {"choices": [choice], "usage": usage}

    def _answer(self, value):
        content = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def serve():
    """A loopback server that plays the model, and keeps every request's body. Returns its URL and those bodies."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.received = []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}", server.received
