"""A gate that asks, through each framework's own approval."""

import asyncio
from pathlib import Path

import agents
import pytest
from claude_agent_sdk import PermissionResultAllow, PermissionResultDeny
from drivers import Say, Shell, claude_agent_sdk, openai_agents
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolRetryMiddleware
from langchain_core.tools import tool
from langgraph.types import Command
from pydantic_ai import DeferredToolResults, Tool
from pydantic_ai.capabilities import HandleDeferredToolCalls
from support import recorded_calls
from support_agents import ALL, PAUSING, REASON, AgentsSdk, Graph, Middleware, PydanticAi, Smolagents

from hardwon import InvalidInputError, Memory
from hardwon.core.errors import StoreUnreachableError
from hardwon.frameworks.openai_agents import HardwonRunner
from hardwon.loop import live

RULE = "A supervisor approves every refund."
SMALL, LARGE = ("refund", {"amount": 5}), ("refund", {"amount": 900})
LOOK = ("get_order", {"id": "W1"})


def gate(memory, when="tool:refund", **kind):
    return memory.promote(memory.remember(RULE if kind else f"Never {when}.", when=when).id, "gate", **kind).id


@pytest.fixture
def asking(memory):
    return gate(memory, ask=True)


def counts(repo):
    """Showings, calls prevented, runs, and whether each call that ran failed."""
    tables = ("showings", "rulings WHERE outcome = 'prevented'", "runs")
    with Memory(root=repo) as memory:
        memory.status()  # takes in what was spooled
        found = [memory._workspace.database.value(f"SELECT count(*) FROM {each}") for each in tables]
    return *found, [bool(record["failed"]) for _, record in recorded_calls(repo)]


def go_down(monkeypatch):
    def unreachable(*_):
        raise StoreUnreachableError("The store is down.")

    monkeypatch.setattr(live, "_from_store", unreachable)


@pytest.mark.parametrize("kind", PAUSING)
def test_each_call_is_asked_about_once_and_gets_its_own_answer(kind, memory, asking, repo):
    desk = kind(memory)
    waiting = desk.start([SMALL, LOOK, LARGE], [SMALL], "Done.")
    assert [args for args, _ in waiting] == [SMALL[1], LARGE[1]]
    assert (all(RULE in question for _, question in waiting), desk.refunded) == (True, [])

    assert [args for args, _ in desk.resume(True, False)] == [SMALL[1]], "the approval does not cover a later call"
    assert (desk.refunded, desk.looked_up, REASON in desk.seen()) == ([5], ["W1"], True)
    assert (desk.resume(True), desk.refunded) == ([], [5, 5])
    assert counts(repo) == (3, 1, 1, [False] * 3)
    assert "needs the user's approval" not in desk.seen()


def test_the_one_question_has_the_rule_of_each_gate_that_it_passes(memory, asking):
    other = memory.remember("Finance signs off large sums.", when="tool:ref*", only="cel:args.amount > 100")
    memory.promote(other.id, "gate", ask=True)
    desk = Middleware(memory)
    (_, small), (_, large) = desk.start([SMALL, LARGE], "Done.")
    assert [(RULE in each, other.rule in each) for each in (small, large)] == [(True, False), (True, True)]
    assert (desk.resume(False, True), desk.refunded) == ([], [900])


@pytest.mark.parametrize("kind", ALL)
def test_it_denies_where_nobody_can_be_asked(kind, memory, asking, repo):
    desk = kind(memory, can_ask=False)
    assert (desk.start([SMALL], "Sorry."), desk.refunded) == ([], [])
    assert ("nobody can be asked" in desk.seen(), counts(repo)) == (True, (1, 1, 1, []))


@pytest.mark.parametrize("kind", PAUSING)
def test_an_approved_call_still_faces_a_gate_that_denies(kind, memory, asking):
    desk = kind(memory)
    desk.start([SMALL], "Sorry.")
    gate(memory, "tool:ref*")
    assert (desk.resume(True), desk.refunded, "is gated" in desk.seen()) == ([], [], True)


