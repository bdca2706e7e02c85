"""Small logs in each format, and a way to read them."""

import json
from pathlib import Path

from hardwon.transcripts import read_runs
from hardwon.transcripts.log import Log

REJECTION = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
    "new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
)


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def assistant(content, *calls, **fields):
    return {"role": "assistant", "content": content, "tool_calls": list(calls), **fields}


def bash(command, call="c1"):
    arguments = json.dumps({"command": command})
    return {"id": call, "type": "function", "function": {"name": "bash", "arguments": arguments}}


def tool(content, call="c1", **fields):
    return {"role": "tool", "tool_call_id": call, "content": content, **fields}


def chat(task="Run the tests."):
    return [user(task), assistant("Trying pytest.", bash("pytest")), tool("3 passed"), assistant("They pass.")]


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read_file(path):
    """The runs in a file, with their steps as lists, and its problems."""
    problems = []
    return [run._replace(steps=list(run.steps)) for run in read_runs(path, problems.append)], problems


def read(folder, content, name="log.jsonl"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_file(path)


def steps_of(folder, *records):
    """The steps of a log that holds one run and has no problems."""
    (run,), problems = read(folder, jsonl(records))
    assert problems == []
    return run.steps


def kinds(steps):
    return " ".join(step.kind for step in steps)


def only(kind, steps):
    return [step for step in steps if step.kind == kind]


def outcome(step):
    return step.text, step.ok, step.exit_code, step.ran


def log_of(row):
    path = Path("log.jsonl")
    path.write_text(json.dumps(row))
    return Log(path, print)
