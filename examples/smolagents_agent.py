"""A smolagents CodeAgent that hardwon follows. The model is scripted, so no key is needed; the agent is real.

The agent's code reaches for npm. A lesson pauses that call, and the model takes the hint.
"""

import sys
import tempfile

from smolagents import ChatMessage, CodeAgent, Model, tool

from hardwon import Memory
from hardwon.frameworks.smolagents import follow

commands = []


@tool
def shell(command: str) -> str:
    """Run a shell command. This one only writes it down.

    Args:
        command: What to run.
    """
    commands.append(command)
    return "added 1 package"


class ScriptedModel(Model):
    """Left to itself, it uses npm."""

    def generate(self, messages, **_):
        read = messages[-1].content[0]["text"]
        command = "pnpm add zod" if "pnpm" in read else "npm install zod"
        code = "final_answer('Done.')" if "added" in read else f"print(shell({command!r}))"
        return ChatMessage("assistant", f"<code>\n{code}\n</code>")


with tempfile.TemporaryDirectory() as scratch, Memory(root=scratch) as memory:
    memory.remember("Use pnpm here, never npm.", when="command:npm install")
    agent = follow(CodeAgent(tools=[shell], model=ScriptedModel(model_id="scripted")), memory)
    agent.run("Add zod to the web app")
print(f"\nThe scripted agent ran: {commands}")
sys.exit(0 if commands == ["pnpm add zod"] else 1)