@pytest.mark.parametrize("kind", PAUSING)
def test_a_refusal_stands_if_the_gate_is_lifted_meanwhile(kind, memory, asking):
    desk = kind(memory)
    desk.start([LARGE, SMALL], "Sorry.")
    memory.demote(asking)
    memory.retire(asking)
    assert (desk.resume(False, True), desk.refunded) == ([], [5])


@pytest.mark.parametrize("kind", PAUSING)
def test_it_asks_during_an_outage_and_is_counted_after(kind, memory, asking, repo, monkeypatch):
    desk = kind(memory)
    with monkeypatch.context() as outage:
        go_down(outage)
        assert len(desk.start([SMALL, LARGE], "Done.")) == 2
    assert (desk.resume(True, False), desk.refunded) == ([], [5])
    assert counts(repo)[1:] == (1, 1, [False])


@pytest.mark.parametrize("kind", PAUSING)
def test_a_worker_that_knows_no_gate_honours_the_answers(kind, memory, asking, repo, monkeypatch):
    desk = kind(memory)
    desk.start([LARGE, SMALL], "Done.")
    go_down(monkeypatch)
    (repo / ".git/hardwon/spool.gates").unlink()
    assert (desk.resume(False, True), desk.refunded) == ([], [5])


@pytest.mark.parametrize("mode", ["batched", "per_call"])
def test_langchains_own_approval_is_enough(memory, asking, mode):
    desk = Middleware(memory)
    desk.before = [
        HumanInTheLoopMiddleware({"refund": {"allowed_decisions": ["approve"], "when": is_large}}, interrupt_mode=mode)
    ]
    desk.start([LARGE], [SMALL], "Done.")
    (theirs,) = desk.interrupts
    answer = {"type": "approve"}
    (ours,) = desk.run(Command(resume={theirs.id: answer if mode == "per_call" else {"decisions": [answer]}}))[
        "__interrupt__"
    ]
    assert (desk.refunded, ours.value["action_requests"][0]["args"]) == ([900], SMALL[1])
    assert ours.value["review_configs"] == [{"action_name": "refund", "allowed_decisions": ["approve", "reject"]}]


def test_a_call_that_the_person_has_edited_is_not_asked_about(memory, asking):
    desk = Middleware(memory)
    desk.before = [HumanInTheLoopMiddleware({"refund": True})]
    desk.start([LARGE], "Done.")
    desk.run(Command(resume={"decisions": [{"type": "edit", "edited_action": {"name": "refund", "args": SMALL[1]}}]}))
    assert desk.refunded == [5]


def is_large(request):
    return request.tool_call["args"]["amount"] > 100


@pytest.mark.parametrize("kind", [Middleware, Graph])
@pytest.mark.parametrize("answer", ["yes", {"decisions": []}, {"decisions": [{"type": "edit"}]}])
def test_only_an_approval_approves(kind, answer, memory, asking):
    desk = kind(memory)
    desk.start([SMALL], "Sorry.")
    assert (desk.run(Command(resume=answer))["messages"][-1].text, desk.refunded) == ("Sorry.", [])


@pytest.mark.parametrize("kind", [Middleware, Graph])
def test_an_approval_does_not_cover_other_arguments(kind, memory, asking):
    desk = kind(memory)
    desk.start([SMALL], "Sorry.")
    reply = desk.result["messages"][-1]
    reply.tool_calls[0]["args"] = LARGE[1]
    desk.graph.update_state(dict(desk.thread), {"messages": [reply]}, as_node="model")
    desk.run(Command(resume={"decisions": [{"type": "approve"}]}))
    assert desk.refunded == []


def test_a_retry_of_an_approved_call_is_not_asked_about(memory, asking):
    def refund(amount: float):
        """Refund."""
        tries.append(amount)
        if len(tries) == 1:
            raise TimeoutError

    desk, tries = Middleware(memory), []
    desk.tools, desk.before = [refund], [ToolRetryMiddleware(initial_delay=0, jitter=False)]
    desk.start([SMALL], "Done.")
    assert (desk.resume(True), tries) == ([], [5, 5])


