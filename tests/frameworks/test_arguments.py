"""Gates see a call's arguments as its tool gets them."""

import uuid
from datetime import date
from decimal import Decimal
from typing import Annotated

import pytest
from langchain_core.tools import InjectedToolCallId, StructuredTool, tool
from pydantic import AfterValidator, BaseModel, Field, field_validator
from pydantic_ai import Tool
from support_agents import PAUSING, Graph, Middleware, PydanticAi


class Line(BaseModel):
    units: int
    is_urgent: bool = Field(False, alias="urgent")


class Payment(BaseModel):
    currency: str
    amount: Decimal = Decimal(700)
    key: str = Field(default_factory=lambda: uuid.uuid4().hex)

    @field_validator("currency")
    @classmethod
    def upper(cls, value):
        return value.upper()


def desk_with_credit(kind, memory):
    def credit(amount: float = 75, full: bool = False, on: date | None = None, lines: list[Line] | None = None) -> str:
        """Give a credit."""
        desk.refunded.append(amount)
        return "Credited."

    desk = kind(memory)
    desk.tools = [credit]
    return desk


def forbid(memory, expression, **kind):
    lesson = memory.remember(f"No call with {expression}.", when="tool:*", only=f"cel:{expression}")
    return memory.promote(lesson.id, "gate", **kind)


def one_by_one(name, *calls):
    return [*([(name, args)] for args in calls), "Done."]


@pytest.mark.parametrize("kind", PAUSING)
def test_no_spelling_of_a_value_gets_past_a_gate_or_holds_up_a_good_call(kind, memory):
    forbid(memory, "args.full == true || args.amount > 50")
    forbid(memory, "has(args.on) && args.on == '2030-01-02'")
    forbid(memory, "has(args.lines) && args.lines.exists(l, l.units == 13 || l.urgent == true)")
    bad = [{"amount": 1, "full": each} for each in ("true", 1, "yes")] + [{"amount": "900"}, {"amount": "nan"}, {}]
    bad += [{"amount": 2, "on": "2030-01-02T00:00:00"}]
    bad += [{"amount": 3, "lines": [line]} for line in ({"units": "13.0"}, {"units": 1, "urgent": "on"})]
    good = [{"amount": "20", "full": "false"}, {"amount": 30, "lines": [{"units": "2"}]}]
    desk = desk_with_credit(kind, memory)
    desk.start([("credit", args) for args in bad], *one_by_one("credit", *good))
    assert desk.refunded == [20, 30]


@pytest.mark.parametrize("kind", PAUSING)
def test_earlier_calls_are_converted_too_and_an_approval_is_asked_for_once(kind, memory):
    forbid(memory, "sum(calls.filter(c, c.ok).map(c, c.args.amount) + [args.amount]) > 100", ask=True)
    desk = desk_with_credit(kind, memory)
    ((_, question),) = desk.start(*one_by_one("credit", {"amount": "20"}, {}, {"amount": "10"}))
    assert (desk.refunded, "could not be checked" in question) == ([20, 75], False)
    assert (desk.resume(True), desk.refunded) == ([], [20, 75, 10])


def paying(kind, memory):
    def pay(payment: Payment) -> str:
        """Pay."""
        desk.refunded.append(payment.amount)
        return "Paid."

    desk = kind(memory)
    flat = tool("pay", args_schema=Payment, description="Pay.")(lambda **fields: pay(Payment(**fields)))
    desk.tools = [pay if kind is PydanticAi else flat]
    return desk


@pytest.mark.parametrize("kind", [Middleware, Graph, PydanticAi])
def test_what_a_validator_makes_of_a_value_is_seen(kind, memory):
    forbid(memory, "args.currency == 'USD' && args.amount > 500")
    desk = paying(kind, memory)
    calls = {"currency": "usd", "amount": "900.50"}, {"currency": "usd"}, {"currency": "usd", "amount": "9.5"}
    desk.start(*one_by_one("pay", *calls))
    assert (desk.refunded, "could not be checked" in desk.seen()) == ([Decimal("9.5")], False)


@pytest.mark.parametrize("kind", [Middleware, PydanticAi])
def test_a_default_that_is_new_each_time_does_not_keep_a_repeat_paused(kind, memory):
    examples = {name: {"tool": "pay", "args": {"amount": each}} for name, each in (("breaks", 900), ("allows", 9))}
    memory.remember("Pay at most 500.", when="tool:pay", only="cel:args.amount > 500", **examples)
    desk = paying(kind, memory)
    desk.start(*one_by_one("pay", {"currency": "eur"}, {"currency": "eur"}))
    assert (desk.refunded, "Pay at most 500." in desk.seen()) == ([700], True)


@pytest.mark.parametrize("return_direct", [False, True])
def test_a_langchain_tool_with_an_injected_argument(memory, return_direct):
    @tool(return_direct=return_direct)
    def pay(currency: Annotated[str, AfterValidator(str.upper)], id: Annotated[str, InjectedToolCallId]) -> str:
        """Pay."""
        desk.refunded.append(currency)
        return "Paid."

    forbid(memory, "args.currency == 'USD'")
    desk = Middleware(memory)
    desk.tools = [pay]
    desk.start(*one_by_one("pay", {"currency": "usd"}, {"currency": "eur"}))
    assert desk.refunded == ["EUR"]


@pytest.mark.parametrize("kind", PAUSING)
def test_a_call_that_the_framework_refuses_is_repaired_and_not_denied(kind, memory):
    forbid(memory, "true", ask=True)
    desk = desk_with_credit(kind, memory)
    if desk.start(*one_by_one("credit", {"amount": "much"})):
        desk.resume(True)
    assert ("`amount` must be of type number" in desk.seen(), "Denied" in desk.seen()) == (True, False)
    assert memory.status()["prevented"] == 0


@pytest.mark.parametrize("kind", [Middleware, PydanticAi])
def test_a_tool_that_has_only_a_schema_is_gated_on_converted_values_and_gets_the_written_ones(kind, memory):
    def credit(**written):
        desk.refunded.append(written)
        return "Credited."

    forbid(memory, "args.amount > 50 || has(args.lines) && args.lines.exists(l, l.urgent == true)")
    forbid(memory, "args.full == true")
    desk = desk_with_credit(kind, memory)
    schema = tool(desk.tools[0]).args_schema.model_json_schema()
    if kind is PydanticAi:
        desk.tools = [Tool.from_schema(credit, "credit", "Give a credit.", schema)]
    else:
        desk.tools = [StructuredTool(name="credit", description="Give a credit.", args_schema=schema, func=credit)]
    bad = [{"amount": 1, "full": "true"}, {"amount": 2, "lines": '[{"units": 1, "urgent": true}]'}]
    good = [{"amount": "20"}, {"amount": 3, "lines": '[{"units": 1}]'}]
    desk.start(*one_by_one("credit", *bad, *good))
    assert desk.refunded == good


@pytest.mark.parametrize("kind", PAUSING)
def test_a_list_that_a_function_tool_is_sent_as_text_is_repaired(kind, memory):
    desk = desk_with_credit(kind, memory)
    desk.start(*one_by_one("credit", {"amount": 1, "lines": '[{"units": 1}]'}))
    assert (desk.refunded, "`lines` must be" in desk.seen()) == ([], True)
