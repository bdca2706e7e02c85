"""The command that writes the HTML report."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hardwon.cli.output import Json, console, open_memory, print_json
from hardwon.text.words import counted

_DEFAULT = Path("hardwon-report.html")


def report(
    out: Annotated[Path | None, Option(metavar="FILE", help=f"Without --json, {_DEFAULT} by default.")] = None,
    run: Annotated[str, Option(help="A run whose timeline must be on the page.")] = "",
    lesson: Annotated[str, Option(metavar="ID", help="A lesson to put first, with all of its runs.")] = "",
    as_json: Json = False,
) -> None:
    """Write one self-contained HTML page on what was repeated, learned, blocked and spent."""
    if not out and not as_json:
        out = _DEFAULT
    with open_memory() as memory:
        contents = memory.report(out, run=run, lesson=lesson)
    if as_json:
        print_json(contents | {"out": str(out) if out else None})
        return
    left_out = contents["left_out"]["lessons"]
    more = f" ({left_out:,} more left out)" if left_out else ""
    console.print(f"Wrote {out}, with {counted(len(contents['lessons']), 'lesson')}{more}.")
