import json
import sqlite3
from contextlib import closing
from pathlib import Path

from support import cli, cli_json

from hardwon.hosts.claude_code.memory import folder_name

INIT = ("init", "--host", "cursor")


def past_sessions(repo):
    """One session with a subagent in each of three hosts."""
    ours = f".claude/projects/{folder_name(str(repo))}"
    rows = {f"{ours}/{name}.jsonl": {"cwd": str(repo)} for name in ("a", "a/subagents/agent-1")}
    for name, source in {"a": "cli", "b": {"subagent": {}}}.items():
        rows[f".codex/sessions/rollout-{name}.jsonl"] = {"payload": {"cwd": str(repo), "source": source}}
    for name, row in (rows | {".local/share/opencode/other": {}}).items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_text(json.dumps(row) + "\n")
    with closing(sqlite3.connect(Path.home() / ".local/share/opencode/opencode.db")) as database, database:
        database.execute("CREATE TABLE session (id, parent_id, directory, time_created)")
        sessions = [("a", None, str(repo)), ("b", "a", str(repo)), ("c", None, "/elsewhere")]
        database.executemany("INSERT INTO session VALUES (?, ?, ?, 0)", sessions)


def test_init_ends_with_what_it_found_and_one_command(repo):
    *_, found, last = cli(*INIT).splitlines()
    assert found == "Found no past sessions and no instruction files."
    assert last.endswith('hardwon remember "RULE"')

    past_sessions(repo)
    answer = cli_json(*INIT)
    assert (answer["instruction_files"], answer["sessions"], answer["next_command"]) == ([], 3, "hardwon learn")

    (repo / "CLAUDE.md").write_bytes(b"# Rules\r\n\r\n- Use pnpm.\r\n")
    (repo / "AGENTS.md").write_text("Use pnpm.", encoding="utf-16")
    *_, skipped, found, last = cli(*INIT).splitlines()
    assert skipped.startswith("Skipped: AGENTS.md is not UTF-8")
    assert found == "Found 3 past sessions and 1 instruction file: CLAUDE.md (3 lines)."
    assert last.endswith("hardwon adopt")
    assert "Found" not in cli(*INIT, "--user") + cli("init", "--merge-only")
