"""Finds the adopted lessons whose rule is no longer in its instruction file as it was."""

from functools import cache

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.sanitize.storable import redact_and_clip
from hardwon.store.workspace import Workspace

_REMEDY = "Accept keeps the lesson as it is, and reject retires it"


def lapsed(workspace: Workspace) -> list[Lesson]:
    """List them, each with what became of its rule as `why`. One that has only moved to another file is fine."""
    if not workspace.has_files or not (adopted := workspace.lessons.adopted()):
        return []
    from hardwon.instructions import finding
    from hardwon.instructions.source import Source, likely_edit

    root, hosts = workspace.project.root, workspace.host_files

    @cache
    def text_of(name: str) -> str | None:
        return finding.read(root, hosts, name)

    @cache
    def every_text() -> list[str]:
        try:
            return [file.text for file in finding.find(root, hosts).files]
        except InvalidInputError:
            return []

    found = []
    for lesson in adopted:
        if not (source := Source.parse(lesson.source)):
            continue
        text = text_of(source.file)
        if text is None and not _was_shared(workspace, source.file):
            continue
        if source.find_in(text or "") or any(map(source.find_in, every_text())):
            continue
        if edit := likely_edit(lesson.rule, text or ""):
            now = f'{source.file}:{edit.first} now says "{redact_and_clip(edit.text, 160)}"'
            why = f"its rule was edited: {now}. `hardwon adopt` brings the lesson up to date"
        else:
            why = f"its rule was deleted from {source.file}, or rewritten, near line {source.line}"
        found.append(lesson._replace(why=f"{why}. {_REMEDY}"))
    return found


def _was_shared(workspace: Workspace, name: str) -> bool:
    """A file that git has never had may be a teammate's own, and no loss here."""
    from hardwon.core import git

    if not workspace.project.git_dir:
        return True
    return bool(
        git.output(workspace.project.root, "--literal-pathspecs", "log", "-1", "--format=%h", "--", name, timeout=5)
    )
