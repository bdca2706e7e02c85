"""The command that writes the HTML report."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hardwon.cli.output import Json, console, counted, open_memory, print_json

_DEFAULT = Path("hardwon-report.html")


def report(
    out: Annotated[Path | None, Option(metavar="FILE", help=f"Without --json, {_DEFAULT} by default.")] = None,
    run: Annotated[str, Option(help="A run whose timeline must be on the page.")] = "",
    as_json: Json = False,
) -> None:
    """Write one self-contained HTML page on what was repeated, learned, blocked and spent."""
    out = out or (None if as_json else _DEFAULT)
    with open_memory() as memory:
        contents = memory.report(out, run=run)
    if as_json:
        return print_json(contents | {"out": out and str(out)})
    lessons, left_out = counted(len(contents["lessons"]), "lesson"), contents["left_out"]["lessons"]
    return console.print(f"Wrote {out}, with {lessons}" + (f" ({left_out:,} more left out)." if left_out else "."))
