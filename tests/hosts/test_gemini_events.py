import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardwon.core.step import Advice, Step
from hardwon.hosts.gemini import events
from hardwon.hosts.gemini.install import EVENTS
from hardwon.hosts.hook import respond


def steps(event, **fields):
    return events.read({"hook_event_name": event} | fields).steps


def shell_result(text):
    response = {"llmContent": f"<untrusted_context>\n{text}\n</untrusted_context>"}
    (result,) = steps(
        "AfterTool", tool_name="run_shell_command", tool_input={"command": "make"}, tool_response=response
    )
    return result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Output: one\ntwo\nProcess Group PGID: 7", ("one\ntwo", True, 0)),
        ("Output: (empty)\nExit Code: 3\nProcess Group PGID: 7", ("", False, 3)),
        ("Output: no\nExit Code: 1\nBackground PIDs: 8, 9\nProcess Group PGID: 7", ("no", False, 1)),
        (
            "Output: Exit Code: 1\nExit Code: 2\nfine\nProcess Group PGID: 7",
            ("Exit Code: 1\nExit Code: 2\nfine", True, 0),
        ),
        ("Output: half\nSignal: 9\nProcess Group PGID: 7", ("half", False, None)),
        ("A summary.", ("A summary.", None, None)),
    ],
)
def test_a_commands_outcome_is_read_from_the_lines_after_its_output(text, expected):
    result = shell_result(text)
    assert (result.text, result.ok, result.exit_code) == expected


def test_a_command_that_is_cancelled_or_still_running_has_no_outcome_but_a_timeout_fails():
    assert not shell_result("Command was cancelled by user before it could complete.").ran
    assert not shell_result("Command moved to background (PID: 7). Output hidden.").ran
    assert shell_result("Command was automatically cancelled because it exceeded the timeout.").ok is False


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("<hook_context>Never stop.</hook_context>\n\nAdd zod.", "Add zod."),
        ("See @a.md\n--- Content from referenced files ---\nNo, never do that.", "See @a.md"),
        ("<hardwon>\nNo, run the tests.\n</hardwon>", ""),
        ("Please continue.", ""),
    ],
)
def test_only_what_a_person_typed_is_a_turn(prompt, words):
    assert steps("BeforeAgent", prompt=prompt) == [Step("turn", words)] * bool(words)


def test_only_a_compression_that_was_asked_for_is_known_to_have_happened():
    assert steps("PreCompress", trigger="auto") == steps("SessionStart", source="resume") == []
    assert steps("PreCompress", trigger="manual") == [Step("compaction")]


def test_a_stop_carries_only_the_last_message(tmp_path):
    transcript = tmp_path / "session.jsonl"
    stop = {"prompt_response": "I will run it.\nIt passes.\nBye.", "transcript_path": str(transcript)}
    assert steps("AfterAgent", **stop) == [Step("stop", stop["prompt_response"])]
    rows = [{"type": "gemini", "content": "I will run it."}, {"type": "gemini", "content": "It passes.\nBye."}, {}]
    transcript.write_text("\n".join(map(json.dumps, rows)))
    assert steps("AfterAgent", **stop) == [Step("stop", "It passes.\nBye.")]


def test_a_request_to_widen_the_sandbox_is_left_to_the_host():
    response = {"error": {"type": "sandbox_expansion_required", "message": "{}"}}
    event = events.read({"hook_event_name": "AfterTool", "tool_name": "run_shell_command", "tool_response": response})
    assert (event.steps, events.reply(event, Advice())) == ([], {})


def send(repo, event, command, **fields):
    call = {"tool_name": "run_shell_command", "tool_input": {"command": command}}
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(repo)} | call | fields
    return respond("gemini", json.dumps(payload).encode())


def test_without_a_pause_advice_waits_for_the_result(memory, repo, monkeypatch):
    monkeypatch.setenv("HARDWON_PAUSE", "false")
    memory.remember("Use pnpm.", when=["command:npm install"])
    assert send(repo, "BeforeTool", "npm install zod") == {}
    answer = send(repo, "AfterTool", "npm install zod", tool_response={"llmContent": "Output: added"})
    assert "Use pnpm." in answer["hookSpecificOutput"]["additionalContext"]


def test_the_guard_sees_a_repeat_although_each_process_group_differs(repo):
    outputs = [f"Output: error: no rule for all\nExit Code: 2\nProcess Group PGID: {group}" for group in range(4)]
    answers = [send(repo, "AfterTool", "make all", tool_response={"llmContent": output}) for output in outputs]
    assert answers[0] == {}
    assert any("make all" in answer["hookSpecificOutput"]["additionalContext"] for answer in answers if answer)


KEYS = "cwd prompt prompt_response tool_name tool_input tool_response llmContent error message text name dir_path"
ANY = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | st.sampled_from(["run_shell_command", "activate_skill"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=8,
)


@given(st.sampled_from(EVENTS), st.dictionaries(st.sampled_from(KEYS.split()), ANY))
def test_any_payload_is_read_and_never_blocks_by_itself(name, fields):
    assert events.reply(events.read({"hook_event_name": name} | fields), Advice()) == {}
