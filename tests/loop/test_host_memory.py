"""A correction that the agent saves in Claude Code's own memory is offered as a lesson."""

import json
import re
from pathlib import Path

import pytest
from claude_harness import call, converse, say
from support import Host, cli, cli_json

from hardwon.api.memory import AgentMemory

CORRECTION = "No, never use npm in this repo. We use pnpm."
RULE = "Use pnpm, never npm."
NUDGE = "You saved a correction in your own memory"


def note(fact=RULE, type="feedback"):
    return (
        f"---\nname: pnpm\ndescription: Packages\nmetadata:\n  type: {type}\n---\n\n{fact}\n\n**Why:** One lockfile.\n"
    )


@pytest.fixture
def folder(repo):
    return Path.home() / ".claude/projects" / re.sub(r"\W|_", "-", str(repo)) / "memory"


@pytest.fixture
def host(repo):
    host = Host()
    host.prompt(CORRECTION)
    return host


def save(host, path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return host.after(tool="Write", file_path=str(path), content=text, output="File created successfully")


def remember(host, rule=RULE, **options):
    with AgentMemory(host.session) as memory:
        return memory.remember(rule, when=["command:npm install"], **options)


def test_it_takes_the_turns_place_once_and_waits_for_the_person(host, folder, memory):
    assert [each.rule for each in memory.review()] == [CORRECTION]
    first = save(host, folder / "pnpm.md", note())
    [candidate] = memory.review()
    assert (candidate.rule, candidate.cause, candidate.reviewed) == (RULE, "One lockfile.", False)
    assert first.notice.endswith(f"hardwon review --accept {candidate.id}")
    assert NUDGE in first.text
    assert not memory.list()
    assert not save(Host(), folder / "pnpm.md", note()).raw

    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    (folder / "pnpm.md").write_text(note(f"{RULE}\n**How to apply:** Log in with {secret}"))
    edited = host.after(tool="Edit", file_path=str(folder / "pnpm.md"), old_string="a", new_string="b")
    [reworded] = memory.review()
    assert (reworded.id, edited.text) == (candidate.id, "")
    assert reworded.rule.startswith(f"{RULE} Log in with [REDACTED")
    assert reworded.rule in edited.notice

    memory.review(accept=[candidate.id])
    assert not save(host, folder / "pnpm.md", note("Use yarn.")).raw
    assert [each.rule for each in memory.list()] == [reworded.rule]


@pytest.mark.parametrize("files_first", [True, False])
@pytest.mark.parametrize("rule", [RULE, "Add dependencies with the workspace's own tool."])
def test_filing_it_leaves_no_candidate_even_when_the_file_is_rewritten(host, folder, memory, files_first, rule):
    if not files_first:
        save(host, folder / "pnpm.md", note())
    assert remember(host, rule, quote=CORRECTION).reviewed
    assert NUDGE not in save(host, folder / "pnpm.md", note()).text
    assert not save(Host(), folder / "pnpm.md", note("Always pnpm.")).raw
    assert not memory.review()


def test_the_agents_words_are_no_quote_and_only_the_memory_that_is_filed_goes(host, folder, memory):
    save(host, folder / "pnpm.md", note())
    save(host, folder / "tests.md", note("Run the tests before each commit."))
    assert not remember(host, "Install with pnpm.", quote=RULE).reviewed
    host.prompt("Add a page.")
    remember(host, "Keep pages short.")
    assert [each.rule for each in memory.review() if each.status == "candidate"] == [
        "Run the tests before each commit."
    ]


def test_other_files_draw_nothing(host, folder, repo, memory):
    files = {folder / "me.md": note(type="user"), folder / "MEMORY.md": "- [Pnpm](pnpm.md) — type: feedback"}
    files |= {
        repo / "memory/a.md": note(),
        folder.parent / "a.md": note(),
        folder / "empty.md": "---\ntype: feedback\n---",
    }
    for path, text in files.items():
        assert not save(host, path, text).raw
    assert [each.rule for each in memory.review()] == [CORRECTION]


@pytest.mark.parametrize("place", ["~/notes", "{repo}/notes"])
def test_a_chosen_folder_and_a_shell_write_count_and_the_nudge_can_be_off(host, repo, monkeypatch, place):
    monkeypatch.setenv("HARDWON_NUDGE", "false")
    place = place.format(repo=repo)
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/settings.json").write_text(json.dumps({"autoMemoryDirectory": place}))
    Path(place).expanduser().mkdir()
    Path(place, "a.md").expanduser().write_text(note())
    answer = host.after(f"cat > {place}/a.md <<'END'\n{note()}END")
    assert RULE in answer.notice
    assert not answer.text


def test_gates_hold_after_a_memory_is_saved_while_the_store_is_away(host, folder, repo, memory):
    cli("promote", memory.remember("Never push.", when=["command:git push"]).id, "--to", "gate", "--yes")
    memory.close()
    assert host.before("git push").denied
    store = repo / ".git/hardwon/store.db"
    store.rename(repo / "aside")
    store.mkdir()
    save(host, folder / "pnpm.md", note())
    assert host.before("git push").denied
    store.rmdir()
    (repo / "aside").rename(store)
    assert RULE in [each["rule"] for each in cli_json("review")]


def test_the_real_claude_code_saves_a_memory_is_nudged_and_files_it(repo, folder):
    cli("init", "--host", "claude-code")
    script = [
        call("Write", file_path=str(folder / "pnpm.md"), content=note()),
        call("mcp__hardwon__remember", rule="Install with pnpm.", when=["command:npm install"], quote=CORRECTION),
        say("Noted."),
    ]
    talk = converse(repo, Path.home(), CORRECTION, script)
    assert str(folder) in talk.seen(0)
    assert NUDGE in talk.seen(1)
    assert "hardwon review --accept" in talk.shown
    assert [(each["rule"], each["reviewed"]) for each in cli_json("list", "--all")] == [("Install with pnpm.", True)]
    assert cli_json("review") == []
    found = cli_json("init", "--host", "claude-code")
    assert (found["sessions"], [file["name"] for file in found["instruction_files"]]) == (1, ["memory:pnpm.md"])
