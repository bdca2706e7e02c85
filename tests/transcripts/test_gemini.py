import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transcripts.samples import log_of

from hardwon.hosts.gemini import events
from hardwon.transcripts import gemini

HEADER = {"sessionId": "s1", "projectHash": "h", "kind": "main"}


def steps_in(*rows, header=HEADER):
    id, steps = gemini.translate(iter([header, *rows]))
    steps = list(steps)
    assert id == header["sessionId"]
    return steps


def user(id, *texts):
    return {"id": id, "type": "user", "content": [{"text": text} for text in texts]}


def called(id, status, **response):
    call = {"id": f"c{id}", "name": "read_file", "args": {"file_path": "a"}, "status": status}
    result = {"result": [{"functionResponse": {"response": response}}]} if response else {}
    return {"id": id, "type": "gemini", "content": "Looking.", "toolCalls": [call | result]}


def test_a_message_that_is_written_again_counts_once_even_after_a_rewind():
    asked = user("1", "<hook_context>Brief.</hook_context>\n\nRead it.", "<hook_context>Advice.</hook_context>")
    failed = called("2", "error", error="No file.\n\n<hardwon>\nAdvice.\n</hardwon>")
    rows = [user("0", "<session_context>…"), asked, called("2", "scheduled"), failed, {"$rewindTo": "1"}]
    rows += [{"$set": {"messages": [asked, failed]}}, {"id": "3", "type": "gemini", "content": "None."}]
    assert [(step.kind, step.text or step.reasoning) for step in steps_in(*rows)] == [
        *[("start", ""), ("turn", "Read it."), ("action", "Looking.")],
        *[("result", "No file."), ("reply", "None."), ("stop", "")],
    ]


def test_a_session_in_one_object_and_a_subagents_task():
    assert steps_in(header=HEADER | {"messages": [user("1", "Read it.")]})[1].text == "Read it."
    assert [step.kind for step in steps_in(user("1", "No, never."), header=HEADER | {"kind": "subagent"})] == ["start"]


def test_calls_that_were_turned_back_did_not_fail():
    blocked = called("1", "error", error="Tool execution blocked: Use pnpm.")
    assert [step.ran for step in steps_in(blocked, called("2", "cancelled")) if step.kind == "result"] == [False, False]


@pytest.mark.parametrize("scenario", ["basic", "edge"])
def test_a_captured_transcript_tells_what_its_hooks_told(shared, scenario):
    folder = shared / "reference/hosts/gemini-cli" / scenario
    header, *rows = map(json.loads, next(folder.glob("transcripts/*")).read_text().splitlines())
    assert gemini.recognizes(log_of(header))
    payloads = map(json.loads, (folder / "hooks.jsonl").read_text().splitlines())
    live = [step for payload in payloads for step in events.read(payload).steps]

    def told(steps):
        # In `edge` another hook replaces the results of two commands, and two calls never reach a hook.
        steps = [step for step in steps if not step.command.startswith("echo post") and (step.args or not step.tool)]
        return [
            (step.kind, step.text, step.tool, step.ok, step.exit_code, step.command and step.call)
            for step in steps
            if step.kind in ("turn", "skill") or (step.kind == "result" and step.ran and "params must" not in step.text)
        ]

    assert len(told(live)) > 5
    assert told(steps_in(*rows, header=header)) == told(live)


def test_a_projects_sessions_are_those_started_in_or_below_it(tmp_path):
    for name, started_in in {"shop": "shop", "web": "shop/web", "shop-1": "shop-old"}.items():
        chats = Path.home() / ".gemini/tmp" / name / "chats"
        (chats / "parent").mkdir(parents=True)
        (chats.parent / ".project_root").write_text(str(tmp_path / started_in))
        (chats / "session-1.jsonl").touch()
        (chats / "parent/child.jsonl").touch()
    assert [path.parts[-3] for path in gemini.of_project(tmp_path / "shop")] == ["shop", "web"]


KEYS = st.sampled_from("$set messages id type content text toolCalls status result functionResponse args".split())
ANY = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "user", "gemini", "success", "error"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)
CALLS = st.builds(
    lambda call: {"type": "gemini", "toolCalls": [{"status": "error"} | call]}, st.dictionaries(KEYS, ANY)
)


@given(st.lists(st.dictionaries(KEYS, ANY) | CALLS, max_size=3))
def test_any_rows_are_read(rows):
    assert all(isinstance(step.text, str) for step in steps_in(*rows))
