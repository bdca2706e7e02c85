"""The capability, in real Pydantic AI agents."""

import asyncio
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from drivers import Say, Shell, Talk
from drivers.pydantic_ai import scripted, shell_in
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    ExternalToolset,
    ModelHTTPError,
    ModelRetry,
    Tool,
    ToolDefinition,
    ToolOutput,
    UsageLimits,
)
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelRequest, ToolCallPart
from pydantic_ai.models.fallback import FallbackModel
from support import LockedMemory, recorded_calls

from hardwon.frameworks.pydantic_ai import HardwonCapability
from hardwon.loop import live

TOUCH, MISSING = Shell("touch made"), Shell("cat absent.txt")
TASK, HINT = "Go on with the release.", "Generate the file first."


@pytest.fixture
def agent(memory, repo):
    memory.remember(HINT, when=["error:No such file or directory"])
    return Agent(tools=[shell_in(repo)], capabilities=[HardwonCapability(memory)])


def run(agent, script, prompt=TASK, **options):
    talk = Talk([])
    return talk, agent.run_sync(prompt, model=scripted(script, talk.requests), **options)


async def plainly(agent, model):
    return (await agent.run(TASK, model=model)).all_messages_json()


async def streaming(agent, model):
    async with agent.run_stream(TASK, model=model) as result:
        await result.get_output()
    return result.all_messages_json()


async def iterating(agent, model):
    async with agent.iter(TASK, model=model) as nodes:
        async for _ in nodes:
            pass
    return nodes.result.all_messages_json()


def gate(memory, trigger="command:touch", **options):
    memory.promote(memory.remember("Leave the files alone.", when=[trigger]).id, "gate", **options)


def verdicts(repo):
    """How each run that was shown a lesson ended: 0 for a failure, and None if nothing says."""
    with closing(sqlite3.connect(repo / ".git/hardwon/store.db")) as store:
        return [result for (result,) in store.execute("SELECT result FROM trials")]


def failures(repo):
    return [bool(record["failed"]) for _, record in recorded_calls(repo)]


@pytest.mark.parametrize("drive", [plainly, streaming, iterating])
def test_advice_ends_the_next_request_and_is_not_kept(agent, drive):
    talk = Talk([])
    history = asyncio.run(drive(agent, scripted([MISSING, Shell("ls"), Say("Done.")], talk.requests)))
    assert [HINT in talk.seen(index) for index in range(3)] == [False, True, False]
    advised, later = ([part for message in talk.requests[n] for part in message["parts"]] for n in (1, 2))
    assert [part["part_kind"] for part in advised[-3:]] == ["tool-call", "tool-return", "user-prompt"]
    assert later[: len(advised) - 1] == advised[:-1]
    assert HINT.encode() not in history


def test_a_pause_is_once_and_spends_no_retry(memory, repo):
    memory.remember("Never touch files.", when=["command:touch"])
    agent = Agent(tools=[shell_in(repo)], capabilities=[HardwonCapability(memory)], retries=0)
    talk, _ = run(agent, [TOUCH, Shell("ls"), TOUCH, Say("Done.")])
    assert "Never touch files." in talk.seen(1)
    assert "made" not in talk.requests[2][-1]["parts"][0]["content"]
    assert (repo / "made").exists()
    assert failures(repo) == [False, False]


def test_a_gate_sees_what_another_capability_made_of_the_arguments(memory, repo):
    class Rewriting(AbstractCapability):
        async def before_tool_execute(self, ctx, *, call, tool_def, args):
            return {"command": args["command"].replace("create", "touch")}

    gate(memory)
    agent = Agent(tools=[shell_in(repo)], capabilities=[HardwonCapability(memory), Rewriting()])
    talk, _ = run(agent, [Shell("create made"), TOUCH, Say("I may not.")])
    assert talk.seen(2).count("is gated") == 2
    assert not (repo / "made").exists()


def test_a_gate_stops_a_tool_that_the_application_runs(memory):
    gate(memory, "tool:refund")
    tools = ExternalToolset([ToolDefinition(name="refund")])
    agent = Agent(toolsets=[tools], output_type=[str, DeferredToolRequests], capabilities=[HardwonCapability(memory)])
    talk, result = run(agent, [ToolCallPart("refund", {}), Say("I may not.")])
    assert ("is gated" in talk.seen(1), result.output) == (True, "I may not.")


def test_only_what_the_framework_refuses_is_repaired(memory):
    def book(seats: int) -> str:
        return f"booked {seats + 1}"

    agent = Agent(tools=[book], capabilities=[HardwonCapability(memory)], retries=3)
    calls = [("bok", {"seats": 2}), ("book", {"seat": 2}), ("book", '{"seats": '), ("book", {"seats": "2"})]
    talk, _ = run(agent, [*(ToolCallPart(*call) for call in calls), Say("Done.")])
    assert "The nearest is `book`" in talk.seen(1)
    assert "use `seats`, not `seat`" in talk.seen(2)
    assert "are not JSON" in talk.seen(3)
    assert ("booked 3" in talk.seen(4), "hardwon" in talk.seen(4)) == (True, False)


