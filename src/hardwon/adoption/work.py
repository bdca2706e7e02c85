"""One adoption's progress: what is still to ask, and what an answer changes.

    passages → the model lists rules and writes checks → their examples are run → backtest
      → the model judges the hits and repairs the checks, in rounds → the person approves

Whoever is the model, this is all that drives it: `questions` until there are none, and `take` for each answer.
"""

import json
import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from hardwon.adoption import documents, drafting, judging, ledger, material, prompts
from hardwon.adoption.answers import Listing, Repair, Repairs, Rule, Terms
from hardwon.adoption.corpus import Corpus
from hardwon.adoption.documents import Place
from hardwon.adoption.ledger import Proposal, Remark
from hardwon.adoption.policy import conversations
from hardwon.adoption.policy.customers import Customers, refusal_of
from hardwon.adoption.policy.prompts import LANGUAGE
from hardwon.adoption.policy.toolset import Toolset
from hardwon.core.errors import InvalidInputError, ModelError
from hardwon.core.lesson import Lesson
from hardwon.instructions import linters
from hardwon.instructions.source import MAX_PASSAGES, Source
from hardwon.matching.examples import KEYS
from hardwon.model.answers import parsed
from hardwon.recordings.backtest import Backtest, Tested, backtest
from hardwon.recordings.hits import Detail, PastHit
from hardwon.sanitize.storable import redact_and_clip
from hardwon.store.workspace import Workspace
from hardwon.text.words import fingerprint
from hardwon.transcripts.reading import Reading

