"""Commands that wire hardwon to a host, and the ones that the host then calls."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.text import Text
from typer import Argument, Exit, Option

from hardwon.cli.output import Json, console, print_json, progress_bar
from hardwon.core.errors import InvalidInputError
from hardwon.core.paths import shortened
from hardwon.core.project import Project, user_lessons_path
from hardwon.hosts import NAMES, every
from hardwon.text.words import counted

if TYPE_CHECKING:
    from hardwon.hosts.wiring import Change


Hosts = Annotated[list[str] | None, Option(metavar="NAME", help=f"{', '.join(NAMES)}. May be repeated.")]
ForUser = Annotated[bool, Option("--user", help="In your own settings, for every project.")]
MergeOnly = Annotated[bool, Option("--merge-only", help="Wire no agent: only have git merge this clone's lessons.")]


def init(host: Hosts = None, user: ForUser = False, as_json: Json = False, merge_only: MergeOnly = False) -> None:
    """Set up the lessons file, and wire the coding agents to it: those named, or else those on this machine."""
    from hardwon.cli.first_run import FirstRun
    from hardwon.hosts import install
    from hardwon.hosts.wiring import Site, merging, releases

    project = Project.around(".")
    if merge_only:
        if host or user or not project.git_dir:
            raise InvalidInputError("--merge-only is for a git repository, and takes neither --host nor --user.")
        changes = merging.install(project)
        print_json({"changes": _as_json(changes)}) if as_json else _print_changes(changes, "Nothing changed.")
        return
    hosts, left_out = install.usable(host or [], Site.of(project, user))
    with progress_bar("Setting up"):
        changes = install.init(project, [each.name for each in hosts], user)
        path, count = (user_lessons_path(), None) if user else install.lessons_kept(project)
        found = None if user else FirstRun.of(project.root)
    steps = [step for each in hosts for step in (each.next_step, releases.doubt(each)) if step] + left_out
    steps += install.warnings(hosts, Site.of(project, user))
    if as_json:
        wired = {"hosts": [each.name for each in hosts], "next_steps": steps}
        lessons = {"lessons_file": path, "lessons": count}
        print_json({"changes": _as_json(changes), **lessons, **wired, **(found.to_json() if found else {})})
        return
    _print_changes(changes, "Already set up; nothing changed.")
    console.print(f"Wired {'for every project' if user else 'here'}: {', '.join(each.title for each in hosts)}.")
    if count is not None:
        console.print(f"Lessons go to {shortened(path, os.getcwd())}, which holds {counted(count, 'lesson')}.")
    for step in steps:
        console.print(step, style="yellow")
    undo = "hardwon uninstall --user" if user else "hardwon uninstall"
    console.print(f"Start a new session to use them. `hardwon doctor` checks, and `{undo}` undoes.")
    if found:
        found.show()


def uninstall(host: Hosts = None, user: ForUser = False, as_json: Json = False) -> None:
    """Take hardwon out of the settings of the hosts named, or of all. Your lessons stay."""
    from hardwon.hosts import install
    from hardwon.hosts.wiring import Site

    project = Project.around(".")
    changes = install.uninstall(project, host, user)
    if as_json:
        print_json({"changes": _as_json(changes)})
        return
    here = Site.of(project, user)
    left = [each.title for each in every() if each.name in (host or NAMES) and install.is_wired(each, here)]
    _print_changes(changes, "Nothing changed." if left else "Nothing was installed here.")
    if left:
        console.print(
            f"Still wired: {', '.join(left)}. Committed entries run until `hardwon uninstall` has removed every host, "
            "in every worktree.",
            style="yellow",
        )
    if main := install.inherited_site(project):
        console.print(f"Claude Code also runs the hooks of {main.root} here. Uninstall there too.", style="yellow")
    if any(install.is_wired(each, Site.of(project, user=True)) for each in every()):
        console.print("It is still in your own settings: `hardwon uninstall --user` takes it out.", style="yellow")


def doctor(as_json: Json = False) -> None:
    """Check the settings, the stores and the hosts, by pushing a real event through each."""
    from hardwon.hosts.doctor import run_checks

    with progress_bar("Checking"):
        checks = run_checks(Project.around("."))
    if as_json:
        print_json([check._asdict() for check in checks])
    else:
        for check in checks:
            mark = ("ok  ", "green") if check.ok else ("FAIL", "bold red")
            name = f"  {check.host}, {check.name}" if check.host else f"  {check.name}"
            console.print(Text.assemble(mark, name, (f": {check.detail}" if check.detail else "", "dim")))
    if not all(check.ok for check in checks):
        raise Exit(1)


def hook(host: Annotated[str, Argument(help=", ".join(NAMES))], user: ForUser = False) -> None:
    """Answer one hook event from stdin. The host calls this."""
    from hardwon.hosts.hook import serve

    serve(host, user)


def mcp() -> None:
    """Serve remember, edit, recall, show, outcome and adopt over MCP on stdio. The host calls this."""
    from hardwon.mcp.server import build

    build().run()


def _as_json(changes: "list[Change]") -> list[dict[str, str]]:
    return [{"path": str(change.path), "summary": change.summary, "diff": change.diff} for change in changes]


def _relative_if_inside(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _print_changes(changes: "list[Change]", when_none: str) -> None:
    for change in changes:
        console.print(f"{_relative_if_inside(change.path)}: {change.summary}", style="bold")
        for line in change.diff.splitlines():
            console.print(f"  {line}", style={"+": "green", "-": "red"}.get(line[:1], "dim"))
    if not changes:
        console.print(when_none)
