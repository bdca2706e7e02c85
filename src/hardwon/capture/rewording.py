"""Has the model put a lesson in better words. The lesson is filed first, so a model that fails costs nothing."""

from hardwon.core.lesson import Lesson
from hardwon.lessonfile.drafts import sanitize_lesson
from hardwon.store.questions import Question, fenced
from hardwon.store.workspace import Workspace
from hardwon.text.category import infer_category
from hardwon.text.stance import favoured_terms, stance
from hardwon.text.words import is_common, terms

_RECOVERY = """An AI agent went wrong, and then recovered.

{record}

Write one sentence that would save the next agent the trouble: when it applies, and what to do. Keep the commands
and names that matter, in backticks. Add nothing that the record does not show.
Reply with JSON only: {{"rule": "..."}}"""
_CORRECTION = """A person said this to their AI agent.

{record}

If it should hold in later sessions, write it as one rule that stands alone. If it is about that moment only, give
an empty rule.
Reply with JSON only: {{"rule": "..."}}"""


def request(workspace: Workspace, run: str, lesson: Lesson) -> None:
    if lesson.origin == "recovery":
        record = fenced(f"What went wrong: {lesson.mistake}\nWhat worked: {lesson.rule}")
        question = Question("word a recovery", _RECOVERY.format(record=record), lesson.id)
    else:
        question = Question("word a correction", _CORRECTION.format(record=fenced(lesson.rule)), lesson.id)
    workspace.questions.put(run, "", question)


def apply(workspace: Workspace, id: str, rule: str) -> None:
    """The old wording stays in the lesson's history. One that loses the point, or reverses it, is not used."""
    lesson = workspace.lessons.get(id)
    if not lesson or lesson.reviewed or not rule.strip():
        return
    point = lesson.rule.rpartition("it: ")[2].partition("`: ")[2] or lesson.rule.rpartition("it: ")[2]
    wanted = terms(" ".join(point.split("`")[1:2]) if lesson.origin == "recovery" else lesson.rule)
    telling = {term for term in wanted if not is_common(term)} or set(wanted)
    favoured = favoured_terms(stance(rule))
    if telling and telling.isdisjoint(favoured if lesson.origin == "recovery" else terms(rule)):
        return
    workspace.lessons.save(
        sanitize_lesson(lesson._replace(rule=rule, category=infer_category(rule))), "worded by the model"
    )
