"""Notices that a lessons file has changed. Every hook asks, so the code that reads one is loaded only then."""

from hardwon.store.checkouts import PENDING, USER_FILE, watch_in
from hardwon.store.workspace import Workspace, file_stamp, has_any_changed


def refresh(workspace: Workspace) -> None:
    """Take in any edit, pull, branch switch or rule for all tenants that changed which lessons hold here."""
    if not _follows_bulletin(workspace):
        from hardwon.store import all_tenants

        with workspace.database.transaction():
            all_tenants.bring_up_to_date(workspace)
    if not _follows_files(workspace):
        from hardwon.lessonfile.checkout import put_in_force

        with workspace.database.transaction():
            put_in_force(workspace)


def is_current(workspace: Workspace) -> bool:
    return _follows_bulletin(workspace) and _follows_files(workspace)


def _follows_bulletin(workspace: Workspace) -> bool:
    if not workspace.bulletin:
        return True
    from hardwon.store import all_tenants

    return all_tenants.is_current(workspace)


def _follows_files(workspace: Workspace) -> bool:
    """Whether the lessons in force are this checkout's as it is now. Usually one `stat` of each lessons file."""
    if not workspace.has_files:
        return True
    files = workspace.checkouts.files()
    known_stamp, in_force = files.get(workspace.checkouts.here, ("", False))
    stamp = file_stamp(workspace.lessons_path)
    if not stamp or stamp != known_stamp:  # it may have been moved, or made somewhere else
        workspace.lessons_path = workspace.project.lessons_path(workspace.settings.lessons_file)
        stamp = file_stamp(workspace.lessons_path)
    return (
        in_force
        and stamp == known_stamp
        and file_stamp(workspace.user_lessons_path) == files.get(USER_FILE, ("", False))[0]
        and not has_any_changed(watch_in(files.get(PENDING, ("", False))[0])[1])
    )
