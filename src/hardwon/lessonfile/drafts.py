"""Every lesson passes through here on its way to a store, whoever wrote it."""

import json
import time

from hardwon.core.errors import InvalidInputError
from hardwon.core.json_limits import require_shallow
from hardwon.core.lesson import GLOB_KINDS, MAX_LESSON_LENGTH, MOMENTS, TEXT_KINDS, Lesson, Trigger, is_control
from hardwon.matching.implied import implied_by
from hardwon.matching.triggers import kind_of, values_of
from hardwon.sanitize.secrets import redact
from hardwon.sanitize.storable import without_secrets
from hardwon.text.words import clip

_NAME_LENGTH = 120
_MAX_LIST_LENGTH = 50
_MAX_EXAMPLES = 25
_MAX_EXAMPLE_LENGTH = 4_000
_MOST_PASSES = 8


def sanitize_lesson(draft: Lesson) -> Lesson:
    """Remove secrets and control characters, and put the lesson in the form that the file gives back unchanged."""
    _check_length(draft)
    if max(map(len, (draft.tags, draft.when, draft.only, draft.unless))) > _MAX_LIST_LENGTH:
        raise InvalidInputError(f"A lesson can have at most {_MAX_LIST_LENGTH} tags, triggers and exceptions each.")
    if max(len(set(draft.breaks)), len(set(draft.allows))) > _MAX_EXAMPLES:
        raise InvalidInputError(
            f"A lesson can have at most {_MAX_EXAMPLES} examples that break it, and as many allowed."
        )
    rule = _text(draft.rule)
    if not rule:
        raise InvalidInputError("A lesson needs a rule: what should the agent do, or never do?")
    tags = (_name(tag) for given in draft.tags for tag in given.split(","))
    cleaned = draft._replace(
        rule=rule,
        mistake=_text(draft.mistake),
        cause=_text(draft.cause),
        topic=_name(draft.topic, never_first="—–:- ", never_last="— "),
        skill=_name(draft.skill, never_first="`/ ", never_last="`/ "),
        tags=tuple(dict.fromkeys(tag for tag in tags if tag)),
        when=_triggers(draft.when),
        only=_triggers(draft.only),
        unless=_triggers(draft.unless),
        breaks=_examples(draft.breaks),
        allows=_examples(draft.allows),
        source=clip(" ".join(_text(draft.source).split()), _MAX_EXAMPLE_LENGTH),
        date=draft.date or time.strftime("%Y-%m-%d"),
    )
    _check_length(cleaned)  # redaction can lengthen it, and the file's entry would then be refused
    if cleaned.implied is None:
        cleaned = cleaned._replace(implied=implied_by(cleaned.rule, cleaned.when))
    return cleaned


def checked_trigger(text: str) -> Trigger:
    """Parse a trigger, and refuse one that could never fire."""
    trigger = Trigger.parse(text)
    if (redacted := redact(trigger.value)) != trigger.value:
        raise InvalidInputError(
            f"'{trigger.kind}:{clip(redacted, 80)}' seems to hold a secret. Secrets are never stored, and without it "
            "the trigger would not fire. Leave that part out, or match its shape with a /regex/."
        )
    if "\n" in trigger.value:
        raise InvalidInputError(f"{text[:80]!r} has a line break. To match several lines, write a /regex/ with \\n.")
    if trigger.kind in (*TEXT_KINDS, *GLOB_KINDS) and any(map(is_control, trigger.value.replace("\t", ""))):
        raise InvalidInputError(
            f"{text[:80]!r} has a control character. In JSON and Python, double each backslash. "
            "Escapes such as \\b and \\r work only in a /regex/."
        )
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
    if any(len(example) > _MAX_EXAMPLE_LENGTH for example in (*lesson.breaks, *lesson.allows)):
        raise InvalidInputError(
            f"An example can have at most {_MAX_EXAMPLE_LENGTH:,} characters. Keep only the lines that matter."
        )


def _text(text: str) -> str:
    if not text.isprintable():
        lines = text.encode(errors="replace").decode().splitlines()
        text = "\n".join("".join(c for c in line if c == "\t" or not is_control(c)).rstrip() for line in lines)
    return redact(text).strip() if text else ""


def _name(text: str, never_first: str = "", never_last: str = "") -> str:
    """Clean a topic, tag or skill's name.

    Joining lines, a cut or a trim can make a secret of what was none, so this goes on until nothing changes.
    """
    for _ in range(_MOST_PASSES):
        given = text[:MAX_LESSON_LENGTH]
        text = clip(" ".join(_text(given).replace("·", " ").replace("**", "").split()), _NAME_LENGTH)
        text = text.lstrip(never_first).rstrip(never_last)
        if text == given:
            break
    return text


def _triggers(triggers: tuple[Trigger, ...]) -> tuple[Trigger, ...]:
    cleaned = map(_trigger, triggers)
    return tuple(dict.fromkeys(trigger for trigger in cleaned if trigger.value or trigger.kind in MOMENTS))


def _trigger(trigger: Trigger) -> Trigger:
    """Clean a trigger, keeping the spaces that `Trigger.tidied` keeps."""
    kind, value = trigger.tidied()
    if not value.isprintable():
        value = " ".join(value.encode(errors="replace").decode().splitlines())
        value = "".join(letter for letter in value if letter == "\t" or not is_control(letter))
    value = Trigger(kind, value).tidied().value
    return Trigger(kind, redact(value)).tidied()


def _examples(examples: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_example, examples))))


def _example(text: str) -> str:
    """Clean an example. One in JSON stays valid, and stays as it was given unless something must go."""
    try:
        given = json.loads(text, strict=False) if text.lstrip().startswith("{") else None
        require_shallow(given)
    except (ValueError, RecursionError):
        given = None
    if given is None:
        return _text(text)
    cleaned = without_secrets(given)
    if cleaned == given and _text(text) == text.strip():
        return text.strip()
    readable = json.dumps(cleaned, ensure_ascii=False)
    return readable if readable.isprintable() else json.dumps(cleaned)
