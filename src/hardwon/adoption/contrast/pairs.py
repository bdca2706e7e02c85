"""Chooses the attempts that the model compares. The same logs give the same pairs, in any order."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import log, sqrt
from typing import NamedTuple

from hardwon.adoption.contrast.attempts import Attempt
from hardwon.text.words import fingerprint

MAX_PAIRS = 8
_LIKE_REQUEST = 0.3  # a cosine, in which rare words count for more
_LIKE_TOOLS = 0.5  # of the tools that either called, the share that both did
_MAX_ATTEMPTS = 20  # of one task, with one result
_MAX_FAILURES = 200  # for which a like task is looked for


class Pair(NamedTuple):
    failed: Attempt
    successful: Attempt

    @property
    def id(self) -> str:
        return "-".join(f"{fingerprint(attempt.run):08x}" for attempt in self)

    @property
    def tasks(self) -> set[str]:
        return {self.failed.task, self.successful.task}


def choose(attempts: list[Attempt]) -> list[Pair]:
    """Take one pair to a task, and leave at least half of the tasks to test on, unless that would leave no pair."""
    most_tasks = len({each.task for each in attempts}) // 2
    described = sorted(
        (each for each in attempts if each.request or each.tools), key=lambda each: (each.task, each.run)
    )
    chosen: list[Pair] = []
    seen: set[str] = set()
    for pair in _candidates(described):
        if seen.isdisjoint(pair.tasks) and (not chosen or len(seen | pair.tasks) <= most_tasks):
            chosen.append(pair)
            seen |= pair.tasks
        if len(chosen) == MAX_PAIRS:
            break
    return chosen


def _candidates(attempts: list[Attempt]) -> Iterator[Pair]:
    """Yield the pairs at one task, and then those at like tasks. An id that no other run has tells nothing."""
    likeness = _Likeness(attempts)
    by_task = defaultdict(list)
    for each in attempts:
        by_task[each.task].append(each)
    unmatched = []
    for own in by_task.values():
        if len(own) == 1 or not own[0].has_task_id:
            unmatched += own
            continue
        failed, successful = ([each for each in own if each.failed == result] for result in (True, False))
        pairs = [Pair(one, other) for one in failed[:_MAX_ATTEMPTS] for other in successful[:_MAX_ATTEMPTS]]
        if pairs:
            yield max(pairs, key=likeness.of)
    successful = [each for each in unmatched if not each.failed]
    failed = [each for each in unmatched if each.failed][:_MAX_FAILURES]
    alike = [pair for one in failed for other in successful if likeness.is_enough(pair := Pair(one, other))]
    yield from sorted(alike, key=lambda pair: (len(pair.tasks), -likeness.of(pair)))


class _Likeness:
    def __init__(self, attempts: list[Attempt]) -> None:
        counts = Counter(term for each in attempts for term in each.request)
        self._weights = {term: log(1 + len(attempts) / count) ** 2 for term, count in counts.items()}
        self._lengths = {each.run: sqrt(self._weight_of(each.request)) for each in attempts}

    def of(self, pair: Pair) -> float:
        return self._of_requests(pair) + _of_tools(pair)

    def is_enough(self, pair: Pair) -> bool:
        return _of_tools(pair) >= _LIKE_TOOLS and self._of_requests(pair) >= _LIKE_REQUEST

    def _of_requests(self, pair: Pair) -> float:
        lengths = self._lengths[pair.failed.run] * self._lengths[pair.successful.run]
        return self._weight_of(pair.failed.request & pair.successful.request) / lengths if lengths else 0

    def _weight_of(self, terms: frozenset[str]) -> float:
        return sum(self._weights[term] for term in sorted(terms))  # in order, so that it rounds alike every time


def _of_tools(pair: Pair) -> float:
    either = pair.failed.tools | pair.successful.tools
    return len(pair.failed.tools & pair.successful.tools) / len(either) if either else 1
