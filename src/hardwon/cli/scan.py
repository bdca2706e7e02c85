"""The command that runs the checks over a git diff, for pre-commit and CI."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Exit, Option

from hardwon.cli.output import Json, console, errors, open_memory, print_json
from hardwon.core.errors import HardwonError, InvalidInputError
from hardwon.text.words import clip, counted

if TYPE_CHECKING:
    from hardwon.checks.scan import Scan, Violation

_WAIVERS = {
    "added": "To waive one on a line, put `hardwon: allow {id}` in a comment on that line.",
    "removed": "To waive a removal, add a comment with `hardwon: allow {id}` to that file.",
    "file": "To waive one about a whole file, put `hardwon: allow {id}` in a comment anywhere in it.",
}
_IN_A_MESSAGE = "Where a file is gone or takes no comment, --since also finds those words in a commit's message."


def scan(
    staged: Annotated[bool, Option("--staged", help="Scan what the next commit would hold.")] = False,
    since: Annotated[str | None, Option(metavar="REF", help="Scan all since this branch left REF.")] = None,
    as_json: Json = False,
) -> None:
    """Run the checks on uncommitted changes. Exit with 1 if a rule is broken, and with 2 if it cannot be told."""
    if staged and since is None and os.environ.get("PRE_COMMIT_FROM_REF"):
        staged, since = False, os.environ["PRE_COMMIT_FROM_REF"]  # under `pre-commit run --from-ref`, nothing is staged
    try:
        with open_memory() as memory:
            found = memory.scan(staged=staged, since=since)
    except (HardwonError, OSError) as error:
        raise InvalidInputError(str(error)) from error  # so that 1 means a violation, and nothing else
    with _annotated(found, sys.stderr if as_json else sys.stdout):
        for warning in _warnings(found):
            (errors if as_json else console).print(warning, style="yellow")
        if as_json:
            print_json([violation.to_json() for violation in found])
        else:
            _print(found)
    if found:
        raise Exit(1)
    if found.problems:
        raise Exit(2)


def _warnings(found: "Scan") -> list[str]:
    unchecked = [f"Not checked: {path}, since {reason}." for path, reason in found.unchecked.items()]
    return list(map(_one_line, [*found.problems, *unchecked]))


def _print(found: "Scan") -> None:
    if found.problems and not found:
        console.print("Not passed: a check could not be read. No other check found a violation.")
        return
    if not found.checks:
        console.print("No lesson checks edits, so there was nothing to run. `hardwon remember --help` shows how.")
        return
    for violation in found:
        console.print(_one_line(f"{violation.path}:{violation.line}: {_rule(violation)} [{violation.id}]"))
        if violation.about != "file":
            console.print(f"    {_quoted(violation)}", style="dim")
    looked_at = f"{counted(found.checks, 'check')} on {counted(found.files, 'changed file')}"
    console.print(f"\n{counted(len(found), 'violation')}, from {looked_at}." if found else f"Passed {looked_at}.")
    for about, advice in _WAIVERS.items():
        if ids := {violation.id for violation in found if violation.about == about}:
            console.print(advice.format(id=ids.pop() if len(ids) == 1 else "ID"))
    if any(violation.about != "added" for violation in found):
        console.print(_IN_A_MESSAGE)


@contextmanager
def _annotated(found: "Scan", stream: TextIO) -> Iterator[None]:
    """Under GitHub Actions, print annotations, and keep the runner from obeying commands that the block quotes."""
    commands = [*map(_annotation, found), *(f"::warning::{_data(warning)}" for warning in _warnings(found))]
    if os.environ.get("GITHUB_ACTIONS") != "true" or not commands:
        yield
        return
    token = os.urandom(16).hex()
    print(*commands, f"::stop-commands::{token}", sep="\n", file=stream, flush=True)
    try:
        yield
    finally:
        sys.stdout.flush()
        print(f"::{token}::", file=stream)


def _annotation(violation: "Violation") -> str:
    quoted = [] if violation.about == "file" else [_quoted(violation)]
    message = "\n".join([_rule(violation), *quoted, _WAIVERS[violation.about].format(id=violation.id)])
    title = _property(f"hardwon {violation.id}")
    return f"::error file={_property(violation.path)},line={violation.line},title={title}::{_data(message)}"


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def _rule(violation: "Violation") -> str:
    return clip(" ".join(violation.rule.split()), 400)


def _quoted(violation: "Violation") -> str:
    return _one_line(f"{'-' if violation.about == 'removed' else '+'} {violation.text}")


def _one_line(text: str) -> str:
    """Replace line breaks and control characters, which a terminal would act on."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
