"""Commands that wire hardwon to a host, and the ones that the host then calls."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.text import Text
from typer import Argument, Exit, Option

from hardwon.cli.output import Json, console, counted, print_json, progress_bar
from hardwon.project import Project

if TYPE_CHECKING:
    from hardwon.hosts.wiring import Change


def init(
    host: Annotated[list[str] | None, Option(metavar="NAME", help="claude-code, which is the default.")] = None,
    as_json: Json = False,
) -> None:
    """Set up the lessons file, and wire this project's coding agent to it."""
    from hardwon import installation

    project = Project.around(".")
    with progress_bar("Setting up"):
        changes = installation.init(project, host or [])
        path, count = installation.lessons_kept(project)
    if as_json:
        return print_json({"changes": _as_json(changes), "lessons_file": path, "lessons": count})
    _print_changes(changes, "Already set up; nothing changed.")
    console.print(f"Lessons go to {os.path.relpath(path)}, which holds {counted(count, 'lesson')}.")
    return console.print("Start a new session to use them. `hardwon doctor` checks, and `hardwon uninstall` undoes.")


def uninstall(as_json: Json = False) -> None:
    """Take hardwon out of the hosts' settings. Your lessons stay."""
    from hardwon import installation

    changes = installation.uninstall(Project.around("."))
    if as_json:
        return print_json({"changes": _as_json(changes)})
    return _print_changes(changes, "Nothing was installed here.")


def doctor(as_json: Json = False) -> None:
    """Check the settings, the stores and the hosts, by pushing a real event through each."""
    from hardwon import health

    with progress_bar("Checking"):
        checks = health.check(Project.around("."))
    if as_json:
        print_json([check._asdict() for check in checks])
    else:
        for check in checks:
            mark = ("ok  ", "green") if check.ok else ("FAIL", "bold red")
            console.print(Text.assemble(mark, f"  {check.name}", (f": {check.detail}" if check.detail else "", "dim")))
    if not all(check.ok for check in checks):
        raise Exit(1)


def hook(host: Annotated[str, Argument(help="claude-code")]) -> None:
    """Answer one hook event from stdin. The host calls this."""
    from hardwon.hosts.hook import serve

    serve(host)


def mcp() -> None:
    """Serve remember, recall, show and outcome over MCP on stdio. The host calls this."""
    from hardwon.hosts.mcp_server import build

    build().run()


def _as_json(changes: "list[Change]") -> list[dict[str, str]]:
    return [{"path": str(change.path), "summary": change.summary, "diff": change.diff} for change in changes]


def _print_changes(changes: "list[Change]", when_none: str) -> None:
    for change in changes:
        console.print(f"{os.path.relpath(change.path, Path.cwd())}: {change.summary}", style="bold")
        for line in change.diff.splitlines():
            console.print(f"  {line}", style={"+": "green", "-": "red"}.get(line[:1], "dim"))
    if not changes:
        console.print(when_none)
