"""Wrote the files beside it. It was run by a Python that had commit 3499b9b of hardwon installed.

Do not run it with later code: the point of these files is that an earlier release wrote them.
"""

import gzip
import itertools
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).resolve().parent
CALL_NUMBERS = itertools.count()
LESSONS = {
    "pip": ["Add packages with uv.", "--when", "command:pip3 install", "--unless", "command:pip3 install --dry-run"],
    "npm": ["Test through pnpm.", "--when", "command:npm run test", "--unless", "prompt:legacy"],
    "compose": ["Keep the containers up.", "--when", "command:docker-compose down"],
    "flush": ["Leave the sample rows alone.", "--when", "command:python3 manage.py flush"],
    "path": ["Generated files are not edited.", "--when", "path:generated/**", "--unless", "path:generated/README.md"],
    "tool": ["Search for a duplicate ticket first.", "--when", "tool:create_issue"],
    "error": ["Start the queue with make broker.", "--when", "error:connection refused on port 5672"],
    "prompt": ["Amounts are whole cents.", "--when", "prompt:invoices"],
    "skill": ["Tag before uploading.", "--when", "skill:release"],
    "diagnosis": ["Read the log before another try.", "--when", "diagnosis:loop"],
    "words": ["Translate checkout banners into Welsh.", "--topic", "Language", "--tag", "banners"],
    "retired": ["Ship on Fridays.", "--when", "command:make ship"],
    "deny": ["Never force-push.", "--when", "command:git push -f", "--unless", "command:git push -f scratch"],
    "require": ["Lint before deploying.", "--when", "command:make deploy"],
    "verify": ["Check the schema after changing it.", "--when", "path:schema/**"],
}
GATES = {"deny": [], "require": ["--require", "make lint"], "verify": ["--verify", "make schema-check"]}


def hardwon(*words, stdin=""):
    command = [sys.executable, "-P", "-m", "hardwon", *words]
    return json.loads(
        subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout or "{}"
    )


def send(run, event, **fields):
    payload = {"hook_event_name": event, "session_id": run, "cwd": os.getcwd()} | fields
    return hardwon("hook", "claude-code", stdin=json.dumps(payload))


def call(args, tool="Bash"):
    return {"tool_name": tool, "tool_input": args, "tool_use_id": f"written_{next(CALL_NUMBERS)}"}


def begin(run, task):
    send(run, "SessionStart", source="startup")
    send(run, "UserPromptSubmit", prompt=task)


def succeed(run, command):
    send(run, "PostToolBatch", tool_calls=[call({"command": command}) | {"tool_response": "done"}])


def fail(run, command, output):
    send(run, "PostToolUseFailure", error=f"Exit code 1\n{output}", **call({"command": command}))


def file_lessons():
    ids = {name: hardwon("remember", *words, "--json")["id"] for name, words in LESSONS.items()}
    hardwon("retire", ids["retired"], "--json")
    for name, options in GATES.items():
        hardwon("promote", ids[name], "--to", "gate", *options, "--yes", "--json")
    return ids


def play_runs():
    for run in ("mined 1", "mined 2"):
        begin(run, "Run the smoke script")
        fail(run, "sh smoke.sh", "error: STAGE is not set")
        succeed(run, "STAGE=dev sh smoke.sh")
        send(run, "Stop", last_assistant_message="It ran.")

    begin("paused", "Set things up")
    assert "deny" in str(send("paused", "PreToolUse", **call({"command": "pip3 install rich"})))
    begin("exempt", "Look at the legacy app")
    begin("failing", "Seed it")
    fail("failing", "sh seed.sh", "error: REGION is not set")
    begin("red tests", "Mend the cart")
    fail("red tests", "pytest", "FAILED tests/test_cart.py::test_total - assert 1 == 2\n=== 1 failed in 0.10s ===")
    begin("linted", "Put it live")
    succeed("linted", "make lint")
    begin("armed", "Add a column")
    edit = call({"file_path": os.path.abspath("schema/shop.sql"), "old_string": "a", "new_string": "b"}, "Edit")
    send("armed", "PostToolBatch", tool_calls=[edit | {"tool_response": "done"}])
    begin("spooled", "Put it live")


def write():
    subprocess.run(["git", "init", "-q"], check=True)
    ids = file_lessons()
    play_runs()
    listed = hardwon("list", "--all", "--json")
    (ids["mined"],) = [lesson["id"] for lesson in listed if lesson["origin"] == "recovery"]
    shown = [hardwon("show", lesson["id"], "--json") for lesson in listed]
    hardwon("dump", str(HERE / "dump.jsonl.gz"), "--json")

    state = Path(".git/hardwon")
    with closing(sqlite3.connect(state / "store.db", isolation_level=None)) as store:
        store.execute("BEGIN IMMEDIATE")  # a locked store makes the hook put its event aside
        succeed("spooled", "make lint")
        store.execute("ROLLBACK")
        store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    (HERE / "store.db.gz").write_bytes(gzip.compress((state / "store.db").read_bytes(), mtime=0))
    shutil.copytree(state / "spool", HERE / "spool")
    shutil.copy(state / "spool.gates", HERE)
    shutil.copy("lessons.md", HERE)
    printed = {"at": time.time(), "root": os.getcwd(), "ids": ids, "list": listed, "show": shown}
    (HERE / "printed.json.gz").write_bytes(gzip.compress(json.dumps(printed, indent=1).encode(), mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.clear()
        os.environ.update(PATH=os.defpath, HOME=f"{scratch}/home", HARDWON_SEMANTIC="false", LANG="C.UTF-8")
        os.mkdir(f"{scratch}/shop")
        os.chdir(f"{scratch}/shop")
        write()
