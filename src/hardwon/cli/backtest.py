"""The command that runs lessons over recorded runs, and how a hit is printed."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.text import Text
from typer import Argument, Exit, Option

from hardwon.cli.labels import Labels, by_result
from hardwon.cli.output import Json, console, errors, open_memory, print_json, printable, progress_bar
from hardwon.text.words import clip, counted

if TYPE_CHECKING:
    from hardwon.recordings.backtest import Backtest, Tested
    from hardwon.recordings.hits import PastHit

_HITS_SHOWN = 10


def backtest(
    paths: Annotated[list[Path] | None, Argument(help="Files or folders of runs. By default, this project's.")] = None,
    lesson: Annotated[
        list[str] | None, Option(metavar="ID", help="Only this one, with all its hits. Repeatable.")
    ] = None,
    as_json: Json = False,
    labels: Labels = "",
) -> None:
    """Show where your lessons would have fired in recorded runs. Stores nothing, and calls no model."""
    with open_memory() as memory, progress_bar("Reading runs") as progress:
        result = memory.backtest(*paths or [], lesson=lesson, progress=progress, labels=labels)
    for problem in result.problems:
        errors.print(f"Skipped: {problem}", style="yellow")
    if as_json:
        print_json([tested.to_json() for tested in result])
    elif not result.runs:
        console.print(
            "No runs found." if paths else "No coding agent's transcripts of this project found. Give a path."
        )
    elif not result:
        console.print("No lesson has a trigger to try. `hardwon adopt` writes checks from your instruction files.")
    else:
        fired = sorted((each for each in result if each.hits), key=lambda each: -len(each.hits))
        for tested in fired:
            _print_tested(tested, None if lesson else _HITS_SHOWN, _in_which_runs(result, tested.hits))
        for tested in result:
            for reason, count in tested.failures.items():
                console.print(f"{tested.id} could not be checked {counted(count, 'time')}: {reason}.", style="yellow")
        console.print(
            f"{len(fired)} of {counted(len(result), 'lesson')} would have fired, "
            f"over {counted(len(result.runs), 'run')} and {counted(result.calls, 'call')}."
            + _in_which_runs(result, [hit for tested in fired for hit in tested.hits])
        )
    if paths and not result.runs:
        raise Exit(1)


def print_hit(hit: "PastHit", remark: str = "") -> None:
    place = "at the stop" if hit.on == "stop" else f"call {hit.step}" if hit.on == "call" else f"at a {hit.on}"
    facts = [hit.date, f"run {clip(hit.run, 40)}", f"{place} of a subagent" if hit.agent else place]
    facts += [
        f"in {hit.folder}" if hit.folder not in ("", ".") else "",
        "turned down" if hit.turned_down else "",
        remark,
    ]
    console.print(printable("    " + " · ".join(filter(None, facts))), style="dim")
    what = hit.why if hit.on == "stop" and hit.why else f"{hit.line}  ({hit.why})" if hit.why else hit.line
    console.print(Text.assemble("      ", (printable(what), "yellow")))
    if hit.prompt and hit.on != "turn":
        console.print(f"      You had asked: {printable(clip(hit.prompt, 110))}", style="dim")


def count_hits(hits: "list[PastHit]") -> str:
    return f"{counted(len(hits), 'time')} in {counted(len({hit.run for hit in hits}), 'session')}"


def _in_which_runs(result: "Backtest", hits: "list[PastHit]") -> str:
    """A sentence that splits the runs with a hit by their results. Empty if none were read."""
    with_a_hit = map(result.results.get, {result.key_of[hit.run] for hit in hits})
    return f" Hits in {by_result(with_a_hit, result.results.values())}." if result.results else ""


def _print_tested(tested: "Tested", limit: int | None, in_which_runs: str) -> None:
    console.print(Text.assemble((tested.id, "cyan"), "  ", (clip(" ".join(tested.rule.split()), 300), "bold")))
    if in_which_runs:
        console.print(f" {in_which_runs}")
    written = time.strftime("%Y-%m-%d", time.localtime(tested.written_at))
    since = f" since the rule has had these words, from {written}" if tested.written_at else ""
    for is_before, when in ((False, since), (True, f" before the rule was written in these words, on {written}")):
        hits = sorted((hit for hit in tested.hits if hit.before_rule == is_before), key=lambda hit: -hit.at)
        if hits:
            console.print(f"  {count_hits(hits)}{when}:")
        for hit in hits[:limit]:
            print_hit(hit)
        if limit and len(hits) > limit:
            console.print(f"    and {len(hits) - limit:,} more: hardwon backtest --lesson {tested.id}", style="dim")
    console.print()
