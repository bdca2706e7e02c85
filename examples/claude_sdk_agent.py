"""An agent of the Claude Agent SDK with hardwon in it. No key is needed.

The SDK has no test model, so a scripted one is served on loopback. The agent tries to delete a folder twice, and a
gate denies it both times.
"""

import asyncio
import json
import os
import sys
import tempfile
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from claude_agent_sdk import ClaudeAgentOptions, UserMessage, query

from hardwon import Memory
from hardwon.frameworks.claude_agent_sdk import with_hardwon

script = ["rm -r uploads", "rm -r uploads"]


class ScriptedModel(BaseHTTPRequestHandler):
    """As much of the Messages API as one short conversation needs."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": "I may not."}, "end_turn"
        if request.get("tools") and script:
            block, stop = {"type": "tool_use", "id": uuid.uuid4().hex, "name": "Bash", "input": {}}, "tool_use"
            delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": script.pop(0)})}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": uuid.uuid4().hex, "role": "assistant", "model": "scripted", "content": [], "usage": usage}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, fields in {
            "message_start": {"message": message},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": stop}, "usage": usage},
            "message_stop": {},
        }.items():
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}\n\n".encode())

    def log_message(self, *_):
        pass


async def main(project, home, port):
    # Your own settings, credentials and provider stay out of it.
    env = {name: "" for name in os.environ if name.startswith(("ANTHROPIC_", "CLAUDE_CODE_"))} | {
        "HOME": home,
        "CLAUDE_CONFIG_DIR": home,
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}",
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    options = ClaudeAgentOptions(cwd=project, env=env, allowed_tools=["Bash"], permission_mode="default")
    with Memory(root=project) as memory:
        lesson = memory.remember("Never delete uploads: they have no backup.", when=["command:rm -r uploads"])
        memory.promote(lesson.id, "gate")
        async for message in query(prompt="Free some disk space.", options=with_hardwon(options, memory)):
            if isinstance(message, UserMessage):
                print(f"The scripted model reads: {message.content[0].content}\n")


server = ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel)
threading.Thread(target=server.serve_forever, daemon=True).start()
with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as scratch_home:
    uploads = Path(scratch, "uploads")
    uploads.mkdir()
    asyncio.run(main(scratch, scratch_home, server.server_port))
    kept = uploads.exists()
print(f"The uploads are {'still there' if kept else 'gone'}.")
sys.exit(0 if kept and not script else 1)
