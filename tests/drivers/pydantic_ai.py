"""A Pydantic AI agent with a shell."""

import json
import subprocess

from pydantic_ai import Agent, ToolFailed
from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from drivers import Say, Shell, Talk
from hardwon.frameworks.pydantic_ai import HardwonCapability


def scripted(script, requests):
    """A model that makes each move, streamed or not. A move may also be a part, or an exception to raise."""
    moves = iter(script)

    def part(messages):
        requests.append(ModelMessagesTypeAdapter.dump_python(list(messages), mode="json"))
        match move := next(moves):
            case Shell(command):
                return ToolCallPart("shell", {"command": command})
            case Say(text):
                return TextPart(text)
            case Exception():
                raise move
        return move

    async def reply(messages, _):
        return ModelResponse([part(messages)])

    async def stream(messages, _):
        made = part(messages)
        yield made.content if isinstance(made, TextPart) else {0: DeltaToolCall(made.tool_name, json.dumps(made.args))}

    return FunctionModel(reply, stream_function=stream)


def shell_in(project):
    def shell(command: str) -> str:
        done = subprocess.run(command, shell=True, cwd=project, capture_output=True, text=True)
        if done.returncode:
            raise ToolFailed(done.stdout + done.stderr)
        return done.stdout + done.stderr

    return shell


class Driver:
    host = None

    def __init__(self, project, home):
        self.agent = Agent(tools=[shell_in(project)], capabilities=[HardwonCapability()])
        self.history = []

    def prepare(self):
        pass

    def converse(self, prompt, script, resume=False):
        requests = []
        model = scripted(script, requests)
        result = self.agent.run_sync(prompt, model=model, message_history=self.history if resume else None)
        self.history = result.all_messages()
        return Talk(requests)
