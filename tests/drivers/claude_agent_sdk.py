"""The Claude Agent SDK, and the Claude Code binary that it carries, against a scripted server."""

import asyncio
from dataclasses import replace

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query
from claude_harness import call, claude_binary, environment, say, scripted_model

from drivers import Say, Shell, Talk
from hardwon.frameworks.claude_agent_sdk import with_hardwon


def reply(move):
    match move:
        case Shell(command):
            return call("Bash", command=command)
        case Say(text):
            return say(text)
    return move


class Driver:
    host = None

    def __init__(self, project, home, memory=None, **options):
        self.home, self.session = home, None
        usual = {"allowed_tools": ["Bash"], "permission_mode": "default", "setting_sources": []}
        self.options = with_hardwon(
            ClaudeAgentOptions(cwd=project, cli_path=claude_binary(), **usual | options), memory
        )

    def prepare(self):
        pass

    def converse(self, prompt, script, resume=False):
        return asyncio.run(self.aconverse(prompt, script, resume))

    async def aconverse(self, prompt, script, resume=False):
        with scripted_model([reply(move) for move in script]) as model:
            env = environment(self.home, model.server_port)
            options = replace(self.options, env=env, resume=self.session if resume else None)
            (result,) = [
                each async for each in query(prompt=prompt, options=options) if isinstance(each, ResultMessage)
            ]
        assert not result.is_error, result
        assert len(model.requests) >= len(script), "the turn ended before its script did"
        self.session = result.session_id
        return Talk(model.requests)
