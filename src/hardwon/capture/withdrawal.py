"""A run that failed is no evidence that its way past an error was right."""

from hardwon.store.mistakes import UNFIXED
from hardwon.store.workspace import Workspace

_WITHDRAWN = "withdrawn: the runs that it was learned from failed"
_RESTORED = "restored: a run that has not failed supports it"


def note_result(workspace: Workspace, run: str, has_failed: bool) -> None:
    """Set the run's recoveries aside, or count them again if a failure is taken back, and see to their lessons."""
    for mistake in workspace.mistakes.set_withdrawn(run, has_failed):
        if reconcile(workspace, mistake) and workspace.traps.get(mistake):
            from hardwon.capture import traps

            traps.admit(workspace, mistake, has_recurred=False)


def reconcile(workspace: Workspace, mistake: str) -> bool:
    """Retire each of the mistake's lessons that only failed runs support, and restore one that has support again.

    Returns whether any changed. A person's decision stands, whether it was to accept, retire or restore it.
    """
    lessons, has_changed = workspace.lessons, False
    filed = [id for fix, id in workspace.mistakes.lessons(mistake).items() if fix != UNFIXED]
    support = workspace.mistakes.support(filed)
    for lesson in lessons.for_a_step(list(support)):
        is_supported = support[lesson.id]
        if lesson.reviewed or lesson.status != ("retired" if is_supported else "active"):
            continue
        reasons = [reason for _, reason in lessons.history(lesson.id)]
        ours = [reason for reason in reasons if reason in (_WITHDRAWN, _RESTORED)]
        if is_supported and reasons[-1] == _WITHDRAWN:
            lessons.save(lesson._replace(status="active"), _RESTORED)
            has_changed = True
        elif not is_supported and ours[-1:] != [_WITHDRAWN]:
            lessons.save(lesson._replace(status="retired"), _WITHDRAWN)
            has_changed = True
    return has_changed
