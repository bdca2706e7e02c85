"""An agent of the OpenAI Agents SDK with hardwon in it. The model is scripted, so no key is needed.

It reaches for npm, is paused by a lesson before the command runs, and uses pnpm.
"""

import sys
import tempfile

from agents import Agent, function_tool, set_tracing_disabled
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from hardwon import Memory
from hardwon.frameworks.openai_agents import HardwonRunner

ran = []


@function_tool
def shell(command: str) -> str:
    """Stands in for a shell."""
    ran.append(command)
    return "added 1 package"


def scripted_reply(request):
    latest = request.input[-1].get("output") or request.input[-1]["content"]
    print(f"The scripted model reads: {latest}\n")
    if "added" in latest:
        return [assistant_message("Done.")]
    command = "pnpm add zod" if "pnpm" in latest else "npm install zod"
    return [function_call("shell", {"command": command}, call_id=f"call_{len(request.input)}")]


set_tracing_disabled(True)
with tempfile.TemporaryDirectory() as scratch, Memory(root=scratch) as memory:
    memory.remember("Use pnpm, never npm.", when=["command:npm install"])
    agent = Agent("Developer", model=ScriptedModel([ModelStep.respond(scripted_reply)] * 3), tools=[shell])
    HardwonRunner(memory).run_sync(agent, "Add zod to the web app.")
print(f"Commands that ran: {ran}")
sys.exit(0 if ran == ["pnpm add zod"] else 1)
