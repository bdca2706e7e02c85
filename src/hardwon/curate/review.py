"""What awaits a person's decision, and what deciding does. Deciding needs a transaction."""

import shlex
from typing import NamedTuple

from hardwon.capture import inbox
from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.curate import filing, sources
from hardwon.curate.remedies import remedy
from hardwon.escalate import promotion, proposals, tiers
from hardwon.evidence import account, retention, staleness
from hardwon.lessonfile import pending
from hardwon.store.workspace import Workspace


class Question(NamedTuple):
    """One thing to put to the person."""

    lesson: Lesson
    reason: str
    proposal: proposals.Proposal | None = None
    """Set if the answer is about this move. Otherwise it is about the lesson itself."""
    calls: tuple[account.Overruled, ...] = ()
    """The latest calls that the agent went ahead with, where a gate or a narrower trigger is proposed."""

    def is_same_as(self, other: "Question") -> bool:
        """Whether an answer to one is an answer to the other. Their counts may have moved on."""
        moves = [each.proposal and each.proposal.move for each in (self, other)]
        standings = [(each.lesson.edition, each.lesson.status, each.lesson.reviewed) for each in (self, other)]
        return moves[0] == moves[1] and standings[0] == standings[1]


def questions(workspace: Workspace) -> list[Question]:
    """One question for each lesson that awaits a decision: moves and flags first, and stale lessons last."""
    own = {lesson.id: lesson for lesson in in_question(workspace)}
    proposed = proposals.pending(workspace)
    asked = [_about_move(workspace, each) for id, each in proposed.items() if each.lesson.reviewed and id not in own]
    lessons = sorted([*inbox.candidates(workspace), *own.values()], key=lambda lesson: not lesson.why)
    settled = {*proposed, *own}
    lessons += [lesson for lesson in staleness.stale(workspace) if lesson.id not in settled and not lesson.gate]
    return asked + [Question(lesson, _sentence(lesson.why or _why_unreviewed(lesson))) for lesson in lessons]


def _about_move(workspace: Workspace, proposal: proposals.Proposal) -> Question:
    lesson = proposal.lesson
    is_about_going_ahead = proposal.to in ("gate", "check") and not lesson.gate
    calls = account.overruled_calls(workspace, lesson.id) if is_about_going_ahead else []
    return Question(lesson, _sentence(proposal.reason), proposal, tuple(calls))


def _why_unreviewed(lesson: Lesson) -> str:
    if lesson.status == "candidate":
        return "this was said to the agent, and sounds like a correction. The agent is not told of it yet"
    author = "hardwon learned it from an error" if lesson.origin == "recovery" else "the agent wrote it"
    return f"{author}, and nobody has reviewed it"


def _sentence(reason: str) -> str:
    start = reason[:1] if reason.startswith("hardwon") else reason[:1].upper()
    return start + reason[1:] + ("" if reason.endswith((".", '"')) else ".")


def waiting(workspace: Workspace) -> list[Lesson]:
    """The lessons that await a decision, each with its reason as `why`. One that is only unreviewed has none."""
    flagged = {lesson.id: lesson for lesson in in_question(workspace)}
    proposed = {
        id: each for id, each in proposals.pending(workspace).items() if not (id in flagged and flagged[id].why)
    }
    moves = [each.lesson._replace(why=each.describe()) for each in proposed.values()]
    others = [lesson for lesson in flagged.values() if lesson.id not in proposed]
    return sorted(moves + others, key=lambda lesson: not lesson.why)


def accept(workspace: Workspace, lesson: Lesson) -> None:
    """Carry out the move that is proposed for the lesson or, if there is none, accept the lesson itself."""
    proposal = _open_proposal(workspace, lesson)
    if not proposal:
        _keep(workspace, lesson)
    elif proposal.to == "gate":
        command = shlex.join(proposal.arguments)
        raise InvalidInputError(f"A gate shows what it would block first. Run: hardwon {command}")
    elif proposal.to == "check":
        raise InvalidInputError(f"This needs your examples. Run: hardwon {shlex.join(proposal.arguments)}")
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


def decline(workspace: Workspace, lesson: Lesson) -> None:
    """Leave the lesson as it is, and stop asking: dismiss its flag or, if it has none, every move that is due."""
    if is_flagged(workspace, lesson):
        _keep(workspace, lesson)
        return
    staleness.keep(workspace, lesson)
    declined = set()
    while (proposal := _open_proposal(workspace, lesson)) and proposal.move not in declined:
        workspace.gates.decline(lesson.id, proposal.move)
        declined.add(proposal.move)


def is_flagged(workspace: Workspace, lesson: Lesson) -> bool:
    """Whether `review` asks if a lesson that a person stands behind should be retired."""
    return lesson.reviewed and any(each.id == lesson.id and not each.pending for each in in_question(workspace))


def _keep(workspace: Workspace, lesson: Lesson) -> None:
    has_lapsed = lesson.source and any(each.id == lesson.id for each in sources.lapsed(workspace))
    filing.accept(workspace, lesson._replace(source="") if has_lapsed else lesson)
    staleness.keep(workspace, lesson)


def left_elsewhere(workspace: Workspace, lesson: Lesson) -> str:
    """Say where retiring a lesson here leaves its entry as it is, if anywhere."""
    record = pending.lent(workspace).get(lesson.id)
    if record and record.place:
        return f"its entry in {record.place} stays as it is, so retire it there too"
    return "a branch that has its entry keeps it, so retire it there" if lesson.is_missing else ""


def in_question(workspace: Workspace) -> list[Lesson]:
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
    is_in_question = not lesson.reviewed or any(each.id == lesson.id for each in in_question(workspace))
    return None if is_in_question else proposals.pending(workspace).get(lesson.id)
