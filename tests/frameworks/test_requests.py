"""A tenant and a context for each request, and results that checks can read."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from claude_agent_sdk import create_sdk_mcp_server, tool
from claude_harness import call
from drivers import Say, claude_agent_sdk
from support_agents import ALL, MODEL, PAUSING, Order

from hardwon import InvalidInputError, Memory
from hardwon.api.outputs import as_text
from hardwon.frameworks.langchain import HardwonMiddleware

REFUND, LOOK = ("refund", {"amount": 5}), ("get_order", {"id": "W1"})
SHIPPED = "cel:latest('get_order').exists(o, o.status == 'shipped' && o.placed == '2026-01-02')"


def gate(memory, only=None, when="tool:refund", **kind):
    memory.promote(memory.remember("No refunds now.", when=when, only=only).id, "gate", **kind)


@pytest.fixture
def acme(repo):
    with Memory(tenant="acme") as memory:
        memory.remember("Acme's canary.", when="prompt:money")
        yield memory


@pytest.mark.parametrize("kind", ALL)
def test_each_request_has_its_own_tenants_lessons_and_gates(kind, memory, acme):
    gate(acme)
    for name, is_acme in (("acme", True), ("zenith", False)):
        desk = kind(memory, tenant=lambda customer: customer["company"])
        desk.start([REFUND], "Done.", company=name)
        assert ("Acme's canary." in desk.seen(), desk.refunded) == (is_acme, [] if is_acme else [5])
    assert [each._workspace.database.value("SELECT count(*) FROM runs") for each in (memory, acme)] == [0, 1]


@pytest.mark.parametrize("kind", PAUSING)
def test_a_gate_for_all_tenants_asks_and_the_resumed_call_keeps_its_tenant(kind, memory, acme):
    with Memory(all_tenants=True) as everyone:
        gate(everyone, ask=True)
    desk = kind(memory, tenant=lambda customer: customer["company"])
    assert len(desk.start([REFUND], "Done.", company="acme")) == 1
    assert (desk.resume(False), desk.refunded, acme.status()["prevented"]) == ([], [], 1)


@pytest.mark.parametrize(
    ("kind", "customer"),
    [*((kind, {}) for kind in ALL), *((ALL[0], {"company": each}) for each in (None, "", 7, " a"))],
)
def test_a_request_with_no_tenant_gets_no_lesson_and_runs_no_tool(kind, customer, memory, caplog):
    memory.remember("The store's own canary.", when="prompt:money")
    desk = kind(memory, tenant=lambda customer: customer["company"])
    desk.start([LOOK], "Sorry.", **customer)
    assert (desk.looked_up, "canary" in desk.seen(), "could not be checked" in desk.seen()) == ([], False, True)
    assert "`tenant` gave no tenant's name" in caplog.text


@pytest.mark.parametrize("kind", ALL)
def test_checks_read_the_context_the_models_name_the_prompt_and_a_structured_result(kind, memory):
    wanted = f"cel:context.plan == 'basic' && context.model == '{MODEL}' && prompt.contains('money')"
    gate(memory, f"{wanted} && {SHIPPED.removeprefix('cel:')}")
    for plan, refunded in (("basic", [5]), ("gold", [5, 5])):
        desk = kind(memory, context=lambda customer: {"plan": customer["plan"]})
        desk.start([REFUND], [LOOK], [REFUND], "Done.", plan=plan)
        assert (desk.refunded, "could not be checked" in desk.seen()) == (refunded, False)


def test_the_applications_own_name_for_the_model_stands_and_a_broken_context_opens_no_gate(memory, caplog):
    gate(memory, "cel:context.model != 'mine' || context.plan != 'gold'")
    for context, refunded in (({"model": "mine", "plan": "gold"}, [5]), (lambda customer: customer["absent"], [])):
        desk = ALL[0](memory, context=context)
        desk.start([REFUND], "Done.")
        assert desk.refunded == refunded
    assert "This step has no context" in caplog.text


def test_the_claude_agent_sdk_takes_a_tenant_and_a_context(memory, acme, repo):
    @tool("get_order", "Look up.", {})
    async def get_order(_):
        return {"content": [{"type": "text", "text": json.dumps({"status": "shipped"})}]}

    shipped = "latest('mcp__shop__get_order').exists(o, o.status == 'shipped')"
    gate(acme, f"cel:context.plan == 'basic' && {shipped}", when="tool:mcp__shop__get_order")
    options = {"mcp_servers": {"shop": create_sdk_mcp_server("shop", tools=[get_order])}}
    driver = claude_agent_sdk.Driver(repo, Path.home(), allowed_tools=["mcp__shop__get_order"], **options)
    driver.options = claude_agent_sdk.with_hardwon(
        driver.options, memory, tenant="acme", context=lambda _: {"plan": "basic"}
    )
    talk = driver.converse("My money, please.", [*(call("mcp__shop__get_order") for _ in range(2)), Say("Done.")])
    assert "Acme's canary." in talk.seen(0)
    assert ["No refunds now." in talk.seen(index) for index in (1, 2)] == [False, True]
    assert "could not be checked" not in talk.seen()


async def later(_):
    return "acme"


@pytest.mark.parametrize("options", [{"tenant": ""}, {"tenant": 7}, {"tenant": later}, {"context": "gold"}])
def test_arguments_that_cannot_work_are_refused_at_once(options):
    with pytest.raises(InvalidInputError):
        HardwonMiddleware(**options)


def test_runs_with_one_id_stay_apart_while_tenants_are_opened_and_closed(memory, acme, caplog):
    gate(acme, require="verify")
    with Memory(tenant="zenith") as zenith:
        gate(zenith, require="verify")
    memory._tenants._limit = 1
    memory.run(id="1", tenant="acme").after("verify", {}, "Verified.")

    def is_denied(tenant):
        return bool(memory.run(id="1", tenant=tenant).before(*REFUND))

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(is_denied, ["acme", "zenith", "other"] * 4)) == [False, True, False] * 4
    assert (len(memory._tenants._memories), caplog.text) == (1, "")


def test_tenants_share_one_pool(postgres, repo):
    with Memory(postgres.new_database(), settings={"pool_size": 2}) as memory:
        for number in range(6):
            memory.run("Hello.", id="1", tenant=f"tenant {number}")
        sql = (
            "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'hardwon' AND datname = current_database()"
        )
        assert (len(memory.tenants()), memory._workspace.database.value(sql) <= 2) == (6, True)


@dataclass
class Refund:
    amount: Decimal
    orders: tuple


ORDER = Order(id="W1", status="shipped", placed=date(2026, 1, 2))
AS_JSON = {"id": "W1", "status": "shipped", "placed": "2026-01-02"}


@pytest.mark.parametrize(
    ("output", "value"),
    [
        (ORDER, AS_JSON),
        ({"orders": [ORDER], "paid": True}, {"orders": [AS_JSON], "paid": True}),
        (Refund(Decimal("2.5"), (ORDER,)), {"amount": 2.5, "orders": [AS_JSON]}),
        (False, False),
        ([], []),
        ([{"type": "text", "text": '{"a": 1}'}, {"type": "image"}], {"a": 1}),
        ([{"type": "text", "text": '{"a": 1}'}, {"type": "text", "text": '{"a": 2}'}], [{"a": 1}, {"a": 2}]),
        ([{"type": "card", "id": 1}], [{"type": "card", "id": 1}]),
    ],
)
def test_a_structured_result_is_json(output, value):
    assert json.loads(as_text(output)) == value


def test_reading_a_result_does_not_use_it_up():
    rows = iter([1, 2])
    as_text({"rows": rows})
    assert list(rows) == [1, 2]


@pytest.mark.parametrize("kind", PAUSING)
def test_parallel_calls_do_not_pass_a_limit_together(kind, memory):
    gate(memory, "cel:size(results('refund')) > 0")
    desk = kind(memory)
    desk.start([REFUND, REFUND, REFUND], "Done.")
    assert desk.refunded == [5]


@pytest.mark.parametrize("kind", PAUSING)
def test_calls_that_are_approved_together_do_not_pass_a_limit_together(kind, memory):
    gate(memory, "cel:size(results('refund')) > 0")
    memory.promote(memory.remember("A supervisor approves each.", when="tool:refund").id, "gate", ask=True)
    desk = kind(memory)
    assert len(desk.start([REFUND, ("refund", {"amount": 6})], "Done.")) == 2
    desk.resume(True, True)
    assert len(desk.refunded) == 1
