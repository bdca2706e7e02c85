"""Finds which traces and rows are one conversation, where no id says so: one was sent all that another ended with."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hardwon.transcripts.shared_past import RANDOM_ID_CHARS
from hardwon.transcripts.traces.marks import marked, prefixes
from hardwon.transcripts.traces.span import Span


class Link(NamedTuple):
    """A model call or a row, as hashes."""

    ends: Sequence[int]
    """What a call that carries it on would begin with."""
    begins: Sequence[int]
    """What it may carry on, from the least likely to the most."""
    copy: int | None
    """What it shares with its copies: a failed request may be sent many times, and a response exported twice."""


def link_of(span: Span) -> Link:
    given = [mark for mark, _ in marked(span.inputs)]
    hashes = prefixes([*given, *(mark for mark, _ in marked(span.outputs))], span.family)
    ends = [*hashes[-1:], *([hash(("id", span.id))] if span.id and not span.trace else [])]
    begins = [hash(("id", span.follows))] if span.follows else hashes[:-1][: len(given)]
    has_failed = not span.outputs and span.has_failed
    is_named = not span.trace and len(span.id) >= RANDOM_ID_CHARS
    return Link(ends, begins, hash(tuple(ends)) if ends and (has_failed or is_named) else None)


class Chains:
    """Each trace is a number. Give every one to `note_ends`, and then every one to `join`."""

    def __init__(self) -> None:
        self._open: dict[int, list[int]] = defaultdict(list)
        self._earlier: dict[int, int] = {}
        self._originals: dict[int, int] = {}

    def note_ends(self, trace: int, links: Sequence[Link]) -> None:
        if (first_try := self._first_try(trace, links)) != trace:
            self._earlier[trace] = first_try
            return
        carried_on = {each for link in links for each in link.begins}
        for end in {end for link in links for end in link.ends} - carried_on:
            self._open[end].append(trace)

    def join(self, trace: int, links: Sequence[Link]) -> None:
        """An end is carried on once, so two conversations that open with the same greeting stay two."""
        if self._first_try(trace, links) != trace:
            return
        own = {end for link in links for end in link.ends}
        for link in links:
            longest = next((each for each in reversed(link.begins) if each in own or each in self._open), None)
            if longest is not None and longest not in own and (waiting := self._open[longest]):
                first, second = sorted((self.first_of(waiting.pop(0)), self.first_of(trace)))
                if first != second:
                    self._earlier[second] = first

    def first_of(self, trace: int) -> int:
        passed = [*self._way_back(trace)]
        self._earlier.update(dict.fromkeys(passed[:-1], passed[-1]))
        return passed[-1]

    def joined(self) -> Iterable[tuple[int, int]]:
        """Each trace that is not the first of its conversation, after the one that is."""
        return [(self.first_of(trace), trace) for trace in self._earlier]

    def _first_try(self, trace: int, links: Sequence[Link]) -> int:
        """The first trace that is only this same failed request, or this same response."""
        copy = links[0].copy if len(links) == 1 else None
        return trace if copy is None else self._originals.setdefault(copy, trace)

    def _way_back(self, trace: int) -> Iterator[int]:
        yield trace
        while trace in self._earlier:
            trace = self._earlier[trace]
            yield trace
