"""Commands that share lessons and skills without leaking anything."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from hardwon.cli.output import Json, console, open_memory, print_json
from hardwon.core import settings
from hardwon.core.project import Project
from hardwon.text.words import clip, counted


def export(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write to.")],
    paths: Annotated[list[Path] | None, Argument(help="Skills or text files. With none, the lessons.")] = None,
    skill: Annotated[str, Option(metavar="NAME", help="Write the lessons as a skill of this name.")] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would be replaced, and write nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Write lessons or skills for sharing, with secrets and private details replaced."""
    with open_memory() as memory:
        exported = memory.export(*paths or (), out=out, skill=skill, dry_run=dry_run)
    if as_json:
        print_json(exported.to_json())
        return
    console.print("Replaced:" if exported.replaced else "Nothing needed replacing.")
    for each in exported.replaced:
        original = clip(" ".join(each.original.split()), 100) or "(not shown)"
        console.print(f"  {each.kind:8} {each.placeholder:20} {each.times:3}x  {original}")
    for file, reason in exported.left_out:
        console.print(f"Left out {file}: {reason}.", style="yellow")
    what = counted(exported.lessons, "lesson") if exported.lessons else counted(len(exported.files), "file")
    console.print(f"{'Wrote' if exported.written else 'Would write'} {what}:")
    for file in exported.files:
        console.print(f"  {os.path.join(exported.out, file)}")


def check(paths: Annotated[list[Path], Argument(help="Files or folders.")], as_json: Json = False) -> None:
    """Look for secrets and private details, and exit with 1 if there are any."""
    from hardwon.export import check as find_leaks  # no other command should wait for the scanner to load

    project = Project.around(".")
    leaks = find_leaks(project, settings.load(project.root), paths)
    if as_json:
        print_json([leak.to_json() for leak in leaks])
    else:
        console.print("\n".join([*map(str, leaks), f"{counted(len(leaks), 'leak')}."]) if leaks else "No leaks.")
    if leaks:
        raise Exit(1)
