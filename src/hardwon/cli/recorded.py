"""Commands that read recorded runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.text import Text
from typer import Argument, Exit

from hardwon.cli.output import Json, console, counted, errors, open_memory, print_json, print_lesson, progress_bar

if TYPE_CHECKING:
    from hardwon.learn import Learned

_UNFIXED_SHOWN = 5


def learn(
    paths: Annotated[
        list[Path] | None, Argument(help="Files or folders of runs. By default, this project's own transcripts.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find repeated errors and their fixes, and past corrections, in recorded runs."""
    with open_memory() as memory:
        with progress_bar("Reading runs") as progress:
            learned = memory.learn(*paths or [], progress=progress)
        new = {lesson.id for lesson in learned.candidates}
        offered = [lesson for lesson in memory.review() if lesson.id in new]
    for problem in learned.problems:
        errors.print(f"Skipped: {problem}", style="yellow")
    if as_json:
        print_json(learned.to_json())
    elif not learned.runs:
        console.print("No runs found." if paths else "No Claude Code transcripts of this project found. Give a path.")
    else:
        _print_mistakes(learned)
        console.print(
            "\nPast corrections, for `hardwon review`" if offered else "", style="bold", end="\n" * bool(offered)
        )
        for lesson in offered:
            print_lesson(lesson)
        console.print(
            f"\nRead {counted(learned.runs, 'run')} ({counted(learned.steps, 'step')}): "
            f"{counted(len(learned.lessons), 'new lesson')}, {counted(len(learned.candidates), 'new candidate')}."
        )
    if paths and not learned.runs:
        raise Exit(1)


def _print_mistakes(learned: "Learned") -> None:
    unfixed = [mistake for mistake in learned.mistakes if not mistake.fixes][:_UNFIXED_SHOWN]
    shown = [mistake for mistake in learned.mistakes if mistake.fixes or mistake in unfixed]
    console.print("Most repeated mistakes" if shown else "No error recurs across these runs.", style="bold")
    for mistake in shown:
        cost = f"  {counted(mistake.runs, 'run')}, {counted(mistake.steps, 'step')} lost"
        console.print(Text.assemble("\n", (mistake.error, "bold red"), (cost, "dim")))
        for lesson, worked in mistake.fixes:
            advice = lesson.rule.partition("`: ")[2].partition(" This worked: ")[0] or lesson.rule
            console.print(Text.assemble("  ", (lesson.id, "cyan"), f"  {advice}", (f" Worked in {worked}.", "dim")))
        if not mistake.fixes:
            console.print("  No one change was seen to fix it.", style="dim")
