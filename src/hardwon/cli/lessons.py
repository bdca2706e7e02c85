"""Commands that file, find and curate lessons."""

import time
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from hardwon.cli.output import (
    Json,
    Options,
    console,
    open_memory,
    print_fields,
    print_json,
    print_lesson,
    print_lessons,
    printable,
    progress_bar,
)
from hardwon.core.lesson import Lesson
from hardwon.curate import claims, describing
from hardwon.curate.filing import undo
from hardwon.curate.trying import Tryout
from hardwon.evidence.strength import UNTRIED
from hardwon.text.words import counted

Id = Annotated[str, Argument(help="A lesson's id, or its first four or more characters.")]
_TRIGGER = "KIND:VALUE"
When = Annotated[
    list[str] | None,
    Option(metavar=_TRIGGER, help="It fires when any holds, such as 'command:npm install' or 'adds:TODO'. Repeatable."),
]
Only = Annotated[
    list[str] | None, Option(metavar=_TRIGGER, help="Each kind given must hold too, such as 'path:*.ts'. Repeatable.")
]
Unless = Annotated[list[str] | None, Option(metavar=_TRIGGER, help="An exception. Repeatable.")]
Breaks = Annotated[
    list[str] | None,
    Option(metavar="EXAMPLE", help="""A command that breaks the rule, or JSON: '{"path": "a.ts", "adds": "…"}'."""),
]
Allows = Annotated[
    list[str] | None, Option(metavar="EXAMPLE", help="A near miss that is allowed. Both are repeatable.")
]


def remember(
    rule: Annotated[str, Argument(help="What the agent should do, or never do.")],
    category: Annotated[str, Option(help="pattern, anti-pattern or convention. Inferred if left out.")] = "",
    topic: Annotated[str, Option(help="The entry's heading.")] = "",
    mistake: Annotated[str, Option(help="What went wrong.")] = "",
    cause: Annotated[str, Option(help="Why it did.")] = "",
    tag: Annotated[list[str] | None, Option(help="May be repeated.")] = None,
    skill: Annotated[str, Option(help="Show it when this skill starts.")] = "",
    when: When = None,
    only: Only = None,
    unless: Unless = None,
    breaks: Breaks = None,
    allows: Allows = None,
    remind: Annotated[bool, Option("--remind", help="Only tell the agent, and hold nothing up.")] = False,
    quote: Annotated[str, Option(help="The person's own words, when an agent is filing.")] = "",
    same_as: Annotated[str, Option(metavar="ID", help="Count this as a repeat of that lesson.")] = "",
    replaces: Annotated[str, Option(metavar="ID", help="Supersede that lesson.")] = "",
    user: Annotated[bool, Option("--user", help="Keep it for yourself, in every project.")] = False,
    as_json: Json = False,
) -> None:
    """File a lesson."""
    with open_memory() as memory:
        lesson = memory.remember(
            rule,
            category=category,
            topic=topic,
            mistake=mistake,
            cause=cause,
            tags=tag,
            skill=skill,
            when=when,
            only=only,
            unless=unless,
            breaks=breaks,
            allows=allows,
            remind=remind,
            quote=quote,
            same_as=same_as,
            replaces=replaces,
            user=user,
        )
        tried = memory.try_out(lesson.id, mistake=mistake)
        if as_json:
            print_json(lesson.to_json() | tried.to_json())
            return
        review_reasons = [each.why for each in memory.review() if each.id == lesson.id and each.why]
    is_a_repeat = lesson.occurrences > 1 or (lesson.scope == "all-tenants" and not Options.all_tenants)
    console.print("Already known; counted as a repeat:" if is_a_repeat else "Kept:")
    print_lesson(lesson._replace(why=""))
    _print_tryout(tried)
    if lesson.similar:
        console.print("\nClose to these. Repeat the command with --same-as ID or --replaces ID if one of those fits:")
        for similar in lesson.similar:
            print_lesson(similar)
    if lesson.why:
        console.print(lesson.why, style="yellow")
    for reason in review_reasons:
        console.print(f"Up for review: {reason}", style="yellow")
    if lesson.occurrences == 1 and not is_a_repeat:
        console.print(f"Undo: {undo(lesson)}", style="dim")


