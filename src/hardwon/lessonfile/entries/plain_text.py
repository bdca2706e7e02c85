"""A lesson's rule and terms as lines to edit, in the form of a `hardwon` block."""

from typing import Any

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.lessonfile.drafts import checked_trigger
from hardwon.lessonfile.entries.syntax import CONDITIONS
from hardwon.lessonfile.entries.terms import NO_TERMS, read_term, term_lines

_HELP = """# A line is `when`, `only` or `unless` and a KIND:VALUE, or `breaks` or `allows` and an example.
# A line with only `remind` makes it a reminder. The examples are its tests, so change them with the terms.
"""
_RULE = "rule "


def to_plain_text(lesson: Lesson) -> str:
    return _HELP + "\n".join([_RULE + " ".join(lesson.rule.split()), *term_lines(lesson._replace(source="")), ""])


def from_plain_text(text: str, before: Lesson) -> Lesson:
    """Give the lesson with this rule and these terms. Raises InvalidInputError for a line that cannot be read."""
    fields: dict[str, Any] = {}
    rule = ""
    for number, line in enumerate(text.splitlines(), 1):
        try:
            if line.startswith(_RULE):
                rule = line.removeprefix(_RULE).strip()
            else:
                read_term(line, fields)
        except InvalidInputError as error:
            raise InvalidInputError(f"Line {number}: {error}") from error
    if not rule or (before.when and "when" not in fields):
        raise InvalidInputError(
            "It needs a `rule` line and a `when` line." if before.when else "It needs a `rule` line."
        )
    fields = {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
    fields |= {name: tuple(checked_trigger(str(each)) for each in fields.get(name, ())) for name in CONDITIONS}
    rule = before.rule if rule.split() == before.rule.split() else rule
    return before._replace(**{**NO_TERMS, **fields, "rule": rule, "source": before.source, "implied": before.implied})
