"""What `learn` has the model write: a rule for each past correction, and a check for each recurring lint error.

They go through the same examples and backtest as an adopted rule, and then wait in `review`.
"""

from collections.abc import Callable

from hardwon.adoption import documents, ledger
from hardwon.adoption.documents import Place
from hardwon.adoption.offers import Offer
from hardwon.adoption.work import Work
from hardwon.capture import inbox
from hardwon.core.lesson import Lesson
from hardwon.matching.mistakes import RULE
from hardwon.recordings import backstory
from hardwon.store.workspace import Workspace
from hardwon.transcripts.reading import Reading

_CORRECTIONS = 30
_LINT_ERRORS = 20


def places(workspace: Workspace, recordings: Callable[[], Reading]) -> list[Place]:
    """List the corrections and the lint errors that the model has not finished with."""
    known = ledger.load(workspace)
    open_keys = {key for each in known.proposals if not each.decision for key in each.places}

    def is_due(kind: documents.Kind, id: str) -> bool:
        return documents.key_in_list(kind, id) not in known.read - open_keys

    turns = [each for each in inbox.likeliest_turns(workspace)[:_CORRECTIONS] if is_due("corrections", each.id)]
    traps = [
        workspace.traps.get(mistake) for mistake, _, _ in workspace.mistakes.repeated() if mistake.startswith(RULE)
    ]
    told = [trap for trap in traps if trap and workspace.lessons.require(trap.lesson).status == "active"]
    errors = {trap.mistake: trap for trap in told[:_LINT_ERRORS] if is_due("lint errors", trap.lesson)}
    cases = backstory.edits_behind(recordings(), errors)
    return [
        *documents.in_list("corrections", backstory.turns_before(workspace, recordings(), turns)),
        *documents.in_list(
            "lint errors", {errors[each].lesson: "\n".join([errors[each].line, *cases[each]]) for each in cases}
        ),
    ]


def keep(work: Work, listed: list[Offer]) -> list[Lesson]:
    """Put each in `review` as a candidate, and return those. Call inside a transaction, and then save the work."""
    kept = []
    for proposal, offer in zip(work.proposals(), listed, strict=True):
        if not offer.decision and (lesson := _as_candidate(work.workspace, offer)):
            work.workspace.lessons.save(lesson, inbox.WRITTEN_BY_THE_MODEL + _evidence(offer))
            proposal.lesson = lesson.id
            kept.append(lesson._replace(why=_evidence(offer)))
        proposal.decision = proposal.decision or "skipped"
    return kept


def _as_candidate(workspace: Workspace, offer: Offer) -> Lesson | None:
    new = offer.lesson._replace(status="candidate", reviewed=False)
    if offer.file == "lint errors":
        is_wanted = offer.sort == "check" and offer.held_up and not workspace.lessons.by_rule(new.rule)
        return new._replace(id=workspace.lessons.new_id(new.rule), origin="agent") if is_wanted else None
    turn = workspace.lessons.get(offer.updates)
    if not turn or turn.status != "candidate":
        return None
    return new._replace(id=turn.id, origin=turn.origin, date=turn.date, remind=new.remind or not offer.held_up)


def _evidence(offer: Offer) -> str:
    if offer.sort != "check":
        return ""
    if not offer.hits:
        return "it never fired in the recorded sessions"
    read = [verdict for verdict in offer.verdicts if verdict is not None]
    return f"hits in past sessions: {len(offer.hits)}, of which the model read {len(read)} and found {sum(read)} true"
