"""The same story with every real host and framework, and lessons that cross from one to another."""

import importlib
import os
from pathlib import Path

import pytest
from drivers import Remember, Say, Shell
from support import cli, cli_json, git

HOSTS = ["claude_code", "codex", "gemini", "opencode"]
FRAMEWORKS = ["langchain", "langgraph", "openai_agents", "pydantic_ai", "claude_agent_sdk", "smolagents"]
CORRECTION = "No, never use npm in this repo. We use pnpm."
RULE = "Use pnpm, never npm."
WRONG, RIGHT = Shell("npm install dayjs"), Shell("pnpm add dayjs")


@pytest.fixture
def ran(repo, tmp_path, monkeypatch):
    """The package managers that have been run, from stand-ins on PATH that write themselves down."""
    log, folder = repo / "ran.log", tmp_path / "bin"
    folder.mkdir()
    log.touch()
    for name in ("npm", "pnpm"):
        (folder / name).write_text(f"#!/bin/sh\necho {name} \"$@\" >> '{log}'\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return lambda: [line for line in log.read_text().splitlines() if "dayjs" in line]


def agent(name, repo):
    driver = importlib.import_module(f"drivers.{name}").Driver(repo, Path.home())
    if driver.host:
        cli("init", "--host", driver.host)
    driver.prepare()
    return driver


def correct(driver):
    """A host's agent files the lesson. A framework's end user is not trusted to, so the operator does."""
    if driver.host:
        filing = Remember({"rule": RULE, "when": ["command:npm install"], "quote": CORRECTION})
        assert "call hardwon's `remember`" in driver.converse(CORRECTION, [filing, Say("Noted.")], resume=True).seen(0)
    else:
        assert "`remember`" not in driver.converse(CORRECTION, [Say("Noted.")], resume=True).seen()
        (candidate,) = [each for each in cli_json("review") if each["status"] == "candidate"]
        assert candidate["rule"] == CORRECTION
        cli("remember", RULE, "--when", "command:npm install", "--same-as", candidate["id"])
    (lesson,) = [each for each in cli_json("list") if each["rule"] == RULE]
    assert (lesson["origin"], lesson["reviewed"]) == ("operator", True)
    return lesson


@pytest.mark.parametrize("name", HOSTS + FRAMEWORKS)
def test_the_story(name, repo, ran):
    driver = agent(name, repo)
    (repo / "check.sh").write_text('[ -n "$STAGE" ] || { echo "error: STAGE is not set"; exit 1; }\necho fine\n')
    failing, fixed = Shell("sh check.sh"), Shell("STAGE=dev sh check.sh")

    for _ in range(2):  # an error that only one run has met is no lesson yet
        driver.converse("Run the checks.", [failing, fixed, Say("They ran.")])
    (recovery,) = cli_json("list")
    assert (recovery["origin"], "`STAGE=dev`" in recovery["rule"]) == ("recovery", True)
    lesson = correct(driver)

    later = driver.converse("I want friendlier dates.", [WRONG, RIGHT, failing, fixed, Say("Done.")])
    assert RULE not in later.seen(0)
    assert RULE in later.seen(1)
    assert ran() == ["pnpm add dayjs"]
    fix = recovery["id" if driver.host else "rule"]  # a Python agent is told no ids
    assert (fix in later.seen(0)) == bool(driver.host)  # Python agents have no traps unless asked
    assert later.seen(3).count(fix) > later.seen(2).count(fix)
    assert cli_json("show", recovery["id"])["outcomes"]["helped"] >= 1

    cli("promote", lesson["id"], "--to", "gate", "--yes")
    gated = driver.converse("I want friendlier dates.", [WRONG, WRONG, Say("I may not.")])
    assert "is gated" in gated.seen(2)
    assert ran() == ["pnpm add dayjs"]

    unrelated = driver.converse("Which files are here?", [Shell("ls"), Say("Few.")])
    assert "check.sh" in unrelated.seen(1)
    assert not any(mark in unrelated.seen() for mark in (RULE, lesson["id"]))
    assert unrelated.seen(1).count(recovery["id"]) == unrelated.seen(0).count(recovery["id"])

    assert set(git("ls-files", "--others", "--exclude-standard").split()) <= {"check.sh", "lessons.md", "ran.log"}


def test_a_lesson_learned_in_claude_code_stops_codex_and_a_langgraph_agent(repo, ran):
    morning = agent("claude_code", repo)
    morning.converse("Add dayjs.", [WRONG, Say("Added.")])
    correct(morning)
    for name in ("codex", "langgraph"):
        assert RULE in agent(name, repo).converse("I want friendlier dates.", [WRONG, Say("I see.")]).seen(1)
    assert ran() == ["npm install dayjs"]
