"""Moves a lesson between advice, a skill's steps and the standing instructions. Call inside a transaction."""

import json
import os
import re
import stat
from contextlib import suppress
from itertools import pairwise

from hardwon.core.errors import InvalidInputError
from hardwon.core.host_files import text_of
from hardwon.core.lesson import Lesson, Tier
from hardwon.escalate import blocks, instruction_files, items
from hardwon.lessonfile.disk import read_text
from hardwon.lessonfile.publishing import publish
from hardwon.matching.triggers import kind_of
from hardwon.recall.wording import tokens
from hardwon.store.files import write_text
from hardwon.store.occurrences import IMPORTED, Occurrence
from hardwon.store.workspace import Workspace

_HEADINGS = {"skill": "Mandatory steps: do each before this skill is done", "instructions": "Standing instructions"}


def skills_of(workspace: Workspace, lesson: Lesson) -> list[str]:
    return skills_in(lesson, workspace.occurrences.of(lesson.id))


def skills_in(lesson: Lesson, occurrences: list[Occurrence]) -> list[str]:
    """List the skill that each occurrence was in, or an empty string. An imported one was in the lesson's own."""
    return [each.skill or (lesson.skill if each.run == IMPORTED else "") for each in occurrences]


def earned(workspace: Workspace, lesson: Lesson, skills: list[str]) -> Tier | None:
    """Name the tier that is due: after a second time within one skill, or a third that no one skill explains."""
    if lesson.scope == "user":
        return None
    confined = len(set(skills)) == 1 and bool(skills[0])
    if len(skills) >= 3 and not confined:
        return None if lesson.tier == "instructions" or _already_opens_its_runs(workspace, lesson) else "instructions"
    return "skill" if confined and len(skills) >= 2 and lesson.tier == "advice" else None


def _already_opens_its_runs(workspace: Workspace, lesson: Lesson) -> bool:
    """Whether, where no host reads a file, its prompt trigger delivered it before each repeat.

    There a standing instruction is only a lesson that opens every run, so it would gain nothing but other tasks.
    """
    if {kind_of(trigger).event for trigger in lesson.triggers} != {"prompt"}:
        return False
    if workspace.has_files and instruction_files.has_a_host(workspace):
        return False
    times = sorted(occurrence.at for occurrence in workspace.occurrences.of(lesson.id))[-3:]
    showings_since = [workspace.evidence.runs_fired(at).get(lesson.id, 0) for at in times]
    return all(earlier > later for earlier, later in pairwise(showings_since))


def escalate(workspace: Workspace, lesson: Lesson) -> str:
    """Move up a person's lesson that has been filed again, if that is due. Returns what was done, if anything."""
    if not lesson.reviewed or lesson.status != "active":
        return ""
    due = earned(workspace, lesson, skills_of(workspace, lesson))
    if not due or workspace.settings.escalate != "auto" or workspace.gates.is_declined(lesson.id, due):
        return ""
    try:
        return move(workspace, lesson, due)
    except InvalidInputError as error:  # the repeat is recorded all the same, and `review` keeps the proposal
        return f"It keeps coming back, but was not promoted. {error}"


def move(workspace: Workspace, lesson: Lesson, tier: Tier) -> str:
    """Move the lesson to a tier, in the store and in the files. Returns what was done."""
    if lesson.scope == "user":
        raise InvalidInputError(f"Lesson {lesson.id} is yours alone, and skills and instructions are the project's.")
    if tier == "skill":
        skill = lesson.skill or next((name for name in reversed(skills_of(workspace, lesson)) if name), "")
        if not skill:
            raise InvalidInputError(f"Lesson {lesson.id} belongs to no skill. File it again with --skill NAME.")
        lesson = lesson._replace(skill=skill)
    lesson = lesson._replace(tier=tier, reviewed=lesson.reviewed or tier != "advice")
    needs_a_file = tier == "instructions" and workspace.has_files and instruction_files.has_a_host(workspace)
    if needs_a_file and not instruction_files.instruction_files(workspace, lesson):
        raise InvalidInputError("The instruction file is a link to outside the project, which hardwon does not edit.")
    places = rewrite(workspace, lesson, check_budget=True)
    if lesson.content() != workspace.lessons.require(lesson.id).content():
        workspace.lessons.save(lesson, f"moved to the {tier} tier")
        publish(workspace, [lesson])
    if tier == "advice":
        return "It is advice again."
    if tier == "skill":
        what, where = f"a mandatory step of the {lesson.skill} skill", "given when the skill starts"
    else:
        what, where = "a standing instruction", "given when a run starts"
    if places:
        where = f"in {' and '.join(places)}"
    if places and (edited := _edited_items(workspace, lesson)):
        where += f". Its line in {' and '.join(edited)} was edited, and is kept; for the lesson's own, demote it first"
    return f"It is now {what}, {where}. Undo: {lesson.program} demote {lesson.id}"


