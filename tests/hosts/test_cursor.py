"""Cursor itself cannot be run without an account, so these payloads follow its documentation."""

import itertools
import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, cli_json, commit, git

from hardwon.api.memory import AgentMemory
from hardwon.core.errors import InvalidInputError
from hardwon.core.step import Advice
from hardwon.hosts import named
from hardwon.hosts.cursor import HOST, doctor, events
from hardwon.hosts.cursor.install import EVENTS, install, uninstall
from hardwon.hosts.hook import respond
from hardwon.hosts.install import is_wired
from hardwon.hosts.wiring import Site

RULE = "Use pnpm, never npm."
_ids = itertools.count()


class Cursor:
    """One conversation. `hook` is the host whose hook Cursor runs."""

    def __init__(self, hook="cursor"):
        self.hook = hook
        self.common = {"conversation_id": f"c{next(_ids)}", "cursor_version": "3.1", "workspace_roots": [os.getcwd()]}

    def send(self, event, **fields):
        return respond(self.hook, json.dumps({"hook_event_name": event} | self.common | fields).encode())

    def before(self, command, event="preToolUse"):
        return self.send(event, **shell(command))

    def ran(self, command, output="", code=0, **fields):
        result = json.dumps({"exitCode": code, "stdout": output})
        return self.send("postToolUse", tool_output=result, **shell(command) | fields)


def shell(command):
    return {"tool_name": "Shell", "tool_input": {"command": command}, "tool_use_id": f"t{next(_ids)}"}


@pytest.fixture
def site(repo):
    return Site(repo, repo / ".git/hardwon")


def test_a_recovery_is_learned_shown_on_either_post_event_and_credited(repo):
    error, first = "error: STAGE is not set", Cursor()
    first.ran("sh check.sh", error, 1)
    first.ran("STAGE=dev sh check.sh", "fine")

    later, call = Cursor(), shell("sh check.sh")
    failure = later.send("postToolUseFailure", error_message=error, failure_type="error", **call)
    (lesson,) = cli_json("list")
    assert lesson["id"] in failure["additional_context"]
    assert later.ran("sh check.sh", error, 1, **call) == {}
    later.ran("STAGE=dev sh check.sh", "fine")
    assert later.send("stop", status="completed") == {}
    assert cli_json("show", lesson["id"])["outcomes"]["helped"] == 1
    assert lesson["id"] in Cursor().ran("sh check.sh", error, 1)["additional_context"]


def test_a_correction_is_nudged_with_the_next_result_and_then_pauses_once(repo):
    correction, cursor = "No, never use npm in this repo. We use pnpm.", Cursor()
    assert cursor.send("beforeSubmitPrompt", prompt=correction) == cursor.before("ls") == {}
    assert "`remember`" in cursor.ran("ls", "a.txt")["additional_context"]
    filing = {"rule": RULE, "quote": correction, "when": ["command:npm install"]}
    assert cursor.send("preToolUse", tool_name="MCP:remember", tool_input=json.dumps(filing)) == {}
    with AgentMemory("") as memory:
        assert memory.remember(**filing).origin == "operator"

    later = Cursor()
    assert "1 lesson" in later.send("sessionStart")["additional_context"]
    pause = later.before("npm install zod")
    assert (pause["permission"], RULE in pause["agent_message"]) == ("deny", True)
    assert later.before("npm install zod") == {}


def test_gates_deny_calls_and_follow_up_a_stop_unless_the_person_stopped_it(memory):
    cli("promote", memory.remember(RULE, when=["command:npm install"]).id, "--to", "gate", "--yes")
    logged = memory.remember("No, never stop without a changelog entry.", when=["command:touch cart.py"])
    cli("promote", logged.id, "--to", "gate", "--verify", "test -f CHANGELOG.md", "--yes")
    cursor, aborted = Cursor(), Cursor()
    assert [cursor.before("npm install zod")["permission"] for _ in range(2)] == ["deny", "deny"]
    for each in (cursor, aborted):
        each.before("touch cart.py")
        each.ran("touch cart.py")
    assert aborted.send("stop", status="aborted") == {}
    followup = cursor.send("stop", status="completed")["followup_message"]
    assert "test -f CHANGELOG.md" in followup
    assert events.read({"hook_event_name": "beforeSubmitPrompt", "prompt": followup}).steps == []


