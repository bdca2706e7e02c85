"""`hardwon adopt` as a person meets it, with the real hosts as its model."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from drivers.as_model import Refuse, as_model
from mcp import Client, StdioServerParameters
from scripted_author import Author
from sessions import edited, ran, session
from support import HARDWON, Host, cli, cli_json, everything_written


def adopt(*arguments, typed="", status=0, **env):
    done = subprocess.run(
        [*HARDWON, "adopt", *arguments], input=typed, capture_output=True, text=True, env=os.environ | env
    )
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def no_host(monkeypatch, tmp_path):
    (tmp_path / "git").symlink_to(subprocess.check_output(["which", "git"], text=True).strip())
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini"])
def test_each_real_host_serves_as_the_model(instructions, monkeypatch, host):
    session("Add zod.", ran("npm install zod"))
    session("Say hello.")
    with as_model(host, monkeypatch, Path.home(), Author()) as requests:
        asked = adopt("--model", host, typed="n\n", status=2)
        assert ("CLAUDE.md" in asked, "at most 5" in asked, requests) == (True, True, [])
        assert ("read-only" in asked) == (host == "codex")
        printed = adopt("--model", host, "--yes")
    assert "Your agent broke 1 of your 4 rules, in 1 of your last 2 sessions" in printed
    assert "npm install zod" in printed
    assert Host().before("npm install").denied


def test_a_host_that_refuses_loses_nothing_and_says_why(instructions, monkeypatch):
    with as_model("claude-code", monkeypatch, Path.home(), lambda prompt: Refuse(400, "Your credit is too low")):
        assert "credit is too low" in adopt("--yes", status=1)
    assert cli_json("list", "--all") == []


def test_with_no_model_it_says_so_and_changes_nothing(instructions, repo, no_host):
    cli("list")
    before = everything_written(repo)
    assert "There is no model" in adopt("--yes", status=2)
    assert everything_written(repo) == before


def test_the_person_accepts_edits_softens_and_skips(memory, instructions, tmp_path, no_host):
    session("Add zod.", ran("npm view zod"), ran("npm install zod"), edited("a.ts", "console.log(1)"))
    memory.adopt(model=Author())
    (editor := tmp_path / "editor.py").write_text(
        "import pathlib, sys\nfile = pathlib.Path(sys.argv[1])\ntext = file.read_text()\n"
        "file.write_text(text.replace('npm wrong', 'npm install').replace('command:npm\\n', 'command:npm wrong\\n'))"
    )
    printed = adopt(typed="what\ne\ny\na\ns\nk\n", EDITOR=f"{sys.executable} {editor}")
    assert all(text in printed for text in ("2 times in 1 session", "does not fire on `npm install`", "1 time in 1"))
    assert [(each["when"], each["remind"]) for each in cli_json("list")] == [
        (["command:npm install"], False),
        (["adds:console.log"], True),
    ]
    assert "Nothing has changed" in adopt()


def test_the_end_of_input_decides_nothing(memory, instructions, no_host):
    memory.adopt(model=Author())
    assert "Undecided: 3 rules" in adopt()
    assert [each["decision"] for each in cli_json("adopt", "--yes")["rules"]] == ["accepted"] * 3 + [None]


def test_a_host_named_as_the_model_is_never_started_by_a_hook(repo, tmp_path, monkeypatch):
    (tmp_path / "claude").write_text(f"#!/bin/sh\ntouch {tmp_path}/started\n")
    (tmp_path / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HARDWON_MODEL", "claude-code")
    monkeypatch.setenv("HARDWON_JUDGE_INTERVAL", "1")
    (host := Host()).prompt("Go.")
    for _ in range(4):
        host.fail("make", "boom")
    host.send("Stop", last_assistant_message="Done.")
    assert (cli_json("status")["runs"], (tmp_path / "started").exists()) == (1, False)


def test_the_agent_in_a_session_can_be_the_model_but_cannot_approve(instructions, no_host):
    session("Add zod.", ran("npm install zod"))
    author = Author()

    async def talk():
        server = StdioServerParameters(command=HARDWON[0], args=[*HARDWON[1:], "mcp"], env=dict(os.environ))
        async with Client(server) as mcp:
            assert "`adopt` tool" in (await mcp.get_prompt("adopt")).messages[0].content.text
            assert (await mcp.call_tool("adopt", {"answer": "No."})).is_error
            said = (await mcp.call_tool("adopt", {})).content[0].text
            while not said.startswith("Done."):
                said = (await mcp.call_tool("adopt", {"answer": json.loads(author(said))})).content[0].text
            return said

    assert "`hardwon adopt` in their own terminal" in asyncio.run(talk())
    assert (len(author.prompts), cli_json("list", "--all")) == (2, [])
    assert "Your agent broke 1 of your 4 rules" in adopt(typed="r\n")
    assert len(cli_json("list")) == 3