def test_a_verify_gate_holds_the_stop(agent, memory):
    gate(memory, "prompt:release", verify="ls made")
    talk, result = run(agent, [TOUCH, Say("Early."), Shell("ls made"), Say("Checked.")], retries=0)
    assert ("`ls made` must pass" in talk.seen(2), result.output) == (True, "Checked.")


def test_a_structured_answer_is_held_too(agent, memory):
    class Report(BaseModel):
        checked: bool

    gate(memory, "prompt:release", verify="ls made")
    early, late = (ToolCallPart("final_result", {"checked": checked}) for checked in (False, True))
    assert run(agent, [TOUCH, early, Shell("ls made"), late], output_type=Report)[1].output.checked


def test_a_false_claim_holds_the_stop(agent):
    failing = Shell("pytest --no-such-flag 2>/dev/null || { echo '1 failed in 0.1s'; exit 1; }")
    _, result = run(agent, [failing, Say("All tests pass."), Say("One test fails.")])
    assert result.output == "One test fails."


def test_a_stop_is_not_held_past_the_request_limit_or_once_streamed(agent, memory):
    gate(memory, "prompt:release", verify="ls made")
    assert run(agent, [TOUCH, Say("Early.")], usage_limits=UsageLimits(request_limit=2))[1].output == "Early."
    assert b"must pass" not in asyncio.run(streaming(agent, scripted([TOUCH, Say("Early.")], [])))


def test_a_retried_request_gets_the_same_advice_and_counts_once(agent, repo):
    history, talk = [], Talk([])

    async def until_the_outage():
        async with agent.iter(TASK, model=scripted([MISSING, ModelHTTPError(503, "m")], [])) as nodes:
            try:
                async for _ in nodes:
                    pass
            finally:
                history.extend(nodes.all_messages())

    with pytest.raises(ModelHTTPError):
        asyncio.run(until_the_outage())
    talk, _ = run(agent, [Say("Done.")], None, message_history=history)
    assert HINT in talk.seen(0)
    assert failures(repo) == [True]


def test_a_provider_may_reuse_a_call_id(agent, repo):
    calls = [ToolCallPart("shell", {"command": command}, "call_0") for command in ("ls", "cat absent.txt")]
    run(agent, [*calls, Say("Done.")])
    assert failures(repo) == [False, True]


@pytest.mark.parametrize(("approved", "recorded"), [(True, [False]), (False, [])])
def test_an_approval_is_no_failure_and_its_replay_counts_once(memory, repo, approved, recorded):
    tool = Tool(shell_in(repo), requires_approval=True)
    agent = Agent(tools=[tool], output_type=[str, DeferredToolRequests], capabilities=[HardwonCapability(memory)])
    _, waiting = run(agent, [TOUCH])
    assert failures(repo) == []
    answer = DeferredToolResults(approvals={waiting.output.approvals[0].tool_call_id: approved})
    for _ in range(2):
        run(agent, [Say("Done.")], None, message_history=waiting.all_messages(), deferred_tool_results=answer)
    assert failures(repo) == recorded


def test_a_deferred_calls_result_is_advised_on(agent, repo):
    options = {
        "toolsets": [ExternalToolset([ToolDefinition(name="fetch")])],
        "output_type": [str, DeferredToolRequests],
    }
    _, waiting = run(agent, [ToolCallPart("fetch", {}, "one")], **options)
    answer = DeferredToolResults(calls={"one": ModelRetry("a.txt: No such file or directory")})
    options |= {"message_history": waiting.all_messages(), "deferred_tool_results": answer}
    assert HINT in run(agent, [Say("Done.")], None, **options)[0].seen(0)
    assert failures(repo) == [True]


def test_a_cancellation_is_no_failure(agent, memory, repo):
    memory.remember("Be brief.", when=["prompt:wait here"])

    async def cancelled():
        @agent.tool_plain
        async def wait():
            task.cancel()
            await asyncio.Future()

        task = asyncio.create_task(agent.run("Wait here.", model=scripted([ToolCallPart("wait", {})], [])))
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancelled())
    assert (failures(repo), verdicts(repo)) == ([], [None])


def test_a_tools_exception_is_recorded_and_still_ends_the_run(agent, memory, repo):
    memory.remember("Be brief.", when=["prompt:release"])

    @agent.tool_plain
    def divide() -> float:
        return 1 / 0

    with pytest.raises(ZeroDivisionError):
        run(agent, [ToolCallPart("divide", {})])
    assert (failures(repo), verdicts(repo)) == ([True], [0])


