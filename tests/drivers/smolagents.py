"""smolagents' `ToolCallingAgent`. Its `CodeAgent` is told the same story in the adapter's own tests."""

import json
import subprocess

from smolagents import ChatMessage, CodeAgent, LogLevel, Model, ToolCallingAgent, tool
from smolagents.models import ChatMessageStreamDelta, ChatMessageToolCallStreamDelta

from drivers import Say, Shell, Talk
from hardwon.frameworks.smolagents import follow


class ScriptedModel(Model):
    """Makes each move in turn: a `Shell`, a `Say`, a list of (tool, arguments), code, or a function that gives one."""

    def __init__(self, *script):
        super().__init__()
        self.script, self.requests = list(script), []

    def generate(self, messages, tools_to_call_from=None, **_):
        self.requests.append([{"role": message.role.value, "content": message.content} for message in messages])
        move = self.script.pop(0)
        match move := move() if callable(move) else move:
            case Shell(command):
                move = [("shell", {"command": command})]
            case Say(text):
                move = [("final_answer", {"answer": text})]
        if tools_to_call_from:
            functions = [{"name": name, "arguments": json.dumps(args)} for name, args in move]
            calls = [{"id": f"call_{i}", "type": "function", "function": each} for i, each in enumerate(functions)]
            return ChatMessage.from_dict({"role": "assistant", "content": "", "tool_calls": calls})
        code = move if isinstance(move, str) else "\n".join(f"print({name}(**{args!r}))" for name, args in move)
        return ChatMessage("assistant", f"<code>\n{code}\n</code>")

    def generate_stream(self, messages, **options):
        reply = self.generate(messages, **options)
        calls = [
            ChatMessageToolCallStreamDelta(index, call.id, call.type, call.function)
            for index, call in enumerate(reply.tool_calls or [])
        ]
        yield ChatMessageStreamDelta(reply.content, calls)

    def talk(self):
        return Talk(self.requests)


def shell_in(folder):
    @tool
    def shell(command: str) -> str:
        """Run a shell command.

        Args:
            command: What to run.
        """
        done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"Exit code {done.returncode}\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    return shell


class Driver:
    host = None
    kind = ToolCallingAgent

    def __init__(self, project, home):
        self.model = ScriptedModel()
        self.agent = follow(self.kind([shell_in(project)], self.model, verbosity_level=LogLevel.OFF))

    def prepare(self):
        pass

    def converse(self, prompt, script, resume=False):
        self.model.script, self.model.requests = list(script), []
        self.agent.run(prompt, reset=not resume)
        return self.model.talk()


class CodeDriver(Driver):
    kind = CodeAgent
