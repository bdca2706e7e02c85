"""Exchanges lessons and evidence with the team's store. Repeating it, or doing it in any order, ends the same way.

No step, prompt, quote, candidate, alarm or gate is sent, and none of the user's own lessons.
"""

import json
import logging
import shlex
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple, TypeVar

from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.escalate import tiers
from hardwon.evidence import retention
from hardwon.lessonfile.entries.terms import NO_TERMS
from hardwon.lessonfile.publishing import follow_team, unusable_checks
from hardwon.lessonfile.refresh import refresh
from hardwon.store import erasing
from hardwon.store.forgotten import digest, erases
from hardwon.store.giving_way import in_turns, unhurried
from hardwon.store.lesson_format import as_in_file
from hardwon.store.merging import LEDGERS, Ledger, Row
from hardwon.store.workspace import Workspace
from hardwon.upkeep import forgetting
from hardwon.upkeep.forgetting import is_shared

_Item = TypeVar("_Item")
_AT_ONCE = 50
_PAGE = 500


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
    """Pass erasures, then lessons, then evidence both ways. `switch` allows another tenant than last time."""
    _pair(local, server, switch)
    erasures_sent = _pass_erasures(local, server)
    erasures_received = _pass_erasures(server, local)
    # Here these have no trigger. That is no decision to pass on, and their entries are not ours to overwrite.
    unusable = unusable_checks(local)
    # Nor does the server bring back a lesson that the checked-out file has lost.
    unwanted = unusable | (local.checkouts.not_here() if local.has_files else set())
    lessons_sent = _pass_lessons(local, server, unusable)
    lessons_received = _pass_lessons(server, local, unwanted)
    evidence_sent = _pass_evidence(local, server)
    evidence_received = _pass_evidence(server, local)
    # Pooled evidence may have retired a lesson, and one that was received may have got its check back.
    if evidence_sent or evidence_received or lessons_received:
        lessons_sent += _pass_lessons(local, server, unusable)
        lessons_received += _pass_lessons(server, local, unwanted)
    return Synced(
        sent=Moved(lessons_sent, evidence_sent, erasures_sent),
        received=Moved(lessons_received, evidence_received, erasures_received),
    )


def default_tenant(local: Workspace, switch: bool) -> str:
    """Name the server's tenant for a sync that is given none.

    `server_tenant` may come from the project's file, and several customers' stores must not all be sent there unasked.
    So a store with a tenant of its own follows it only once a sync has named it.
    """
    own, wanted = local.settings.tenant, local.settings.server_tenant
    if not own or wanted in ("", own):
        return own or wanted
    with local.database.session():
        if not switch and local.database.value("SELECT name FROM synced_with") == wanted:
            return wanted
    logging.getLogger("hardwon").warning(
        "This sync is with the server's tenant %r, since the store has that name. To follow server_tenant from now on, "
        "run once: hardwon sync --tenant %s --switch",
        *(own, shlex.quote(wanted)),
    )
    return own


def _pair(local: Workspace, server: Workspace, switch: bool) -> None:
    """Record the tenant that this store syncs with, and refuse another unless `switch` is set.

    A store that synced with two tenants would carry each one's lessons to the other, with no review.
    """
    database = local.database
    theirs = server.database.tenant
    ours = database.value("SELECT name FROM synced_with")
    if ours == theirs:
        return
    if not switch and (ours is not None or database.tenant not in ("", theirs)):
        owner = database.tenant if ours is None else ours
        raise InvalidInputError(
            f"This store's lessons belong to {_tenant_name(owner)}, and this sync is for {_tenant_name(theirs)}. "
            "Name the right --tenant, or add --switch to send them all there."
        )
    server.database.check()  # a server that was never reached binds nobody
    with database.transaction():
        database.write("DELETE FROM synced_with")
        database.write("INSERT INTO synced_with (name) VALUES (?)", theirs)


def _tenant_name(tenant: str) -> str:
    return repr(tenant) if tenant else "no tenant"


def _pass_erasures(source: Workspace, target: Workspace) -> int:
    """Erase in the target what the source has erased. Returns how many runs and lessons went."""
    known = target.forgotten.every()
    news = {key: kind for key, kind in source.forgotten.every().items() if known.get(key) not in (kind, "lesson")}
    if not news:
        return 0
    runs = [id for id in unhurried(erasing.known_ids(target.database, "run")) if news.get(digest(id)) == "run"]
    lessons = [id for id in unhurried(erasing.known_ids(target.database, "lesson")) if digest(id) in news]
    erased = sum(in_turns(target.database, lessons, lambda id: _erase_lesson(target, id, news[digest(id)])))
    erased += len(in_turns(target.database, runs, lambda id: _erase_run(target, id)))
    # Last, since what is noted here is not looked for again.
    in_turns(target.database, news, lambda key: target.forgotten.add(news[key], key))
    if erased:
        target.gates.in_force()  # brings `last_seen` up to date
        target.spool.keep_gates(target.gates.last_seen)
        target.database.scrub()
    return erased


def _erase_run(target: Workspace, id: str) -> None:
    target.forgotten.add("run", digest(id))  # so that it is no error if its last trace went with a lesson
    forgetting.forget_run(target, id)


def _erase_lesson(target: Workspace, id: str, kind: str) -> bool:
    lesson = target.lessons.get(id)
    if not (lesson and lesson.scope == "project" and erases(kind, lesson)):
        return False
    forgetting.forget_lesson(target, lesson, kind)
    return True