ROUNDS = 4  # of repair, each of which takes at most as many calls as the listing did
MAX_PARTS = 20  # in one sitting
MAX_CALLS = 30_000  # of the latest recordings
_CHECKS_IN_A_QUESTION = 5  # where the count of calls allows
_HITS_IN_A_QUESTION = 70
_CONVERSATIONS_IN_A_QUESTION = 20
_QUESTIONS_ON_A_POLICY = 4  # in a round: a few lines can hold many checks, and each hit is a conversation
_RULE_LENGTH = 1_000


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
    """Only making one needs the store open, so nothing waits for it while a model thinks."""

    stages = "Reading the rules", "Trying the checks on past sessions", "Reading the hits, and repairing"

    def __init__(
        self,
        workspace: Workspace,
        places: Iterable[Place],
        recordings: Callable[[], Reading],
        again: bool = False,
        toolset: Toolset | None = None,
    ) -> None:
        """Given a `toolset`, the rules are a policy for the agent that has it."""
        self.toolset = toolset
        self.workspace = workspace
        self.recordings = recordings
        self.lessons = {lesson.id: lesson for lesson in workspace.lessons.every()}
        # A rule that a person has retired is not offered again unasked.
        adopted = [each for each in self.lessons.values() if each.source and (each.status == "active" or not again)]
        self.corpus = Corpus(places, adopted)
        self.ledger = ledger.load(workspace, may_be_damaged=again)
        self._saved = self.ledger.model_copy(deep=True)
        if again:
            self.forget_reading()
        self.looked_at = Backtest()
        """The latest backtest, for its totals."""
        self.problems: list[str] = []
        self._tested: dict[Lesson, Tested] = {}
        self._drafts: dict[str, Lesson] = {}

    @cached_property
    def linters(self) -> dict[str, str]:
        return {} if self.toolset else linters.configurations(self.workspace.project.root)

    def forget_reading(self) -> None:
        keys = {place.key for place in self.corpus.places}
        self.ledger.read -= keys
        self.ledger.proposals = [each for each in self.ledger.proposals if keys.isdisjoint(each.places)]
        self.ledger.contradictions = [each for each in self.ledger.contradictions if keys.isdisjoint(each.places)]
        self.ledger.commands = [each for each in self.ledger.commands if keys.isdisjoint(each.places)]

    def proposals(self) -> list[Proposal]:
        """List those whose passages are as the model read them, in the order of their files and lines."""
        placed = [(self.corpus.position_of(each), each) for each in self.ledger.proposals]
        return [each for position, each in sorted(placed, key=lambda pair: pair[0] or 0) if position is not None]

    def lesson_of(self, proposal: Proposal) -> Lesson:
        """Draft the lesson. One that never came to work has no terms."""
        places = self.corpus.places_of(proposal)
        document = places[0].document
        key = f"{proposal.id} {proposal.terms!r}"
        if key not in self._drafts:
            terms = Terms(sort="left") if proposal.has_never_worked else proposal.terms
            self._drafts[key] = drafting.draft(proposal.rule, proposal.topic, terms, document)
        source = Source.of(document.name, [each.passage for each in places], document.scope)
        return self._drafts[key]._replace(id=proposal.id, source=str(source) if document.kind == "instructions" else "")

    def tested(self, lessons: list[Lesson]) -> dict[str, Tested]:
        """Give each lesson's backtest, by its id. Those that are new are run, all in one reading."""
        if new := [each for each in lessons if each not in self._tested]:
            detail: Detail = "conversation" if self.toolset else "work"
            tools = self.toolset.tools if self.toolset else None
            self.looked_at = backtest(self.workspace, new, self.recordings(), MAX_CALLS, detail, tools)
            self._tested |= zip(new, self.looked_at, strict=True)
        return {each.id: self._tested[each] for each in lessons}

    def hits_of(self, lessons: list[Lesson]) -> dict[str, list[PastHit]]:
        return {id: tested.hits for id, tested in self.tested(lessons).items()}

    def unread(self) -> list[Place]:
        return self.corpus.unread(self.ledger)

    def listing_questions(self) -> list[Question]:
        return [self._listing_question(part) for part in documents.in_parts(self.unread())[:MAX_PARTS]]

    def repair_questions(self) -> list[Question]:
        """Ask about each check that was refused, or that has hits or failures which the model has yet to read."""
        undecided = [each for each in self.proposals() if not each.decision and each.rounds < ROUNDS]
        checks = [each for each in undecided if each.terms.sort == "check" and not each.refusal]
        tested = self.tested([*map(self.lesson_of, checks)])
        due = [each for each in undecided if each.refusal or (each in checks and _has_news(each, tested[each.id]))]
        together = 2 if self.toolset else _CHECKS_IN_A_QUESTION
        count = min(self.questions_in_a_round(), math.ceil(len(due) / together))
        return [self._repair_question(due[start::count], tested) for start in range(count)]

    def questions_in_a_round(self) -> int:
        parts = documents.count_parts(self.corpus.distinct)
        return min(MAX_PARTS, parts * _QUESTIONS_ON_A_POLICY if self.toolset else parts)

    def take(self, question: Question, reply: object) -> None:
        """Keep an answer. One that is of no use raises ModelError, and changes nothing."""
        if question.part:
            self._take_listing(question.part, parsed(Listing, reply))
        else:
            self._take_repairs(question.samples, parsed(Repairs, reply))
        self.save()

    def save(self) -> None:
        ledger.save(self.workspace, self._saved, self.ledger)
        self._saved = self.ledger.model_copy(deep=True)

    @cached_property
    def _project(self) -> dict[str, object]:
        if self.toolset:
            return self.toolset.for_the_model()
        return material.of_project(self.workspace.project.root, self.linters)

    def _listing_question(self, part: list[Place]) -> Question:
        adopted = self.corpus.replaceable(part)
        active = [each for each in self.lessons.values() if each.status == "active" and each.reviewed]
        known = [each for each in active if each.when and each not in adopted]
        given = self._project | material.for_listing(part, self.corpus.documents, adopted, known)
        subjects: set[str] = {place.document.kind for place in part}
        subjects |= {"scope" for place in part if place.document.scope}
        subjects |= {"past sessions"} if self.recordings().files else set()
        return Question(prompts.for_listing(given, subjects, bool(self.toolset)), part, {})

    def _repair_question(self, proposals: list[Proposal], tested: dict[str, Tested]) -> Question:
        in_all = _CONVERSATIONS_IN_A_QUESTION if self.toolset else _HITS_IN_A_QUESTION
        size = max(3, min(judging.MOST_HITS, in_all // len(proposals)))
        entries, samples = [], {}
        for each in proposals:
            own = tested.get(each.id, Tested(each.id, each.rule, []))
            sample = judging.unread(each, own.hits)[:size]
            samples[each.id] = [judging.id_of(hit) for hit in sample]
            entry = material.for_repair(each, self.corpus.places_of(each), own, sample, len(self.looked_at.runs))
            entries.append(entry | {"last round": True} if each.rounds == ROUNDS - 1 else entry)
        given = self._project | (material.of_policy(self.corpus.documents) if self.toolset else {})
        has_last_round = any("last round" in each for each in entries)
        prompt = prompts.for_repair(given | {"entries": entries}, has_last_round, bool(self.toolset))
        return Question(prompt, [], samples)

    def _take_listing(self, part: list[Place], listing: Listing) -> None:
        asked = {place.key for place in part}
        located = [(rule, self.corpus.at(rule.file, min(rule.lines), max(rule.lines))) for rule in listing.rules]
        if located and not any(places for _, places in located):
            raise ModelError("None of the rules in its answer is at a line of the files.")
        lost = [_one_line(rule.rule) for rule, places in located if not places]
        self.problems += [f'"{rule}", which the model put at a line that is not there' for rule in lost]
        replaceable = {lesson.id for lesson in self.corpus.replaceable(part)}
        new = [
            self._proposed(rule, places[: 1 if places[0].lesson else MAX_PASSAGES], replaceable)
            for rule, places in located
            if any(place.key in asked for place in places[:MAX_PASSAGES]) and _one_line(rule.rule)
        ]
        for each in [each for each in self.ledger.proposals if self.corpus.position_of(each) is None]:
            if not asked.isdisjoint(each.places):
                self.ledger.proposals.remove(each)
                self.ledger.read -= set(each.places)  # should the file change back, as it does between branches
        self.ledger.proposals = [*{each.id: each for each in (*new, *self.ledger.proposals)}.values()]
        self.ledger.read |= asked
        self._take_remarks(listing, asked)

    def _take_remarks(self, listing: Listing, asked: set[str]) -> None:
        for clash in listing.contradictions:
            sides = (clash.file, clash.line), (clash.other_file, clash.other_line)
            keys = sorted(place.key for file, line in sides for place in self.corpus.at(file, line, line))
            if len(keys) == 2 and all(each.places != keys for each in self.ledger.contradictions):
                self.ledger.contradictions.append(Remark(places=keys, text=_one_line(clash.why)))
        for each in listing.commands:
            for place in self.corpus.at(each.file, each.line, each.line):
                if place.key in asked:
                    self.ledger.commands.append(Remark(places=[place.key], text=_one_line(each.command)))

    def _proposed(self, rule: Rule, places: list[Place], replaceable: set[str]) -> Proposal:
        keys = [place.key for place in places]
        is_a_persons = places[0].document.kind == "lessons"  # whose words stay theirs
        words = self.lessons[places[0].lesson].rule if is_a_persons else _one_line(rule.rule, _RULE_LENGTH)
        proposal = Proposal(
            id=f"{fingerprint(f'{keys} {words}'):08x}",
            places=keys,
            rule=words,
            topic=_one_line(rule.topic),
            terms=Terms(sort="left"),
            replaces=rule.replaces if rule.replaces in replaceable else "",
        )
        self._revise(proposal, Terms(**rule.model_dump(include=set(Terms.model_fields))), is_first=True)
        return proposal

    def _take_repairs(self, samples: dict[str, list[str]], answer: Repairs) -> None:
        repairs = {each.id: each for each in answer.checks}
        if repairs.keys().isdisjoint(samples):
            raise ModelError("Its answer is about none of the checks that it was asked about.")
        for proposal in (each for each in self.proposals() if each.id in samples):
            proposal.rounds += 1
            repair = repairs.get(proposal.id, Repair(id=""))
            if not proposal.refusal:
                self._take_verdicts(proposal, repair, samples[proposal.id])
            if repair.revised and _may_be_revised(proposal, repair.revised):
                terms = self._without_customers(proposal, repair.revised)
                if terms is not repair.revised and (refusal := refusal_of(terms)):
                    proposal.refusal, proposal.refused = refusal, terms
                else:
                    self._revise(proposal, terms, proposal.has_never_worked)

    def _without_customers(self, proposal: Proposal, terms: Terms) -> Terms:
        """The model has read customers' conversations, and a lesson is for all to see."""
        if not self.toolset or proposal.has_never_worked:
            return terms
        hits = self.hits_of([self.lesson_of(proposal)])[proposal.id]
        shown = [
            json.dumps(judging.for_the_model(hit), ensure_ascii=False)
            for hit in hits
            if judging.id_of(hit) in proposal.verdicts
        ]
        public = [json.dumps(self._project, ensure_ascii=False), *KEYS, *(each.text for each in self.corpus.documents)]
        public += [*proposal.terms.when, *proposal.terms.only, *proposal.terms.unless]
        terms = Customers(shown, " ".join([LANGUAGE, *public]), self.toolset.vocabulary).out_of_terms(terms)
        # That leaves everyday words, which can tell of a customer's illness or debts.
        return conversations.with_invented_values(terms, shown, " ".join(public))

    def _take_verdicts(self, proposal: Proposal, repair: Repair, sample: list[str]) -> None:
        proposal.verdicts |= {each.hit: each.broken for each in repair.hits if each.hit in sample}
        tested = self.tested([self.lesson_of(proposal)])[proposal.id]
        proposal.has_seen_failures = bool(tested.failures)
        if all(id in proposal.verdicts for id in sample):
            proposal.judged, proposal.judged_among = judging.verdicts_on(proposal, tested.hits), len(tested.hits)

    def _revise(self, proposal: Proposal, terms: Terms, is_first: bool) -> None:
        """Give the proposal these terms. If they cannot work, it keeps the last that did, and notes why."""
        terms = terms.model_copy(update={"reason": _one_line(terms.reason)})
        try:
            drafting.require_linter(terms, self.linters)
            lesson = drafting.draft(proposal.rule, proposal.topic, terms, self.corpus.places_of(proposal)[0].document)
            self._require_fit(proposal, lesson)
        except InvalidInputError as error:
            proposal.refusal = redact_and_clip(str(error), 2_000)
            proposal.terms, proposal.refused = (terms, None) if is_first else (proposal.terms, terms)
            return
        proposal.was_a_check |= not is_first and proposal.terms.sort == "check"
        proposal.terms, proposal.refusal, proposal.refused, proposal.judged = terms, "", None, []
        proposal.has_seen_failures = False

    def _require_fit(self, proposal: Proposal, lesson: Lesson) -> None:
        if self.toolset:
            self.toolset.require_fit(lesson)


def _has_news(proposal: Proposal, tested: Tested) -> bool:
    return not judging.is_sampled(proposal, tested.hits) or (bool(tested.failures) and not proposal.has_seen_failures)


def _may_be_revised(proposal: Proposal, terms: Terms) -> bool:
    """A check with no false alarm or failure stays as it is. So does one whose new hits no round is left to read."""
    is_faulty = False in proposal.judged or proposal.has_seen_failures
    return bool(proposal.refusal) or (is_faulty and (proposal.rounds < ROUNDS or terms.sort != "check"))


def _one_line(text: str, length: int = 300) -> str:
    """Make the model's words fit to store and to print."""
    return "".join(filter(str.isprintable, redact_and_clip(" ".join(text.split()), length))).strip()