def test_the_guard_answers_a_loop_but_not_calls_that_were_turned_back(repo):
    cursor = Cursor()
    for refusal in [{"failure_type": "permission_denied"}, {"failure_type": "error", "is_interrupt": True}] * 4:
        assert cursor.send("postToolUseFailure", error_message="error: no", **refusal, **shell("make all")) == {}
    assert any(cursor.ran("make all", "error: no rule for all", 2) for _ in range(4))


def test_reading_a_skill_starts_it(memory):
    memory.remember("Run the host check first.", skill="deploy")
    read = {"tool_name": "Read", "tool_input": {"file_path": ".cursor/skills/deploy/SKILL.md"}, "tool_output": "{}"}
    assert "Run the host check first." in Cursor().send("postToolUse", **read)["additional_context"]


def test_claude_codes_hook_answers_for_cursor_until_it_has_its_own(memory, site):
    memory.remember(RULE, when=["command:npm install"])
    for event in ("preToolUse", "PreToolUse"):
        assert RULE in Cursor("claude-code").before("npm install zod", event)["agent_message"]
    install(site)
    assert Cursor("claude-code").before("npm install zod") == {}


@pytest.mark.parametrize(
    ("roots", "cwd", "project"),
    [(["/a", "/ab"], "/ab/web", "/ab"), (["/a", "/b"], "/else", "/a"), (["/a", "/c:/shop"], "c:\\shop", "c:/shop")],
)
def test_the_project_is_the_workspace_folder_that_the_call_is_in(roots, cwd, project):
    assert events.read({"workspace_roots": roots, "cwd": cwd}).project_folder == project


KEYS = "cwd prompt text tool_name tool_input tool_output exitCode stdout workspace_roots file_path working_directory"
ANY = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | st.sampled_from(["Read", "MCP:show", "SKILL.md", "{}", "[]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=8,
)


@given(st.sampled_from(EVENTS), st.dictionaries(st.sampled_from(KEYS.split()), ANY))
def test_any_payload_is_read_and_a_notice_never_reaches_a_permission_hook(name, fields):
    assert events.reply(events.read({"hook_event_name": name} | fields), Advice(notice="Hello.")) == {}


@pytest.mark.parametrize("user", [False, True])
def test_a_fresh_install_passes_doctor_is_personal_and_leaves_no_trace(site, user):
    site = site._replace(root=Path.home(), user=True) if user else site
    install(site)
    assert install(site) == []
    hooks = json.loads(site.hook_file(HOST).read_text())
    assert (hooks["version"], set(hooks["hooks"]["stop"][0])) == (1, {"command", "timeout"})
    assert [check for check in doctor.check(site) if not check.ok] == []
    assert git("status", "--porcelain") == ""
    uninstall(site)
    assert not (site.root / ".cursor").exists()
    assert not all(check.ok for check in doctor.check(site))


@pytest.mark.parametrize(
    "text", ['{"version": 1}', '{"hooks": {}}', '{\r\n "version": 1,\r\n "hooks": {"stop": [{"command": "./x"}]}\r\n}']
)
def test_shared_files_name_no_path_and_get_their_bytes_back(site, text):
    theirs = {site.hook_file(HOST): text, site.root / ".cursor/mcp.json": '{"mcpServers": {"db": {"url": "x"}}}'}
    (site.root / ".cursor").mkdir()
    for path, content in theirs.items():
        path.write_bytes(content.encode())
    commit()
    install(site)
    assert is_wired(named("cursor"), site)
    assert sys.executable not in git("diff")
    uninstall(site)
    assert {path: path.read_bytes().decode() for path in theirs} == theirs


def test_a_broken_server_file_stops_the_hooks_from_being_written(site):
    (site.root / ".cursor").mkdir()
    (site.root / ".cursor/mcp.json").write_text("{")
    with pytest.raises(InvalidInputError, match=r"mcp\.json"):
        install(site)
    assert not site.hook_file(HOST).exists()
    assert [check.ok for check in doctor.check(site)] == [False]
