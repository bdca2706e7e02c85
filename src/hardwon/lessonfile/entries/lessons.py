"""From an entry to a lesson that is safe to use, and from a changed lesson back to its entry."""

import re
from typing import Any

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.lessonfile.drafts import checked_trigger, sanitize_lesson
from hardwon.lessonfile.entries import reading, writing
from hardwon.lessonfile.entries.conditions import read_triggers
from hardwon.lessonfile.entries.fences import blocks_in, fence_end
from hardwon.lessonfile.entries.fields import Field, fields_of
from hardwon.lessonfile.entries.reading import Problem
from hardwon.lessonfile.entries.syntax import Entry, field
from hardwon.lessonfile.entries.terms import NO_TERMS, implied_lines, is_term, term_lines
from hardwon.text.category import infer_category

_LEFT_OFF = "Until that is put right, the lesson has no trigger."
_STRAY = "This line is ignored, because the check in the entry's block fails with it. Delete it, or change the block."
_NO_HEADING = "This line belongs to no lesson. Each is a heading with one **Rule:** and then its triggers."
_NO_ENTRY = "This block belongs to no lesson. Put it below a **Rule:** line, with no heading between them."


def to_lesson(entry: Entry) -> tuple[Lesson | None, list[Problem]]:
    """Return the entry's lesson, if it has one, and what is wrong with the entry.

    Half of a check is a wider trigger, and so are both sides of a merge. Either gives a lesson with no terms at all.
    """
    fields = fields_of(entry)
    given = reading.read(entry, fields)
    if damage := reading.merge_damage(entry):
        return to_draft(given, entry.id), _left_off([damage])
    fence = reading.open_fence(entry, fields)
    if fence and fence.line == entry.start + len(entry.lines):
        return None, [fence]  # its status is out of sight too
    lesson, problems = _with_terms(entry, fields, given)
    return lesson, sorted([*problems, *reading.remarks(entry, fields), *([fence] if fence else [])])


def _with_terms(entry: Entry, fields: list[Field], given: dict[str, Any]) -> tuple[Lesson | None, list[Problem]]:
    terms = reading.read_terms(entry, fields)
    second_rules = reading.second_rules(entry, fields)
    if not terms.line:
        # Prose on a When line is somebody's note, unless there are triggers too.
        problems = [each for each in terms.problems if terms.fields or reading.NO_TRIGGER not in each.message]
        lesson = to_draft(given | terms.fields, entry.id)
        if lesson and writing.needs_block(lesson):
            lesson, refusals = _without_unusable_triggers(lesson)
            problems += [Problem(entry.start + 1, f"{refusal} That trigger is ignored.") for refusal in refusals]
        return lesson, sorted(problems + second_rules)
    lesson = to_draft(given, entry.id)
    if not lesson:
        return None, []
    # With no id to tell, a second rule may be another check that a merge has fused with this one.
    if problems := terms.problems + ([] if entry.id else second_rules):
        return lesson, _left_off(sorted(problems))
    try:
        return _checked(lesson, terms), second_rules
    except InvalidInputError as error:
        return _by_block_alone(entry, fields, lesson) or (lesson, _left_off([Problem(terms.line, str(error))]))


def _without_unusable_triggers(lesson: Lesson) -> tuple[Lesson, list[str]]:
    """Drop the triggers that a block would refuse, and say why. Written back in one, they would cost all the others."""
    refusals = {}
    for trigger in (*lesson.when, *lesson.unless):
        try:
            _checked(lesson, reading.Terms({"when": (trigger,)}, [], 0))
        except InvalidInputError as error:
            refusals[trigger] = str(error)
    when, unless = (tuple(each for each in given if each not in refusals) for given in (lesson.when, lesson.unless))
    return lesson._replace(when=when, unless=unless), list(refusals.values())


def _left_off(problems: list[Problem]) -> list[Problem]:
    return [Problem(each.line, f"{each.message} {_LEFT_OFF}", True) for each in problems]


