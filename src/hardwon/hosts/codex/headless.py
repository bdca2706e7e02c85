"""Codex as a model. It is not given the schema: its provider takes only one in which every field is required."""

from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

import tomlkit

from hardwon.core.errors import ModelError
from hardwon.hosts.codex import HOST
from hardwon.hosts.codex.config import ConfigFile
from hardwon.hosts.event import object_at, text_at
from hardwon.hosts.printed import failure, objects_in

CAVEAT = "Codex keeps a read-only shell."
_FEATURES = """hooks plugins apps memories shell_tool shell_snapshot view_image multi_agent multi_agent_v2 goals
image_generation sleep_tool unbounded_connection_retries"""
# Settings, since a release ignores those that it does not know, where `--disable` would refuse them.
_SETTINGS = (
    *(f"features.{feature}=false" for feature in _FEATURES.split()),
    "features.skip_host_skill_discovery=true",
    'web_search="disabled"',
    'approval_policy="never"',
    'developer_instructions=""',
    "notify=[]",
    "project_doc_max_bytes=0",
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


def prepare(scratch: Path, schema: dict[str, Any]) -> tuple[list[str], dict[str, str]]:
    """There is no switch for all MCP servers, so each is named. A table allows names with dots in them."""
    servers = tomlkit.inline_table()
    for name in ConfigFile(Path(HOST.user_folder(), "config.toml")).table_at("mcp_servers"):
        servers[name] = {"enabled": False}
    return [f"--config=mcp_servers={servers.as_string()}", "-"], {}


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
