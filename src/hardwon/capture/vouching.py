"""A mistake's history, as far as it may be told to a run that serves someone else.

A word is kept only if it is an everyday one, the application declared it, or runs for different customers share it.
"""

from collections import defaultdict
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from hardwon.matching.mistakes import title
from hardwon.matching.signatures import GAP
from hardwon.store.mistakes import Failure, Recovery, Testimony
from hardwon.store.workspace import Workspace
from hardwon.text.words import fingerprint

OF_A_TOOL = "()"  # follows a tool's name in a stored failure, to tell the tool `find` from the program
_RUNS_COMPARED = 12  # for one word: the latest of those that differ


class _Party(NamedTuple):
    """What is known of whom a run served."""

    run: str
    ids: frozenset[int]
    opening: int

    def is_apart_from(self, other: "_Party", surely: bool = False) -> bool:
        """Whether nothing ties the two. `surely` also wants something to tell them apart: ids, or their first words."""
        differ = bool(self.ids and other.ids) or self.opening != other.opening
        return self.run != other.run and self.ids.isdisjoint(other.ids) and (differ or not surely)


class Vouched:
    """For a mistake that only coding agents have made, which serve one person, it is the history as it stands."""

    def __init__(self, workspace: Workspace, mistake: str) -> None:
        self._table = workspace.mistakes
        self._mistake = mistake
        self._safe: dict[str, bool] = {}

    @cached_property
    def failures(self) -> list[Failure]:
        return [
            each._replace(error=self.text(each.error), call=self.text(each.call.removesuffix(OF_A_TOOL)))
            for each in self._latest
        ]

    @cached_property
    def tools(self) -> set[str]:
        """Those of its failures' calls that are the names of tools, and not commands."""
        return {each.call.removesuffix(OF_A_TOOL) for each in self._latest if each.call.endswith(OF_A_TOOL)}

    @cached_property
    def errors(self) -> list[str]:
        """The wordings of its error that can be told whole, as a trigger has to be. The commonest is first."""
        return [error for error in self._table.errors(self._mistake) if self.text(error) == error]

    @property
    def can_be_named(self) -> bool:
        name = title(self._mistake, self.errors[0] if self.errors else "")
        return not self._testimonies or (bool(name) and self.text(name) == name)

    @cached_property
    def recoveries(self) -> dict[str, list[Recovery]]:
        """Its recoveries by fix, without those whose advice would lose its point."""
        told = {fix: self.told(each) for fix, each in self._table.recoveries(self._mistake).items()}
        return {fix: each for fix, each in told.items() if each}

    def text(self, text: str) -> str:
        if not self._testimonies:
            return text
        from hardwon.sanitize.personal import keeping

        return keeping(text, self._is_safe)

    def sentence(self, sentence: str) -> str:
        """The same for a sentence of ours, in which only what is quoted came from a run."""
        from hardwon.sanitize.personal import in_code_spans

        return in_code_spans(sentence, self.text)

    def told(self, recoveries: list[Recovery]) -> list[Recovery]:
        """Advice may lose a word only if that was another in another run, and so is a value and not the fix."""
        if not self._testimonies:
            return recoveries
        ways: dict[str, set[str]] = defaultdict(set)
        for each in recoveries:
            ways[self.sentence(each.advice)].add(each.advice)
        return [
            each._replace(
                advice=advice,
                error=self.errors[0] if each.error not in self.errors else each.error,
                failed=self.text(each.failed),
                worked=self.text(each.worked),
                run_first=self.text(each.run_first),
            )
            for each in recoveries
            if self.errors and f"`{GAP}" not in (advice := self.sentence(each.advice))
            if advice == each.advice or len(ways[advice]) > 1
        ]

    @cached_property
    def _latest(self) -> list[Failure]:
        return self._table.latest(self._mistake)

    @cached_property
    def _testimonies(self) -> list[tuple[str, Testimony]]:
        return self._table.testimonies(self._mistake)

    def _is_safe(self, word: str) -> bool:
        from hardwon.text.plain_words import is_nobodys

        if word not in self._safe:
            self._safe[word] = is_nobodys(word) or self._is_vouched_for(fingerprint(word.lower()))
        return self._safe[word]

    def _is_vouched_for(self, word: int) -> bool:
        """Two unrelated runs vouch for a word. It takes three if they had it from their person, results or values."""
        if any(word in each.known for _, each in self._testimonies):
            return True
        own = self._parties([(run, each) for run, each in self._testimonies if word in each.own])
        if any(one.is_apart_from(other) for one, other in combinations(own, 2)):
            return True
        parties = self._parties([(run, each) for run, each in self._testimonies if word in (*each.own, *each.echoed)])
        return any(
            all(one.is_apart_from(other, surely=True) for one, other in combinations(three, 2))
            for three in combinations(parties, 3)
        )

    def _parties(self, testimonies: list[tuple[str, Testimony]]) -> list[_Party]:
        """One for each run, with all the ids that it has shown. Runs with the same ids are one customer's."""
        parties: dict[object, _Party] = {}
        for run, opening in {run: each.opening for run, each in testimonies}.items():
            ids = frozenset(id for other, each in self._testimonies if other == run for id in each.ids)
            parties.setdefault(ids or run, _Party(run, ids, opening))
        return list(parties.values())[:_RUNS_COMPARED]
