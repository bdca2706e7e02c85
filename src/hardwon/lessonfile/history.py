"""What the checked-out history says of the lessons file. It dates and labels changes, and decides nothing."""

import os
import time

from hardwon.core import git
from hardwon.core.lesson import Lesson
from hardwon.store.lesson_format import plain_wording
from hardwon.store.workspace import Workspace

TIMEOUT = 3  # seconds; a hook may be waiting
PATCHES = ("--patch", "-U0", "--text", "--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature")
_RECENT_CHANGES = 100


def name_in_git(root: str, path: str) -> str:
    """Return the file's name in the checkout's commits, through any link. Empty if it is outside the checkout."""
    real, folder = os.path.realpath(path), os.path.join(root, "")
    return real.removeprefix(folder).replace(os.sep, "/") if real.startswith(folder) else ""


def deleted(workspace: Workspace, gone: list[Lesson]) -> list[Lesson]:
    """Of lessons that have left the file, return those that someone deleted. The others are on another branch."""
    name = name_in_git(workspace.project.root, workspace.lessons_path)
    if not (gone and workspace.project.git_dir and name):
        return gone
    patches = _git(workspace, "log", f"-{_RECENT_CHANGES}", *PATCHES, "--format=", "--", f":(literal){name}")
    text = " ".join(line[1:] for line in patches.split("\n")) + _committed_text(workspace, name)
    ids = {piece[:8] for piece in text.split("<!-- ")}
    wording = plain_wording(text.replace("*", "")) if any(lesson.origin == "import" for lesson in gone) else ""
    return [each for each in gone if each.id in ids or (each.origin == "import" and _end_of(each.rule) in wording)]


def last_commit(workspace: Workspace) -> tuple[float, str]:
    """Return when the checked-out history last changed the file, and its text then. `(0, "")` if git cannot say."""
    name = name_in_git(workspace.project.root, workspace.lessons_path)
    text = _committed_text(workspace, name) if workspace.project.git_dir and name else ""
    moment = text and _git(workspace, "log", "-1", "--no-show-signature", "--format=%at", "--", f":(literal){name}")
    if not moment:
        return 0, ""
    return min(float(moment), time.time()), "\n".join(line.rstrip() for line in text.splitlines())


def _end_of(rule: str) -> str:
    """A reader of layouts may have put a heading in front of the rule, so its end is what the file had."""
    return plain_wording(rule.replace("*", "").rpartition("\n")[2])[-40:]


def _committed_text(workspace: Workspace, name: str) -> str:
    return _git(workspace, "cat-file", "blob", f"HEAD:{name}")


def _git(workspace: Workspace, *arguments: str) -> str:
    try:
        return git.run(workspace.project.root, *arguments, timeout=TIMEOUT).decode(errors="replace")
    except git.GitError:
        return ""
