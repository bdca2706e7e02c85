"""Find out whether Claude Code can reach hardwon in this project, by running what is installed."""

import asyncio
import json
import os
import re
import subprocess
import tempfile
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TextIO

from hardwon.errors import InvalidInputError
from hardwon.hosts.claude_code.install import EVENTS, FAIL_OPEN, SERVER, SERVERS, SETTINGS, TOOLS, find_hooks
from hardwon.hosts.wiring import Check
from hardwon.hosts.wiring.settings import SettingsFile

_RUN_INIT = "Run `hardwon init --host claude-code`."
_PATIENCE_SECONDS = 60

_PROBE_COMMAND = "hardwon-probe launch"
_PROBE_RULE = "Ask the doctor before launching the probe."
_PROBE_LESSONS = f"""\
## [2026-01-01] — Probe <!-- d0c70a01 -->
**Mistake:** Launched the probe unasked.
**Root cause:** Nobody knew better.
**Rule:** {_PROBE_RULE}
**When:** command `{_PROBE_COMMAND}`
**Category:** anti-pattern <!-- /d0c70a01 -->
"""


def check(root: Path, state: Path) -> list[Check]:
    """Every finding, good or bad. Nothing is written to `root` or `state`, and a broken set-up does not raise."""
    try:
        layers = _settings_layers(root)
        commands = {hook.event: hook.command for hook in find_hooks(layers[0])}
        server = SettingsFile(root / SERVERS).object_at("mcpServers", SERVER)
        checks = [
            Check("settings", True, f"{SETTINGS} and the settings under it parse."),
            _hooks_installed(commands),
            _hooks_enabled(layers),
            enabled := _server_enabled(server, layers),
            _tools_allowed(layers),
        ]
        variables = {name: str(value) for layer in layers[::-1] for name, value in layer.object_at("env").items()}
    except InvalidInputError as error:
        return [Check("settings", False, f"{error} Repair it, then run `hardwon doctor` again.")]
    if "PreToolUse" in commands:
        checks.append(_hook_answers(commands["PreToolUse"], {**os.environ, **variables}))
    if enabled.ok:
        checks.append(_server_answers(server, root, {**os.environ, **variables}))
    return checks


def _settings_layers(root: Path) -> list[SettingsFile]:
    """The one that wins comes first."""
    user = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return [SettingsFile(path) for path in (root / SETTINGS, root / ".claude/settings.json", user / "settings.json")]


def _hooks_installed(commands: dict[str, str]) -> Check:
    name = "hooks installed"
    if missing := [event for event in EVENTS if event not in commands]:
        return Check(name, False, f"No hook for {', '.join(missing)}. {_RUN_INIT}")
    if len(set(commands.values())) > 1:
        return Check(name, False, f"The hooks run different interpreters. {_RUN_INIT}")
    return Check(name, True, f"All {len(EVENTS)} events are covered.")


def _hooks_enabled(layers: list[SettingsFile]) -> Check:
    deciding = next((layer for layer in layers if "disableAllHooks" in layer.object_at()), None)
    if deciding and deciding.object_at()["disableAllHooks"]:
        return Check("hooks enabled", False, f"Remove disableAllHooks from {deciding.path}.")
    return Check("hooks enabled", True, "Your settings do not turn hooks off.")


def _server_enabled(server: dict[str, Any], layers: list[SettingsFile]) -> Check:
    name = "MCP server enabled"
    if not server:
        return Check(name, False, f"{SERVERS} has no server {SERVER!r}. {_RUN_INIT}")
    for layer in layers:
        if SERVER in layer.list_at("disabledMcpjsonServers"):
            return Check(name, False, f"Remove {SERVER!r} from disabledMcpjsonServers in {layer.path}.")
    for layer in layers:
        if SERVER in layer.list_at("enabledMcpjsonServers") or layer.object_at().get("enableAllProjectMcpServers"):
            return Check(name, True, f"Registered in {SERVERS} and enabled.")
    return Check(name, False, f"{SERVER!r} is not in enabledMcpjsonServers. {_RUN_INIT}")


def _tools_allowed(layers: list[SettingsFile]) -> Check:
    name = "MCP tools allowed"
    for tool in (f"mcp__{SERVER}__{tool}" for tool in TOOLS):
        for verdict in ("deny", "ask"):
            if layer := _layer_with_rule(layers, verdict, tool):
                return Check(name, False, f"Remove the rule that covers {tool} from permissions.{verdict} in {layer}.")
        if not _layer_with_rule(layers, "allow", tool):
            return Check(name, False, f"{tool} would need a permission prompt. {_RUN_INIT}")
    return Check(name, True, f"{', '.join(TOOLS)} need no permission prompt.")