def _pass_lessons(source: Workspace, target: Workspace, skipped: set[str]) -> int:
    """Copy the shared lessons that the target lacks, or has in a version that ranks lower. Returns how many."""
    forgotten = source.forgotten.every()
    theirs = {lesson.id: _rank(decided, lesson) for decided, lesson in _all_lessons(target)}
    news = [
        (decided, lesson)
        for decided, lesson in _all_lessons(source)
        if is_shared(lesson)
        and lesson.id not in skipped
        and not lesson.is_missing
        and (lesson.id not in theirs or _rank(decided, lesson) > theirs[lesson.id])
        and not (forgotten and erases(forgotten.get(digest(lesson.id)), lesson))
    ]
    return sum(in_turns(target.database, news, lambda each: _take_lesson(source, target, *each)))


def _take_lesson(source: Workspace, target: Workspace, decided: float, lesson: Lesson) -> bool:
    """Store a lesson from the other side, and return whether that changed it.

    The ranks are compared again, since another machine may have synced in the meantime.
    """
    refresh(target)
    if target.forgotten.covers(lesson):
        return False
    known = target.lessons.get(lesson.id)
    if known and (
        known.scope != "project" or _rank(target.lessons.decided_at(known.id), known) >= _rank(decided, lesson)
    ):
        return False
    if known and not known.is_first_form and source.lessons.predates_checks(lesson.id):
        lesson = _with_known_check(lesson, known)
    target.lessons.save(lesson, "received in a sync")
    target.lessons.set_decided(lesson.id, decided)
    if not known:
        return True
    if known.content() == lesson.content():
        return False
    # The file owns the entries that it has. Others are not added, or discarding the change would retire them for all.
    if target.checkouts.holds(target.checkouts.here, lesson.id):
        follow_team(target, lesson, is_changed=as_in_file(known) != as_in_file(lesson))
    if known.tier != "advice" and lesson.status != "active":
        tiers.rewrite(target, lesson)
    return True


def _with_known_check(lesson: Lesson, known: Lesson) -> Lesson:
    """Put the check back in a version from an earlier release, which saw none."""
    terms = {name: getattr(known, name) for name in NO_TERMS}
    for name in ("when", "unless"):  # a repeat filing may have added some
        terms[name] = tuple(dict.fromkeys((*terms[name], *getattr(lesson, name))))
    return lesson._replace(**terms)


def _pass_evidence(source: Workspace, target: Workspace) -> int:
    """Merge the evidence on the lessons that both sides share into the target. Returns how many rows were new."""
    shared = _shared_ids(source) & _shared_ids(target)
    kept = [each for each in source.evidence.all_kept() - target.evidence.all_kept() if each[0] in shared]
    in_turns(target.database, kept, lambda each: target.evidence.keep(*each))
    count = 0
    to_review: set[str] = set()
    for ledger in LEDGERS:
        merged = _merge(ledger, source, target, shared)
        count += 0 if ledger.table == "reviews" else len(merged)  # they go with the lessons, and are no evidence
        if ledger.table in ("trials", "replays"):
            to_review.update(merged)
    in_turns(target.database, sorted(to_review), lambda id: _review(target, id))
    return count


def _merge(ledger: Ledger, source: Workspace, target: Workspace, shared: set[str]) -> list[str]:
    """Merge one table into the target, and return the lesson of each row that was new."""
    forgotten = target.forgotten.every()
    rows = _differing_rows(ledger, source, target, shared)
    if forgotten and ledger.run:
        rows = (row for row in rows if digest(row[ledger.run]) not in forgotten)
    merged = in_turns(target.database, rows, lambda row: row["lesson"] if ledger.merge(target.database, row) else "")
    return list(filter(None, merged))


def _review(target: Workspace, id: str) -> None:
    if lesson := target.lessons.get(id):
        retention.review(target, lesson)


def _differing_rows(ledger: Ledger, source: Workspace, target: Workspace, shared: set[str]) -> Iterator[Row]:
    """Yield the source's rows that the target lacks, looking only at days whose checksums differ."""
    ours = ledger.checksums(source.database)
    theirs = ledger.checksums(target.database)
    days = sorted((day, id) for (id, day), total in ours.items() if id in shared and theirs.get((id, day)) != total)
    for day, group in groupby(days, lambda pair: pair[0]):
        for ids in unhurried(_batches(id for _, id in group)):
            # Most of a day's rows are on both sides already.
            known = {tuple(row.values()) for row in ledger.rows(target.database, ids, day)}
            yield from (row for row in ledger.rows(source.database, ids, day) if tuple(row.values()) not in known)


def _all_lessons(workspace: Workspace) -> Iterator[tuple[float, Lesson]]:
    """Yield every lesson with the time at which it was last changed."""
    after = 0
    while page := workspace.lessons.numbered(after, _PAGE):
        yield from ((decided, lesson) for _, decided, lesson in unhurried(page))
        after = page[-1][0]


def _shared_ids(workspace: Workspace) -> set[str]:
    return {lesson.id for _, lesson in _all_lessons(workspace) if is_shared(lesson)}


def _rank(decided: float, lesson: Lesson) -> tuple[bool, bool, float, bool, bool, str]:
    """Return the key by which the higher of two versions wins.

    A person's word beats a machine's, and a later change an earlier. Merely filing it again beats no change.
    An earlier release's copy of a check has the same time and no terms, and must lose.
    """
    content = json.dumps(lesson.content(), sort_keys=True)
    return is_shared(lesson), lesson.reviewed, decided, not lesson.is_first_form, lesson.origin != "import", content


def _batches(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, _AT_ONCE)):
        yield batch
