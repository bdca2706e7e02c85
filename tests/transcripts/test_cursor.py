import json
import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from support import cli_json
from transcripts.samples import log_of

from hardwon.hosts.hook import respond
from hardwon.transcripts import cursor

CORRECTION = "No, never use npm in this repo. We use pnpm."


def row(role, text, *blocks):
    return {"role": role, "message": {"content": [{"type": "text", "text": text}, *blocks]}}


ROWS = [
    row("user", "<timestamp>Monday</timestamp>\n<user_query>\nAdd zod.\n</user_query>"),
    row("assistant", "Adding.", {"type": "tool_use", "name": "Shell", "input": {"command": "npm install zod"}}),
    row("assistant", "Added."),
    {"type": "turn_ended", "status": "success"},
    row("user", "<user_query>\n<hardwon>\nNo, never stop here.\n</hardwon>\n</user_query>"),
    row("user", "<system_reminder>No, never guess.</system_reminder>"),
    row("user", f"<user_query>\n{CORRECTION}\n</user_query>"),
]


def steps_in(rows):
    return list(cursor.translate(iter(rows)))


def save(workspace, name):
    path = Path.home() / ".cursor/projects" / re.sub(r"[\W_]", "-", str(workspace))[1:] / "agent-transcripts" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, ROWS)))
    return path


def test_only_what_was_typed_is_a_turn():
    assert [(step.kind, step.text or step.command) for step in steps_in(ROWS)] == [
        *[("start", ""), ("turn", "Add zod."), ("action", "npm install zod")],
        *[("reply", "Added."), ("stop", ""), ("turn", CORRECTION)],
    ]


def test_other_logs_are_left_to_their_own_readers():
    assert cursor.recognizes(log_of(ROWS[0]))
    assert not cursor.recognizes(log_of({"role": "user", "content": "Hello."}))
    assert not cursor.recognizes(log_of({"type": "user"} | ROWS[0]))


def test_learn_finds_the_workspaces_corrections_and_counts_a_live_one_once(repo):
    ours = save(repo, "c1/c1.jsonl")
    save(repo, "c1/subagents/c2.jsonl")
    save(f"{repo}-old", "c3/c3.jsonl")
    assert cursor.of_project(repo) == [ours]
    prompt = {"hook_event_name": "beforeSubmitPrompt", "conversation_id": "c1", "prompt": CORRECTION}
    respond("cursor", json.dumps(prompt).encode())
    assert cli_json("learn")["runs"] == 1
    assert [(each["rule"], each["occurrences"]) for each in cli_json("review")] == [(CORRECTION, 1)]
    save(repo, "c4.jsonl")
    cli_json("learn")
    assert [each["occurrences"] for each in cli_json("review")] == [2]


KEYS = st.sampled_from("role type message content text name input".split())
ANY = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "user", "assistant", "text", "tool_use", "<user_query>"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@given(st.lists(st.dictionaries(KEYS, ANY), max_size=3))
def test_any_rows_are_read(rows):
    assert all(isinstance(step.text, str) for step in steps_in(rows))
