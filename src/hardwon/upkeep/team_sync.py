"""Exchanges lessons and evidence with the team's store. Repeating it, or doing it in any order, ends the same way.

No step, prompt, quote, candidate, alarm or gate is sent, and none of the user's own lessons.
"""

import json
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple, TypeVar

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.escalate import tiers
from hardwon.evidence import retention
from hardwon.lessonfile.reconcile import publish
from hardwon.lessonfile.refresh import refresh
from hardwon.store import erasing
from hardwon.store.forgotten import digest, erases
from hardwon.store.lessons import as_in_file
from hardwon.store.merging import LEDGERS, Ledger, Row
from hardwon.store.workspace import Workspace
from hardwon.upkeep import forgetting
from hardwon.upkeep.forgetting import is_shared

_Item = TypeVar("_Item")
_AT_ONCE = 50  # rows for which locks are held at a time, so that live runs get their turn
_PAGE = 2_000


class Moved(NamedTuple):
    lessons: int
    evidence: int
    erased: int


class Synced(NamedTuple):
    sent: Moved
    received: Moved

    def to_json(self) -> dict[str, dict[str, int]]:
        return {"sent": self.sent._asdict(), "received": self.received._asdict()}


def sync(local: Workspace, server: Workspace, switch: bool) -> Synced:
    _pair(local, server, switch)
    ways = ((local, server), (server, local))
    erased = [_pass_erasures(source, target) for source, target in ways]
    lessons = [_pass_lessons(source, target) for source, target in ways]
    evidence = [_pass_evidence(source, target) for source, target in ways]
    if any(evidence):  # pooled, it may have retired a lesson
        lessons = [count + _pass_lessons(*way) for count, way in zip(lessons, ways, strict=True)]
    return Synced(*(Moved(*counts) for counts in zip(lessons, evidence, erased, strict=True)))


def _pair(local: Workspace, server: Workspace, switch: bool) -> None:
    """A store that synced with two tenants would carry each one's lessons to the other, with no review."""
    database, theirs = local.database, server.database.tenant
    ours = database.value("SELECT name FROM synced_with")
    if ours == theirs:
        return
    if not switch and (ours is not None or database.tenant not in ("", theirs)):
        names = [repr(name) if name else "no tenant" for name in (database.tenant if ours is None else ours, theirs)]
        raise InvalidInputError(
            f"This store's lessons belong to {names[0]}, and this sync is for {names[1]}. "
            "Name the right --tenant, or add --switch to send them all there."
        )
    server.database.check()  # a server that was never reached binds nobody
    with database.transaction():
        database.write("DELETE FROM synced_with")
        database.write("INSERT INTO synced_with (name) VALUES (?)", theirs)


def _pass_erasures(source: Workspace, target: Workspace) -> int:
    known = target.forgotten.every()
    news = {key: kind for key, kind in source.forgotten.every().items() if known.get(key) not in (kind, "lesson")}
    if not news:
        return 0
    with target.database.transaction():
        runs, lessons = (
            [id for id in erasing.known_ids(target.database, kind) if digest(id) in news] for kind in ("run", "lesson")
        )
        runs = [run for run in runs if news[digest(run)] == "run"]
        named = [lesson for lesson in target.lessons.by_ids(lessons) if lesson.scope == "project"]
        shared = [lesson for lesson in named if erases(news[digest(lesson.id)], lesson)]
        for lesson in shared:
            forgetting.lesson(target, lesson, news[digest(lesson.id)])
        for key, kind in news.items():
            target.forgotten.add(kind, key)
        for run in runs:
            forgetting.run(target, run)
        target.gates.in_force()
    if runs or shared:
        target.spool.keep_gates(target.gates.last_seen)
        target.database.scrub()
    return len(runs) + len(shared)


