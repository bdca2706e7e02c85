"""The work of one comparison. It is an adoption whose passages are pairs of attempts.

    pairs → the model proposes checks → their examples are run, and so are the two attempts → it repairs the refused

The model never learns how a check did on any other run, so those are left to test it.
"""

import json
from collections.abc import Mapping
from functools import cached_property

from hardwon.adoption import asking, documents
from hardwon.adoption.answers import Listing, Rule, Terms
from hardwon.adoption.contrast import prompts
from hardwon.adoption.contrast.attempts import Blind, Kept
from hardwon.adoption.contrast.pairs import Pair
from hardwon.adoption.documents import Place
from hardwon.adoption.ledger import Proposal
from hardwon.adoption.policy.customers import Customers, Vocabulary, refusal_of
from hardwon.adoption.policy.toolset import Toolset
from hardwon.adoption.work import Question, Work
from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.recordings.backtest import backtest
from hardwon.sanitize.storable import redact_and_clip
from hardwon.store.workspace import Workspace
from hardwon.text.words import counted
from hardwon.transcripts.reading import Reading

_ROUNDS = 2  # of repair, each of one call
_PAIRS_IN_A_QUESTION = 4
_RULES_FOR_A_PAIR = 3  # one is asked for
_KNOWN_LESSONS = 80


