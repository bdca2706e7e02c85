"""Every lesson passes through here on its way to a store, whoever wrote it."""

import time

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import MAX_LESSON_LENGTH, Lesson, Trigger
from hardwon.matching.triggers import kind_of, values_of
from hardwon.sanitize.secrets import redact
from hardwon.text.words import clip

_NAME_LENGTH = 120
_MAX_LIST_LENGTH = 50
_MOST_PASSES = 8


def sanitize_lesson(draft: Lesson) -> Lesson:
    """Remove secrets and control characters, and put the lesson in the form that the file gives back unchanged."""
    _check_length(draft)
    if max(len(draft.tags), len(draft.when), len(draft.unless)) > _MAX_LIST_LENGTH:
        raise InvalidInputError(f"A lesson can have at most {_MAX_LIST_LENGTH} tags, triggers and exceptions each.")
    rule = _text(draft.rule)
    if not rule:
        raise InvalidInputError("A lesson needs a rule: what should the agent do, or never do?")
    tags = (_name(tag) for given in draft.tags for tag in given.split(","))
    cleaned = draft._replace(
        rule=rule,
        mistake=_text(draft.mistake),
        cause=_text(draft.cause),
        topic=_name(draft.topic).lstrip("—–:- ").rstrip("— "),
        skill=_name(draft.skill).strip("`/ "),
        tags=tuple(dict.fromkeys(tag for tag in tags if tag)),
        when=_triggers(draft.when),
        unless=_triggers(draft.unless),
        date=draft.date or time.strftime("%Y-%m-%d"),
    )
    _check_length(cleaned)  # redaction can lengthen it, and the file's entry would then be refused
    return cleaned


def checked_trigger(text: str) -> Trigger:
    """Parse a trigger, and refuse one that could never fire."""
    trigger = Trigger.parse(text)
    if problem := kind_of(trigger).problem(trigger.value):
        raise InvalidInputError(f"{text[:80]!r} {problem}")
    return trigger


def default_topic(lesson: Lesson) -> str:
    """Choose a topic to scan the file by, for a lesson that was given none."""
    programs = [value.split()[0] for value in values_of(lesson.when, "command", "tool")]
    return next((name for name in (lesson.skill, *lesson.tags, *programs) if name), "General")


def _check_length(lesson: Lesson) -> None:
    if len(lesson.rule) + len(lesson.mistake) + len(lesson.cause) > MAX_LESSON_LENGTH:
        raise InvalidInputError(f"A lesson can have at most {MAX_LESSON_LENGTH:,} characters. Keep it to the point.")


def _text(text: str) -> str:
    if not text.isprintable():
        lines = text.encode(errors="replace").decode().splitlines()
        text = "\n".join("".join(c for c in line if c == "\t" or not _is_control(c)).rstrip() for line in lines)
    return redact(text).strip() if text else ""


def _is_control(letter: str) -> bool:
    return letter < " " or "\x7f" <= letter <= "\x9f" or letter == "\ufeff"


def _name(text: str) -> str:
    """Clean a topic, tag or skill's name.

    Joining lines, or a cut, can make a secret of what was none, so this goes on until nothing changes.
    """
    for _ in range(_MOST_PASSES):
        given = text[:MAX_LESSON_LENGTH]
        text = clip(" ".join(_text(given).replace("·", " ").replace("**", "").split()), _NAME_LENGTH)
        if text == given:
            break
    return text


def _triggers(triggers: tuple[Trigger, ...]) -> tuple[Trigger, ...]:
    cleaned = (Trigger(trigger.kind, " ".join(_text(trigger.value).split())) for trigger in triggers)
    return tuple(dict.fromkeys(trigger for trigger in cleaned if trigger.value))
