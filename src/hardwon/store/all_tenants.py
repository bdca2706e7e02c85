"""Posting the rules for all tenants, and following them in each one.

A tenant keeps a copy of each rule among its own lessons, as a project does of the person's lessons for every project.
So the rule is found, shown and counted like any other, and what comes of it stays with that tenant.
"""

from hardwon.core.errors import StoreError
from hardwon.store import bulletin, erasing
from hardwon.store.checkouts import BULLETIN, FILES
from hardwon.store.database import Read
from hardwon.store.forgotten import digest
from hardwon.store.workspace import Workspace

READS: list[Read] = [(bulletin.STAMP,), (FILES,)]
"""What an event reads from a server to learn that nothing has changed."""


def is_current(workspace: Workspace) -> bool:
    """Whether a tenant follows what is posted; or, where the rules are kept, whether the bulletin is still there."""
    assert workspace.bulletin
    if not workspace.is_for_all:
        return workspace.bulletin.read().stamp == (workspace.checkouts.stamp(BULLETIN) or "")
    try:
        return bool(workspace.bulletin.read().stamp) or not workspace.lessons.count_active()
    except StoreError:
        return False


def bring_up_to_date(workspace: Workspace) -> None:
    """Call inside a transaction."""
    if workspace.is_for_all:
        post(workspace)
    elif not is_current(workspace):  # or else another worker got the lock first
        _follow(workspace)


def post(workspace: Workspace) -> None:
    """Post the reviewed rules and the gates. Call at the end of each transaction that may have changed them."""
    assert workspace.bulletin
    workspace.gates.in_force()
    lessons = [lesson for lesson in workspace.lessons.active() if lesson.reviewed]
    workspace.bulletin.post(lessons, workspace.gates.last_seen or [], sorted(workspace.forgotten.every()))


def _follow(workspace: Workspace) -> None:
    assert workspace.bulletin
    posted = workspace.bulletin.read()
    copies = {lesson.id: lesson for lesson in workspace.lessons.copies()}
    news = [
        lesson
        for lesson in posted.lessons
        if not (copy := copies.pop(lesson.id, None)) or copy.content() != lesson.content()
    ]
    for id in [id for id in copies if digest(id) in posted.erased]:
        erasing.erase_lesson(workspace.database, copies.pop(id).id)
    closed = [copy._replace(status="retired") for copy in copies.values() if copy.status == "active"]
    workspace.lessons.save_all(news, "set for all tenants")
    workspace.lessons.save_all(closed, "no longer set for all tenants")
    workspace.checkouts.set_stamp(BULLETIN, posted.stamp)
