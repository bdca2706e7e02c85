"""Has the model put a lesson in better words. The lesson is filed first, so a model that fails costs nothing."""

from hardwon.core.lesson import Lesson
from hardwon.lessonfile.drafts import sanitize_lesson
from hardwon.store.questions import Question
from hardwon.store.workspace import Workspace
from hardwon.text.category import infer_category
from hardwon.text.stance import favoured_terms, stance
from hardwon.text.words import is_common, terms


def request(workspace: Workspace, run: str, lesson: Lesson) -> None:
    """Queue the question that asks for better words."""
    if lesson.origin == "recovery":
        record = f"What went wrong: {lesson.mistake}\nWhat worked: {lesson.rule}"
        question = Question("word a recovery", record, lesson=lesson.id)
    else:
        question = Question("word a correction", lesson.rule, lesson=lesson.id)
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
