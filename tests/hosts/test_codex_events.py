"""Codex's payloads as steps, and what is looked up in its rollout."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardwon.core.step import Advice
from hardwon.hosts.codex import events, rollout
from hardwon.hosts.codex.install import EVENTS

KEYS = "tool_name tool_input tool_response tool_use_id command content text prompt source cwd transcript_path".split()
WORDS = ["Bash", "apply_patch", "*** Add File: ", "$a:b $\ud800x", "Exit code: 1\nOutput:", "\0", "."]
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=4,
)


def steps(event, **payload):
    return events.read({"hook_event_name": event} | payload).steps


def ended(id, code, output=""):
    item = {"type": "CommandExecution", "id": id, "status": "failed", "exit_code": code, "aggregated_output": output}
    return json.dumps({"type": "event_msg", "payload": {"type": "item_completed", "item": item}}) + "\n"


def exit_code(path):
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "c1"}
    (result,) = steps("PostToolUse", transcript_path=str(path), tool_response="", **call)
    return result.exit_code


def test_the_exit_code_is_found_behind_other_calls_and_a_half_written_row(tmp_path):
    path = tmp_path / "rollout.jsonl"
    path.write_text(ended("c1", 3, "x" * 2**20) + ended("c10", 4, ended("c1", 5)) + ended("c1", 6)[:-30])
    assert exit_code(path) == 3


def test_only_the_end_of_a_rollout_is_read(tmp_path):
    path = tmp_path / "rollout.jsonl"
    path.write_text(ended("c1", 3) + ended("c2", 0, "x" * rollout._REACH))
    assert exit_code(path) is None


def test_without_a_readable_rollout_the_exit_code_is_unknown(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "other").write_bytes(b'["c1"]\n\xff"c1"\n')
    assert {exit_code(tmp_path / name) for name in ("missing", "empty", "other", "")} == {None}


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ('<hook_prompt hook_run_id="stop:1">No, never.</hook_prompt>', []),
        ("Why is <hook_prompt> here?", ["Why is <hook_prompt> here?"]),
        ("# Context from my IDE setup:\n\nnever.py\n\n## My request for Codex:\nFix it.\n", ["Fix it."]),
        ("echo $PATH costs $50", ["echo $PATH costs $50"]),
        ("Now $deploy.", ["Now $deploy.", "deploy"]),
        ("[$ship](/opt/ship/SKILL.md)", ["[$ship](/opt/ship/SKILL.md)", "ship"]),
    ],
)
def test_a_prompt_is_the_persons_words_and_the_skills_that_they_name(prompt, expected, tmp_path):
    (tmp_path / ".codex/skills/deploy").mkdir(parents=True)
    (tmp_path / ".codex/skills/deploy/SKILL.md").touch()
    assert [step.text for step in steps("UserPromptSubmit", prompt=prompt, cwd=str(tmp_path / "web"))] == expected


def test_a_file_that_moves_is_touched_under_both_names():
    text = (
        "*** Begin Patch\r\n*** Update File: a b.py\r\n*** Move to: c.py\r\n+*** Add File: no\r\n*** Delete File: d\r\n"
    )
    actions = steps("PreToolUse", tool_name="apply_patch", tool_input={"command": text})
    assert [step.path for step in actions] == ["a b.py", "c.py", "d"]


def test_a_hook_loads_nothing_heavy():
    code = "import sys, hardwon.hosts.codex.events; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"dataclasses", "hashlib", "tomlkit", "subprocess"}.intersection(loaded)


@given(st.sampled_from(EVENTS), st.fixed_dictionaries(dict.fromkeys(KEYS, VALUES)))
def test_any_payload_is_read_and_answered_with_known_keys(name, payload):
    answer = events.reply(events.read(payload | {"hook_event_name": name}), Advice("Mind.", notice="Learned."))
    assert set(answer) - {"systemMessage"} == ({"decision", "reason"} if name == "Stop" else {"hookSpecificOutput"})
