"""Finds which entries of the three versions are the same lesson."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from hardwon.lessonfile.entries import reading
from hardwon.lessonfile.merge.versions import Placed
from hardwon.store.lesson_format import plain_wording
from hardwon.text.words import fingerprint

Pairs = dict[Placed, Placed]


class Trio(NamedTuple):
    """One lesson's entry in each version that has it."""

    base: Placed | None
    ours: Placed | None
    theirs: Placed | None


def trios(base: list[Placed], ours: list[Placed], theirs: list[Placed]) -> list[Trio]:
    in_ours, in_theirs = _successors(base, ours), _successors(base, theirs)
    # An entry that is gone from both sides may have been rewritten beyond recognition, which is no agreement.
    gone = [each for each in base if each not in in_ours and each not in in_theirs and not each.entry.id]
    if gone:
        for side, pairs in ((ours, in_ours), (theirs, in_theirs)):
            _pair_by_place(gone, base, side, pairs)
    new_ours, new_theirs = _left(ours, in_ours.values()), _left(theirs, in_theirs.values())
    twins = _same_lessons(new_ours, new_theirs)
    return [
        *(Trio(each, in_ours.get(each), in_theirs.get(each)) for each in base),
        *(Trio(None, each, twins.get(each)) for each in new_ours),
        *(Trio(None, None, each) for each in _left(new_theirs, twins.values())),
    ]


def id_of(placed: Placed) -> str:
    """The entry's id or, for one written by hand, the id that a store gives its rule."""
    return placed.entry.id or f"{fingerprint(plain_wording(placed.rule)):08x}"


def _same_lessons(these: list[Placed], those: list[Placed]) -> Pairs:
    pairs: Pairs = {}
    for key in (lambda each: each.text, id_of):
        _pair(these, those, key, pairs)
    # One of the two may have been given its id under an earlier wording. Two different ids are two lessons.
    for with_id, without in ((True, False), (False, True)):
        if not (_left(these, pairs) and _left(those, pairs.values())):
            break
        left = [each for each in these if bool(each.entry.id) == with_id]
        right = [each for each in those if bool(each.entry.id) == without]
        _pair(left, right, lambda each: plain_wording(each.rule), pairs)
    return pairs


def _successors(base: list[Placed], side: list[Placed]) -> Pairs:
    """Pair each entry with what became of it. One with no id and a new rule is known by a heading of its own."""
    pairs = _same_lessons(base, side)
    left, right = (
        _with_unique_headings([each for each in entries if not each.entry.id])
        for entries in (_left(base, pairs), _left(side, pairs.values()))
    )
    _pair(left, right, _heading, pairs)
    return pairs


def _pair_by_place(gone: list[Placed], base: list[Placed], side: list[Placed], pairs: Pairs) -> None:
    """Pair entries with the new ones, written by hand, that stand below the same neighbour."""
    neighbour: dict[Placed, Placed | None] = {}
    for entries, known in ((base, pairs), (side, {each: each for each in pairs.values()})):
        above = None
        for each in entries:
            neighbour[each] = above = known.get(each, above)
    _pair(gone, [each for each in side if not each.entry.id], neighbour.get, pairs)


def _pair(these: list[Placed], those: list[Placed], key: Callable[[Placed], Hashable], pairs: Pairs) -> None:
    """Add to `pairs` the entries, not yet in it, that have the same key. Several with one key pair up in order."""
    these, those = _left(these, pairs), _left(those, pairs.values())
    if not (these and those):
        return
    waiting = defaultdict(list)
    for each in reversed(those):
        waiting[key(each)].append(each)
    for each in these:
        if found := waiting.get(key(each)):
            pairs[each] = found.pop()


def _left(entries: list[Placed], paired: Iterable[Placed]) -> list[Placed]:
    taken = set(paired)
    return [each for each in entries if each not in taken]


def _with_unique_headings(entries: list[Placed]) -> list[Placed]:
    counts = Counter(map(_heading, entries))
    return [each for each in entries if counts[_heading(each)] == 1]


def _heading(placed: Placed) -> Hashable:
    return tuple(reading.title(placed.entry).values())
