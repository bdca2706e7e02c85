"""Has the model put a lesson in better words. The lesson is filed first, so a model that fails costs nothing."""

from hardwon.core.lesson import Lesson
from hardwon.lessonfile.drafts import sanitize_lesson
from hardwon.recovery.sentences import read_advice
from hardwon.store.questions import Question
from hardwon.store.workspace import Workspace
from hardwon.text.category import infer_category
from hardwon.text.stance import favoured_terms, stance
from hardwon.text.words import is_common, terms


def request(workspace: Workspace, run: str, lesson: Lesson, story: str = "") -> None:
    """Queue the question that asks for better words. A correction's `story` has the turn before it too."""
    if lesson.origin == "recovery":
        record = f"What went wrong: {lesson.mistake}\nWhat worked: {lesson.rule}"
        question = Question("word a recovery", record, lesson=lesson.id)
    else:
        question = Question("word a correction", story or lesson.rule, lesson=lesson.id)
    workspace.questions.put(run, "", question)


def apply(workspace: Workspace, id: str, rule: str) -> None:
    """Give an unreviewed lesson the model's words, unless they lose its point. The old ones stay in its history."""
    lesson = workspace.lessons.get(id)
    if lesson and not lesson.reviewed and rule.strip() and _keeps_the_point(lesson, rule):
        reworded = lesson._replace(rule=rule, category=infer_category(rule), implied=None)
        workspace.lessons.save(sanitize_lesson(reworded), "worded by the model")


def _keeps_the_point(lesson: Lesson, rule: str) -> bool:
    """Whether the new rule shares a telling term with the old. For a recovery it must favour the code first advised."""
    if lesson.origin == "recovery":
        code = read_advice(lesson.rule).text.split("`")[1::2]
        wanted = terms(code[0] if code else "")
        kept = favoured_terms(stance(rule))
    else:
        wanted = terms(lesson.rule)
        kept = set(terms(rule))
    telling = {term for term in wanted if not is_common(term)} or set(wanted)
    return not telling or not telling.isdisjoint(kept)