def edit(
    id: Id,
    rule: Annotated[str | None, Option(help="New words for it. They change nothing about when it fires.")] = None,
    category: Annotated[str | None, Option(help="pattern, anti-pattern or convention.")] = None,
    topic: Annotated[str | None, Option(help="The entry's heading.")] = None,
    mistake: Annotated[str | None, Option(help="What went wrong.")] = None,
    cause: Annotated[str | None, Option(help="Why it did.")] = None,
    tag: Annotated[list[str] | None, Option(help="May be repeated.")] = None,
    skill: Annotated[str | None, Option(help="Show it when this skill starts.")] = None,
    when: When = None,
    only: Only = None,
    unless: Unless = None,
    breaks: Breaks = None,
    allows: Allows = None,
    remind: Annotated[bool | None, Option(help="Whether it is only told, and holds nothing up.")] = None,
    replaces: Annotated[str | None, Option(metavar="ID", help="Supersede that lesson.")] = None,
    user: Annotated[bool, Option("--user", help="Keep it for yourself too, in every project.")] = False,
    as_json: Json = False,
) -> None:
    """Change a lesson, without counting a repeat.

    An option replaces that field or list, and an empty value clears it: --unless ''. But --breaks and --allows add
    examples; to start afresh, give an empty one first. A change that fails the examples is refused.
    """
    with open_memory() as memory:
        lesson = memory.edit(
            id,
            rule=rule,
            category=category,
            topic=topic,
            mistake=mistake,
            cause=cause,
            tags=tag,
            skill=skill,
            when=when,
            only=only,
            unless=unless,
            breaks=breaks,
            allows=allows,
            remind=remind,
            replaces=replaces,
            user=user,
        )
        tried = memory.try_out(lesson.id)
    if as_json:
        print_json(lesson.to_json() | tried.to_json())
        return
    console.print("Edited:")
    print_lesson(lesson._replace(why=""))
    if lesson.why:
        console.print(lesson.why, style="yellow")
    _print_tryout(tried)


def recall(
    text: Annotated[str, Argument(help="A prompt, a shell command or an error message.")],
    on: Annotated[str, Option(metavar="prompt|command|error", help="Which of those it is.")] = "prompt",
    as_json: Json = False,
) -> None:
    """Show what an agent would be told, and why. Records nothing."""
    with open_memory() as memory:
        print_lessons(memory.recall(text, on=on), as_json, "No lesson applies.")


def list_(
    everything: Annotated[bool, Option("--all", help="Candidates, superseded and retired lessons too.")] = False,
    as_of: Annotated[str, Option(metavar="DATE", help="What was believed then, such as 2026-06-10.")] = "",
    stale: Annotated[bool, Option("--stale", help="Those whose files or commands are gone, or long silent.")] = False,
    as_json: Json = False,
) -> None:
    """List the active lessons."""
    when_none = "None." if as_of or stale else "No lessons yet. `hardwon remember RULE` files one."
    with open_memory() as memory:
        print_lessons(memory.list(all=everything, as_of=as_of, stale=stale), as_json, when_none)