def _layer_with_rule(layers: list[SettingsFile], verdict: str, tool: str) -> Path | None:
    for layer in layers:
        if any(
            rule == f"mcp__{SERVER}" or fnmatchcase(tool, str(rule)) for rule in layer.list_at("permissions", verdict)
        ):
            return layer.path
    return None


def _hook_answers(command: str, environment: dict[str, str]) -> Check:
    name = "hook answers"
    try:
        done = _send_probe(command, environment)
        if _pauses_with_the_rule(done.stdout):
            return Check(name, True, "A lesson in a scratch project paused its command.")
        # Failing open hides the reason, so ask again without it.
        done = _send_probe(command.removesuffix(FAIL_OPEN), environment)
    except subprocess.TimeoutExpired:
        return Check(name, False, f"No answer in {_PATIENCE_SECONDS} seconds. Try `{command}` by hand.")
    said = _last_line(done.stderr) or _last_line(done.stdout) or "nothing"
    return Check(
        name, False, f"A test lesson did not arrive. The hook exited {done.returncode} and said: {said}. {_RUN_INIT}"
    )


def _send_probe(command: str, environment: dict[str, str]) -> subprocess.CompletedProcess[str]:
    """Announce the probe's command as the host would, in a scratch project, so that the real store is spared."""
    environment = {name: value for name, value in environment.items() if not name.startswith(("HARDWON_", "GIT_"))}
    with tempfile.TemporaryDirectory(prefix="hardwon-doctor-") as project:
        # Without a repository of its own, a temporary folder inside a checkout would count as part of that.
        with suppress(FileNotFoundError):
            subprocess.run(["git", "init", "-q", project], env=environment, capture_output=True)
        Path(project, "lessons.md").write_text(_PROBE_LESSONS, encoding="utf-8")
        event = {
            "hook_event_name": "PreToolUse",
            "session_id": "doctor",
            "transcript_path": str(Path(project, "transcript.jsonl")),
            "cwd": project,
            "tool_name": "Bash",
            "tool_input": {"command": _PROBE_COMMAND},
            "tool_use_id": "probe",
        }
        return subprocess.run(
            command,
            shell=True,
            input=json.dumps(event),
            cwd=project,
            env=environment | {"CLAUDE_PROJECT_DIR": project, "CLAUDECODE": "1"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PATIENCE_SECONDS,
        )


def _pauses_with_the_rule(output: str) -> bool:
    try:
        answer = json.loads(output)["hookSpecificOutput"]
        verdict = (answer["hookEventName"], answer["permissionDecision"])
        return verdict == ("PreToolUse", "deny") and _PROBE_RULE in answer["permissionDecisionReason"]
    except (ValueError, KeyError, TypeError):
        return False


def _server_answers(server: dict[str, Any], root: Path, environment: dict[str, str]) -> Check:
    name = "MCP server answers"
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            offered = asyncio.run(_list_tools(server, root, environment, log))
        except Exception as error:  # The SDK has many ways to say that a server is broken, most of them in groups.
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            log.seek(0)
            said = _last_line(log.read()) or str(error) or f"no answer in {_PATIENCE_SECONDS} seconds"
            return Check(name, False, f"The server did not start: {said}. {_RUN_INIT}")
    if missing := [tool for tool in TOOLS if tool not in offered]:
        return Check(name, False, f"The server does not offer {', '.join(missing)}. Check its entry in {SERVERS}.")
    return Check(name, True, f"It offers {', '.join(offered)}.")


async def _list_tools(server: dict[str, Any], root: Path, environment: dict[str, str], log: TextIO) -> list[str]:
    # The SDK takes most of a second to import, which no other command should pay.
    from mcp import Client, StdioServerParameters, stdio_client

    launch = StdioServerParameters(
        command=_expand(server.get("command", "")),
        args=[_expand(argument) for argument in server.get("args", [])],
        env=environment | {name: _expand(value) for name, value in server.get("env", {}).items()},
        cwd=root,
    )
    async with asyncio.timeout(_PATIENCE_SECONDS), Client(stdio_client(launch, errlog=log)) as client:
        return [tool.name for tool in (await client.list_tools()).tools]


def _expand(text: str) -> str:
    """Fill in ${NAME} and ${NAME:-default} as the host does: from its own environment, not from the settings'."""
    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", lambda found: os.environ.get(found[1], found[2] or ""), text)


def _last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2][:300].rstrip(".")
