"""Changing a lesson, which is no occurrence of its mistake. Call inside a transaction, after `refresh`."""

import shlex
from typing import NamedTuple

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Category, Lesson, Trigger
from hardwon.curate import describing, filing, wrong_pauses
from hardwon.curate.refusals import require_working
from hardwon.lessonfile import contradictions
from hardwon.lessonfile.drafts import sanitize_lesson
from hardwon.sanitize.secrets import redact
from hardwon.store.workspace import Workspace
from hardwon.text.category import infer_category

_EXAMPLES = ("breaks", "allows")


class Changes(NamedTuple):
    """What to change. None leaves a field as it is. Examples are added, and an empty one drops those before it."""

    rule: str | None = None
    category: Category | None = None
    topic: str | None = None
    mistake: str | None = None
    cause: str | None = None
    tags: tuple[str, ...] | None = None
    skill: str | None = None
    when: tuple[Trigger, ...] | None = None
    only: tuple[Trigger, ...] | None = None
    unless: tuple[Trigger, ...] | None = None
    breaks: tuple[str, ...] | None = None
    allows: tuple[str, ...] | None = None
    remind: bool | None = None
    replaces: str | None = None
    user: bool | None = None

    def as_options(self) -> str:
        """Write the changes as they would be typed."""
        words = []
        for name, value in self._asdict().items():
            option = "--tag" if name == "tags" else f"--{name}"
            if isinstance(value, bool):
                words.append(option if value else f"--no-{name}")
            elif value is not None:
                for each in (value or ("",)) if isinstance(value, tuple) else (value,):
                    words += option, redact(str(each))
        return shlex.join(words)


def edit(workspace: Workspace, id: str, changes: Changes, author: filing.Author) -> Lesson:
    """Change the lesson, and return it. The result's `why` says what is different now, and what is not."""
    if changes == Changes():
        raise InvalidInputError("Say what to change, such as --rule, --when or --allows.")
    known = workspace.lessons.require_changeable(id)
    if known.is_missing:
        raise InvalidInputError(
            f"Lesson {known.id} is not in this checkout's {workspace.lessons_name}. Edit it on the branch that has it, "
            f"or first bring it here: hardwon restore {known.id}"
        )
    run = (filing.announcing_run(workspace, id, author.run) or author.run) if author.agent else ""
    if author.agent and (changes.user or changes.replaces or not filing.is_own(workspace, known, run)):
        raise InvalidInputError(
            f"Only a person can make that change to lesson {known.id}: an agent mends only what it filed in this "
            f"session. Ask them to run this in their own terminal: hardwon edit {known.id} {changes.as_options()}"
        )
    lesson = _changed(workspace, known, changes)
    require_working(lesson, known)
    if changes.user:
        filing.copy_to_user(workspace, lesson)
    if lesson.content() == known.content():
        return known._replace(why="It holds in all your projects." if changes.user else "It was already so.")
    filing.save(workspace, lesson, filing.MENDED if author.agent else "edited")
    if not author.agent:
        wrong_pauses.take_back(workspace, known, lesson)
    if lesson.rule != known.rule:
        contradictions.note(workspace, lesson)
    if author.agent and author.notify_person:
        workspace.runs.add_notice(run, f"The agent mended lesson {lesson.id}: hardwon show {lesson.id}")
    return workspace.lessons.require(lesson.id)._replace(why=describing.news(known, lesson))


def _changed(workspace: Workspace, known: Lesson, changes: Changes) -> Lesson:
    given = {name: value for name, value in changes._asdict().items() if value is not None and name != "user"}
    for name in _EXAMPLES:
        given[name] = _with_examples(getattr(known, name), given.get(name, ()))
    lesson = known._replace(**given)
    if changes.replaces:
        lesson = lesson._replace(replaces=workspace.lessons.require_changeable(changes.replaces).id)
        if lesson.replaces == lesson.id:
            raise InvalidInputError("A lesson cannot replace itself.")
    if changes.rule and not changes.category and known.category == infer_category(known.rule):
        lesson = lesson._replace(category=infer_category(changes.rule))
    if set(lesson.when) != set(known.when):
        lesson = lesson._replace(implied=None)
    if not lesson.remind:
        lesson = lesson._replace(self_review=False)
    lesson = sanitize_lesson(lesson)
    if lesson.tier == "skill" and known.skill and not lesson.skill:
        raise InvalidInputError(
            f"It is a step of the {known.skill} skill. First run: {known.program} demote {known.id}"
        )
    if changes.user and not lesson.reviewed:
        raise InvalidInputError(f"Nobody has reviewed it. First run: hardwon review --accept {known.id}")
    return lesson


def _with_examples(kept: tuple[str, ...], given: tuple[str, ...]) -> tuple[str, ...]:
    for example in given:
        kept = (*kept, example) if example.strip() else ()
    return kept
