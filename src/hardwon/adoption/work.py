"""One adoption's progress: what is still to ask, and what an answer changes.

    passages → the model lists rules and writes checks → their examples are run → backtest
      → the model judges the hits and repairs the checks, in rounds → the person approves

Whoever is the model, this is all that drives it: `questions` until there are none, and `take` for each answer.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from hardwon.adoption import documents, drafting, judging, ledger, material, prompts
from hardwon.adoption.answers import Listing, Repair, Repairs, Rule, Terms
from hardwon.adoption.documents import Place
from hardwon.adoption.ledger import Ledger, Proposal, Remark
from hardwon.core.errors import InvalidInputError, ModelError
from hardwon.core.lesson import Lesson
from hardwon.instructions import linters
from hardwon.instructions.source import MAX_PASSAGES, Source
from hardwon.model.answers import parsed
from hardwon.recordings.backtest import Backtest, backtest
from hardwon.recordings.hits import PastHit
from hardwon.sanitize.secrets import redact
from hardwon.sanitize.storable import redact_and_clip
from hardwon.store.workspace import Workspace
from hardwon.text.words import fingerprint
from hardwon.transcripts.reading import Reading

ROUNDS = 4  # of repair, each of which takes at most as many calls as the listing did
MAX_PARTS = 20  # in one sitting
MAX_CALLS = 30_000  # of the latest recordings
_CHECKS_IN_A_QUESTION = 5  # where the count of calls allows
_HITS_IN_A_QUESTION = 70
_REASON_LENGTH = 300


class Question(NamedTuple):
    prompt: str
    part: list[Place]
    """The passages to list the rules of. Empty for a repair."""
    samples: dict[str, list[str]]
    """The proposals to repair, each with the ids of the hits to judge."""

    @property
    def shape(self) -> type[Listing | Repairs]:
        return Listing if self.part else Repairs


class Work:
    def __init__(
        self, workspace: Workspace, places: Iterable[Place], recordings: Callable[[], Reading], again: bool = False
    ) -> None:
        self.workspace = workspace
        self.every_place = list(places)
        self.places = {place.key: place for place in reversed(self.every_place)}
        """By key. Of the same words in two files, the first."""
        self.ledger = Ledger() if again else ledger.load(workspace)
        self.active = workspace.lessons.active()
        self.recordings = recordings
        self.looked_at = Backtest()
        """The latest backtest, for its totals."""
        self._hits: dict[Lesson, list[PastHit]] = {}
        self._drafts: dict[str, Lesson] = {}

    @cached_property
    def linters(self) -> dict[str, str]:
        return linters.configurations(self.workspace.project.root)

    def proposals(self) -> list[Proposal]:
        """List those whose passages are as the model read them, in the order of their files and lines."""
        order = {place.key: number for number, place in reversed(list(enumerate(self.every_place)))}
        return sorted(filter(self._is_current, self.ledger.proposals), key=lambda each: order[each.places[0]])

    def places_of(self, said: Proposal | Remark) -> list[Place]:
        """Empty if one of them is gone."""
        return [self.places[key] for key in said.places] if self._is_current(said) else []

    def lesson_of(self, proposal: Proposal) -> Lesson:
        """Draft the lesson. One that never came to work has no terms."""
        places = self.places_of(proposal)
        document = places[0].document
        key = f"{proposal.id} {proposal.terms!r}"
        if key not in self._drafts:
            is_unusable = proposal.refusal and not proposal.refused
            terms = Terms(sort="left") if is_unusable else proposal.terms
            self._drafts[key] = drafting.draft(proposal.rule, proposal.topic, terms, document)
        source = Source.of(document.name, [each.passage for each in places]) if document.kind == "instructions" else ""
        return self._drafts[key]._replace(id=proposal.id, source=str(source))

    def hits_of(self, lessons: list[Lesson]) -> list[list[PastHit]]:
        """Backtest those of the lessons that have not been, all in one reading."""
        if new := [each for each in dict.fromkeys(lessons) if each not in self._hits]:
            self.looked_at = backtest(self.workspace, new, self.recordings(), MAX_CALLS, detailed=True)
            self._hits |= {lesson: tested.hits for lesson, tested in zip(new, self.looked_at, strict=True)}
        return [self._hits[each] for each in lessons]

    def unread(self) -> list[Place]:
        """List the passages that are new, and what is left of a rule of which one passage has changed."""
        lapsed = {key for each in self.ledger.proposals if not self._is_current(each) for key in each.places}
        current = {key for each in self.proposals() for key in each.places}
        done = (self.ledger.read - (lapsed - current)) | self._adopted_elsewhere
        return [place for place in self.every_place if place.key not in done and self.places[place.key] is place]

    def listing_questions(self) -> list[Question]:
        return [self._listing_question(part) for part in documents.in_parts(self.unread())[:MAX_PARTS]]

    def repair_questions(self) -> list[Question]:
        """Ask about each check that was refused, or that has hits which the model has yet to read."""
        undecided = [each for each in self.proposals() if not each.decision and each.rounds < ROUNDS]
        checks = [each for each in undecided if each.terms.sort == "check" and not (each.refusal or each.is_judged)]
        hits = dict(zip([each.id for each in checks], self.hits_of([*map(self.lesson_of, checks)]), strict=True))
        due = [each for each in undecided if each.refusal or judging.unread(each, hits.get(each.id, []))]
        count = min(self.count_parts(), math.ceil(len(due) / _CHECKS_IN_A_QUESTION))
        return [self._repair_question(due[start::count], hits) for start in range(count)]

    def count_parts(self) -> int:
        return min(MAX_PARTS, documents.count_parts(self.places.values()))

    def take(self, question: Question, reply: object) -> None:
        """Keep an answer. One that is of no use raises ModelError, and changes nothing."""
        if question.part:
            self._take_listing(question.part, parsed(Listing, reply))
        else:
            self._take_repairs(question.samples, parsed(Repairs, reply))
        self.save()

    def save(self) -> None:
        ledger.save(self.workspace, self.ledger)

    def _is_current(self, said: Proposal | Remark) -> bool:
        return all(key in self.places for key in said.places)

    @cached_property
    def _adopted_elsewhere(self) -> set[str]:
        """The passages of the lessons that the ledger does not know, as when a teammate adopted them."""
        known = {each.lesson for each in self.ledger.proposals}
        return {place.key for lesson, places in self.adopted if lesson.id not in known for place in places}

    @cached_property
    def adopted(self) -> list[tuple[Lesson, list[Place]]]:
        """Each lesson that was adopted from one of these files, with its passages if they are still there."""
        found = []
        for lesson in self.active:
            source = Source.parse(lesson.source)
            places = [place for place in self.every_place if source and place.document.name == source.file]
            if source and places:
                passages = source.find_in(places[0].document.text)
                found.append((lesson, [place for place in places if place.passage in passages]))
        return found

    @cached_property
    def _project(self) -> dict[str, object]:
        return material.of_project(self.workspace.project.root, self.linters)

    def _replaceable(self, part: list[Place]) -> list[Lesson]:
        names = {place.document.name for place in part}
        return [
            lesson
            for lesson, places in self.adopted
            if lesson.source_file in names and (not places or any(place in part for place in places))
        ]

    def _listing_question(self, part: list[Place]) -> Question:
        adopted = self._replaceable(part)
        known = [each for each in self.active if each.reviewed and each.when and each not in adopted]
        given = self._project | material.for_listing(part, self.every_place, adopted, known)
        subjects = {place.document.kind for place in part} | ({"past sessions"} if self.recordings().files else set())
        return Question(prompts.for_listing(given, subjects), part, {})

    def _repair_question(self, proposals: list[Proposal], hits: dict[str, list[PastHit]]) -> Question:
        size = max(3, min(judging.MOST_HITS, _HITS_IN_A_QUESTION // len(proposals)))
        entries, samples = [], {}
        for each in proposals:
            own = hits.get(each.id, [])
            sample = judging.unread(each, own)[:size]
            samples[each.id] = [judging.id_of(hit) for hit in sample]
            entry = material.for_repair(each, self.places_of(each), own, sample, len(self.looked_at.runs))
            entries.append(entry | {"last round": True} if each.rounds == ROUNDS - 1 else entry)
        prompt = prompts.for_repair(self._project | {"entries": entries}, any("last round" in each for each in entries))
        return Question(prompt, [], samples)

    def _take_listing(self, part: list[Place], listing: Listing) -> None:
        asked = {place.key for place in part}
        replaceable = {lesson.id for lesson in self._replaceable(part)}
        new = {each.id: each for rule in listing.rules for each in self._proposed(rule, asked, replaceable)}
        if listing.rules and not new:
            raise ModelError("None of the rules in its answer is in the lines that it was asked about.")
        kept = [each for each in self.ledger.proposals if self._is_current(each) or asked.isdisjoint(each.places)]
        self.ledger.proposals = [*{**new, **{each.id: each for each in kept}}.values()]
        self.ledger.read |= asked
        for clash in listing.contradictions:
            one, other = (
                self._at(clash.file, clash.line, clash.line),
                self._at(clash.other_file, clash.other_line, clash.other_line),
            )
            keys = sorted(place.key for place in one + other)
            if len(keys) == 2 and all(each.places != keys for each in self.ledger.contradictions):
                self.ledger.contradictions.append(Remark(places=keys, text=_reason(clash.why)))
        for each in listing.commands:
            for place in self._at(each.file, each.line, each.line):
                if place.key in asked:
                    self.ledger.commands.append(Remark(places=[place.key], text=_reason(each.command)))

    def _at(self, name: str, first: int, last: int) -> list[Place]:
        in_file = (place for place in self.every_place if place.document.name == name)
        return [place for place in in_file if place.passage.first <= last and first <= place.passage.last]

    def _proposed(self, rule: Rule, asked: set[str], replaceable: set[str]) -> Iterator[Proposal]:
        """Give the rule as a proposal, unless it is not where the model says."""
        places = self._at(rule.file, min(rule.lines), max(rule.lines))[:MAX_PASSAGES]
        keys = [place.key for place in (places[:1] if places and places[0].lesson else places)]
        words = redact_and_clip(" ".join(rule.rule.split()), 1_000)
        if asked.isdisjoint(keys) or not words.isprintable() or not words:
            return
        if places[0].document.kind == "lessons":  # a person's words stay theirs
            words = self.workspace.lessons.require(places[0].lesson).rule
        proposal = Proposal(
            id=f"{fingerprint(f'{keys} {words}'):08x}",
            places=keys,
            rule=words,
            topic=_reason(rule.topic),
            terms=Terms(sort="left"),
            replaces=rule.replaces if rule.replaces in replaceable else "",
        )
        self._revise(proposal, Terms(**rule.model_dump(include=set(Terms.model_fields))), is_first=True)
        yield proposal

    def _take_repairs(self, samples: dict[str, list[str]], answer: Repairs) -> None:
        repairs = {each.id: each for each in answer.checks}
        if repairs.keys().isdisjoint(samples):
            raise ModelError("Its answer is about none of the checks that it was asked about.")
        for proposal in (each for each in self.proposals() if each.id in samples):
            proposal.rounds += 1
            repair = repairs.get(proposal.id, Repair(id=""))
            verdicts = {each.hit: each.broken for each in repair.hits if each.hit in samples[proposal.id]}
            proposal.verdicts |= verdicts
            proposal.is_judged |= bool(verdicts) and len(verdicts) == len(samples[proposal.id])
            if repair.revised and self._needs_revising(proposal, repair.revised):
                self._revise(proposal, repair.revised, is_first=bool(proposal.refusal and not proposal.refused))

    def _needs_revising(self, proposal: Proposal, terms: Terms) -> bool:
        """A check with no false alarm stays as it is. So does one whose new hits there would be no round to read."""
        if proposal.refusal:
            return True
        has_erred = False in judging.verdicts_on(proposal, self.hits_of([self.lesson_of(proposal)])[0])
        return has_erred and (proposal.rounds < ROUNDS or terms.sort != "check")

    def _revise(self, proposal: Proposal, terms: Terms, is_first: bool) -> None:
        """Give the proposal these terms. If they cannot work, it keeps the last that did, and notes why."""
        terms = terms.model_copy(update={"reason": _reason(terms.reason)})
        try:
            drafting.require_linter(terms, {name: redact(text) for name, text in self.linters.items()})
            drafting.draft(proposal.rule, proposal.topic, terms, self.places[proposal.places[0]].document)
        except InvalidInputError as error:
            proposal.refusal = redact_and_clip(str(error), 2_000)
            proposal.terms, proposal.refused = (terms, None) if is_first else (proposal.terms, terms)
            return
        proposal.was_a_check |= not is_first and proposal.terms.sort == "check"
        proposal.terms, proposal.refusal, proposal.refused, proposal.is_judged = terms, "", None, False


def _reason(text: str) -> str:
    return " ".join("".join(filter(str.isprintable, redact_and_clip(" ".join(text.split()), _REASON_LENGTH))).split())
