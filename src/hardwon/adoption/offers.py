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
from hardwon.curate.describing import changes
from hardwon.curate.refusals import checked_triggers
from hardwon.matching import mistakes
from hardwon.recordings.backtest import Tested
from hardwon.recordings.hits import PastHit
from hardwon.sanitize.storable import redact_and_clip
from hardwon.text.words import counted

ADOPTED = "adopted"  # in a lesson's history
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
    cautions: tuple[str, ...] = ()
    """Why a person must see it before it is filed."""
    changes: str = ""
    """How its terms differ from those of the lesson that it updates."""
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
        return self.is_open and self.held_up and not self.cautions

    @property
    def breaches(self) -> list[PastHit]:
        """Its hits, if they held up, less the false alarms that the model found and the calls that never ran."""
        pairs = zip(self.hits, self.verdicts, strict=True)
        return [hit for hit, verdict in pairs if self.held_up and verdict is not False and not hit.turned_down]

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.lesson.source else f"lesson {self.updates}"

    def to_json(self) -> dict[str, Any]:
        lesson = self.lesson.to_json()
        fields = {"rule": self.lesson.rule} | {
            name: lesson[name] for name in ("when", "only", "unless", "breaks", "allows")
        }
        fields |= {
            name: getattr(self, name) for name in ("sort", "reason", "file", "line", "text", "held_up", "cautions")
        }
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
    """List every rule. While any awaits a decision, all the checks are backtested, so that the totals stay the same."""
    proposals = work.proposals()
    with work.workspace.database.session():
        listed = list(_without_repeats(work, [_offer(work, each) for each in proposals]))
    pairs = list(zip(proposals, listed, strict=True))
    checks = [work.lesson_of(each) for each, offer in pairs if offer.sort == "check"]
    tested = work.tested(checks if any(offer.is_open for offer in listed) else [])
    return [with_backtest(offer, each, tested[each.id]) if each.id in tested else offer for each, offer in pairs]


def with_backtest(offer: Offer, proposal: Proposal, tested: Tested) -> Offer:
    failures = [f"It could not be checked {counted(count, 'time')}: {why}." for why, count in tested.failures.items()]
    return with_hits(offer._replace(cautions=(*offer.cautions, *failures)), proposal, tested.hits)


def with_hits(offer: Offer, proposal: Proposal, hits: list[PastHit]) -> Offer:
    latest_first = sorted(hits, key=lambda hit: -hit.at)
    verdicts = tuple(proposal.verdicts.get(judging.id_of(hit)) for hit in latest_first)
    return offer._replace(hits=tuple(latest_first), verdicts=verdicts, held_up=judging.has_held_up(proposal, hits))


def _offer(work: Work, proposal: Proposal) -> Offer:
    places = work.corpus.places_of(proposal)
    first, lesson = places[0], work.lesson_of(proposal)
    sort, reason = proposal.terms.sort, proposal.terms.reason
    if proposal.has_never_worked:
        sort, reason = "left", "The model wrote no check for it that passes its own examples."
    elif sort == "left" and (linter := proposal.terms.linter):
        reason = redact_and_clip(f"A linter enforces it: {' '.join(linter.setting.split())}, in {linter.file}.", 300)
    under = first.passage.under.strip()
    offer = Offer(
        proposal.id,
        sort,
        reason,
        lesson._replace(id=proposal.lesson or lesson.id),
        first.document.name,
        first.passage.first,
        redact_and_clip(" ".join([*([f"({under})"] if under else []), *(each.passage.text for each in places)]), 500),
        first.document.is_personal,
        updates="",
        decision=proposal.decision,
        cautions=tuple(_cautions(work, proposal)),
    )
    old = work.lessons.get(first.lesson or proposal.replaces) or work.workspace.lessons.by_rule(lesson.rule)
    return _as_an_update(work, offer, old) if old and work.workspace.lessons.is_own(old) else offer


def _cautions(work: Work, proposal: Proposal) -> Iterator[str]:
    if proposal.was_a_check and proposal.terms.sort == "reminder":
        yield "The model gave up its check, which raised false alarms."
    for clash in (each for each in work.ledger.contradictions if not set(each.places).isdisjoint(proposal.places)):
        for other in (place for place in work.corpus.places_in(clash) if place.key not in proposal.places):
            yield f"{_name(other)} contradicts it, so it may hold up an agent that obeys that."


def _as_an_update(work: Work, offer: Offer, old: Lesson) -> Offer:
    """Have the offer change a lesson that is there. What a person has decided about that is theirs to undo."""
    offer = offer._replace(updates=old.id)
    if not offer.is_open:
        return offer
    if old.status == "active" and _gist(old) == _gist(offer.lesson):
        return offer._replace(decision="accepted", lesson=old)
    was_changed = any(reason != ADOPTED for _, reason in work.workspace.lessons.history(old.id)[1:])
    is_a_persons = was_changed or not old.source or (old.remind and bool(old.breaks))
    cautions = {
        f"Lesson {old.id} was retired, and this brings it back.": bool(old.closed_at) and not old.is_missing,
        f"Lesson {old.id} has a gate, which stays as it is.": bool(old.gate),
        f"Lesson {old.id} has terms that a person chose, and this replaces them.": bool(old.when) and is_a_persons,
    }
    cautions_given = tuple(text for text, holds in cautions.items() if holds)[:1]
    return offer._replace(
        cautions=offer.cautions + cautions_given, changes=changes(old, offer.lesson) if old.when else ""
    )


def _without_repeats(work: Work, listed: list[Offer]) -> Iterator[Offer]:
    """Leave to the file a check that another one has the terms or the words of."""
    replaced = {offer.updates for offer in listed if offer.is_open}
    checks = [each for each in work.lessons.values() if each.is_check and each.reviewed and each.status == "active"]
    owners: dict[object, str] = {_terms(each): f"Lesson {each.id}" for each in checks if each.id not in replaced}
    for offer in listed:
        marks = [offer.updates or offer.lesson.rule, *([_terms(offer.lesson)] if offer.sort == "check" else [])]
        if offer.is_open and (owner := next(filter(None, map(owners.get, marks)), "")):
            yield offer._replace(sort="left", reason=f"{owner} covers it.")
            continue
        if offer.is_open:
            owners |= dict.fromkeys(marks, f"The rule at {offer.place}")
        yield offer


def _gist(lesson: Lesson) -> tuple[object, ...]:
    return lesson.rule, lesson.source.rpartition(" ")[2], _terms(lesson)


def _terms(lesson: Lesson) -> tuple[object, ...]:
    return frozenset(lesson.when), frozenset(lesson.only), frozenset(lesson.unless), lesson.remind


def troubles(work: Work) -> list[Trouble]:
    found = [
        Trouble("contradiction", [*map(_name, places)], each.text)
        for each in work.ledger.contradictions
        if (places := work.corpus.places_in(each))
    ]
    prescribed: dict[str, dict[str, None]] = {}
    for each in work.ledger.commands:
        for place in work.corpus.places_in(each):
            prescribed.setdefault(each.text, {})[_name(place)] = None
    probes = {command: probe for number, command in enumerate(prescribed) if (probe := _probe(command, number))}
    hits = work.hits_of(list(probes.values()))
    for command, probe in probes.items():
        if text := _always_fails(command, hits[probe.id]):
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
