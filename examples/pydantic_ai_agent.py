"""A Pydantic AI agent with hardwon in it. The model is scripted, so no key is needed.

It reaches for npm, is paused by a lesson before the command runs, and uses pnpm.
"""

import sys
import tempfile

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from hardwon import Memory
from hardwon.frameworks.pydantic_ai import HardwonCapability

ran = []


def shell(command: str) -> str:
    """Stands in for a shell."""
    ran.append(command)
    return "added 1 package"


def scripted_model(messages, _):
    latest = messages[-1].parts[-1].content
    print(f"The scripted model reads: {latest}\n")
    if "added" in latest:
        return ModelResponse([TextPart("Done.")])
    return ModelResponse(
        [ToolCallPart("shell", {"command": "pnpm add zod" if "pnpm" in latest else "npm install zod"})]
    )


with tempfile.TemporaryDirectory() as scratch, Memory(root=scratch) as memory:
    memory.remember("Use pnpm, never npm.", when=["command:npm install"])
    agent = Agent(FunctionModel(scripted_model), tools=[shell], capabilities=[HardwonCapability(memory)])
    agent.run_sync("Add zod to the web app.")
print(f"Commands that ran: {ran}")
sys.exit(0 if ran == ["pnpm add zod"] else 1)
