"""Codex as a model. It is not given the schema: its provider takes only one in which every field is required."""

import glob
import os
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

import tomlkit

from hardwon.core.errors import ModelError
from hardwon.hosts.codex import HOST
from hardwon.hosts.codex.config import ConfigFile
from hardwon.hosts.event import object_at, text_at
from hardwon.hosts.printed import failure, objects_in
from hardwon.hosts.protocols import Call

CAVEAT = (
    "Codex cannot be run with no tools, and a release may keep a read-only shell, which can read your files. "
    "It also sends the AGENTS.md in its own folder, if you have one."
)
_FEATURES = """hooks plugins apps memories shell_tool shell_snapshot view_image multi_agent multi_agent_v2 goals
image_generation sleep_tool unbounded_connection_retries"""
# Settings, since a release ignores those that it does not know, where `--disable` would refuse them.
_SETTINGS = (
    *(f"features.{feature}=false" for feature in _FEATURES.split()),
    'web_search="disabled"',
    'approval_policy="never"',
    'developer_instructions=""',
    "notify=[]",
    "project_doc_max_bytes=0",
    "project_root_markers=[]",  # or a repository round the temporary folder would be the project
    "skills.include_instructions=false",
    "skills.bundled.enabled=false",
    "agents.enabled=false",
    "include_environment_context=false",
)
# Not `--ignore-user-config`, which would drop the person's provider and model.
ARGUMENTS: tuple[str, ...] = (
    "exec",
    "--json",
    "--ephemeral",
    "--skip-git-repo-check",
    "--sandbox=read-only",
    *(f"--config={setting}" for setting in _SETTINGS),
)


def prepare(prompt: str, schema: dict[str, Any], scratch: Path) -> Call:
    """There is no switch for all MCP servers, or for all skills, so each is named. `$name` would load a skill."""
    servers, skills = tomlkit.inline_table(), tomlkit.array()
    for name in ConfigFile(Path(HOST.user_folder(), "config.toml")).table_at("mcp_servers"):
        servers[name] = {"enabled": False}
    for place in (HOST.user_folder(), os.path.expanduser("~/.agents")):
        for path in glob.iglob(os.path.join(glob.escape(place), "skills", "**", "SKILL.md"), recursive=True):
            skills.append({"path": os.path.abspath(path), "enabled": False})
    settings = [f"--config=mcp_servers={servers.as_string()}", f"--config=skills.config={skills.as_string()}"]
    return Call(prompt, [*settings, "-"], {})


def reply(done: CompletedProcess[str]) -> str:
    said = ""
    for event in objects_in(done.stdout):
        item = object_at(event, "item")
        if event.get("type") == "item.completed" and item.get("type") == "agent_message":
            said = text_at(item, "text")
        elif event.get("type") == "turn.failed":
            raise ModelError(text_at(object_at(event, "error"), "message"))
        elif event.get("type") == "turn.completed":
            return said
    raise failure(done)
