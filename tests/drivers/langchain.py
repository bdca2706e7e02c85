"""LangChain's `create_agent`, with the middleware."""

import subprocess
import uuid

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import Field

from drivers import Say, Shell, Talk
from hardwon.frameworks.langchain import HardwonMiddleware


def calls(*pairs, text=""):
    """Each reply numbers its calls from zero, as some providers do."""
    return AIMessage(
        text, tool_calls=[{"name": n, "args": args, "id": f"call_{i}"} for i, (n, args) in enumerate(pairs)]
    )


class ScriptedModel(BaseChatModel):
    """Makes each move in turn: a `Shell`, a `Say`, a message, an exception, or a function of the request."""

    script: list = Field(default_factory=list)
    requests: list = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **_):
        return ChatResult(generations=[ChatGeneration(message=self._move(messages))])

    def _stream(self, messages, stop=None, run_manager=None, **_):
        reply = self._move(messages)
        for letter in reply.text:
            yield ChatGenerationChunk(message=AIMessageChunk(letter))
        yield ChatGenerationChunk(message=AIMessageChunk("", tool_calls=reply.tool_calls))

    def _move(self, messages):
        self.requests.append(messages)
        match move := self.script.pop(0):
            case Shell(command):
                return calls(("shell", {"command": command}))
            case Say(text):
                return AIMessage(text)
            case Exception():
                raise move
        return move(messages) if callable(move) else move

    def talk(self):
        return Talk([[message.model_dump(mode="json") for message in request] for request in self.requests])


def shell_in(folder):
    @tool
    def shell(command: str) -> str:
        """Run a shell command."""
        done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise ToolException(f"Exit code {done.returncode}\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    shell.handle_tool_error = True
    return shell


class Driver:
    host = None

    def __init__(self, project, home):
        self.model, self.thread = ScriptedModel(), None
        self.agent = self.build(self.model, [shell_in(project)], checkpointer=InMemorySaver())

    @staticmethod
    def build(model, tools, memory=None, checkpointer=None):
        return create_agent(model, tools, middleware=[HardwonMiddleware(memory)], checkpointer=checkpointer)

    def prepare(self):
        pass

    def converse(self, prompt, script, resume=False):
        self.model.script, self.model.requests = list(script), []
        self.thread = self.thread if resume else uuid.uuid4().hex
        self.agent.invoke({"messages": [("user", prompt)]}, {"configurable": {"thread_id": self.thread}})
        return self.model.talk()
