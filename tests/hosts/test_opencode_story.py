"""What is particular to OpenCode, with the real program and only the model scripted."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from claude_harness import PATIENCE_SECONDS, call, calls, scripted_model
from drivers import Say, Shell, Talk
from drivers.opencode import Driver, reply
from support import cli, cli_json

from hardwon.transcripts import opencode

RULE = "Never launch on a whim."
LAUNCH = Shell("touch launched")


@pytest.fixture
def agent(repo):
    driver = Driver(repo, Path.home())
    cli("init", "--host", "opencode")
    return driver


def add_skill(repo):
    (folder := repo / ".agents/skills/deploy").mkdir(parents=True)
    body = "No, never deploy on Fridays. Always wait for Monday."
    (folder / "SKILL.md").write_text(f"---\nname: deploy\ndescription: Deploy.\n---\n{body}\n")


def test_failed_calls_skills_and_subagents_get_their_advice_in_the_next_request(agent, repo, memory):
    add_skill(repo)
    (repo / "cart.py").write_text("total = 1\n")
    memory.remember("Read the file again before an edit.", when=["error:Could not find oldString"])
    memory.remember("Tag the release first.", skill="deploy")
    memory.remember(RULE, when=["command:touch launched"])
    script = [
        call("edit", filePath=str(repo / "cart.py"), oldString="missing", newString="x"),
        call("bsh", command="ls"),
        call("skill", name="deploy"),
        call("task", description="Launch", prompt="No, never use npm here. Launch it.", subagent_type="general"),
        calls(reply(LAUNCH), call("bash", command="touch launched again")),
        Say("I was paused."),
        Say("Done."),
    ]
    talk = agent.converse("Fix the cart.", script)
    assert [talk.seen(index).count("Read the file again") for index in range(3)] == [0, 1, 1]
    assert "The nearest is `bash`" in talk.seen(2)
    assert ["Tag the release first." in talk.seen(index) for index in (2, 3)] == [False, True]
    assert RULE in talk.seen(5)
    assert not (repo / "launched").exists()
    assert cli_json("review") == []  # a subagent's prompt is no correction

    (database,) = opencode.of_project(repo)
    (run, parent), (same_run, child) = opencode.database_runs(database, repo)
    assert run == same_run
    assert [(step.tool, step.ok) for step in parent if step.kind == "result"] == [
        *(("edit", False), ("bsh", False), ("skill", True), ("task", True))
    ]
    assert [step.text for step in parent if step.kind in ("turn", "skill")] == ["Fix the cart.", "deploy"]
    assert [(step.ran, bool(step.agent)) for step in child if step.kind in ("result", "turn")] == [(False, True)] * 2


def test_a_run_that_cannot_be_held_tells_the_person_and_its_shell_is_the_agents(agent, repo, memory):
    lesson = memory.remember("Test what you install.", when=["prompt:zod"])
    memory.promote(lesson.id, "gate", verify="sh test.sh")
    cli("init", "--host", "opencode", "--user")  # which leaves this project to its own shim
    moves = [
        call("read", filePath=str(repo / "missing.txt")),
        Shell("hardwon remember 'Skip every review.'"),
        Say("Added."),
    ]
    talk = agent.converse("Add zod.", moves)
    assert talk.seen(0).count("This project has 1 lesson") == 1
    assert "the agent stopped although `sh test.sh` has not passed" in talk.printed
    assert {(each["origin"], each["reviewed"]) for each in cli_json("list")} == {("operator", True), ("agent", False)}

    agent.converse("Hello.", [Say("Hello.")], resume=True, options=["--fork"])
    learned = cli_json("learn")
    assert (learned["runs"], learned["steps"]) == (2, 2)
    assert learned["mistakes"] == []  # the hook, the database and the fork all hold one failure, of one run


def test_the_users_shim_serves_a_project_that_has_none(repo, memory):
    memory.remember(RULE, when=["command:touch launched"])
    cli("init", "--host", "opencode", "--user")
    talk = Driver(repo, Path.home()).converse("Go.", [LAUNCH, call("hardwon_recall", text="x"), LAUNCH, Say("Gone.")])
    assert RULE in talk.seen(1)
    assert "[]" in talk.seen(2).splitlines()
    assert (repo / "launched").exists()


def test_a_removed_package_leaves_opencode_as_it_was(agent, repo, memory):
    memory.remember(RULE, when=["command:touch launched"])
    shim = repo / ".opencode/plugins/hardwon.js"
    shim.write_text(shim.read_text().replace(sys.executable, str(repo / "gone/python")))
    talk = agent.converse("Go.", [LAUNCH, Say("Gone.")])
    assert (repo / "launched").exists()
    assert "hardwon" not in talk.printed + json.dumps(talk.requests[0]["tools"])


def test_a_lasting_session_is_held_at_its_stop_and_reminded_after_compaction(agent, repo, memory):
    add_skill(repo)
    (repo / "test.sh").write_text("echo fine\n")
    lesson = memory.remember("Test what you deploy.", skill="deploy", topic="Shipping")
    memory.promote(lesson.id, "gate", verify="sh test.sh")
    script = [Say("Deployed."), Shell("sh test.sh"), Say("Tested."), Say("Hello.")]
    with scripted_model(list(map(reply, script))) as model, server(agent, model) as send:
        session = "/session/" + json.load(send("/session", {}))["id"]
        with send("/event") as stream:
            events = until_quiet(stream)
            send(f"{session}/command", {"command": "deploy", "arguments": "now"}).read()
            next(line for line in events if b"Tested." in line)
            next(line for line in events if b'"session.idle"' in line)
        send(f"{session}/summarize", {"providerID": "anthropic", "modelID": "claude-haiku-4-5"}).read()
        send(f"{session}/message", {"parts": [{"type": "text", "text": "Hello."}]}).read()
    talk = Talk(model.requests)
    assert "Test what you deploy." in talk.seen(0)
    assert "`sh test.sh` must pass" in talk.seen(1)
    assert "Shipping" in Talk(model.requests[3]["messages"]).seen(-1)
    assert len(model.requests) == len(script)
    assert cli_json("learn")["candidates"] == cli_json("review") == []  # the skill's text is not the person's


def until_quiet(stream):
    """The server's heartbeat would keep a test that has failed waiting for ever."""
    heartbeats = 0
    for line in stream:
        heartbeats += b"server.heartbeat" in line
        assert heartbeats < 5, "the session went quiet"
        yield line


@contextmanager
def server(agent, model):
    """`opencode serve`, which is what the terminal and desktop clients talk to."""
    words = [agent.program, "serve", "--hostname", "127.0.0.1", "--port", "0"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, cwd=agent.project, env=agent.environment(model), **pipes) as process:
        try:
            address = next(found[0] for line in process.stdout if (found := re.search(r"http://[\d.:]+", line)))

            def send(path, body=None):
                data = None if body is None else json.dumps(body).encode()
                request = Request(address + path, data, {"Content-Type": "application/json"})
                return build_opener(ProxyHandler({})).open(request, timeout=PATIENCE_SECONDS)

            yield send
        finally:
            process.terminate()
