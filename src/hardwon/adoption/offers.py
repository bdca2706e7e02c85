"""What each rule has come to, with its evidence, for a person to decide on."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from hardwon.adoption import judging
from hardwon.adoption.answers import Sort
from hardwon.adoption.documents import Place
from hardwon.adoption.ledger import Proposal
from hardwon.adoption.work import Work
from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.curate.refusals import checked_triggers
from hardwon.matching import mistakes
from hardwon.recordings.hits import PastHit
from hardwon.sanitize.storable import redact_and_clip

_FAILURES = 3  # that make "always", unless the error says that the command is not there


class Offer(NamedTuple):
    """One rule. Read it by attribute: the order of fields is not a promise."""

    id: str
    sort: Sort
    reason: str
    lesson: Lesson
    """As it would be filed."""
    file: str
    line: int
    text: str
    """The rule's passage, as it is written there."""
    is_personal: bool
    updates: str
    """The id of the lesson that it changes, if it is no new one."""
    decision: Literal["", "accepted", "skipped"]
    was_a_check: bool = False
    """Whether the model gave the check up, after reading its hits."""
    hits: tuple[PastHit, ...] = ()
    verdicts: tuple[bool | None, ...] = ()
    """For each hit, whether the model found that it broke the rule. None if it did not read it."""
    held_up: bool = True

    @property
    def is_open(self) -> bool:
        return self.sort != "left" and not self.decision

    @property
    def is_safe(self) -> bool:
        """Whether it may be accepted unseen."""
        return self.is_open and self.held_up and not self.was_a_check

    @property
    def breaches(self) -> list[PastHit]:
        """Its hits, if they held up, less those that the model found to be false alarms."""
        pairs = zip(self.hits, self.verdicts, strict=True)
        return [hit for hit, verdict in pairs if self.held_up and verdict is not False]

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.lesson.source else f"lesson {self.updates}"

    def to_json(self) -> dict[str, Any]:
        lesson = self.lesson.to_json()
        fields = {"rule": self.lesson.rule} | {
            name: lesson[name] for name in ("when", "only", "unless", "breaks", "allows")
        }
        fields |= {name: getattr(self, name) for name in ("sort", "reason", "file", "line", "text", "held_up")}
        fields["decision"] = self.decision or None
        fields["id"] = self.lesson.id if self.decision == "accepted" else None
        fields["hits"] = [hit.to_json() | {"broken": each} for hit, each in zip(self.hits, self.verdicts, strict=True)]
        return fields


class Trouble(NamedTuple):
    """Something in the instructions themselves that a person should put right."""

    kind: Literal["contradiction", "failing command"]
    places: list[str]
    text: str


def offers(work: Work) -> list[Offer]:
    """List every rule. Only the checks that await a decision are backtested."""
    proposals = work.proposals()
    listed = list(_without_repeats(work, [_offer(work, each) for each in proposals]))
    tested = [
        work.lesson_of(each)
        for each, offer in zip(proposals, listed, strict=True)
        if offer.is_open and offer.sort == "check"
    ]
    hits = dict(zip([each.id for each in tested], work.hits_of(tested), strict=True))
    return [
        with_hits(offer, each, hits[each.id]) if each.id in hits else offer
        for each, offer in zip(proposals, listed, strict=True)
    ]


def with_hits(offer: Offer, proposal: Proposal, hits: list[PastHit]) -> Offer:
    latest_first = sorted(hits, key=lambda hit: -hit.at)
    verdicts = tuple(proposal.verdicts.get(judging.id_of(hit)) for hit in latest_first)
    return offer._replace(hits=tuple(latest_first), verdicts=verdicts, held_up=judging.has_held_up(proposal, hits))


def _offer(work: Work, proposal: Proposal) -> Offer:
    places = work.places_of(proposal)
    first, lesson = places[0], work.lesson_of(proposal)
    sort, reason = proposal.terms.sort, proposal.terms.reason
    if proposal.refusal and not proposal.refused:
        sort, reason = "left", f"The model wrote no check for it that works. {redact_and_clip(proposal.refusal, 300)}"
    elif sort == "left" and (linter := proposal.terms.linter):
        reason = redact_and_clip(f"A linter enforces it: {' '.join(linter.setting.split())}, in {linter.file}.", 300)
    return Offer(
        proposal.id,
        sort,
        reason,
        lesson._replace(id=proposal.lesson or lesson.id),
        first.document.name,
        first.passage.first,
        redact_and_clip(" ".join(place.passage.text for place in places), 400),
        first.document.is_personal,
        updates=first.lesson or proposal.replaces,
        decision=proposal.decision,
        was_a_check=proposal.was_a_check and sort == "reminder",
    )


def _without_repeats(work: Work, listed: list[Offer]) -> Iterator[Offer]:
    """Leave to the file a check that another one has the terms of, since both would fire together."""
    replaced = {offer.updates for offer in listed}
    owners = {
        _terms(each): f"Lesson {each.id}"
        for each in work.active
        if each.is_check and each.reviewed and each.id not in replaced
    }
    known = {each.id: each for each in work.active}
    for offer in listed:
        old = known.get(offer.updates)
        if (
            offer.is_open
            and old
            and (old.rule, old.source[-8:], _terms(old))
            == (offer.lesson.rule, offer.lesson.source[-8:], _terms(offer.lesson))
        ):
            yield offer._replace(decision="accepted", lesson=old)
        elif offer.is_open and offer.sort == "check" and (owner := owners.get(_terms(offer.lesson))):
            yield offer._replace(sort="left", reason=f"{owner} has the same check.")
        else:
            if offer.is_open and offer.sort == "check":
                owners[_terms(offer.lesson)] = f"The rule at {offer.place}"
            yield offer


def _terms(lesson: Lesson) -> tuple[object, ...]:
    return frozenset(lesson.when), frozenset(lesson.only), frozenset(lesson.unless), lesson.remind


def troubles(work: Work) -> list[Trouble]:
    found = [
        Trouble("contradiction", [*map(_name, places)], each.text)
        for each in work.ledger.contradictions
        if (places := work.places_of(each))
    ]
    prescribed: dict[str, dict[str, None]] = {}
    for each in work.ledger.commands:
        for place in work.places_of(each):
            prescribed.setdefault(each.text, {})[_name(place)] = None
    probes = {command: probe for number, command in enumerate(prescribed) if (probe := _probe(command, number))}
    for command, hits in zip(probes, work.hits_of(list(probes.values())), strict=True):
        if text := _always_fails(command, hits):
            found.append(Trouble("failing command", list(prescribed[command]), text))
    return found


def _name(place: Place) -> str:
    return f"lesson {place.lesson}" if place.lesson else f"{place.document.name}:{place.passage.first}"


def _probe(command: str, number: int) -> Lesson | None:
    """Make a lesson that fires wherever the command was run."""
    try:
        return Lesson(command, id=f"probe{number}", when=checked_triggers([f"command:{command}"], [], [])[0])
    except InvalidInputError:
        return None


def _always_fails(command: str, hits: list[PastHit]) -> str:
    ran = [hit for hit in hits if hit.status]
    runs = len({hit.run for hit in ran})
    if runs < 2 or any(hit.status != "failed" for hit in ran):
        return ""
    error = max(ran, key=lambda hit: hit.at).error
    if len(ran) < _FAILURES and not mistakes.is_unknown_name(error):
        return ""
    return f"`{command}` failed all {len(ran)} times that it was run, in {runs} sessions. The last time: {error}"
