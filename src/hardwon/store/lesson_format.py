"""A lesson's stored form, and the forms in which two lessons are compared."""

import json
from functools import lru_cache

from hardwon.core.lesson import Lesson
from hardwon.text.words import plain_case


def as_in_file(lesson: Lesson) -> dict[str, object]:
    """Return the lesson's content, less what two readers of one entry may fill in differently."""
    return lesson.content() | {"origin": "", "date": "", "implied": None}


def to_json(lesson: Lesson) -> str:
    return json.dumps(with_implied(lesson).content(), ensure_ascii=False)


def from_json(content: str) -> Lesson:
    return with_implied(_parsed(content))


@lru_cache(maxsize=256)
def _parsed(content: str) -> Lesson:
    """The same few checks are tried at each call of a tool."""
    return Lesson.from_content(json.loads(content))


def with_implied(lesson: Lesson) -> Lesson:
    """Fill in `implied`, which an earlier release did not store."""
    if lesson.implied is not None:
        return lesson
    if not any(trigger.kind in ("path", "command") for trigger in lesson.when):
        return lesson._replace(implied=())
    from hardwon.matching.implied import implied_by

    return lesson._replace(implied=implied_by(lesson.rule, lesson.when))


def plain_wording(rule: str) -> str:
    """Return a rule without case, extra spacing or its full stop. Symbols stay: `x < 1` is not `x > 1`."""
    return plain_case(" ".join(rule.replace("`", "").replace("’", "'").split())).rstrip(".!。")
