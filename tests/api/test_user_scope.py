"""Lessons and wiring that are the user's, in every project."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from claude_harness import call, converse, say
from support import HARDWON, Host, cli, cli_json, git

from hardwon import InvalidInputError, Memory
from hardwon.hosts.hook import respond

RULE = "Never force-push."


@pytest.fixture
def other(tmp_path):
    git("init", "-q", tmp_path / "blog")
    with Memory(root=tmp_path / "blog") as memory:
        yield memory


@pytest.fixture
def own_file():
    return Path.home() / ".config/hardwon/lessons.md"


def test_a_user_lesson_pauses_in_every_project_and_is_committed_in_none(repo, other, tmp_path, own_file):
    lesson = cli_json("remember", RULE, "--when", "command:git push --force", "--user")
    assert lesson["scope"] == "user"
    assert RULE in own_file.read_text()
    assert git("status", "--porcelain") == ""
    assert Host(cwd=str(tmp_path / "blog")).before("git push -f").denied
    other.remember("Spell out dates.")
    other.export(out=tmp_path / "out")
    (exported,) = [path.read_text() for path in (tmp_path / "out").rglob("*.md")]
    assert (RULE in exported, "Spell out dates." in exported) == (False, True)


def test_retiring_or_editing_it_anywhere_holds_everywhere(memory, other, own_file):
    lesson = memory.remember(RULE, user=True)
    other.retire(lesson.id)
    assert memory.list() == []
    memory.restore(lesson.id)
    own_file.write_text(own_file.read_text().replace("force-push", "rebase main"))
    assert [each.rule for each in other.list()] == ["Never rebase main."]
    own_file.unlink()
    assert other.list() == memory.list() == []


def test_a_lesson_in_both_files_is_one_lesson_and_outlives_the_projects_entry(repo, memory, other):
    lesson = memory.remember(RULE)
    memory.remember(RULE, user=True)
    assert [(each.id, each.scope) for each in memory.list()] == [(lesson.id, "project")]
    assert [(each.id, each.scope) for each in other.list()] == [(lesson.id, "user")]
    (repo / "lessons.md").write_text("")
    assert [(each.id, each.scope) for each in memory.list()] == [(lesson.id, "user")]


def test_repeats_never_move_it_into_the_projects_files(repo, memory):
    for _ in range(4):
        lesson = memory.remember(RULE, when=["command:git push --force"], user=True)
    with pytest.raises(InvalidInputError, match="yours alone"):
        memory.promote(lesson.id, "instructions")
    assert git("status", "--porcelain") == ""
    assert memory.promote(lesson.id, "gate").gate


def test_an_agent_cannot_reach_other_projects_without_the_persons_words(repo, other, own_file):
    lesson = cli_json("remember", RULE, "--user", env={"CLAUDECODE": "1"})
    assert not own_file.exists()
    cli("review", "--accept", lesson["id"])
    assert [each.rule for each in other.list()] == [RULE]


def test_a_project_can_opt_out(repo, other):
    other.remember(RULE, user=True)
    assert len(cli_json("list")) == 1
    (repo / "hardwon.toml").write_text("user_lessons = false\n")
    assert cli_json("list") == []
    (repo / "hardwon.toml").unlink()
    assert len(cli_json("list")) == 1


def test_projects_filing_at_once_lose_nothing(tmp_path, memory):
    for number in range(4):
        git("init", "-q", tmp_path / str(number))
    filers = [
        subprocess.Popen([*HARDWON, "remember", f"Deploy from host h{n}.", "--user"], cwd=tmp_path / str(n))
        for n in range(4)
    ]
    assert [author.wait() for author in filers] == [0] * 4
    assert len(memory.list()) == 4


def test_claude_code_wired_for_the_user_works_in_a_project_that_never_ran_init(repo, monkeypatch):
    home = Path.home()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    cli("init", "--user", "--host", "claude-code")
    assert os.listdir(repo) == [".git"]
    assert all(check["ok"] for check in cli_json("doctor"))
    said = "Never force-push, in any of my projects."
    filing = call("mcp__hardwon__remember", rule=RULE, quote=said, when=["command:git push -f"], user=True)
    talk = converse(repo, home, said, [filing, call("Bash", command="git push -f"), say("No.")])
    assert RULE in talk.results[1].text
    assert "for all your projects" in talk.shown
    cli("uninstall", "--user")
    assert not (home / ".claude/settings.json").exists()
    assert "hardwon" not in json.loads((home / ".claude/.claude.json").read_text()).get("mcpServers", {})


def test_of_the_plugin_the_users_hook_and_the_projects_only_the_nearest_answers(repo, memory):
    memory.remember(RULE, when=["prompt:push"])

    def answering():
        ways = {"plugin": ("plugin", False), "user": ("claude-code", True)}
        event = {"hook_event_name": "UserPromptSubmit", "cwd": str(repo), "prompt": "push it"}
        return {
            way
            for way, (name, user) in ways.items()
            if respond(name, json.dumps(event | {"session_id": os.urandom(4).hex()}).encode(), user)
        }

    assert answering() == {"plugin", "user"}
    cli("init", "--user", "--host", "claude-code")
    assert answering() == {"user"}
    cli("init", "--host", "claude-code")
    assert answering() == set()
    assert RULE in Host().prompt("push it").text


def test_the_users_hook_answers_in_the_home_folder_where_its_file_looks_like_a_projects(memory):
    memory.remember(RULE, when=["prompt:push"], user=True)
    cli("init", "--user", "--host", "codex")
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(Path.home()), "prompt": "push it"}
    assert RULE in str(respond("codex", json.dumps(event).encode(), user=True))