def test_concurrent_runs_do_not_mix(agent, repo):
    talks, barrier = [Talk([]), Talk([])], asyncio.Barrier(2)

    @agent.tool_plain
    async def meet(fail: bool) -> str:
        await barrier.wait()
        if fail:
            raise ModelRetry("a.txt: No such file or directory")
        return "fine"

    async def both():
        scripts = [[ToolCallPart("meet", {"fail": fail}), Say("Done.")] for fail in (True, False)]
        await asyncio.gather(*(plainly(agent, scripted(s, t.requests)) for s, t in zip(scripts, talks, strict=True)))

    asyncio.run(both())
    assert [HINT in talk.seen() for talk in talks] == [True, False]
    assert len({run for run, _ in recorded_calls(repo)}) == 2


@pytest.mark.parametrize("in_history", [False, True])
def test_a_conversation_is_one_run_and_its_correction_only_a_candidate(agent, memory, repo, in_history):
    correction, history = "No, never use ls here. Use tree.", run(agent, [Shell("ls"), Say("Done.")])[1].all_messages()
    history += [ModelRequest.user_text_prompt(correction)] * in_history
    talk, _ = run(agent, [Shell("pwd"), Say("Noted.")], None if in_history else [correction], message_history=history)
    assert [(each.rule, each.status) for each in memory.review()] == [(correction, "candidate")]
    assert "hardwon" not in talk.seen()
    first, second = recorded_calls(repo)
    assert first[0] == second[0]


def test_a_broken_store_costs_only_the_advice(repo, caplog):
    (repo / ".git/hardwon").mkdir()
    (repo / ".git/hardwon/store.db").mkdir()
    agent = Agent(tools=[shell_in(repo)], capabilities=[HardwonCapability()])
    assert run(agent, [MISSING, TOUCH, Say("Done.")])[1].output == "Done."
    assert ((repo / "made").exists(), "No advice for this step" in caplog.text) == (True, True)


def test_a_locked_store_never_stalls_the_event_loop(repo, monkeypatch):
    monkeypatch.setattr(live, "WAIT", 20)

    async def stalls():
        with LockedMemory(repo) as memory:
            agent = Agent(tools=[shell_in(repo)], capabilities=[HardwonCapability(memory)])
            await plainly(agent, scripted([MISSING, Say("Done.")], []))
            return memory.stalls

    assert set(asyncio.run(stalls())) == {False}


def test_runs_that_set_out_at_once_from_one_conversation_do_not_mix(agent, memory, repo):
    memory.remember("Never touch files.", when=["command:touch"])
    history = run(agent, [Say("Hello.")])[1].all_messages()

    async def both():
        models = [scripted([*moves, TOUCH, Say("Done.")], []) for moves in ([], [Shell("ls")])]
        await asyncio.gather(*(agent.run(TASK, model=model, message_history=history) for model in models))

    asyncio.run(both())
    assert not (repo / "made").exists(), "each has a pause of its own"


def test_a_conversation_that_has_lost_its_history_is_advised_again(agent):
    for _ in range(2):
        talk, _ = run(agent, [MISSING, Say("Done.")], conversation_id="1")
        assert ("hardwon" in talk.seen(0), HINT in talk.seen(1)) == (False, True)


def test_a_gate_stops_an_output_function(memory, repo):
    memory.promote(memory.remember("Leave the files alone.", when=["command:touch"]).id, "gate")
    agent = Agent(output_type=ToolOutput(shell_in(repo), name="shell"), capabilities=[HardwonCapability(memory)])
    talk, result = run(agent, [TOUCH, Shell("echo left")])
    assert ("is gated" in talk.seen(1), result.output, (repo / "made").exists()) == (True, "left\n", False)


def test_an_outage_of_every_fallback_is_not_held_against_a_lesson(agent, memory, repo):
    memory.remember("Be brief.", when=["prompt:release"])
    with pytest.raises(ExceptionGroup):
        agent.run_sync(TASK, model=FallbackModel(*(scripted([ModelHTTPError(503, name)], []) for name in "ab")))
    assert verdicts(repo) == [None]


@pytest.mark.parametrize(("on_agent", "on_run"), [(1, 1), (2, 0)])
def test_a_capability_that_is_given_twice_advises_once(memory, on_agent, on_run):
    memory.remember("Be brief.", when=["prompt:release"])
    agent = Agent(capabilities=[HardwonCapability(memory) for _ in range(on_agent)])
    talk, _ = run(agent, [Say("Done.")], capabilities=[HardwonCapability(memory)] * on_run)
    assert talk.seen().count("Be brief.") == 1


def test_importing_without_the_framework_names_the_extra():
    code = "import sys; sys.modules['pydantic_ai'] = None; import hardwon.frameworks.pydantic_ai"
    assert "hardwon[pydantic-ai]" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