def show(id: Id, as_json: Json = False) -> None:
    """Show one lesson, with its evidence and history."""
    with open_memory() as memory:
        lesson = memory.show(id)
        evidence = memory.evidence(id)
    if as_json:
        print_json(lesson.to_json() | evidence)
        return
    print_fields(
        {
            "Lesson": f"{lesson.id}  {lesson.topic}",
            "Rule": lesson.rule,
            "Mistake": lesson.mistake,
            "Root cause": lesson.cause,
            "Standing": lesson.hypothesis.summary if lesson.hypothesis else "",
            "Sort": f"{describing.sort_of(lesson)}: {describing.effect_of(lesson)}",
            "When": "\n".join(map(str, lesson.triggers)),
            "Only": "\n".join(map(str, lesson.only)),
            "Unless": "\n".join(map(str, lesson.unless)),
            "Implied": "\n".join(describing.implied_in_words(lesson)),
            "Fires on": "\n".join(lesson.breaks),
            "Allows": "\n".join(lesson.allows),
            "Source": lesson.source.rpartition(" ")[0],
            "Category": lesson.category,
            "Tags": ", ".join(lesson.tags),
            "Status": f"{lesson.status}{'' if lesson.reviewed else ', unreviewed'}; origin {lesson.origin}",
            "Checkout": describing.in_this_checkout(lesson),
            "Scope": {"user": "all of your projects", "all-tenants": "all tenants"}.get(lesson.scope, ""),
            "Tier": lesson.tier,
            "Gate": lesson.gate,
            "Replaces": lesson.replaces,
            **claims.in_words(evidence),
            "By variant": "\n".join(claims.by_variant(evidence["variants"])),
            "Strength": f"{evidence['strength']:.2f} of 1. A new lesson has {UNTRIED:.2f}, and results move it",
            "So far": claims.what_it_did(evidence),
            "By tenant": "\n".join(claims.by_tenant(evidence.get("tenants", []))),
            "Not checked": "\n".join(
                f"in {counted(each['runs'], 'run')}, {each['reason']}" for each in evidence["unchecked_because"]
            ),
            "History": "\n".join(_history(evidence)),
        }
    )


def retire(id: Id, as_json: Json = False) -> None:
    """Stop showing a lesson. `restore` undoes it."""
    with open_memory() as memory:
        _report("Retired:", memory.retire(id), as_json)


def restore(id: Id, as_json: Json = False) -> None:
    """Bring back a retired or superseded lesson."""
    with open_memory() as memory:
        _report("Restored:", memory.restore(id), as_json)


def import_(
    files: Annotated[list[Path], Argument(help="Markdown lessons files, in any layout.")], as_json: Json = False
) -> None:
    """Read lessons files as people already keep them."""
    with open_memory() as memory, progress_bar("Importing"):
        added = memory.import_(*files)
    if as_json or not added:
        print_lessons(added, as_json, "Nothing new: no lessons there, or all already known.")
        return
    if filed := [lesson for lesson in added if lesson.status != "candidate"]:
        print_lessons(filed[:20], False, "")
        console.print(f"Imported {counted(len(filed), 'lesson')}. `hardwon list` shows them all.")
    if unclear := [lesson for lesson in added if lesson.status == "candidate"]:
        print_lessons(unclear[:20], False, "")
        console.print(
            f"{counted(len(unclear), 'item')} could be read as a do or a don't. "
            "No agent is told of one until you accept it in `hardwon review`.",
            style="yellow",
        )


def _history(evidence: dict[str, Any]) -> list[str]:
    """List the changes that nobody decided here among the decisions, which name their reviewers."""
    events = {(event["at"], event["what"]): event for event in evidence["history"] + evidence["reviews"]}.values()
    return [
        f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(event['at']))}  {event['what']}"
        + (f" ({printable(event['by'])})" if "by" in event else "")
        for event in sorted(events, key=lambda event: event["at"])
    ]


def _print_tryout(tried: Tryout) -> None:
    if tried.summary:
        console.print(tried.summary)
    for sample in tried.samples:
        console.print(f"  {sample}", style="dim")
    for note in tried.notes:
        console.print(note, style="yellow")


def _report(heading: str, lesson: Lesson, as_json: bool) -> None:
    if as_json:
        print_json(lesson.to_json())
    else:
        console.print(heading)
        print_lesson(lesson)
