"""What awaits a person's decision, and what deciding does. Deciding needs a transaction."""

import shlex

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.curate import filing, sources
from hardwon.curate.remedies import remedy
from hardwon.escalate import promotion, proposals, tiers
from hardwon.evidence import retention
from hardwon.lessonfile import pending
from hardwon.store.workspace import Workspace


def waiting(workspace: Workspace) -> list[Lesson]:
    """The lessons that await a decision, each with its reason as `why`. One that is only unreviewed has none."""
    flagged = {lesson.id: lesson for lesson in _in_question(workspace)}
    proposed = {
        id: each for id, each in proposals.pending(workspace).items() if not (id in flagged and flagged[id].why)
    }
    moves = [
        lesson._replace(why=proposed[lesson.id].describe(lesson.id))
        for lesson in workspace.lessons.by_ids(list(proposed))
    ]
    others = [lesson for lesson in flagged.values() if lesson.id not in proposed]
    return sorted(moves + others, key=lambda lesson: not lesson.why)


def accept(workspace: Workspace, lesson: Lesson) -> None:
    """Carry out the move that is proposed for the lesson or, if there is none, accept the lesson itself."""
    proposal = _open_proposal(workspace, lesson)
    if not proposal:
        has_lapsed = lesson.source and any(each.id == lesson.id for each in sources.lapsed(workspace))
        filing.accept(workspace, lesson._replace(source="") if has_lapsed else lesson)
    elif proposal.to == "gate":
        command = shlex.join(proposal.arguments(lesson.id))
        raise InvalidInputError(f"A gate shows what it would block first. Run: hardwon {command}")
    elif proposal.to == "check":
        raise InvalidInputError(f"This needs your examples. Run: hardwon {shlex.join(proposal.arguments(lesson.id))}")
    elif proposal.to == "advice" and lesson.status != "active":
        promotion.demote(workspace, lesson)
    elif proposal.to == "advice":
        workspace.gates.decline(lesson.id, lesson.tier)
        tiers.move(workspace, lesson, "advice")
    else:
        promotion.promote(workspace, lesson, proposal.to)


def reject(workspace: Workspace, lesson: Lesson) -> None:
    """Decline the move that is proposed for the lesson or, if there is none, retire the lesson."""
    if proposal := _open_proposal(workspace, lesson):
        workspace.gates.decline(lesson.id, proposal.move)
    else:
        filing.set_status(workspace, lesson, "retired", "rejected")


def left_elsewhere(workspace: Workspace, lesson: Lesson) -> str:
    """Say where retiring a lesson here leaves its entry as it is, if anywhere."""
    record = pending.lent(workspace).get(lesson.id)
    if record and record.place:
        return f"its entry in {record.place} stays as it is, so retire it there too"
    return "a branch that has its entry keeps it, so retire it there" if lesson.is_missing else ""


def _in_question(workspace: Workspace) -> list[Lesson]:
    """The lessons that the evidence flags, that nobody has reviewed, that are pending, or whose source has changed."""
    flagged = [_with_remedy(workspace, lesson) for lesson in retention.awaiting_decision(workspace)]
    return flagged + _pending(workspace) + sources.lapsed(workspace)


def _with_remedy(workspace: Workspace, lesson: Lesson) -> Lesson:
    if lesson.why or lesson.origin != "recovery" or not (advice := remedy(workspace, lesson)):
        return lesson
    return lesson._replace(why=f"its cause can be removed. {advice}")


def _pending(workspace: Workspace) -> list[Lesson]:
    lent = pending.lent(workspace)
    offered = []
    for lesson in workspace.lessons.by_ids(list(lent)):
        place = lent[lesson.id].place
        where = "the worktree or branch that had it is gone"
        if place:
            where = f"it is in {place}, and a merge would bring it even if rejected"
        why = f"pending: {where}. Accepting writes it to {workspace.lessons_name} here"
        offered.append(lesson._replace(pending=True, why=why))
    return sorted(offered, key=lambda lesson: bool(lent[lesson.id].place))


def _open_proposal(workspace: Workspace, lesson: Lesson) -> proposals.Proposal | None:
    """The proposal for a lesson whose own standing is not in question."""
    in_question = not lesson.reviewed or any(each.id == lesson.id for each in _in_question(workspace))
    return None if in_question else proposals.pending(workspace).get(lesson.id)