def _by_block_alone(entry: Entry, fields: list[Field], lesson: Lesson) -> tuple[Lesson, list[Problem]] | None:
    """Read a check without its When and Unless lines, which an earlier release adds since it cannot see the block."""
    strays = [each for each in fields if each.label in ("when", "unless")]
    terms = reading.read_terms(entry, [each for each in fields if each not in strays])
    if not strays or "when" not in terms.fields:
        return None
    try:
        return _checked(lesson, terms), [Problem(entry.start + 1 + each.start, _STRAY) for each in strays]
    except InvalidInputError:
        return None


def left_out(lines: list[str], entries: list[Entry], is_ours: bool) -> list[Problem]:
    """Find the checks that no lesson has and, in our own file, the rules and triggers. Examples do not count."""
    rest = [line.rstrip() for line in lines]
    for entry in entries:
        rest[entry.start : entry.start + len(entry.lines)] = [""] * len(entry.lines)
    uncommented = re.sub(r"(?ms)^<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), "\n".join(rest))
    rest = ["", *uncommented.split("\n")]
    problems = [Problem(block.start, _NO_ENTRY, True) for block in blocks_in(rest)]
    number = 1
    while is_ours and number < len(rest):
        label, text = field(rest[number]) if "**" in rest[number] else ("", "")
        if label in ("rule", "rules") or (label == "when" and read_triggers(text)[0]):
            problems.append(Problem(number, _NO_HEADING))
        number = fence_end(rest, number, len(rest)) or number + 1
    return sorted(problems)


def to_draft(fields: dict[str, Any], id: str) -> Lesson | None:
    """Make a sanitized lesson of an entry's fields, or None if they do not make one."""
    try:
        draft = sanitize_lesson(Lesson("", id, origin="import")._replace(**fields))
    except InvalidInputError:
        return None  # no rule, or too long: it stays in the file as prose, and `doctor` points at it
    return draft if "category" in fields else draft._replace(category=infer_category(draft.rule))


def rewritten(entry: Entry, lesson: Lesson, path: str) -> list[str]:
    """Return the lines that take the entry's place.

    Raises InvalidInputError if that would erase an unread check, or settle a merge that a person has not.
    """
    before, problems = to_lesson(entry)
    if before and entry.id == lesson.id and writing.render(before) == writing.render(lesson):
        return entry.lines
    damage = reading.merge_damage(entry)
    if damage and not any(start <= damage.line - entry.start - 1 < end for start, end, _ in blocks_in(entry.lines)):
        raise InvalidInputError(f"Finish the merge at line {damage.line} of {path} first. {damage.message}")
    if not before and problems:
        raise InvalidInputError(f"Correct line {problems[0].line} of {path} first. {problems[0].message}")
    if not before:
        return writing.render(lesson)
    terms = reading.read_terms(entry)
    same_terms = term_lines(before) == term_lines(lesson)
    if terms.line and any(problem.loses_check for problem in problems):
        # The store may have what the block says, from a newer teammate's sync.
        if not same_terms and _block_lines(entry) != term_lines(lesson) + implied_lines(lesson):
            line, message, _ = problems[0]
            raise InvalidInputError(f"Correct or delete the check at line {line} of {path} first. {message}")
        keep_terms = True
    else:
        same_implied = terms.fields.get("implied") == (lesson.implied if implied_lines(lesson) else None)
        keep_terms = same_terms and same_implied and bool(terms.line or terms.problems)
    return writing.restated(entry, before, lesson, keep_terms=keep_terms)


def _block_lines(entry: Entry) -> list[str]:
    inside = (entry.lines[block.start + 1 : block.end - 1] for block in blocks_in(entry.lines))
    return [line.strip() for lines in inside for line in lines if is_term(line)]


def _checked(draft: Lesson, terms: reading.Terms) -> Lesson:
    """Give a lesson these terms. Raises InvalidInputError if they cannot work, or get an example wrong."""
    from hardwon.matching import examples, validation  # few entries need them

    draft = draft._replace(**{**NO_TERMS, **terms.fields})
    for trigger in (*draft.when, *draft.only, *draft.unless):
        checked_trigger(str(trigger))
    lesson = sanitize_lesson(draft)
    if problem := validation.problem(lesson):
        raise InvalidInputError(problem)
    if failures := examples.failures(lesson):
        raise InvalidInputError(failures[0])
    return lesson
