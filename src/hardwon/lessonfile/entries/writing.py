"""A lesson as the lines of an entry. Each field is a paragraph, which no formatter joins to the next."""

import re
import textwrap

from hardwon.core.lesson import Lesson, Trigger
from hardwon.lessonfile.entries.conditions import read_triggers
from hardwon.lessonfile.entries.fields import Field, fields_of
from hardwon.lessonfile.entries.prose import JOINED_LABEL, encoded, is_plain
from hardwon.lessonfile.entries.syntax import (
    CONDITIONS,
    CONFLICT_MARKER,
    INDENT,
    SHORT_LABELS,
    TEXT_LABELS,
    Entry,
    escape,
    field,
    outside_code,
    unmarked,
)
from hardwon.lessonfile.entries.terms import implied_lines, term_lines
from hardwon.text.words import code_span

_CHECK_LABEL = "**Check:**"
_MOST_IN_COMMON = 3  # merging by lines, git interleaves two new entries that have more lines running in common
_WORDING = {"mistake": "Mistake", "cause": "Root cause", "rule": "Rule"}
# Even in a code block, `markdownlint --fix` turns tabs into spaces, and drops a `$` that opens every line.
_HANDS_OFF = "<!-- markdownlint-disable-file MD010 MD014 -->"


def render(lesson: Lesson) -> list[str]:
    """Return the lines of a lesson's entry.

    The id is on the first and the last line, or a merge that keeps both sides would fuse entries that share either.
    """
    wording = [_wording(lesson, name) for name in _WORDING]
    return _joined(lesson, _heading(lesson), [*wording, *_terms(lesson)])


def restated(entry: Entry, before: Lesson, lesson: Lesson, *, keep_terms: bool) -> list[str]:
    """Return the entry of `before` as the lesson now is. Notes stay, and so does what did not change."""
    fields = fields_of(entry)
    wording = []
    for name in _WORDING:
        found = [each for each in fields if TEXT_LABELS.get(each.label) == name]
        if getattr(before, name) != getattr(lesson, name) or not found:
            wording.append(_wording(lesson, name))
        else:  # literal lines would mean something else as Markdown
            wording += [_source(each) if entry.is_markdown else _labelled(name, each.text) for each in found]
    # Below a field, text with no label would be read as more of it.
    remarks = [_source(each).replace(_HANDS_OFF, "").strip("\n") for each in fields if not each.label]
    notes = [_source(each) for each in fields if _is_note(each, fields)]
    keeps_heading = before.topic == lesson.topic and (entry.is_markdown or is_plain(lesson.topic))
    heading = f"{unmarked(entry.lines[0])} <!-- {lesson.id} -->" if keeps_heading else _heading(lesson)
    terms = _terms_as_written(fields) if keep_terms else _terms(lesson)
    return _joined(lesson, heading, [*remarks, *wording, *notes, *terms])


def _source(found: Field) -> str:
    return "\n".join(found.lines).strip("\n")


def _is_note(found: Field, fields: list[Field]) -> bool:
    """Whether it has a label of its author's own, such as Why."""
    if found.label == "check":
        return bool(found.text) or not any(each.block for each in fields)
    return found.label not in ("", *TEXT_LABELS, *CONDITIONS, *SHORT_LABELS)


def _terms_as_written(fields: list[Field]) -> list[str]:
    parts = []
    for found in fields:
        if found.block:
            opening, *rest = found.lines
            parts += [_CHECK_LABEL, "\n".join([opening.lstrip(" \t-*+"), textwrap.dedent("\n".join(rest))])]
        elif found.label in CONDITIONS:
            parts.append(_source(found))
    return parts


def _joined(lesson: Lesson, heading: str, parts: list[str]) -> list[str]:
    texts = (lesson.mistake, lesson.cause, lesson.rule)
    hands_off = _HANDS_OFF if any("\t" in text or re.match(r"\$\s", text) for text in texts) else ""
    return "\n\n".join(filter(None, [heading, hands_off, *parts, *_standing(lesson)])).split("\n")


def _heading(lesson: Lesson) -> str:
    return f"## [{lesson.date}] — {encoded(lesson.topic)}".rstrip(" —") + f" <!-- {lesson.id} -->"


def _wording(lesson: Lesson, name: str) -> str:
    return _labelled(name, getattr(lesson, name))


def _labelled(name: str, text: str) -> str:
    """Write wording beside its label or, if a formatter could change it there, as a code block below it."""
    if not text:
        return ""
    if is_plain(text):
        return f"**{_WORDING[name]}:** {escape(text)}"
    # Every release undoes these two entities here too. They keep the text from forging an id or a conflict marker.
    text = outside_code(text, lambda prose: re.sub(r"&(?=lt;|amp;)", "&amp;", prose).replace("<!--", "&lt;!--"))
    lines = text.split("\n")
    # mdformat trades one indent for a fence, and a line that looks like a field or a marker must still be indented.
    indent = INDENT * 2 if any(field(line)[0] or CONFLICT_MARKER.match(line) for line in lines) else INDENT
    return f"**{_WORDING[name]}:**\n\n" + "\n".join(line and indent + line for line in lines)


def needs_block(lesson: Lesson) -> bool:
    """Whether a When and an Unless line could not give back all of the lesson's terms."""
    return not (lesson.is_first_form and _fit_on_a_line(lesson.when) and _fit_on_a_line(lesson.unless))


def _terms(lesson: Lesson) -> list[str]:
    """Return what says when the lesson fires: all of it in a block, unless every release can read all of it."""
    implied = implied_lines(lesson)
    lists = {label: each for label, each in (("When", lesson.when), ("Unless", lesson.unless)) if each}
    if needs_block(lesson):
        return _block(lesson, term_lines(lesson) + implied)
    return [f"**{label}:** {_listed(triggers)}" for label, triggers in lists.items()] + _block(lesson, implied)


def _listed(triggers: tuple[Trigger, ...]) -> str:
    return ", ".join(f"{trigger.kind} {code_span(trigger.value)}" for trigger in triggers)


def _fit_on_a_line(triggers: tuple[Trigger, ...]) -> bool:
    if not any("`" in trigger.value or ":" in trigger.value for trigger in triggers):
        return True
    line = _listed(triggers)
    return "````" not in line and not re.search(JOINED_LABEL, line) and read_triggers(line) == (list(triggers), True)


def _block(lesson: Lesson, terms: list[str]) -> list[str]:
    """Fence the terms, with the lesson's id wherever another entry could have too many of the same lines."""
    lines = [f"```hardwon {lesson.id}"]
    for start in range(0, len(terms), _MOST_IN_COMMON):
        group = terms[start : start + _MOST_IN_COMMON]
        lines += group
        if len(group) + 2 > _MOST_IN_COMMON:  # the closing fence and a blank line could follow
            lines.append(f"id {lesson.id}")
    return [_CHECK_LABEL, "\n".join([*lines, "```"])] if terms else []


def _standing(lesson: Lesson) -> list[str]:
    """Return the fields that end an entry. The last line collides with another branch's new entry if it changes."""
    fields = {
        "Skill": lesson.skill,
        "Status": "" if lesson.status == "active" else lesson.status,
        "Tier": "" if lesson.tier == "advice" else lesson.tier,
        "Replaces": lesson.replaces,
    }
    tags = f" · **Tags:** {encoded(', '.join(lesson.tags))}" if lesson.tags else ""
    last = f"**Category:** {lesson.category}{tags} <!-- /{lesson.id} -->"
    return [*(f"**{label}:** {encoded(value)} <!-- {lesson.id} -->" for label, value in fields.items() if value), last]
