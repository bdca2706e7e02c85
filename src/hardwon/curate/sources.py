"""Finds the adopted lessons whose rule is no longer in its instruction file as it was."""

from contextlib import suppress
from typing import TYPE_CHECKING

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.sanitize.storable import redact_and_clip
from hardwon.store.workspace import Workspace

if TYPE_CHECKING:
    from hardwon.instructions.finding import InstructionFile
    from hardwon.instructions.source import Source

_UPDATE = "`hardwon adopt` brings the lesson up to date"
_REMEDY = "Accept keeps the lesson as it is, and reject retires it"


def lapsed(workspace: Workspace) -> list[Lesson]:
    """List them, each with what became of its rule as `why`. One that has only moved to another file is fine."""
    if not workspace.has_files or not (adopted := workspace.lessons.adopted()):
        return []
    from hardwon.instructions import finding
    from hardwon.instructions.source import Source

    root, hosts = workspace.project.root, workspace.host_files
    files: dict[str, InstructionFile] = {}
    with suppress(InvalidInputError):
        files = {file.name: file for file in finding.find(root, hosts).files}
    for name in {lesson.source_file for lesson in adopted} - files.keys():  # it was named, or is now blank
        if (text := finding.read(root, hosts, name)) is not None:
            files[name] = finding.InstructionFile(name, text, (), is_personal=False)
    found = []
    for lesson in adopted:
        source = Source.parse(lesson.source)
        if source and (news := _what_became_of(workspace, lesson, source, files)):
            found.append(lesson._replace(why=f"{news}. {_REMEDY}"))
    return found


def _what_became_of(workspace: Workspace, lesson: Lesson, source: "Source", files: "dict[str, InstructionFile]") -> str:
    from hardwon.instructions.source import likely_edit

    own = files.get(source.file)
    own_first = sorted(files.values(), key=lambda file: file is not own)
    if any(source.intact_in(file.text, file.scope) for file in own_first):
        return ""
    for file in own_first:
        for passage in source.find_in(file.text)[:1]:
            changed = "a heading above it, an item in it, or the files that it is about have changed"
            return f"its rule is at {file.name}:{passage.first}, but {changed}. {_UPDATE}"
    if not own and not _was_shared(workspace, source.file):
        return ""
    if own and (edit := likely_edit(lesson.rule, own.text)):
        return f'its rule was edited: {own.name}:{edit.first} now says "{redact_and_clip(edit.text, 160)}". {_UPDATE}'
    return f"its rule was deleted from {source.file}, or rewritten, near line {source.line}"


def _was_shared(workspace: Workspace, name: str) -> bool:
    """A file that git has never had may be a teammate's own, and no loss here."""
    from hardwon.core import git

    if not workspace.project.git_dir:
        return True
    return bool(
        git.output(workspace.project.root, "--literal-pathspecs", "log", "-1", "--format=%h", "--", name, timeout=5)
    )
