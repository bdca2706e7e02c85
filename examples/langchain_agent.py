"""A LangChain agent with hardwon's middleware. The model is scripted, so no key is needed; the agent is real.

The agent reaches for npm. A lesson pauses that call, and the model takes the hint.
"""

import sys
import tempfile
import uuid

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from hardwon import Memory
from hardwon.frameworks.langchain import HardwonMiddleware

commands = []


def shell(command: str) -> str:
    """Run a shell command. This one only writes it down."""
    commands.append(command)
    return "added 1 package"


class ScriptedModel(BaseChatModel):
    """Left to itself, it uses npm."""

    _llm_type: str = "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        read = messages[-1].text
        call = {"name": "shell", "args": {"command": "pnpm add zod" if "pnpm" in read else "npm install zod"}}
        calls = [] if "added" in read else [call | {"id": uuid.uuid4().hex}]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else "Done.", tool_calls=calls))])


with tempfile.TemporaryDirectory() as scratch, Memory(root=scratch) as memory:
    memory.remember("Use pnpm here, never npm.", when="command:npm install")
    agent = create_agent(ScriptedModel(), [shell], middleware=[HardwonMiddleware(memory)])
    for message in agent.invoke({"messages": [("user", "Add zod to the web app")]})["messages"]:
        message.pretty_print()
print(f"\nThe scripted agent ran: {commands}")
sys.exit(0 if commands == ["pnpm add zod"] else 1)
