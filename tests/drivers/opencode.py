import json
import os
import subprocess
from dataclasses import dataclass

from claude_harness import PATIENCE_SECONDS, call, say, scripted_model

from drivers import Remember, Say, Shell, Talk, client

_OFFLINE = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")


@dataclass
class Turn(Talk):
    printed: str


class Driver:
    host = "opencode"

    def __init__(self, project, home):
        self.project, self.home = project, home
        self.program = client("opencode-*-*/bin/opencode*")
        self.ripgrep = client("@openai/codex-*/vendor/*/codex-path/rg*")  # or it would download one

    def prepare(self):
        pass

    def converse(self, prompt, script, resume=False, options=(), **config):
        """One `opencode run`. Besides moves, the script may hold replies as `claude_harness` builds them."""
        with scripted_model(list(map(reply, script))) as model:
            done = subprocess.run(
                [self.program, "run", *["--continue"] * resume, *options, prompt],
                cwd=self.project,
                env=self.environment(model, **config),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                timeout=PATIENCE_SECONDS,
            )
        assert done.returncode == 0, done.stderr + done.stdout
        assert len(model.requests) >= len(script), f"the turn ended before its script did: {done.stderr}"
        return Turn(model.requests, done.stdout + done.stderr)

    def environment(self, model, **config):
        options = {"baseURL": f"http://127.0.0.1:{model.server_port}/v1", "apiKey": "dummy"}
        settings = {
            "model": "anthropic/claude-haiku-4-5",
            "provider": {"anthropic": {"options": options}},
            "share": "disabled",
            "snapshot": False,
            "experimental": {"mcp_timeout": PATIENCE_SECONDS * 1000},
        }
        return {
            "PATH": f"{os.environ['PATH']}{os.pathsep}{self.ripgrep.parent}",
            "LANG": "C.UTF-8",
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "GIT_CONFIG_NOSYSTEM": "1",
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings | config),
            "npm_config_offline": "true",  # it installs its plugin SDK into each of its folders
            **{f"OPENCODE_DISABLE_{name}": "1" for name in _OFFLINE},
        }


def reply(move):
    match move:
        case Shell(command):
            return call("bash", command=command)
        case Remember(arguments):
            return call("hardwon_remember", **arguments)
        case Say(text):
            return say(text)
    return move