def _pass_lessons(source: Workspace, target: Workspace) -> int:
    forgotten, count = source.forgotten.every(), 0
    theirs = {lesson.id: _rank(decided, lesson) for decided, lesson in _every(target)}
    news = [
        (decided, lesson)
        for decided, lesson in _every(source)
        if is_shared(lesson)
        and (lesson.id not in theirs or _rank(decided, lesson) > theirs[lesson.id])
        and not (forgotten and erases(forgotten.get(digest(lesson.id)), lesson))
    ]
    for batch in _batches(iter(news)):
        with target.database.transaction():
            refresh(target)
            count += sum(_take(target, decided, lesson) for decided, lesson in batch)
    return count


def _take(target: Workspace, decided: float, lesson: Lesson) -> bool:
    """Looks again, since another machine may have synced in the meantime."""
    if target.forgotten.covers(lesson):
        return False
    known = target.lessons.get(lesson.id)
    if known and (known.scope == "user" or _rank(target.lessons.decided_at(known.id), known) >= _rank(decided, lesson)):
        return False
    target.lessons.save(lesson, "received in a sync")
    target.lessons.set_decided(lesson.id, decided)
    if not known or known.content() == lesson.content():
        return not known
    # The file owns the entries that it has. Others are not added, or discarding the change would retire them for all.
    if target.checkouts.holds(target.lessons_path, lesson.id) and as_in_file(known) != as_in_file(lesson):
        publish(target, [lesson])
    if known.tier != "advice" and lesson.status != "active":
        tiers.rewrite(target, lesson)
    return True


def _pass_evidence(source: Workspace, target: Workspace) -> int:
    shared, count = _shared_ids(source) & _shared_ids(target), 0
    with target.database.transaction():
        for lesson, edition in source.evidence.all_kept() - target.evidence.all_kept():
            if lesson in shared:
                target.evidence.keep(lesson, edition)
    forgotten, touched = target.forgotten.every(), set[str]()
    for ledger in LEDGERS:
        for batch in _batches(_differing(ledger, source, target, shared)):
            wanted = [row for row in batch if not (forgotten and ledger.run and digest(row[ledger.run]) in forgotten)]
            with target.database.transaction():
                merged = [row["lesson"] for row in wanted if ledger.merge(target.database, row)]
            count += len(merged)
            touched.update(merged if ledger.table in ("trials", "replays") else ())
    for ids in _batches(iter(sorted(touched))):
        with target.database.transaction():
            for each in target.lessons.by_ids(ids):
                retention.review(target, each)
    return count


def _differing(ledger: Ledger, source: Workspace, target: Workspace, shared: set[str]) -> Iterator[Row]:
    ours, theirs = ledger.checksums(source.database), ledger.checksums(target.database)
    days = sorted((day, id) for (id, day), total in ours.items() if id in shared and theirs.get((id, day)) != total)
    for day, group in groupby(days, lambda pair: pair[0]):
        for ids in _batches(id for _, id in group):
            # Most of a day's rows are on both sides already.
            known = {tuple(row.values()) for row in ledger.rows(target.database, ids, day)}
            yield from (row for row in ledger.rows(source.database, ids, day) if tuple(row.values()) not in known)


def _every(workspace: Workspace) -> Iterator[tuple[float, Lesson]]:
    after = 0
    while page := workspace.lessons.numbered(after, _PAGE):
        yield from ((decided, lesson) for _, decided, lesson in page)
        after = page[-1][0]


def _shared_ids(workspace: Workspace) -> set[str]:
    return {lesson.id for _, lesson in _every(workspace) if is_shared(lesson)}


def _rank(decided: float, lesson: Lesson) -> tuple[bool, bool, float, bool, str]:
    """A person's word beats a machine's, and a later change an earlier. Merely filing it again beats no change."""
    content = json.dumps(lesson.content(), sort_keys=True)
    return is_shared(lesson), lesson.reviewed, decided, lesson.origin != "import", content


def _batches(items: Iterator[_Item]) -> Iterator[list[_Item]]:
    while batch := list(islice(items, _AT_ONCE)):
        yield batch
