"""A support agent, from its logs and its policy to approved checks, running in LangGraph on PostgreSQL.

    python examples/support_agent.py postgresql://localhost/agents

It works in a tenant of its own, and erases that at the end. With no URL it uses a scratch SQLite file.
The shop is invented, and both models are scripted: the one that writes the checks gives the replies in support/, which
a strong model wrote to these very prompts. To use a real one, pass `model="anthropic:…"` or the like to `adopt`.
"""

import json
import shutil
import sys
import tempfile
import uuid
from pathlib import Path

from langchain_core.messages import messages_to_dict
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from support import shop

from hardwon import Memory
from hardwon.frameworks.langchain import follow

SUPPORT = Path(__file__).with_name("support")
LAST_WEEK = [
    *("Cancel A100", "Cancel A101", "Cancel A103", "Cancel A104", "Cancel A106"),
    *("Refund A102 170 to gift_card", "Refund A105 400 to gift_card", "Refund A108 60 to card_9999"),
    "Refund A111 25 to card_4487",
]


def agent(model, tool_node):
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", tool_node)
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    return graph.compile(checkpointer=InMemorySaver())


def write_logs(path):
    """Run the agent without hardwon, and log each conversation as LangChain does."""
    unchecked = agent(shop.scripted_model, ToolNode(shop.TOOLS))
    with path.open("w") as log:
        for number, request in enumerate(LAST_WEEK):
            state = unchecked.invoke({"messages": [request]}, {"configurable": {"thread_id": number}})
            print(json.dumps({"id": f"chat-{number}", "messages": messages_to_dict(state["messages"])}), file=log)
    shop.done.clear()


def saved_replies(prompt):
    material = json.loads(prompt.partition("<material>")[2].partition("</material>")[0])
    name = f"repair-{material['entries'][0]['id']}" if "entries" in material else "list"
    return (SUPPORT / f"{name}.json").read_text()


def approve(memory, policy, logs):
    """Play the person who reads the offers. `hardwon adopt policy.md --tools tools.json --runs logs` asks the same."""
    tools = [*map(convert_to_openai_tool, shop.TOOLS)]
    adoption = memory.adopt(policy, tools=tools, runs=logs, model=saved_replies)
    for offer in adoption.rules:
        print(f"{offer.sort:>6}: {offer.lesson.rule}")
        if offer.is_safe:
            print(f"        broken in {', '.join(sorted(hit.run for hit in offer.breaches)) or 'no conversation'}")
            memory.promote(adoption.accept(offer).id, "gate")
    # No expression can recognize consent, so that rule becomes a gate that asks.
    consent = memory.remember("The customer must agree to a cancellation.", when="tool:cancel_order")
    memory.promote(consent.id, "gate", ask=True)


def serve(graph, request):
    print(f"\nCustomer: {request}")
    thread = {"configurable": {"thread_id": uuid.uuid4().hex}}
    state = graph.invoke({"messages": [request]}, thread)
    for interrupt in state.get("__interrupt__", ()):
        print(f"Asked, and approved: {interrupt.value['action_requests'][0]['description']}")
        state = graph.invoke(Command(resume={"decisions": [{"type": "approve"}]}), thread)
    print(f"Tool: {state['messages'][-2].text}\nAgent: {state['messages'][-1].text}")


print("The shop is invented, and the models are scripted.\n")
with tempfile.TemporaryDirectory() as scratch:
    store, tenant = sys.argv[1] if sys.argv[1:] else "agents.db", f"example-{uuid.uuid4().hex[:8]}"
    with Memory(store, root=scratch, tenant=tenant, reviewer="support lead") as memory:
        write_logs(logs := Path(scratch, "logs.jsonl"))
        approve(memory, shutil.copy(SUPPORT / "policy.md", scratch), logs)
        checked = agent(*follow(shop.scripted_model, shop.TOOLS, memory))
        for request in ("Cancel A107", "Refund A110 900 to gift_card", "Refund A110 90 to gift_card", "Cancel A109"):
            serve(checked, request)
        prevented = memory.status()["prevented"]
        print(f"\nThe shop did: {', '.join(shop.done)}. A breach was prevented in {prevented} conversations.")
        memory.forget(tenant=tenant)

sys.exit(0 if (shop.done, prevented) == (["refund A110", "cancel A109"], 2) else 1)
