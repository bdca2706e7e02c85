"""The hooks, in the real Claude Agent SDK and the Claude Code binary that it carries."""

import asyncio
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, HookMatcher, create_sdk_mcp_server, tool
from claude_harness import call, environment, say, scripted_model
from drivers import Say, Shell
from drivers.claude_agent_sdk import Driver
from support import LockedMemory, git, recorded_calls

from hardwon import InvalidInputError
from hardwon.frameworks.claude_agent_sdk import with_hardwon
from hardwon.loop import live

TOUCH, MISSING = Shell("touch made"), Shell("cat absent.txt")
TASK, HINT = "Go on with the release.", "Generate the file first."


@pytest.fixture
def driver(memory, repo):
    memory.remember(HINT, when=["error:No such file or directory"])
    return lambda **options: Driver(repo, Path.home(), memory, **options)


def gate(memory, trigger="command:touch", **options):
    memory.promote(memory.remember("Leave the files alone.", when=[trigger]).id, "gate", **options)


def failures(repo):
    return [bool(record["failed"]) for _, record in recorded_calls(repo)]


def test_the_options_are_copied_and_followed_only_once():
    own = HookMatcher()
    options = ClaudeAgentOptions(hooks={"Stop": [own]})
    assert [each is own for each in with_hardwon(with_hardwon(options)).hooks["Stop"]] == [True, False]
    assert options.hooks == {"Stop": [own]}


def test_advice_and_pauses_arrive_beside_the_users_own_hooks(driver, memory, repo):
    async def own(payload, *_):
        allow = {"permissionDecision": "allow", "additionalContext": "Mine."}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse"} | allow}

    memory.remember("Never touch files.", when=["command:touch"])
    script = [MISSING, TOUCH, Shell("ls made"), TOUCH, Say("Done.")]
    talk = driver(hooks={"PreToolUse": [HookMatcher(hooks=[own])]}).converse(TASK, script)
    assert [HINT in talk.seen(0), HINT in talk.seen(1), "Mine." in talk.seen(1)] == [False, True, True]
    assert "Never touch files." in talk.seen(2)
    assert failures(repo) == [True, True, False], "each call that ran counts once, though two hooks report it"


def test_a_gate_stops_an_mcp_tool_and_invalid_calls_are_repaired(driver, memory, repo):
    @tool("wipe", "Wipe the files.", {})
    async def wipe(_):
        (repo / "made").touch()
        return {"content": []}

    gate(memory, "tool:mcp__files__wipe")
    options = {"mcp_servers": {"files": create_sdk_mcp_server("files", tools=[wipe])}}
    script = [call("mcp__files__wipe"), call("Read", where="a.txt"), call("Bsh", command="ls"), Say("Done.")]
    talk = driver(allowed_tools=["mcp__files__wipe", "Read"], **options).converse(TASK, script)
    assert ("is gated" in talk.seen(1), (repo / "made").exists()) == (True, False)
    assert "use `file_path`, not `where`" in talk.seen(2)
    assert "The nearest is `Bash`" in talk.seen(3)


def test_a_verify_gate_and_a_false_claim_hold_the_stop(driver, memory):
    gate(memory, "prompt:release", verify="ls made")
    failing = Shell("pytest --no-such-flag 2>/dev/null || { echo '1 failed in 0.1s'; exit 1; }")
    script = [TOUCH, Say("Early."), failing, Shell("ls made"), Say("All tests pass."), Say("One test fails.")]
    talk = driver().converse(TASK, script)
    assert "`ls made` must pass" in talk.seen(2)
    assert "You said `all tests pass" in talk.seen(5)


def test_a_call_that_is_not_permitted_is_no_failure(driver, repo):
    driver(allowed_tools=[]).converse(TASK, [Shell("git tag made"), Say("I may not.")])
    assert (git("tag"), failures(repo)) == ("", [])


