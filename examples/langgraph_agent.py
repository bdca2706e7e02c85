"""A LangGraph graph, built by hand, that hardwon follows. The model is scripted, so no key is needed.

The agent reaches for npm. A lesson pauses that call, and the model takes the hint.
"""

import sys
import tempfile

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition

from hardwon import Memory
from hardwon.frameworks.langchain import follow

commands = []


def shell(command: str) -> str:
    """Run a shell command. This one only writes it down."""
    commands.append(command)
    return "added 1 package"


@RunnableLambda
def scripted_model(messages):
    """Stands in for `chat_model.bind_tools([shell])`. Left to itself, it uses npm."""
    read = messages[-1].text
    if "added" in read:
        return AIMessage("Done.")
    command = "pnpm add zod" if "pnpm" in read else "npm install zod"
    return AIMessage("", tool_calls=[{"name": "shell", "args": {"command": command}, "id": f"call_{len(messages)}"}])


with tempfile.TemporaryDirectory() as scratch, Memory(root=scratch) as memory:
    memory.remember("Use pnpm here, never npm.", when="command:npm install")
    model, tool_node = follow(scripted_model, [shell], memory)

    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", tool_node)
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")

    for message in graph.compile().invoke({"messages": [("user", "Add zod to the web app")]})["messages"]:
        message.pretty_print()
print(f"\nThe scripted agent ran: {commands}")
sys.exit(0 if commands == ["pnpm add zod"] else 1)
