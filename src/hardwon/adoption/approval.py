"""The result of `adopt`, and a person's decisions on it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from hardwon.adoption import offers
from hardwon.adoption.asking import Asked
from hardwon.adoption.ledger import Proposal
from hardwon.adoption.offers import Offer
from hardwon.adoption.work import Work
from hardwon.core.lesson import Lesson
from hardwon.curate import filing, sources
from hardwon.curate.refusals import require_working
from hardwon.lessonfile.drafts import sanitize_lesson
from hardwon.store.occurrences import IMPORTED
from hardwon.store.workspace import Workspace

Opening = Callable[[], AbstractContextManager[Workspace]]


class Adoption:
    """Each rule as an `Offer`. Nothing is filed until `accept` is called, while the `Memory` is open."""

    def __init__(self, work: Work, asked: Asked, problems: list[str], writing: Opening) -> None:
        self._work = work
        self._writing = writing
        self.troubles = offers.troubles(work)
        self.rules = offers.offers(work)
        with work.workspace.database.session():
            self.lapsed = sources.lapsed(work.workspace)
        """The adopted lessons whose rule has been edited or deleted, each with its `why`."""
        accepted = [work.lessons.get(offer.lesson.id) for offer in self.rules if offer.decision == "accepted"]
        self.missing = sum(lesson is None or lesson.status != "active" for lesson in accepted)
        """How many rules were adopted earlier, and are since retired, or not in this checkout's lessons file."""
        self.is_of_a_policy = bool(work.toolset)
        self.sessions = len(work.looked_at.runs)
        self.model_calls = asked.calls
        self.failures = list(asked.failures)
        """Why calls to the model failed. To run it again goes on from there."""
        self.unread = len(work.unread())
        """How many passages the model has yet to read."""
        self.problems = [*problems, *work.problems, *work.looked_at.problems]

    def accept(self, offer: Offer) -> Lesson:
        """File the offer's lesson, or bring the one that it `updates` up to date."""
        with self._writing() as workspace:
            lesson = _as_filed(workspace, offer)
            filing.save(workspace, lesson, offers.ADOPTED)
            if not workspace.occurrences.of(lesson.id):
                workspace.occurrences.add(lesson.id, IMPORTED)
        self.lapsed = [each for each in self.lapsed if each.id != lesson.id]
        self._decide(offer._replace(decision="accepted", lesson=lesson))
        return lesson

    def soften(self, offer: Offer) -> Lesson:
        """File a check as a reminder, which is told where it fires and holds nothing up."""
        return self.accept(offer._replace(sort="reminder", lesson=offer.lesson._replace(remind=True)))

    def skip(self, offer: Offer) -> None:
        """File nothing, and do not offer it again."""
        self._decide(offer._replace(decision="skipped"))

    def accept_safe(self) -> list[Lesson]:
        """Accept the checks whose hits held up, and the rules that were reminders from the start."""
        return [self.accept(offer) for offer in self.rules if offer.is_safe]

    def edited(self, offer: Offer, lesson: Lesson) -> Offer:
        """Try other words or terms, and return the offer with those and their hits. Raises as `remember` does."""
        lesson = sanitize_lesson(lesson._replace(implied=None))
        require_working(lesson)
        offer = offer._replace(lesson=lesson, sort="reminder" if lesson.remind else "check", reason="As you edited it.")
        unjudged = self._proposal(offer).model_copy(update={"judged": []})
        offer = offers.with_hits(offer, unjudged, [] if lesson.remind else self._work.hits_of([lesson])[lesson.id])
        self._replace(offer)
        return offer

    def to_json(self) -> dict[str, Any]:
        return {
            "rules": [offer.to_json() for offer in self.rules],
            "troubles": [each._asdict() for each in self.troubles],
            "lapsed": [lesson.to_json() for lesson in self.lapsed],
            **{
                name: getattr(self, name)
                for name in ("sessions", "model_calls", "failures", "unread", "missing", "problems")
            },
        }

    def _proposal(self, offer: Offer) -> Proposal:
        return next(each for each in self._work.ledger.proposals if each.id == offer.id)

    def _replace(self, offer: Offer) -> None:
        self.rules = [offer if each.id == offer.id else each for each in self.rules]

    def _decide(self, offer: Offer) -> None:
        self._replace(offer)
        proposal = self._proposal(offer)
        proposal.decision, proposal.lesson = offer.decision, offer.lesson.id if offer.decision == "accepted" else ""
        self._work.save()


def _as_filed(workspace: Workspace, offer: Offer) -> Lesson:
    """A lesson that is there already keeps its id, its tier and its story."""
    new = offer.lesson
    if not (old := workspace.lessons.get(offer.updates)):
        return new._replace(id=workspace.lessons.new_id(new.rule))
    terms = {name: getattr(new, name) for name in ("when", "only", "unless", "breaks", "allows", "remind", "source")}
    category = old.category if new.rule == old.rule else new.category
    lesson = old._replace(rule=new.rule, category=category, status="active", reviewed=True, implied=None)
    return sanitize_lesson(lesson._replace(self_review=old.self_review and new.remind, **terms))
