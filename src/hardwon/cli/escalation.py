"""Commands that escalate a lesson by hand, and undo it."""

from typing import TYPE_CHECKING, Annotated, Any

from rich.console import Console
from typer import Exit, Option, confirm

from hardwon.api.memory import Memory
from hardwon.cli.lessons import Id
from hardwon.cli.output import Json, console, errors, open_memory, print_fields, print_json
from hardwon.core.lesson import Lesson
from hardwon.text.words import counted

if TYPE_CHECKING:
    from hardwon.recordings.gate_preview import GatePreview


def promote(
    id: Id,
    to: Annotated[str, Option(metavar="skill|instructions|self-review|gate", help="What it becomes.")],
    require: Annotated[str, Option(metavar="COMMAND", help="Gate the trigger only until this has succeeded.")] = "",
    verify: Annotated[str, Option(metavar="COMMAND", help="Hold back the stop until this has passed.")] = "",
    ask: Annotated[bool, Option("--ask", help="Ask the person each time, in the host's own prompt.")] = False,
    rewrite: Annotated[str, Option(metavar="COMMAND", help="Run this in place of the trigger's words.")] = "",
    on_error: Annotated[str, Option(metavar="deny|allow", help="What a gate does if its `cel:` fails.")] = "deny",
    yes: Annotated[bool, Option("--yes", help="Do not ask before turning a gate on.")] = False,
    as_json: Json = False,
) -> None:
    """Make a lesson a step in its skill, a standing instruction, a self-review, or a gate."""
    kind: dict[str, Any] = {"require": require, "verify": verify, "ask": ask, "rewrite": rewrite, "on_error": on_error}
    with open_memory() as memory:
        if to == "gate":
            lesson, preview = turn_gate_on(memory, id, yes, errors if as_json else console, **kind)
            _report(lesson, as_json, {"preview": preview.to_json()})
        else:
            _report(memory.promote(id, to, **kind), as_json, {})


def turn_gate_on(
    memory: Memory, id: str, yes: bool = False, to: Console = console, **kind: Any
) -> "tuple[Lesson, GatePreview]":
    """Show what the gate would do, and ask. Raises Exit if the answer is no."""
    preview = memory.preview_gate(id, **kind)
    print_fields(_preview_fields(preview), to)
    if not yes and not confirm("Turn it on?", err=True):
        raise Exit(1)
    lesson = memory.promote(id, "gate", **kind)
    return lesson._replace(why=lesson.why.partition("\n")[0]), preview  # the preview has given the warnings


def demote(id: Id, as_json: Json = False) -> None:
    """Turn a lesson's gate or self-review off or, if it has neither, make it advice again."""
    with open_memory() as memory:
        _report(memory.demote(id), as_json, {})


def _preview_fields(preview: "GatePreview") -> dict[str, str]:
    if preview.incident:
        incident = f"matches: {preview.incident}"
    elif preview.incident_on_record:
        incident = "no call in the lesson's runs matches; check the trigger"
    else:
        incident = "not on record"
    past = f"{preview.matched} of {counted(preview.looked_at, 'recorded call')} would have met it"
    fields = {
        "Gate": preview.gate,
        "Unless": "\n".join(preview.unless),
        "Original incident": incident,
        "In the past": "\n".join([past, *preview.examples]),
    }
    if preview.fired is not None:
        fields["In the past"] = "\n".join(["There is no recorded session to try it on.", *preview.fired])
    if preview.warnings:
        fields["Warning"] = "\n".join(preview.warnings)
    return fields


def _report(lesson: Lesson, as_json: bool, extra: dict[str, object]) -> None:
    if as_json:
        print_json(lesson.to_json() | extra)
    else:
        console.print(f"{lesson.id}  {lesson.why}")
