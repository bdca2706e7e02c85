"""Notices that a lessons file has changed. Every hook asks, so the code that reads one is loaded only then."""

from hardwon.store.checkouts import USER_FILE
from hardwon.store.workspace import Workspace, file_stamp


def refresh(workspace: Workspace) -> None:
    """Take in any edit, pull or branch switch that changed a lessons file. Usually one `stat` of each."""
    if not workspace.has_files:
        return
    now, read = file_stamp(workspace.lessons_path), workspace.checkouts.files()
    if not now or workspace.lessons_path not in read:
        workspace.lessons_path = workspace.project.lessons_path(workspace.settings.lessons_file)
        now = file_stamp(workspace.lessons_path)
    stamp, in_force = read.get(workspace.lessons_path, ("", False))
    changed = stamp != now or (stamp and not in_force)
    if changed or read.get(USER_FILE, ("",))[0] != file_stamp(workspace.user_lessons_path):
        from hardwon.lessonfile.reconcile import sync

        with workspace.database.transaction():
            sync(workspace)
