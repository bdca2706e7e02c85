"""Makes a lesson of what the model wrote, and refuses it for whatever `remember` would."""

import json
from collections.abc import Mapping

from hardwon.adoption.answers import Terms
from hardwon.adoption.documents import Document
from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson, Trigger
from hardwon.curate.refusals import checked_triggers, require_working
from hardwon.lessonfile.drafts import default_topic, sanitize_lesson
from hardwon.matching.triggers import for_events
from hardwon.text.category import infer_category

_ON_A_FILE = ("path", "creates", "adds", "removes")


def draft(rule: str, topic: str, terms: Terms, document: Document) -> Lesson:
    """Raises InvalidInputError with all that is wrong, for the model to put right."""
    lesson = Lesson(rule, category=infer_category(rule), topic=topic, origin="import")
    if terms.sort == "left":
        return sanitize_lesson(lesson)
    when, only, unless = checked_triggers(terms.when, terms.only, terms.unless)
    lesson = lesson._replace(when=when, only=only, unless=unless, remind=terms.sort == "reminder")
    if not when:
        raise InvalidInputError(f"A {terms.sort} needs a `when`.")
    if terms.sort == "check":
        if not (terms.breaks and terms.allows and for_events(when, "action", "stop")):
            raise InvalidInputError("A check fires on a call or at the stop, and has both `breaks` and `allows`.")
        lesson = lesson._replace(breaks=_as_texts(terms.breaks), allows=_as_texts(terms.allows))
    scoped = _within(document.scope, lesson)
    try:
        require_working(sanitize_lesson(scoped))
    except InvalidInputError as error:
        note = "" if scoped == lesson else f" Its file's scope was added to its terms: {', '.join(document.scope)}."
        raise InvalidInputError(f"{error}{note}") from error
    lesson = sanitize_lesson(scoped)
    return lesson._replace(topic=lesson.topic or default_topic(lesson))


def require_linter(terms: Terms, configurations: Mapping[str, str]) -> None:
    """A rule is left to a linter only on the word of that linter's own configuration."""
    if terms.sort != "left" or not (linter := terms.linter):
        return
    if not linter.setting.strip() or linter.setting.strip() not in configurations.get(linter.file, ""):
        raise InvalidInputError(
            f"The project has no linter configuration {linter.file[:80]!r} with the text {linter.setting[:80]!r}. "
            "Quote it exactly, or do not leave the rule to a linter."
        )


def _as_texts(examples: list[str | dict[str, object]]) -> tuple[str, ...]:
    return tuple(each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in examples)


def _within(scope: tuple[str, ...], lesson: Lesson) -> Lesson:
    """Keep a rule about files to those that its instruction file covers."""
    if not scope or any(each.kind not in _ON_A_FILE for each in lesson.when):
        return lesson
    globs = [each.value for each in (*lesson.when, *lesson.only) if each.kind in ("path", "creates")]
    folders = tuple(folder for each in scope if (folder := each.lstrip("/").partition("*")[0].rpartition("/")[0]))
    # A scope such as `*.test.ts` says when a host loads the file. Its rule may well be about `*.test.js`.
    if globs and (not folders or all(each.lstrip("/!").startswith(folders) for each in globs)):
        return lesson
    if all(each.kind != "path" for each in lesson.only):
        return lesson._replace(only=(*lesson.only, *(Trigger("path", each) for each in scope)))
    # Values of one kind under `only` are alternatives, so a second bound on the path has to be an exception.
    elsewhere = [Trigger("path", "**"), *(Trigger("path", f"!{each}") for each in scope)]
    return lesson._replace(unless=(*elsewhere, *lesson.unless))