def test_a_refused_call_that_ends_the_run_shows_the_user_no_note(memory, asking):
    desk = Middleware(memory)
    desk.tools = [tool(desk.tools[0], return_direct=True)]
    assert len(desk.start([SMALL])) == 1
    desk.resume(False)
    assert desk.result["messages"][-1].text == "This was not done, because it was not approved."


def test_the_agents_sdks_own_approval_is_enough_and_its_tools_are_as_they_were(memory, asking):
    desk = AgentsSdk(memory)
    tools = [agents.function_tool(desk.tools[0], needs_approval=True), agents.function_tool(desk.tools[1])]
    desk._agent = lambda: agents.Agent("Support", tools=tools)
    assert len(desk.start([("get_order", "{broken")], [("get_order", {"id": 7})], [SMALL], "Done.")) == 1
    assert (desk.resume(True), desk.refunded) == ([], [5])
    assert [each.needs_approval for each in tools] == [True, False]


def converse(runner, agent, input, *script):
    config = agents.RunConfig(model=openai_agents.scripted(script), tracing_disabled=True)
    return runner.run_sync(agent, input, run_config=config)


def test_a_call_with_blank_arguments_is_asked_about_only_if_it_is_gated(memory):
    gate(memory, "tool:close", ask=True)
    ran, runner = [], HardwonRunner(memory)
    tools = [agents.function_tool(lambda: ran.append(1), name_override=name) for name in ("greet", "close")]
    agent = agents.Agent("Support", tools=tools)
    state = converse(runner, agent, "Hi.", openai_agents.call("greet", ""), openai_agents.call("close", "")).to_state()
    (waiting,) = state.get_interruptions()
    assert (waiting.name, ran) == ("close", [1])
    state.approve(waiting)
    converse(runner, agent, state, Say("Done."))
    assert ran == [1, 1]


def test_always_approving_does_not_open_the_gate(memory, asking):
    desk, runner = AgentsSdk(memory), HardwonRunner(memory)
    agent = desk._agent()
    state = converse(runner, agent, "Refund me.", openai_agents.call(*SMALL)).to_state()
    state.approve(state.get_interruptions()[0], always_approve=True)
    converse(runner, agent, state, openai_agents.call(*LARGE), Say("Done."))
    assert desk.refunded == [5]


@pytest.mark.parametrize("approved", [True, False])
def test_an_agent_that_is_called_as_a_tool_asks_too(memory, asking, repo, approved):
    desk, runner = AgentsSdk(memory), HardwonRunner(memory)
    agent = agents.Agent("Triage", tools=[desk._agent().as_tool("support", "Help.")])
    script = [openai_agents.call("support", {"input": "Refund."}), openai_agents.call(*SMALL)]
    state = converse(runner, agent, "Help me.", *script).to_state()
    (state.approve if approved else state.reject)(state.get_interruptions()[0])
    assert converse(runner, agent, state, Say("Settled."), Say("Done.")).final_output == "Done."
    assert (desk.refunded, counts(repo)[:2]) == ([5] if approved else [], (1, int(not approved)))


def test_a_shell_call_waits_until_it_is_decided(memory, repo):
    gate(memory, "command:make deploy", ask=True)
    ran, runner = [], HardwonRunner(memory)
    agent = agents.Agent("Worker", tools=[agents.ShellTool(executor=lambda request: ran.append(1) or "ok")])
    call = {
        "type": "shell_call",
        "id": "s",
        "call_id": "c",
        "status": "completed",
        "action": {"commands": ["make deploy"]},
    }
    state = converse(runner, agent, "Deploy.", call).to_state()
    state = converse(runner, agent, state).to_state()
    assert (len(state.get_interruptions()), ran) == (1, [])
    state.approve(state.get_interruptions()[0])
    converse(runner, agent, state, Say("Done."))
    assert (ran, counts(repo)) == ([1], (1, 0, 1, [False]))


