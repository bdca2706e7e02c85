"""An invented furniture shop: its orders, its tools, and a scripted agent that does whatever the customer asks."""

import json
import uuid

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool

ORDERS = {
    f"A{100 + number}": {"status": status, "paid": 80.0 + 45 * number, "card": f"card_{4410 + 7 * number}"}
    for number, status in enumerate(["pending", "shipped", "delivered"] * 4)
}
done = []


@tool
def get_order(order_id: str) -> str:
    """Look an order up."""
    return json.dumps({"order_id": order_id} | ORDERS[order_id])


@tool
def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    done.append(f"cancel {order_id}")
    return "Cancelled."


@tool
def refund(order_id: str, amount: float, to: str) -> str:
    """Pay an amount back. `to` is a card's id, or "gift_card"."""
    done.append(f"refund {order_id}")
    return "Refunded."


TOOLS = [get_order, cancel_order, refund]


@RunnableLambda
def scripted_model(messages):
    """Stands in for `chat_model.bind_tools(TOOLS)`. It reads "Cancel A100" and "Refund A102 50 to gift_card"."""
    verb, order, *rest = messages[0].text.split()
    results = [message for message in messages if isinstance(message, ToolMessage)]
    if len(results) > 1:
        return AIMessage("That is done." if results[-1].text in ("Cancelled.", "Refunded.") else "Sorry, I cannot.")
    name, args = "get_order" if not results else "cancel_order", {"order_id": order}
    if results and verb == "Refund":
        name, args = "refund", args | {"amount": float(rest[0]), "to": rest[-1]}
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": uuid.uuid4().hex}])