class Comparison(Work):
    stages = "Comparing the attempts", "Trying the checks on the attempts", "Repairing the checks"

    def __init__(self, workspace: Workspace, pairs: list[Pair], runs: Blind, vocabulary: Vocabulary) -> None:
        """`runs` are all that have a result."""
        places = list(documents.in_list("attempts", {pair.id: pair.id for pair in pairs}))
        super().__init__(workspace, places, lambda: runs)
        self._pairs = {place.key: pair for place, pair in zip(places, pairs, strict=True)}
        self._vocabulary = vocabulary
        self._in_view: set[str] = set()
        self._repairs_left = _ROUNDS

    def pair_of(self, proposal: Proposal) -> Pair:
        return self._pairs[proposal.places[0]]

    def plan(self, model: object) -> asking.Plan | None:
        """None if there is nothing to ask. Raises InvalidInputError for an agent with too many tools."""
        if not (self.unread() or self._refused()):
            return None
        toolset = Toolset({}, self.recordings())
        self.toolset = None if toolset.is_a_coding_agents else toolset
        count = len({place.key for place in self.unread()} | {each.places[0] for each in self._refused()})
        sent = [
            f"{counted(count, 'pair')} of a failed and a successful attempt: the whole conversations and the tools' "
            "results, with your customers' data",
            "the tools' definitions, the forms of their results, and your lessons' rules"
            if self.toolset
            else "the names of the project's folders, its linters' settings, and its lessons' rules",
        ]
        listing = len(self._parts())
        return asking.plan_for(model, sent, listing + 1, listing + _ROUNDS)

    def listing_questions(self) -> list[Question]:
        known = [each for each in self.lessons.values() if each.is_check and (each.reviewed or each.origin == "agent")]
        rules = {"known lessons": [redact_and_clip(each.rule, 200) for each in known[-_KNOWN_LESSONS:]]}
        return [
            Question(self._prompt(rules | {"pairs": [*map(self._described, part)]}), part, {}) for part in self._parts()
        ]

    def repair_questions(self) -> list[Question]:
        refused = sorted(self._refused(), key=lambda each: each.rounds)
        places = {each.places[0]: self.corpus.places_of(each)[0] for each in refused}
        shown = list(places.values())[:_PAIRS_IN_A_QUESTION]
        asked = [each for each in refused if places[each.places[0]] in shown]
        if not asked:
            return []
        entries = [
            {
                "id": each.id,
                "pair": places[each.places[0]].passage.first,
                "rule": each.rule,
                "check": each.terms.model_dump(exclude_defaults=True),
                "refused": each.refusal,
            }
            for each in asked
        ]
        prompt = self._prompt({"pairs": [*map(self._described, shown)], "entries": entries})
        return [Question(prompt, [], {each.id: [] for each in asked})]

    def take(self, question: Question, reply: object) -> None:
        """Note with each check the tasks that the model had before it, which can then be no evidence for it."""
        keys = {place.key for place in question.part}
        keys |= {each.places[0] for each in self.proposals() if each.id in question.samples}
        self._in_view = {task for key in keys for task in self._pairs[key].tasks}
        super().take(question, reply)
        if question.samples:
            self._repairs_left -= 1

    def _refused(self) -> list[Proposal]:
        undecided = [each for each in self.proposals() if not each.decision and each.rounds < _ROUNDS]
        return [each for each in undecided if each.refusal and self._repairs_left]

    def _parts(self) -> list[list[Place]]:
        unread = self.unread()
        return [unread[start : start + _PAIRS_IN_A_QUESTION] for start in range(0, len(unread), _PAIRS_IN_A_QUESTION)]

    @cached_property
    def _runs(self) -> Reading:
        return Kept(Blind(self.recordings(), {attempt.run for pair in self._pairs.values() for attempt in pair}))

    @cached_property
    def _in_words(self) -> dict[str, list[str]]:
        """A subagent's file has its parent's key, and adds to its steps."""
        keys = {run.key for run in self._runs}
        return {
            key: prompts.attempt_in_words(step for run in self._runs if run.key == key for step in run.steps)
            for key in keys
        }

    def _prompt(self, material: Mapping[str, object]) -> str:
        return prompts.for_pairs({**self._project, **material}, bool(self.toolset))

    def _described(self, place: Place) -> dict[str, object]:
        pair = self._pairs[place.key]
        return {
            "pair": place.passage.first,
            "tasks": "the same" if len(pair.tasks) == 1 and pair.failed.has_task_id else "alike",
            "failed": self._in_words[pair.failed.run],
            "successful": self._in_words[pair.successful.run],
        }

    @cached_property
    def _customers(self) -> Customers:
        """The forms of the tools' results come from the logs too, and may list a few customers' values as choices."""
        if not any(self.workspace.settings.anonymizes(run.is_a_hosts) for run in self._runs):
            return Customers([], "", self._vocabulary)
        project = json.dumps(self._project, ensure_ascii=False)
        lines = [line for attempt in self._in_words.values() for line in attempt]
        public = [prompts.language(bool(self.toolset)), self.toolset.definitions if self.toolset else project]
        return Customers([project, *lines], " ".join(public), self._vocabulary)

    def _take_listing(self, part: list[Place], listing: Listing) -> None:
        rules = [
            rule.model_copy(update={"file": "attempts", "lines": rule.lines[:1]})
            for rule in listing.rules[: _RULES_FOR_A_PAIR * len(part)]
        ]
        super()._take_listing(part, Listing(rules=rules))

    def _proposed(self, rule: Rule, places: list[Place], replaceable: set[str]) -> Proposal:
        prose = {name: self._customers.out_of_prose(getattr(rule, name)) for name in ("rule", "topic")}
        return super()._proposed(rule.model_copy(update=prose), places, set())

    def _revise(self, proposal: Proposal, terms: Terms, is_first: bool) -> None:
        proposal.seen = sorted({*proposal.seen, *self._in_view})
        terms = self._customers.out_of_terms(terms) if terms.sort == "check" else Terms(sort="left")
        super()._revise(proposal, terms, is_first)
        if refusal := refusal_of(terms):
            proposal.refusal = refusal

    def _require_fit(self, proposal: Proposal, lesson: Lesson) -> None:
        super()._require_fit(proposal, lesson)
        if not lesson.is_check:
            return
        failed, successful = (attempt.run for attempt in self.pair_of(proposal))
        pair, tools = Blind(self._runs, {failed, successful}), self.toolset.tools if self.toolset else None
        (tested,) = backtest(self.workspace, [lesson._replace(id=proposal.id)], pair, tools=tools)
        problems = [f"Its expression fails in these attempts: {reason}." for reason in tested.failures]
        if all(hit.run != failed for hit in tested.hits):
            problems.append("It does not fire in the failed attempt.")
        if hit := next((hit for hit in tested.hits if hit.run == successful), None):
            where = f"call {hit.step}" if hit.on == "call" else f"the {hit.on} after {counted(hit.step, 'call')}"
            problems.append(f"It fires in the successful attempt, at {where}.")
        if problems:
            raise InvalidInputError(" ".join(problems))