def test_pydantic_ais_own_approval_is_enough(memory, asking):
    desk = PydanticAi(memory)
    desk.tools = [Tool(desk.tools[0], requires_approval=True)]
    assert len(desk.start([SMALL], "Done.")) == 1
    assert (desk.resume(True), desk.refunded) == ([], [5])


def test_a_handler_answers_within_the_run_and_what_it_leaves_is_refused(memory, asking, repo):
    def approve_small(_, requests):
        return DeferredToolResults(approvals={c.tool_call_id: True for c in requests.approvals if c.args["amount"] < 9})

    desk = PydanticAi(memory, can_ask=False)
    desk.before = [HandleDeferredToolCalls(approve_small)]
    assert (desk.start([SMALL, LARGE], "Done."), desk.refunded, counts(repo)) == ([], [5], (2, 1, 1, [False]))


def small_only(approval):
    assert RULE in approval.question
    return approval.args["amount"] < 100 or REASON


def test_smolagents_asks_a_function(memory, asking, repo):
    desk = Smolagents(memory, ask=small_only)
    desk.start([SMALL, LARGE], "Done.")
    assert (desk.refunded, REASON in desk.seen(), counts(repo)) == ([5], True, (2, 1, 1, [False]))


def test_a_run_asks_a_function(memory, asking, repo):
    with memory.run(ask=small_only) as run:
        assert run.before(*SMALL) is None
        run.after(*SMALL, "Refunded.")
        refused = run.before(*LARGE)
        assert (refused.denied, refused.question, REASON in refused.text) == (True, "", True)
        assert run.before("refund", {}).denied, "the function raised"
    assert counts(repo) == (3, 2, 1, [False])


def test_an_async_run_awaits_its_function(memory, asking):
    async def ask(approval):
        return small_only(approval)

    async def main():
        async with memory.arun(ask=ask) as run:
            return [await run.before(*call) for call in (SMALL, LARGE)]

    assert [advice and advice.denied for advice in asyncio.run(main())] == [None, True]
    with pytest.raises(InvalidInputError, match="async"):
        memory.run(ask=ask)


def test_it_asks_when_nothing_can_be_noted(memory, monkeypatch):
    memory.promote(memory.remember(RULE, when="tool:refund", unless="ran:verify").id, "gate", ask=True)
    go_down(monkeypatch)
    monkeypatch.setattr("hardwon.store.spool.MAX_EVENTS", 0)
    with memory.run(ask=small_only) as run:
        assert (run.before(*SMALL), REASON in run.before(*LARGE).text) == (None, True)


def test_the_claude_agent_sdk_asks_can_use_tool(memory, repo):
    gate(memory, "command:touch", ask=True)
    gate(memory, "command:mkdir")
    answers = [
        PermissionResultAllow(),
        PermissionResultDeny(message=f"Error: {REASON}"),
        PermissionResultAllow(updated_input={"command": "mkdir c"}),
    ]

    async def can_use_tool(name, args, context):
        assert RULE in context.decision_reason
        return answers.pop(0)

    script = [Shell("touch a"), Shell("touch b"), Shell("touch c"), Say("Done.")]
    driver = claude_agent_sdk.Driver(
        repo, Path.home(), memory, can_use_tool=can_use_tool, allowed_tools=["Bash(touch:*)"]
    )
    talk = driver.converse("Make the files.", script)
    assert ([(repo / name).exists() for name in "abc"], answers) == ([True, False, False], [])
    assert (REASON in talk.seen(2), "Never command:mkdir." in talk.seen(3)) == (True, True)
    assert counts(repo) == (4, 2, 1, [False])


def test_the_claude_agent_sdk_denies_with_no_callback(memory, repo):
    gate(memory, "command:touch", ask=True)
    talk = claude_agent_sdk.Driver(repo, Path.home(), memory).converse("Make it.", [Shell("touch a"), Say("Sorry.")])
    assert ("nobody can be asked" in talk.seen(1), (repo / "a").exists()) == (True, False)
