"""Commands that look after the store."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from hardwon.cli.output import Json, console, open_memory, print_json, progress_bar
from hardwon.core.errors import InvalidInputError
from hardwon.text.words import counted


def sync(
    server: Annotated[str, Argument(help="A postgresql:// URL. By default, HARDWON_SERVER.")] = "",
    tenant: Annotated[str | None, Option(help="Whose lessons on the server.")] = None,
    switch: Annotated[bool, Option("--switch", help="Sync with another tenant than before.")] = False,
    as_json: Json = False,
) -> None:
    """Exchange lessons and evidence with the team's server. Transcripts are never sent."""
    with open_memory() as memory, progress_bar("Syncing"):
        synced = memory.sync(server, tenant=tenant, switch=switch)
    if as_json:
        print_json(synced.to_json())
        return
    for verb, moved in synced._asdict().items():
        erasures = f", and {counted(moved.erased, 'erasure')}" if moved.erased else ""
        console.print(
            f"{verb.title()} {counted(moved.lessons, 'lesson')} and {counted(moved.evidence, 'record')}{erasures}."
        )


def forget(
    id: Annotated[str, Argument(help="A lesson's id.")] = "",
    run: Annotated[str, Option(help="A run's id, in place of a lesson's.")] = "",
    tenant: Annotated[str, Option(help="A tenant's name, in place of a lesson's id.")] = "",
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
    as_json: Json = False,
) -> None:
    """Erase a lesson, a run or a tenant for good. `retire` only stops showing a lesson."""
    with open_memory() as memory:
        if id:
            what = f'"{memory.show(id).rule[:80]}"'
        elif run:
            what = f"run {run}"
        else:
            what = f"tenant {tenant}"
        if not yes and (id or run or tenant):
            if not sys.stdin.isatty():
                raise InvalidInputError(f"This would erase {what}, with no undo. Add --yes.")
            confirm(f"Erase {what}, with no undo?", abort=True, err=True)
        erased = memory.forget(id, run=run, tenant=tenant)
    if as_json:
        print_json(erased._asdict())
    else:
        console.print(f"Erased {counted(len(erased.runs), 'run')} and {counted(len(erased.lessons), 'lesson')}.")


def share(
    id: Annotated[str, Argument(help="A lesson's id.")],
    to: Annotated[str, Option(metavar="TENANT", help="Who gets it in their review.")],
    as_json: Json = False,
) -> None:
    """Offer a lesson to another tenant, who sees it only in `review` until they accept it."""
    with open_memory() as memory:
        lesson = memory.share(id, to)
    if as_json:
        print_json(lesson.to_json())
    else:
        console.print(f"Lesson {lesson.id} awaits {to}'s review.")


def tenants(as_json: Json = False) -> None:
    """List the store's tenants."""
    with open_memory() as memory:
        names = memory.tenants()
    if as_json:
        print_json(names)
    else:
        console.print("\n".join(names) or "None.")


def dump(file: Annotated[Path, Argument(help="JSON Lines; gzipped if it ends in .gz.")], as_json: Json = False) -> None:
    """Back up the whole store, or one tenant."""
    with open_memory() as memory, progress_bar("Dumping"):
        _report("Dumped", memory.dump(file), as_json)


def load(
    file: Annotated[Path, Argument(help="From `dump`, on either engine.")],
    replace: Annotated[bool, Option("--replace", help="Overwrite what its tenants have now.")] = False,
    as_json: Json = False,
) -> None:
    """Restore a dump."""
    with open_memory() as memory, progress_bar("Loading"):
        _report("Loaded", memory.load(file, replace=replace), as_json)


def _report(verb: str, counts: dict[str, int], as_json: bool) -> None:
    if as_json:
        print_json(counts)
    else:
        console.print(
            f"{verb} {counted(counts.get('lessons', 0), 'lesson')}, in {counted(sum(counts.values()), 'row')}."
        )
