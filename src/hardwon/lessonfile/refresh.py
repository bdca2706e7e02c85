"""Notices that a lessons file has changed. Every hook asks, so the code that reads one is loaded only then."""

from hardwon.store.checkouts import USER_FILE
from hardwon.store.workspace import Workspace, file_stamp


def refresh(workspace: Workspace) -> None:
    """Take in any edit, pull or branch switch that changed a lessons file. Usually one `stat` of each."""
    if not workspace.has_files:
        return
    files = workspace.checkouts.files()
    stamp = file_stamp(workspace.lessons_path)
    if not stamp or workspace.lessons_path not in files:  # it may have been moved, or made somewhere else
        workspace.lessons_path = workspace.project.lessons_path(workspace.settings.lessons_file)
        stamp = file_stamp(workspace.lessons_path)
    known_stamp, in_force = files.get(workspace.lessons_path, ("", False))
    known_user_stamp, _ = files.get(USER_FILE, ("", False))
    is_displaced = known_stamp and not in_force  # another worktree's file was read since
    if stamp != known_stamp or is_displaced or file_stamp(workspace.user_lessons_path) != known_user_stamp:
        from hardwon.lessonfile.reconcile import sync

        with workspace.database.transaction():
            sync(workspace)
