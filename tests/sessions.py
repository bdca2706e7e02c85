"""Past sessions of Claude Code, written where it keeps them."""

import itertools
import json
import os
import re
from pathlib import Path

_numbers = itertools.count()


def ran(command, output="", ok=True, **args):
    return "Bash", {"command": command, **args}, output if ok else f"Exit code 1\n{output}", ok


def edited(path, new, old="// end"):
    return "Edit", {"file_path": path, "old_string": old, "new_string": new}, f"The file {path} has been updated.", True


def wrote(path, content, is_new=True):
    said = f"File created successfully at: {path}" if is_new else f"The file {path} has been updated."
    return "Write", {"file_path": path, "content": content}, said, True


def used(tool, **args):
    return tool, args, "ok", True


class Reply(str):
    """Any other text among a session's moves is a prompt."""


def session(*moves, day="2026-03-10", root=None, reply="Done.", name=None, folder=None, **fields):
    """Write a transcript, and return its path. Its id is the file's stem. Paths in calls are from `root`."""
    root = Path(root or os.getcwd())
    name = name or f"session-{next(_numbers)}"
    messages = []
    for move in [*moves, *([Reply(reply)] if reply else [])]:
        if isinstance(move, str):
            messages.append(("assistant" if isinstance(move, Reply) else "user", move))
            continue
        tool, args, output, ok = move
        args = args | {"file_path": str(root / args["file_path"])} if "file_path" in args else args
        id = f"toolu_{next(_numbers):020}"
        messages.append(("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": args}]))
        messages.append(("user", [{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": not ok}]))
    row = {"sessionId": name, "cwd": str(root), "timestamp": f"{day}T12:00:00Z", **fields}
    folder = folder or Path.home() / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(root))
    folder.mkdir(parents=True, exist_ok=True)
    rows = (row | {"type": role, "message": {"content": content}} for role, content in messages)
    (path := folder / f"{name}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in rows))
    return path