def test_a_client_is_one_run_through_an_interrupt_and_a_correction_is_only_a_candidate(driver, memory, repo):
    correction, started = "No, never use ls here. Use tree.", asyncio.Event()

    @tool("wait", "Wait.", {})
    async def wait(_):
        started.set()
        await asyncio.Future()

    async def chat(options):
        async with ClaudeSDKClient(options) as client:
            await client.query(TASK)
            await started.wait()
            await client.interrupt()
            assert [each async for each in client.receive_response()]
            await client.query(correction)
            assert [each async for each in client.receive_response()]

    servers = {"clock": create_sdk_mcp_server("clock", tools=[wait])}
    options = driver(mcp_servers=servers, allowed_tools=["Bash", "mcp__clock__wait"]).options
    script = [call("Bash", command="ls"), call("mcp__clock__wait"), call("Bash", command="pwd"), say("Noted.")]
    with scripted_model(script) as model:
        asyncio.run(asyncio.wait_for(chat(replace(options, env=environment(Path.home(), model.server_port))), 180))
    assert (failures(repo), len({run for run, _ in recorded_calls(repo)})) == ([False, False], 1)
    assert [(each.rule, each.status) for each in memory.review()] == [(correction, "candidate")]
    assert "`remember`" not in str(model.requests)


def test_a_lesson_is_shown_again_after_a_compaction(driver):
    agent = driver()
    agent.converse(TASK, [MISSING, Say("Stuck.")])
    agent.converse("/compact", [], resume=True)
    talk = agent.converse("Once more.", [MISSING, Say("Stuck.")], resume=True)
    assert [HINT in talk.seen(index) for index in range(2)] == [False, True]


def test_concurrent_sessions_do_not_mix_or_stall_the_event_loop_on_a_locked_store(driver, repo, monkeypatch):
    monkeypatch.setattr(live, "WAIT", 20)

    async def both():
        with LockedMemory(repo) as memory:
            agent = Driver(repo, Path.home(), memory)
            talks = await asyncio.gather(*(agent.aconverse(TASK, [move, Say("Done.")]) for move in (MISSING, TOUCH)))
            return [HINT in talk.seen() for talk in talks], set(memory.stalls)

    assert asyncio.run(both()) == ([True, False], {False})
    assert len({run for run, _ in recorded_calls(repo)}) == 2


def test_a_broken_store_costs_only_the_advice(repo, caplog):
    (repo / ".git/hardwon").mkdir()
    (repo / ".git/hardwon/store.db").mkdir()
    Driver(repo, Path.home()).converse(TASK, [MISSING, TOUCH, Say("Done.")])
    assert ((repo / "made").exists(), "No advice for this step" in caplog.text) == (True, True)


def test_the_project_is_that_of_the_agents_folder_and_paths_start_there(memory, repo, tmp_path_factory, monkeypatch):
    gate(memory, "path:web/made")
    (repo / "web").mkdir()
    monkeypatch.chdir(tmp_path_factory.mktemp("server"))
    talk = Driver(repo / "web", Path.home()).converse(TASK, [TOUCH, Say("I may not.")])
    assert ("is gated" in talk.seen(1), (repo / "web/made").exists()) == (True, False)


def test_a_memory_in_place_of_the_options_is_refused(memory):
    with pytest.raises(InvalidInputError, match="takes ClaudeAgentOptions first"):
        with_hardwon(memory)


def test_the_example_needs_nothing_from_the_checkout(repo):
    code = (Path(__file__).parents[2] / "examples/claude_sdk_agent.py").read_text()
    done = subprocess.run(
        [sys.executable, "-c", f"import sys; sys.modules['pytest'] = None\n{code}"], capture_output=True
    )
    assert done.returncode == 0, done.stderr


def test_importing_without_the_framework_names_the_extra():
    code = "import sys; sys.modules['claude_agent_sdk'] = None; import hardwon.frameworks.claude_agent_sdk"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "hardwon[claude-agent-sdk]" in done.stderr
