"""The lines of a `hardwon` block. Each has one term of a lesson, such as `only path:*.ts`."""

import json
import re
from typing import Any

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import HOLDS_READS, HOLDS_USE, SPARES, TEXT_KINDS, Lesson, Trigger
from hardwon.lessonfile.entries.syntax import CONDITIONS
from hardwon.matching.implied import implied_by

_EXAMPLES = ("breaks", "allows")
_SWITCHES = {"remind": "remind", "self-review": "self_review"}
_KEYS = (*CONDITIONS, *_EXAMPLES, *_SWITCHES, "implied", "source")
_NOTHING = "none"
_TERM = re.compile(r"(?:[-*+]\s+)?([A-Za-z][A-Za-z_-]*)(?:\s*:\s*|\s+|$)(.*)", re.DOTALL)
_CURLY_QUOTED = re.compile(rf"(?!(?:{'|'.join(TEXT_KINDS)}):)(\w+:) ?[“‘]([^“”‘’]+)[”’]")
_ID = re.compile(r"id [0-9a-f]{8}")

NO_TERMS: dict[str, Any] = {
    name: Lesson._field_defaults[name] for name in (*CONDITIONS, *_EXAMPLES, *_SWITCHES.values(), "implied", "source")
}
"""The fields that a block can give, as they are in a lesson that has none."""


def term_lines(lesson: Lesson) -> list[str]:
    """Return a line for each of the lesson's triggers, examples and switches.

    No colon follows the key: an earlier release would take `when:` for a field, and miss what narrows it.
    """
    lines = [f"{key} {_quoted(str(value))}" for key in (*CONDITIONS, *_EXAMPLES) for value in getattr(lesson, key)]
    lines += [key for key, name in _SWITCHES.items() if getattr(lesson, name)]
    return [*lines, f"source {_quoted(lesson.source)}"] if lesson.source else lines


def implied_lines(lesson: Lesson) -> list[str]:
    """Return lines for the lesson's `implied`, if a reader would not get the same from its rule, as after an edit."""
    if lesson.implied is None or lesson.implied == implied_by(lesson.rule, lesson.when):
        return []
    return [f"implied {_quoted(value)}" for value in lesson.implied or (_NOTHING,)]


def is_term(line: str) -> bool:
    """Whether a line of a block says anything: it is not blank, a comment or an id."""
    line = line.strip()
    return bool(line) and not line.startswith("#") and not _ID.fullmatch(line)


def read_term(line: str, fields: dict[str, Any]) -> None:
    """Add what a line says to a lesson's fields. Raises InvalidInputError if it cannot be understood."""
    line = line.replace("\xa0", " ").strip()
    if not is_term(line):
        return
    found = _TERM.fullmatch(line)
    key = found[1].lower().replace("_", "-") if found else ""
    if not found or key not in _KEYS:
        raise InvalidInputError(f"Each line of a check starts with one of: {', '.join(_KEYS)}.")
    value = _unquoted(found[2])
    if key in _SWITCHES:
        if value.lower() not in ("", "true", "yes"):
            raise InvalidInputError(f"Write `{key}` alone, or leave the line out.")
        fields[_SWITCHES[key]] = True
        return
    if not value:
        raise InvalidInputError(f"`{key}` needs a value on the same line.")
    if key == "source":
        fields[key] = value
        return
    values = fields.setdefault(key, [])
    if key in CONDITIONS:
        values.append(Trigger.parse(value))
    elif key in _EXAMPLES or value in (HOLDS_READS, HOLDS_USE) or value.startswith(SPARES):
        values.append(value)
    elif value != _NOTHING:
        raise InvalidInputError(f"`implied` is followed by {HOLDS_READS}, {HOLDS_USE}, {SPARES}NAME or {_NOTHING}.")


def _quoted(value: str) -> str:
    """Write a value as it is or, if an editor or a comment around the entry could change it, as a JSON string."""
    is_bare = value.isprintable() and value == value.strip() and not value.startswith(('"', ":"))
    if is_bare and "-->" not in value and not _CURLY_QUOTED.fullmatch(value):
        return value
    quoted = json.dumps(value, ensure_ascii=False).replace("-->", r"--\u003e")
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in quoted)


def _unquoted(text: str) -> str:
    if curly := _CURLY_QUOTED.fullmatch(text):
        return f'{curly[1]}"{curly[2]}"'  # as it was typed, before an editor made the quotes curly
    if not text.startswith('"'):
        return text
    try:
        return str(json.loads(text))
    except ValueError as error:
        raise InvalidInputError(
            'A value that starts with " must be one JSON string, with each backslash doubled.'
        ) from error
