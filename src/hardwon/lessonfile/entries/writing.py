"""A lesson as the lines of an entry."""

from hardwon.core.lesson import Lesson
from hardwon.lessonfile.entries.syntax import INDENT, SHORT_LABELS, Entry, escape, field, unmarked
from hardwon.text.words import code_span


def render(lesson: Lesson) -> list[str]:
    """Return the lines of a lesson's entry.

    The id is on the first and the last line, or a union merge would fuse entries that share either.
    """
    lines = [f"## [{lesson.date}] — {escape(lesson.topic)}".rstrip(" —") + f" <!-- {lesson.id} -->"]
    for label, text in (("Mistake", lesson.mistake), ("Root cause", lesson.cause), ("Rule", lesson.rule)):
        if text:
            first, *more = escape(text).split("\n")
            lines += [f"**{label}:** {first}", *(INDENT + line if line else "" for line in more)]
    return [*lines, *_trailer(lesson)]


def restated(entry: Entry, lesson: Lesson) -> list[str]:
    """Return the entry with the lesson's triggers, category and status. The wording stays as its author left it."""
    heading, *body = (unmarked(line) for line in entry.lines)
    kept = [line for line in body if field(line)[0] not in ("when", "unless", *SHORT_LABELS)]
    return [f"{heading} <!-- {lesson.id} -->", *kept, *_trailer(lesson)]


def _trailer(lesson: Lesson) -> list[str]:
    """Return the lines that follow the rule."""
    lines = [
        f"**{label}:** " + ", ".join(f"{trigger.kind} {code_span(trigger.value)}" for trigger in triggers)
        for label, triggers in (("When", lesson.when), ("Unless", lesson.unless))
        if triggers
    ]
    # Not on the last line, where a change would collide with another branch's new entry. And on one line, because
    # git interleaves two new entries that have more than three lines running in common.
    standing = {
        "Status": "" if lesson.status == "active" else lesson.status,
        "Tier": "" if lesson.tier == "advice" else lesson.tier,
        "Replaces": lesson.replaces,
    }
    if line := _on_one_line(standing):
        lines.append(line)
    last = _on_one_line({"Category": lesson.category, "Tags": ", ".join(lesson.tags), "Skill": lesson.skill})
    return [*lines, f"{last} <!-- /{lesson.id} -->"]


def _on_one_line(fields: dict[str, str]) -> str:
    return " · ".join(f"**{label}:** {escape(value)}" for label, value in fields.items() if value)
