import json

import pytest
from transcripts.samples import REJECTION, jsonl, kinds, only, read, steps_of

from hardwon.transcripts import project_transcripts


def row(kind, content, message_id="", **fields):
    return {"type": kind, "sessionId": "s1", "message": {"id": message_id, "content": content}, **fields}


def call(name, tool="Bash", message_id=None, args=None, **fields):
    block = {"type": "tool_use", "id": name, "name": tool, "input": args or {"command": name}}
    return row("assistant", [block], message_id or name, **fields)


def answer(name, text="", is_error=None, **fields):
    return row("user", [{"type": "tool_result", "tool_use_id": name, "content": text, "is_error": is_error}], **fields)


def streamed(session, *rows):
    return [{**{key: value for key, value in row.items() if key != "sessionId"}, "session_id": session} for row in rows]


def test_the_rows_of_one_message_share_its_reasoning(tmp_path):
    steps = steps_of(
        tmp_path,
        {"type": "file-history-snapshot", "messageId": "x"},
        row("user", "Go"),
        row("assistant", [{"type": "thinking", "thinking": "Hm."}], "m1"),
        row("assistant", [{"type": "text", "text": "Both."}], "m1"),
        *(call("a", message_id="m1"), answer("a"), call("b", message_id="m1"), answer("b")),
        *(call("c"), answer("c", "Exit code 1", True)),
        row("assistant", [{"type": "text", "text": "Done."}], "m3"),
    )
    assert kinds(steps) == "start turn action result action result action result reply stop"
    assert [(step.reasoning, step.ok) for step in only("result", steps)] == [
        ("Hm.\n\nBoth.", True),
        ("Hm.\n\nBoth.", True),
        ("", False),
    ]


@pytest.mark.parametrize(
    "machine_made",
    [
        row("user", "Always do this.", isMeta=True),
        row("user", "Summary", isCompactSummary=True),
        row("user", "Finished", origin={"kind": "task-notification"}),
        row("user", "<command-name>/compact</command-name>\n<command-message>compact</command-message>"),
        row("user", [{"type": "text", "text": "[Request interrupted by user]"}]),
        row("assistant", [{"type": "text", "text": "API Error"}], isApiErrorMessage=True),
        {"type": "attachment", "sessionId": "s1", "attachment": {"type": "hook_additional_context", "content": ["x"]}},
    ],
)
def test_the_hosts_own_rows_are_no_steps(tmp_path, machine_made):
    assert kinds(steps_of(tmp_path, row("user", "Go"), machine_made)) == "start turn stop"


def test_people_speak_in_the_middle_of_a_turn(tmp_path):
    queued = {"type": "attachment", "sessionId": "s1", "attachment": {"type": "queued_command", "prompt": "And pin it"}}
    steps = steps_of(tmp_path, call("pip"), answer("pip", REJECTION + "use uv", True), queued)
    assert kinds(steps) == "start action result turn turn stop"
    assert (steps[2].ran, steps[3].text, steps[4].text) == (False, "use uv", "And pin it")


def test_a_refusal_in_a_hooks_own_words(tmp_path):
    steps = steps_of(tmp_path, call("a"), answer("a", "Not today", True, toolDenialKind="user-rejected"))
    assert kinds(steps) == "start action result stop"
    assert (steps[2].ok, steps[2].ran) == (None, False)


def test_skills_and_compaction(tmp_path):
    steps = steps_of(
        tmp_path,
        row("user", "<command-message>ship</command-message>\n<command-name>/ship</command-name>"),
        *(call("a", "Skill", args={"skill": "deploy"}), answer("a")),
        *(call("b", "Skill", args={"skill": "typo"}), answer("b", "Unknown skill", True)),
        {"type": "system", "subtype": "compact_boundary", "sessionId": "s1"},
    )
    assert [step.text for step in only("skill", steps)] == ["ship", "deploy"]
    assert kinds(steps).endswith("compaction stop")


def test_a_subagents_prompt_is_not_a_persons(tmp_path):
    side = {"isSidechain": True, "agentId": "a1"}
    steps = steps_of(tmp_path, row("user", "Never guess.", **side), call("a", **side), answer("a", **side))
    assert kinds(steps) == "start action result stop"
    assert {step.agent for step in steps} == {"a1"}


def test_stream_json_with_a_subagent_and_two_sessions(tmp_path):
    child = {"parent_tool_use_id": "task"}
    first = streamed("s1", call("task", "Agent"), call("a", **child), answer("a", **child), answer("task"))
    second = streamed("s2", {"type": "system", "subtype": "init"}, call("b"), answer("b"), {"type": "result"})
    runs, problems = read(tmp_path, jsonl(first + second))
    assert ([(run.id, run.key) for run in runs], problems) == ([("s1", "s1"), ("s2", "s2")], [])
    assert kinds(runs[0].steps) == "start action start action result stop result stop"
    assert [step.agent for step in runs[0].steps] == ["", "", *["task"] * 4, "", ""]
    assert kinds(runs[1].steps) == "start action result stop"


def test_sessions_that_take_turns_in_a_file_keep_their_calls(tmp_path):
    rows = streamed("s1", call("a")) + streamed("s2", call("b")) + streamed("s1", answer("a"))
    runs, _ = read(tmp_path, jsonl(rows))
    assert [(run.key, step.command) for run in runs for step in only("result", run.steps)] == [("s1", "a")]


def session(config, folder, name, cwd):
    path = config / "projects" / folder / f"{name}.jsonl"
    subagent = path.with_suffix("") / "subagents" / "agent-1.jsonl"
    subagent.parent.mkdir(parents=True)
    subagent.write_text(json.dumps(row("user", "Go", cwd="/elsewhere")))
    path.write_text(jsonl([{"type": "mode"}, row("user", "Go", cwd=cwd), row("user", "Go", cwd="/work/shop")]))
    return [path, subagent]


def test_a_project_has_its_subfolders_but_not_its_siblings(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    ours = session(tmp_path, "-work-shop", "a", "/work/shop") + session(
        tmp_path, "-work-shop-old", "b", "/work/shop/old"
    )
    session(tmp_path, "-work-shop-old", "c", "/work/shop-old")
    session(tmp_path, "-work", "d", "/work")
    assert project_transcripts(tmp_path / "/work/shop") == sorted(ours)


@pytest.mark.parametrize(
    ("root", "folder"), [("/sh_op v1.2 é😀/a", "-sh-op-v1-2-----a"), ("/" + "a" * 240, "-" + "a" * 199 + "-7ygwmi")]
)
def test_odd_and_long_paths(tmp_path, monkeypatch, root, folder):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert project_transcripts(tmp_path / root) == []
    expected = session(tmp_path / ".claude", folder, "a", root)
    assert project_transcripts(tmp_path / root) == sorted(expected)
