"""Asks before a model is called, and shows how far its calls have got."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from typer import Option

from hardwon.cli.output import errors
from hardwon.text.words import counted

if TYPE_CHECKING:
    from hardwon.adoption.asking import Plan, Report

Model = Annotated[
    str, Option(metavar="NAME", help="claude-code, gemini or codex, with :MODEL if you like; or a provider's model.")
]


def answer_to(question: str) -> str | None:
    """Read one line from the person. None if their input has ended."""
    errors.print(question, end=" ", style="bold")
    line = sys.stdin.readline() if sys.stdin else ""
    if not line or not sys.stdin.isatty():
        errors.print()
    return line.strip() if line else None


def agrees_to(plan: "Plan", yes: bool) -> bool:
    errors.print(f"To write checks, hardwon would send {plan.model} the following, with secrets redacted:")
    for item in plan.sent:
        errors.print(f"  - {item}")
    errors.print(f"That takes about {counted(plan.calls, 'call')} on your account, and at most {plan.most_calls}.")
    if plan.caveat:
        errors.print(plan.caveat, style="yellow")
    return yes or (answer_to("Send it? [y/N]") or "").lower() in ("y", "yes")


@contextmanager
def stages() -> "Iterator[Report]":
    """Yield a function that shows a stage. Nothing is drawn until it is called, so a question can come first."""
    columns = SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    progress = Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)
    task = progress.add_task("", total=None, start=False)

    def report(stage: str, done: int, total: int) -> None:
        text = f"{stage}: {done} of {counted(total, 'call')} answered" if total else stage
        progress.update(task, description=text)
        progress.start_task(task)
        progress.start() if errors.is_terminal else errors.print(text)

    try:
        yield report
    finally:
        if errors.is_terminal:
            progress.stop()