def rewrite(workspace: Workspace, lesson: Lesson, check_budget: bool = False) -> list[str]:
    """Put the lesson in the files of its tier if it is active, and take it out of all others. Returns the former.

    Every file's new text is worked out before any is written.
    """
    if not workspace.has_files:
        return []
    root = workspace.project.root
    wanted = {
        "advice": [],
        "skill": instruction_files.skill_files(workspace, lesson.skill),
        "instructions": instruction_files.instruction_files(workspace, lesson),
    }[lesson.tier if lesson.status == "active" else "advice"]
    path_rules = instruction_files.path_rules(workspace, lesson)
    changes: dict[str, str | None] = {}
    edited = _edited_items(workspace, lesson)
    for name in _places(workspace, lesson):
        path = os.path.realpath(os.path.join(root, name))
        if items.marker(lesson.id) in text_of(root, name):
            rest = blocks.without_item(read_text(path), name, lesson.id)
            only_front_matter = name in path_rules and (rest or "").rstrip().endswith("---")
            changes[path] = None if only_front_matter else rest
    for name in wanted:
        path = os.path.realpath(os.path.join(root, name))
        budget = workspace.settings.block_tokens if check_budget else 0
        standing = instruction_files.item_in(root, name, lesson.id)
        if name in edited or items.says(standing, lesson):
            item = standing
        else:  # a person's wording moves with the lesson
            item = next((edited[old] for old in edited if old not in wanted), "") or items.item(lesson)
        changes[path] = _with_lesson(path, name, lesson, item, budget, is_path_rule=name in path_rules)
    for path in (path for path in changes if os.path.exists(path) and not os.stat(path).st_mode & stat.S_IWUSR):
        raise InvalidInputError(f"{path} is read-only.")
    for path, text in changes.items():
        _write_or_remove(path, text)
    return wanted


def outdated_in(workspace: Workspace, lesson: Lesson) -> list[str]:
    """Name the files whose item has an earlier wording of the lesson."""
    differing = [name for name, item in _items(workspace, lesson).items() if not items.says(item, lesson)]
    edited = _edited_items(workspace, lesson) if differing else {}
    return [name for name in differing if name not in edited]


def _places(workspace: Workspace, lesson: Lesson) -> list[str]:
    return instruction_files.every_place(workspace, lesson, [lesson.skill, *set(skills_of(workspace, lesson))])


def _edited_items(workspace: Workspace, lesson: Lesson) -> dict[str, str]:
    """Find, by file, the lesson's items whose wording it has never had: a person wrote them."""
    versions = [lesson, *workspace.lessons.versions(lesson.id)]
    found = _items(workspace, lesson).items()
    return {name: item for name, item in found if not any(items.says(item, each) for each in versions)}


def _items(workspace: Workspace, lesson: Lesson) -> dict[str, str]:
    """Find the lesson's item in each file that has one."""
    root, names = workspace.project.root, _places(workspace, lesson)
    return {name: item for name in names if (item := instruction_files.item_in(root, name, lesson.id))}


def _with_lesson(path: str, name: str, lesson: Lesson, item: str, budget: int, is_path_rule: bool) -> str:
    before = read_text(path) if os.path.exists(path) else None
    text = _with_paths(before, lesson) if is_path_rule else before
    text = blocks.with_item(text, name, _HEADINGS[lesson.tier], lesson.id, item)
    block = blocks.find(text, name)
    if budget and block and text != before and (size := tokens("\n".join(block.body()))) > budget:
        raise InvalidInputError(
            f"hardwon's block in {name} would have {size} tokens, and may have {budget}. "
            "`hardwon review` proposes what to move down; or raise block_tokens."
        )
    return text


def _with_paths(text: str | None, lesson: Lesson) -> str:
    """Start a path-scoped rule, or bring its globs up to date. Front matter in any other shape is a person's."""
    listed = ""
    for glob in instruction_files.loading_globs(lesson):
        # A rule's globs start at the project's root, where a trigger's may fit at any depth.
        glob = f"{glob.rstrip('/')}/**" if glob.endswith("/") else glob
        listed += f"  - {json.dumps(glob.removeprefix('/') if '/' in glob else '**/' + glob)}\n"
    front_matter = f"---\npaths:\n{listed}---\n"
    if text is None:
        return front_matter
    if "\r\n" in text:
        front_matter = front_matter.replace("\n", "\r\n")
    ours = re.match(r"""---\r?\npaths:\r?\n(?: +- (["']).*\1\r?\n)+---\r?\n""", text)
    return front_matter + text[ours.end() :] if ours else text


def _write_or_remove(path: str, text: str | None) -> None:
    if text is None:
        os.remove(path)
        if os.path.basename(os.path.dirname(path)) == "rules":
            with suppress(OSError):
                os.removedirs(os.path.dirname(path))
    elif not os.path.exists(path) or read_text(path) != text:
        write_text(path, text)
