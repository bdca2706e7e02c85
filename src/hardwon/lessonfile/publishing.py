"""Writes lessons to their files, and takes them out. Call inside a transaction, after `refresh`."""

from contextlib import nullcontext

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.lessonfile import disk, pending
from hardwon.lessonfile.changes import salt_of
from hardwon.lessonfile.digests import FileText, digest_of, parts_of
from hardwon.lessonfile.entries import reading, writing
from hardwon.lessonfile.entries.lessons import rewritten, to_lesson
from hardwon.lessonfile.entries.syntax import Entry
from hardwon.lessonfile.importing import entries_and_others
from hardwon.store.checkouts import DELETED, PRESENT, USER_FILE
from hardwon.store.files import locked
from hardwon.store.lesson_format import plain_wording
from hardwon.store.workspace import Workspace, file_stamp


def publish(workspace: Workspace, lessons: list[Lesson]) -> None:
    """Write lessons that were just saved to their files."""
    if ours := [lesson for lesson in lessons if lesson.scope == "project" and workspace.has_files]:
        _publish_to_project(workspace, ours)
    if users := [lesson for lesson in lessons if lesson.scope == "user" and workspace.user_lessons_path]:
        with locked(workspace.user_lessons_path):  # every project has a store, and so a lock, of its own
            _write(workspace, workspace.user_lessons_path, USER_FILE, users)


def follow_team(workspace: Workspace, lesson: Lesson, is_changed: bool) -> None:
    """Make a version that a sync brought this checkout's. Its entry is rewritten only if it `is_changed`."""
    checkouts = workspace.checkouts
    if is_changed:
        _write(workspace, workspace.lessons_path, checkouts.here, [lesson])
    else:
        checkouts.set_version(checkouts.here, lesson.id, workspace.lessons.version_of(lesson.id))


def is_published(workspace: Workspace, lesson: Lesson) -> bool:
    """Whether the lesson's entry is in its file here, or it has no file to be in."""
    key = USER_FILE if lesson.scope == "user" else workspace.checkouts.here
    return not workspace.has_files or workspace.checkouts.holds(key, lesson.id)


def withdraw(workspace: Workspace, lesson: Lesson) -> None:
    """Take the lesson's entries out of the files."""
    for path, key in ((workspace.lessons_path, workspace.checkouts.here), (workspace.user_lessons_path, USER_FILE)):
        if not (workspace.has_files and path and workspace.checkouts.holds(key, lesson.id)):
            continue
        with locked(path) if key == USER_FILE else nullcontext():
            text = disk.read_text(path)
            _, others = entries_and_others(text)
            if any(plain_wording(other.rule) == plain_wording(lesson.rule) for other in others):
                raise InvalidInputError(f"{path} has lesson {lesson.id} in a layout of its own. Delete it there first.")
            disk.replace(path, text, [(entry, []) for entry, _ in _entries_of(workspace, key, text, {lesson.id})])


def unusable_checks(workspace: Workspace) -> set[str]:
    """Return the ids of the project's lessons that have no trigger here, because their check has a problem."""
    if not (workspace.has_files and file_stamp(workspace.lessons_path)):
        return set()
    key = workspace.checkouts.here
    ids = {id for id, *_ in workspace.checkouts.entries(key)}
    entries = _entries_of(workspace, key, disk.read_text(workspace.lessons_path), ids)
    checks = [(entry, id) for entry, id in entries if reading.read_terms(entry).line]
    return {id for entry, id in checks if any(problem.loses_check for problem in to_lesson(entry)[1])}


def _publish_to_project(workspace: Workspace, lessons: list[Lesson]) -> None:
    checkouts = workspace.checkouts
    versions = {lesson.id: workspace.lessons.version_of(lesson.id) for lesson in lessons}
    before = {lesson.id: checkouts.version_in(checkouts.here, lesson.id) for lesson in lessons}
    was_active = {id for id, at in before.items() if at and workspace.lessons.at_version(at).status == "active"}
    closed = [lesson.id for lesson in lessons if lesson.status != "active"]
    pending.end(workspace, closed)
    pending.begin(workspace, {id: versions[id] for id in versions.keys() - was_active - set(closed)})
    # Another checkout's lesson gets no entry here only to say that it is closed.
    unwritten = checkouts.ever_in_a_file([id for id in closed if not before[id]])
    checkouts.note(checkouts.here, [(id, versions[id], "", DELETED) for id in unwritten])
    _write(workspace, workspace.lessons_path, checkouts.here, [each for each in lessons if each.id not in unwritten])


def _write(workspace: Workspace, path: str, key: str, lessons: list[Lesson]) -> None:
    """Rewrite the lessons' entries in one file, and add those that it lacks. `key` is the file's name in the store."""
    checkouts = workspace.checkouts
    up_to_date = (checkouts.stamp(key) or "") == file_stamp(path)
    by_id = {lesson.id: lesson for lesson in lessons}
    written = {id: writing.render(lesson) for id, lesson in by_id.items()}
    added = dict(written)
    if present := {id for id in by_id if checkouts.holds(key, id)}:
        text = disk.read_text(path)
        changes = []
        for entry, id in _entries_of(workspace, key, text, present):
            written[id] = rewritten(entry, by_id[id], path)
            changes.append((entry, written[id]))
            added.pop(id, None)
        if changes:
            disk.replace(path, text, changes)
    # A lesson in another layout is never reformatted: an entry with its id is added, and overrides it.
    if added:
        disk.append(path, list(added.values()))
    rows = [
        (id, _version(workspace, by_id[id]), digest_of(lines, salt_of(key)), PRESENT) for id, lines in written.items()
    ]
    checkouts.note(key, rows)
    if up_to_date:
        checkouts.set_stamp(key, file_stamp(path))
    if key == checkouts.here:
        checkouts.mark_in_force()


def _version(workspace: Workspace, lesson: Lesson) -> int:
    """Return the lesson's version. A project's lesson that is copied to the person's own file has none yet."""
    return workspace.lessons.version_that_says(lesson) or workspace.lessons.add_version(
        lesson, "copied to your own file"
    )


def _entries_of(workspace: Workspace, key: str, text: str, ids: set[str]) -> list[tuple[Entry, str]]:
    """Find these lessons' entries in a file's text: by id or, for one written by hand, by checksum."""
    file = FileText(text, salt_of(key))
    by_checksum = {parts_of(digest)[0]: id for id, _, digest, _ in workspace.checkouts.entries(key) if id in ids}
    sections = [each for each in file.sections if each.id in ids or each.checksum in by_checksum]
    found = [(entry, entry.id or by_checksum.get(parts_of(digest)[0], "")) for entry, digest in file.entries(sections)]
    return [(entry, id) for entry, id in found if id in ids]
