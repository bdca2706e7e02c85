"""When and where each recorded call ran, and what it found, from the files that the real hosts write."""

import json
import shutil
import time
from pathlib import Path

import pytest
from claude_harness import call
from drivers import Say, Shell, codex, gemini, opencode
from support import cli_json
from transcripts.samples import assistant, bash, steps_of, tool, user

from hardwon import transcripts
from hardwon.matching.edits.patches import parse
from hardwon.transcripts.reading import Reading

NOON = 1_785_844_800  # on 4 August 2026, in UTC


@pytest.fixture
def shop(repo):
    (repo / "web app").mkdir()
    (repo / "old.txt").write_text("old\n")
    return repo


def recorded(root, files=None):
    reading = Reading(files or transcripts.project_transcripts(root), None, root)
    return [step for run in reading for step in run.steps]


def results_after(driver, script):
    began = time.time()
    driver.converse("Go.", [*script, Say("Done.")])
    steps = recorded(driver.project)
    assert steps[0].folder == str(driver.project)
    assert all(began <= step.at <= time.time() for step in steps if step.kind in ("turn", "action", "result"))
    actions, results = ([step for step in steps if step.kind == kind] for kind in ("action", "result"))
    assert [step.folder for step in actions] == [step.folder for step in results]
    return steps[0], results


@pytest.mark.parametrize("code_mode", [False, True])
def test_codex(shop, code_mode):
    script = [codex.call("exec_command", cmd="pwd", workdir="web app"), codex.patch("*** Add File: old.txt", "+- a")]
    start, (shell, write) = results_after(codex.Driver(shop, Path.home(), code_mode), script)
    assert (start.branch, shell.branch) == ("main", "")
    assert (shell.folder, write.folder) == (str(shop / "web app"), str(shop))
    assert write.created is None  # Codex says "add" of a file that it overwrites too
    assert [(part.action, part.new) for part in parse(write.args["patch"])] == [("add", "- a\n")]


def test_gemini(shop, tmp_path):
    (driver := gemini.Driver(shop, Path.home())).prepare()
    script = [gemini.Call("run_shell_command", {"command": "pwd", "dir_path": "web app"})]
    script += [gemini.Call("write_file", {"file_path": name, "content": "a\n"}) for name in ("new.txt", "old.txt")]
    _, results = results_after(driver, script)
    assert [(step.folder, step.created, step.old_text) for step in results] == [
        *((str(shop / "web app"), None, None), (str(shop), True, None), (str(shop), False, "old\n"))
    ]
    (session,) = transcripts.project_transcripts(shop)
    assert recorded(shop, [Path(shutil.copy(session, tmp_path))]) == recorded(shop)


def test_opencode(shop):
    script = [call("bash", command="pwd", workdir="web app")]
    script += [call("write", filePath=name, content="a\n") for name in ("new.txt", "old.txt")]
    _, results = results_after(opencode.Driver(shop, Path.home()), script)
    assert [(step.folder, step.created) for step in results] == [
        *((str(shop / "web app"), None), (str(shop), True), (str(shop), False))
    ]


def test_a_folder_that_a_call_chose_teaches_nothing_about_cd(shop):
    (shop / "web").mkdir()
    (shop / "web/a.txt").touch()
    script = [Shell("true"), codex.call("exec_command", cmd="cat web/a.txt", workdir="web"), Shell("cat web/a.txt")]
    for _ in range(3):
        codex.Driver(shop, Path.home()).converse("Go.", [*script, Say("Done.")])
    learned = json.dumps(cli_json("learn"))
    assert "No such file" in learned
    assert "earlier cd" not in learned


@pytest.mark.parametrize(
    ("written", "at"),
    [
        ("Tuesday, Aug 4, 2026, 5:00 AM (UTC-7)", NOON),
        ("Tuesday, August 4, 2026, 5:30 PM (UTC+5:30)", NOON),
        ("Tuesday, Aug 4, 2026, 12:00 PM (UTC)", NOON),
        ("Tuesday, Aug 44, 2026, 12:00 PM (UTC)", 0),
    ],
)
def test_cursor(shop, written, at):
    prompt = {"role": "user", "message": {"content": f"<timestamp>{written}</timestamp>\n<user_query>Go.</user_query>"}}
    inputs = [{"command": "ls"}, {"command": "ls", "working_directory": "web"}]
    calls = {"role": "assistant", "message": {"content": [{"type": "tool_use", "input": each} for each in inputs]}}
    folder = Path.home() / ".cursor/projects" / str(shop).strip("/").replace("/", "-") / "agent-transcripts"
    folder.mkdir(parents=True)
    (folder / "a.jsonl").write_text(f"{json.dumps(prompt)}\n{json.dumps(calls)}\n")
    actions = [step for step in recorded(shop) if step.kind == "action"]
    assert [(step.at, step.folder) for step in actions] == [(at, str(shop)), (at, str(shop / "web"))]


@pytest.mark.parametrize(
    ("fields", "at"),
    [
        ({"timestamp": "2026-08-04T12:00:00Z"}, NOON),
        ({"created_at": NOON * 1000}, NOON),
        ({"extra": {"timestamp": NOON + 0.5}}, NOON + 0.5),
        ({"timestamp": 12.5}, 0),
        ({"timestamp": "noon"}, 0),
    ],
)
def test_a_chat_log(tmp_path, fields, at):
    messages = [message | fields for message in (user("Go."), assistant("", bash("ls", "c1")), tool("a", "c1"))]
    assert [step.at for step in steps_of(tmp_path, messages) if step.kind in ("turn", "action", "result")] == [at] * 3
