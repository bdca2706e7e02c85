"""The real Gemini CLI, against a scripted model on loopback."""

import json
import os
import subprocess
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

from claude_harness import PATIENCE_SECONDS
from loopback import serving

from drivers import Remember, Say, Shell, Talk, client

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "tools": {"useRipgrep": False},
}


@dataclass
class Call:
    """A call to any tool, with words before it."""

    tool: str
    arguments: dict
    text: str = ""


class Driver:
    host = "gemini"

    def __init__(self, project, home):
        self.project, self.home = project, home
        self.program = client("@google/gemini-cli/bundle/gemini.js")
        self.printed = ""

    def prepare(self):
        """Sign in and trust the folder."""
        settings = self.home / ".gemini/settings.json"
        settings.parent.mkdir(exist_ok=True)
        settings.write_text(json.dumps(SETTINGS | (json.loads(settings.read_text()) if settings.exists() else {})))
        settings.with_name("trustedFolders.json").write_text(json.dumps({str(self.project): "TRUST_FOLDER"}))

    def converse(self, prompt, script, resume=False):
        """Only the tools that the script names itself are approved, so hardwon's have to need no approval."""
        allowed = {"run_shell_command", *(move.tool for move in script if isinstance(move, Call))}
        command = ["node", self.program, "-m", "gemini-2.5-flash", "--allowed-tools", ",".join(allowed), "-p", prompt]
        with _scripted_model(script) as model:
            done = subprocess.run(
                [*command, *["--resume", "latest"] * resume],
                cwd=self.project,
                env={
                    "PATH": os.environ["PATH"],
                    "LANG": "C.UTF-8",
                    "HOME": str(self.home),
                    "TMPDIR": str(self.home),
                    "GIT_CONFIG_NOSYSTEM": "1",
                    "GEMINI_API_KEY": "dummy",
                    "GEMINI_CLI_NO_RELAUNCH": "true",
                    "GOOGLE_GEMINI_BASE_URL": f"http://127.0.0.1:{model.server_port}",
                },
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                timeout=PATIENCE_SECONDS,
            )
        self.printed = done.stdout + done.stderr
        assert done.returncode == 0, self.printed
        assert len(model.requests) == len(script), f"the turn did not end with its script: {self.printed}"
        return Talk(model.requests)


def _scripted_model(script):
    return serving(_GenerateContent, moves=script)


class _GenerateContent(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        move = Say("OK")
        if request.get("tools"):  # the others are the CLI's own side questions
            self.server.requests.append(request)
            move = next(self.server.moves, move)
        candidate = {"content": {"role": "model", "parts": _parts(move)}, "finishReason": "STOP"}
        answer, streams = json.dumps({"candidates": [candidate]}), "alt=sse" in self.path
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {answer}\n\n" if streams else answer).encode())

    def log_message(self, *_):
        pass


def _parts(move):
    match move:
        case Shell(command):
            return _parts(Call("run_shell_command", {"command": command}))
        case Remember(arguments):
            return _parts(Call("mcp_hardwon_remember", arguments))
        case Call(tool, arguments, text):
            return [*[{"text": text}] * bool(text), {"functionCall": {"name": tool, "args": arguments}}]
        case Say(text):
            return [{"text": text}]
