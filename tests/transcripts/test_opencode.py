"""The corners of OpenCode's database. tests/hosts/test_opencode_story.py reads ones that the program wrote."""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwon.core.errors import InvalidInputError
from hardwon.transcripts.opencode import database_runs, is_database, of_project

SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id, parent_id, directory, time_created);
    CREATE TABLE message (id, session_id, time_created, data);
    CREATE TABLE part (id, message_id, data);
"""
USER, WORKING, DONE = {"role": "user"}, {"role": "assistant"}, {"role": "assistant", "finish": "stop"}


def text(words, **flags):
    return {"type": "text", "text": words} | flags


def bash(command, code):
    state = {"status": "completed", "input": {"command": command}, "output": "(no output)", "metadata": {"exit": code}}
    return {"type": "tool", "tool": "bash", "callID": command, "state": state}


def write(path, sessions, *messages):
    """The messages, each followed by its parts, are the first session's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(SCHEMA)
        for time, (id, parent, folder) in enumerate(sessions):
            database.execute("INSERT INTO session VALUES (?, ?, ?, ?)", (id, parent, str(folder), time))
        for id, (message, *parts) in enumerate(messages):
            database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (id, sessions[0][0], id, json.dumps(message)))
            for number, part in enumerate(parts):
                data = part if isinstance(part, bytes) else json.dumps(part)
                database.execute("INSERT INTO part VALUES (?, ?, ?)", (number, id, data))
    return path


def test_only_what_the_person_and_the_agent_did_is_a_step(tmp_path):
    path = write(
        tmp_path / "odd #name?.db",
        [("s", None, tmp_path)],
        (USER, text('"Fix \\"it\\" now."'), text("An attached file", synthetic=True)),
        (WORKING, text("I will look."), bash("make", 2), b"\xff damaged"),
        (USER, {"type": "compaction"}),
        (DONE | {"summary": True}, text("A summary")),
        (USER, text("Continue if you have next steps", synthetic=True)),
        (DONE, text("Fixed.")),
        (USER, text("The following tool was executed by the user", synthetic=True)),
        (WORKING, bash("ls", 0)),
        (USER, text("Never deploy.\n\nBase directory for this skill: C:\\shop\\skills\\deploy\nRelative paths")),
    )
    original = path.read_bytes()
    ((run, steps),) = database_runs(path, None)
    assert [(step.kind, step.text) for step in steps] == [
        *(("start", ""), ("turn", 'Fix "it" now.'), ("action", ""), ("result", ""), ("compaction", "")),
        *(("reply", "Fixed."), ("stop", ""), ("skill", "deploy")),
    ]
    assert (run, steps[3].exit_code, steps[3].call, steps[3].reasoning) == ("s", 2, "make", "I will look.")
    assert path.read_bytes() == original


def test_a_project_has_the_sessions_below_it_and_their_subagents(tmp_path, monkeypatch):
    shop = tmp_path / "shop"
    sessions = [
        *(("a", None, shop), ("sibling", None, tmp_path / "shop-old"), ("b", None, shop / "web")),
        *(("child", "a", tmp_path), ("grandchild", "child", tmp_path)),
    ]
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert of_project(shop) == []
    path = write(tmp_path / "opencode/opencode-dev.db", sessions)
    assert (of_project(shop), of_project(tmp_path / "other")) == ([path], [])
    found = [(run, steps[0].agent) for run, steps in database_runs(path, shop)]
    assert found == [("a", ""), ("a", "child"), ("a", "grandchild"), ("b", "")]
    assert len(list(database_runs(path, None))) == len(sessions)


def test_another_programs_database_is_refused(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "notes.db")) as database:
        database.execute("CREATE TABLE notes (text)")
    (log := tmp_path / "log.db").write_text("{}")
    assert [is_database(each) for each in (path, log, tmp_path, tmp_path / "missing")] == [True, False, False, False]
    with pytest.raises(InvalidInputError, match="cannot be read as OpenCode's database"):
        list(database_runs(path, None))


WORDS = st.sampled_from("tool text reasoning status completed error input output metadata exit skill invalid".split())
JSON = st.recursive(st.none() | st.integers() | WORDS, lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner))
PARTS = JSON | st.fixed_dictionaries({"type": WORDS, "tool": WORDS, "text": JSON, "state": JSON})


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from([USER, DONE]) | JSON, PARTS), max_size=3))
def test_any_json_is_read(messages):
    with tempfile.TemporaryDirectory() as folder:
        ((_, steps),) = database_runs(write(Path(folder, "any.db"), [("s", None, folder)], *messages), None)
    assert all(isinstance(step.text, str) for step in steps)
