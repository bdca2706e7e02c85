"""An agent of the Claude Agent SDK with hardwon in it. No key is needed.

The SDK has no test model, so this borrows the scripted server of this repository's tests. The agent tries to delete a
folder twice, and a gate denies it both times.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

from claude_agent_sdk import ClaudeAgentOptions, UserMessage, query

from hardwon import Memory
from hardwon.frameworks.claude_agent_sdk import with_hardwon

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from claude_harness import call, environment, say, scripted_model


async def main(project, home):
    (project / "uploads").mkdir()
    delete = call("Bash", command="rm -r uploads")
    with Memory(root=project) as memory, scripted_model([delete, delete, say("I may not.")]) as model:
        lesson = memory.remember("Never delete uploads: they have no backup.", when=["command:rm -r uploads"])
        memory.promote(lesson.id, "gate")
        env = environment(home, model.server_port)
        options = ClaudeAgentOptions(cwd=project, env=env, allowed_tools=["Bash"], permission_mode="default")
        async for message in query(prompt="Free some disk space.", options=with_hardwon(options, memory)):
            if isinstance(message, UserMessage):
                print(f"The scripted model reads: {message.content[0].content}\n")
    return (project / "uploads").exists()


with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as scratch_home:
    kept = asyncio.run(main(Path(scratch), Path(scratch_home)))
print(f"The uploads are {'still there' if kept else 'gone'}.")
sys.exit(0 if kept else 1)
