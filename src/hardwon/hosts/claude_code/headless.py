"""Claude Code as a model. It is the one host that holds its model to a schema with optional fields."""

import json
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from hardwon.core.errors import ModelError
from hardwon.hosts.event import text_at
from hardwon.hosts.printed import failure, objects_in
from hardwon.hosts.protocols import Call

CAVEAT = ""
# Not `--bare`, which never reads a subscription's sign-in.
ARGUMENTS: tuple[str, ...] = (
    "--print",
    "--output-format=stream-json",  # the shape of plain `json` depends on the person's `verbose` setting
    "--verbose",
    "--tools=",
    "--strict-mcp-config",
    "--no-session-persistence",
    "--disable-slash-commands",
    "--permission-mode=default",
    '--settings={"disableAllHooks":true}',
    "--system-prompt=Answer the request by calling StructuredOutput once.",
)
# Variables, since a release ignores those that it does not know, where it would refuse an option.
_VARIABLES = {
    "CLAUDE_CODE_SAFE_MODE": "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@path` in the prompt is read, even in safe mode
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
}


def prepare(prompt: str, schema: dict[str, Any], scratch: Path) -> Call:
    return Call(prompt, [f"--json-schema={json.dumps(schema, separators=(',', ':'))}"], _VARIABLES)


def reply(done: CompletedProcess[str]) -> str:
    result = next((each for each in objects_in(done.stdout) if each.get("type") == "result"), None)
    if result is None:
        raise failure(done)
    # `subtype` is "success" even after an HTTP error.
    if result.get("is_error"):
        errors = result.get("errors")
        listed = " ".join(map(str, errors)) if isinstance(errors, list) else ""
        raise ModelError(text_at(result, "result") or listed or text_at(result, "subtype"))
    if result.get("structured_output") is None:
        raise ModelError("The model replied in words, with no structured output.")
    return json.dumps(result["structured_output"], ensure_ascii=False)
