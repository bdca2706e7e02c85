"""What the commands share: the memory they open, and how they print."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hardwon.api.memory import AgentMemory, Memory
from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.curate.describing import conditions, sort_of
from hardwon.hosts import agents_run
from hardwon.text.words import clip

# Lessons are people's text: `[bold]` or `:smile:` in one is not markup.
console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
errors = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


class Options:
    """Those that come before the command, and have no variable."""

    all_tenants = False


def open_memory() -> Memory:
    """Open the project's memory: as the agent if this is an agent's shell, else as the person."""
    run = agents_run()
    if Options.all_tenants and run is not None:
        raise InvalidInputError("Only a person can use --all-tenants. Run this in your own terminal.")
    return Memory(all_tenants=Options.all_tenants) if run is None else AgentMemory(run)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=not console.encoding.startswith("utf")))


def print_lessons(lessons: list[Lesson], as_json: bool, when_none: str) -> None:
    if as_json:
        print_json([lesson.to_json() for lesson in lessons])
    elif not lessons:
        console.print(when_none)
    else:
        for lesson in lessons:
            print_lesson(lesson)


def print_lesson(lesson: Lesson) -> None:
    facts: list[str] = [lesson.category] if lesson.status == "candidate" else [lesson.category, sort_of(lesson)]
    if lesson.is_missing:
        facts.append("not in this checkout")
    elif lesson.status != "active":
        facts.append(lesson.status)
    elif lesson.pending and not lesson.why.startswith("pending"):
        facts.append("pending")
    elif not lesson.reviewed:
        facts.append("unreviewed")
    if lesson.tier != "advice":
        facts.append(lesson.tier)
    if lesson.gate:
        facts.append("gated")
    if lesson.scope != "project":
        facts.append("every project" if lesson.scope == "user" else "all tenants")
    if lesson.occurrences > 1:
        facts.append(f"came up {lesson.occurrences} times")
    if lesson.why:
        facts.append(lesson.why)
    if not lesson.why or lesson.status == "candidate":
        facts += [f"{name} {clip(trigger, 60)}" for name, trigger in conditions(lesson)]
    console.print(Text.assemble((lesson.id, "cyan"), "  ", clip(" ".join(lesson.rule.split()), 400)))
    console.print(" " * 10 + " · ".join(facts), style="dim")


def print_fields(fields: dict[str, str], to: Console = console) -> None:
    """Print names and values in two columns, leaving out the empty values."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in fields.items():
        if value:
            table.add_row(name, Text(value))
    to.print(table, soft_wrap=False)


def printable(text: str) -> str:
    """A recording may hold a terminal's control codes."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Show a progress bar on stderr, if that is a terminal.

    Yields a function to call with how much is done and the total. Until it is called, the bar pulses.
    """
    from rich.progress import Progress

    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress:
        task = progress.add_task(description, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
