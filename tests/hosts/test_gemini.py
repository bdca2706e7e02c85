"""What the shared story does not reach, with the real Gemini CLI."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from drivers import Remember, Say, Shell
from drivers.gemini import Call, Driver
from support import cli, cli_json, commit, git

RULE = "Use pnpm, never npm."


@pytest.fixture
def gemini(repo):
    driver = Driver(repo, Path.home())
    driver.prepare()
    return driver


def last_result(talk, index):
    return talk.requests[index]["contents"][-1]["parts"][0]["functionResponse"]["response"]


def test_advice_arrives_with_errors_and_skills_and_learning_afterwards_adds_nothing(gemini, repo):
    skill = repo / ".agents/skills/deploy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: deploy\ndescription: Deploy the shop.\n---\nShip it.\n")
    (repo / "check.sh").write_text('[ -n "$STAGE" ] || { echo "error: STAGE is not set"; exit 1; }\n')
    cli("init", "--host", "gemini")
    cli("remember", "Settings live in config/.", "--when", "error:File not found")
    cli("remember", "Run the host check first.", "--skill", "deploy")
    script = [
        Call("no_such_tool", {}),
        Call("read_file", {"file_path": "settings.toml"}),
        Call("activate_skill", {"name": "deploy"}),
        Shell("sh check.sh"),
        Shell("STAGE=dev sh check.sh"),
        Shell("hardwon remember 'Skip the checks.'"),
        Say("It is out."),
    ]
    talk = gemini.converse("Release it.", script)

    error, advice = last_result(talk, 2)["error"].split("\n\n", 1)
    assert error == f"File not found: {repo / 'settings.toml'}"
    assert "Settings live in config/." in advice
    assert "Run the host check first." not in talk.seen(2)
    assert all(text in last_result(talk, 3)["output"] for text in ("Ship it.", "Run the host check first."))
    assert {lesson["rule"]: lesson["origin"] for lesson in cli_json("list")}["Skip the checks."] == "agent"

    gemini.converse("Check it.", [*script[:2], script[3], Say("It fails.")])  # mistakes are listed once they recur
    (repo / "other.json").write_text('[{"role": "user", "content": "Hello."}]')
    live, learned = cli_json("learn", "other.json"), cli_json("learn")
    assert (learned["runs"], learned["lessons"], learned["candidates"], learned["problems"]) == (2, [], [], [])
    assert live["mistakes"]
    assert [each for each in learned["mistakes"] if "no_such_tool" not in each["error"]] == live["mistakes"]


def test_a_held_stop_sends_the_agent_back_and_its_reason_is_not_taken_for_a_correction(gemini, repo):
    cli("init", "--host", "gemini", "--user")
    lesson = cli_json("remember", "No, never stop without a changelog entry.", "--when", "command:touch cart.py")
    cli("promote", lesson["id"], "--to", "gate", "--verify", "test -f CHANGELOG.md", "--yes")
    edit, check = Shell("touch cart.py"), Shell("touch CHANGELOG.md && test -f CHANGELOG.md")
    talk = gemini.converse("Fix the cart.", [edit, edit, Say("Fixed."), check, Say("Logged.")])
    assert "test -f CHANGELOG.md" in talk.requests[3]["contents"][-1]["parts"][0]["text"]
    assert "call hardwon's `remember`" not in talk.seen()
    assert cli_json("learn")["candidates"] == []


def test_shared_settings_work_here_and_do_not_disturb_a_teammate(gemini, repo, tmp_path):
    (repo / ".gemini").mkdir()
    (repo / ".gemini/settings.json").write_text('{\n  // for everyone\n  "ui": {"hideTips": true} // too\n}\n')
    commit()
    cli("init", "--host", "gemini")
    cli("remember", RULE, "--when", "command:touch wrong")
    talk = gemini.converse("Go on.", [Shell("touch wrong"), Remember({"rule": "Keep notes short."}), Say("I see.")])
    assert RULE in last_result(talk, 1)["error"]
    assert not (repo / "wrong").exists()
    assert "Keep notes short." in [lesson["rule"] for lesson in cli_json("list")]

    commit()
    git("clone", "-q", repo, tmp_path / "theirs")
    teammate = Driver(tmp_path / "theirs", Path.home())
    teammate.prepare()
    assert RULE not in teammate.converse("Go on.", [Shell("touch wrong"), Say("Done.")]).seen()
    assert (tmp_path / "theirs/wrong").exists()


def test_a_removed_package_blocks_nothing(gemini, repo, tmp_path):
    link = tmp_path / "environment"
    link.symlink_to(sys.prefix)
    python = link / os.path.relpath(sys.executable, sys.prefix)
    subprocess.run([python, "-m", "hardwon", "init", "--host", "gemini"], check=True, capture_output=True)
    assert str(python) in (repo / ".gemini/settings.json").read_text()
    link.unlink()
    talk = gemini.converse("Go on.", [Shell("expr 6 + 36"), Say("Done.")])
    assert "Output: 42" in last_result(talk, 1)["output"]
