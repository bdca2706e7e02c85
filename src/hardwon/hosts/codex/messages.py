"""Codex's own wording, which its hooks and its rollouts share. It is recognized only where Codex puts it."""

import re

from hardwon.core.step import Step, read_arguments
from hardwon.hosts import patches
from hardwon.hosts.event import object_at, text_at

SHELL = "Bash"
"""What hooks call the shell, whichever tool the model used."""

_MACHINE_PROMPTS = (
    *("<hook_prompt", "<subagent_notification>", "<skill>", "<environment_context>", "<turn_aborted>"),
    *("<user_shell_command>", "<user_instructions>", "# AGENTS.md instructions"),
)
_EDITOR_CONTEXT = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_REQUEST = "## My request for Codex:"
_TURNED_BACK = (
    *("Command blocked by PreToolUse hook", "Tool call blocked by PreToolUse hook", "aborted by user"),
    *("exec command rejected by user", "patch rejected by user", "rejected by user"),
    *("user rejected MCP tool call", "user cancelled MCP tool call", "MCP tool call cancelled"),
)
INVALID = ("unsupported call: ", "unsupported custom tool call: ", "failed to parse function arguments: ")
PATCH_FAILED = ("apply_patch verification failed", "patch rejected: ")
_HEADER_STARTS = ("Chunk ID: ", "Wall time", "Exit code: ", "Script ")
_EXIT_CODE = r"(?m)^(?:Exit code:|Process exited with code) (-?[0-9]{1,10})$"
_READS_A_SKILL = r"(?:cat|sed|head|nl|Get-Content) [^|;&>]{0,300}?skills[/\\]([\w.-]+)[/\\]SKILL\.md"


def actions(action: Step) -> list[Step]:
    """The steps of a call, given as hooks give it."""
    return patches.per_file(action, _patched_by(action)) if action.tool == patches.TOOL else [action]


def results(result: Step) -> list[Step]:
    """The steps of a finished call. There is no tool for skills: the model starts one by reading its file."""
    if result.tool == patches.TOOL:
        return patches.results(result, _patched_by(result))
    if result.ok and "SKILL.md" in result.command and (skill := re.match(_READS_A_SKILL, result.command)):
        return [result, Step("skill", skill[1])]
    return [result]


def answered(action: Step, output: object) -> Step | None:
    """The result that the model was given as `output`. None if the call is still running."""
    text = text_of(output)
    header = ""
    if text.startswith('{"output":'):  # the older `shell` tool
        fields = dict(read_arguments(text))
        text = text_at(fields, "output") or text
        header = f"Exit code: {object_at(fields, 'metadata').get('exit_code')}"
    elif text.startswith(_HEADER_STARTS):
        header, _, text = text.partition("\nOutput:")
        text = text.lstrip("\n")
    if "Process running" in header or header.startswith("Script running"):
        return None
    result = action._replace(kind="result", text=text)
    if header and (code := re.search(_EXIT_CODE, header)):
        return result._replace(exit_code=int(code[1]), ok=int(code[1]) == 0)
    failed = header.startswith("Script failed")
    if failed:
        result = result._replace(text=text.rpartition("Script error:\n")[2])
    if was_turned_back(result.text) or "aborted by user" in header:
        return result._replace(ran=False)
    return result._replace(ok=False) if failed or result.text.startswith(INVALID + PATCH_FAILED) else result


def was_turned_back(error: str) -> bool:
    return error.startswith(_TURNED_BACK)


def persons_words(prompt: str) -> str:
    """What a person typed in this prompt. Empty if Codex made all of it."""
    words = prompt.strip()
    if words.startswith(_EDITOR_CONTEXT):
        return words.rpartition(_REQUEST)[2].strip() if _REQUEST in words else ""
    return "" if words.startswith(_MACHINE_PROMPTS) else words


def text_of(content: object) -> str:
    """The text in a message, a tool's output or an MCP result. Images have none."""
    content = content.get("content") if isinstance(content, dict) else content
    blocks = content if isinstance(content, list) else [{"text": content}]
    return "\n".join(filter(None, (text_at(block, "text") for block in blocks if isinstance(block, dict))))


def _patched_by(call: Step) -> dict[str, str]:
    return patches.files_in(text_at(dict(call.args), "command"))
