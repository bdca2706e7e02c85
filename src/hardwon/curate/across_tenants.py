"""What the rules for all tenants did, added up over the tenants. Only counts leave a tenant: no run, call or quote."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from hardwon.core.lesson import Lesson
from hardwon.core.step import Variant
from hardwon.curate import summary
from hardwon.evidence import variants
from hardwon.evidence.account import OUTCOMES, Account, CameUp
from hardwon.evidence.effect import Effect
from hardwon.store.evidence import VERDICTS, Tally
from hardwon.store.workspace import Workspace

_COUNTS = (*OUTCOMES, "shown", "paused", "unchecked")


def effect(tenants: Iterable[Workspace], lesson: Lesson) -> Effect:
    return variants.estimate([tally for each in tenants for tally in each.evidence.tallies(lesson.id, lesson.edition)])


def of_lesson(own: Workspace, tenants: Iterable[Workspace], lesson: Lesson) -> dict[str, Any]:
    """As `summary.of_lesson`, with the counts of all tenants. `tenants` has those of each in which it applied."""
    rows: list[dict[str, Any]] = []
    tallies: list[Tally] = []
    apart: dict[Variant, Counter[str]] = defaultdict(Counter)
    reasons: Counter[str] = Counter()
    for each in tenants:
        unchecked = summary.unchecked(each, lesson=lesson.id)
        figures = Account(each).of_lesson(lesson) | unchecked
        if any(figures[name] for name in _COUNTS):
            rows.append({"tenant": each.database.tenant} | {name: figures[name] for name in _COUNTS})
        reasons.update({row["reason"]: row["runs"] for row in unchecked["unchecked_because"]})
        tallies += each.evidence.tallies(lesson.id, lesson.edition)
        for variant, counts in each.evidence.counts_apart([lesson.id]).get(lesson.id, {}).items():
            apart[variant].update(counts)
    found = summary.of_lesson(own, lesson)
    outcomes = {name: sum(counts[name] for counts in apart.values()) for name in VERDICTS}
    holdout = variants.estimate(tallies)
    claims = summary.claims(lesson, CameUp(**found["came_up"]), found["replays"], CameUp(0, 0, 0), holdout, outcomes)
    return found | {
        **{name: sum(row[name] for row in rows) for name in _COUNTS},
        "unchecked_because": [{"id": lesson.id, "reason": why, "runs": runs} for why, runs in reasons.most_common()],
        "claims": claims,
        "outcomes": outcomes,
        "holdout": holdout.to_json(),
        "variants": variants.rows(holdout, apart),
        "tenants": sorted(rows, key=lambda row: (-row["broken"], -row["shown"], row["tenant"])),
    }


def of_all(own: Workspace, tenants: Iterable[Workspace]) -> dict[str, Any]:
    """Count, for each active rule, the tenants in which it applied, its showings, and its runs by outcome."""
    lessons = own.lessons.active()
    counts: dict[str, Counter[str]] = {lesson.id: Counter() for lesson in lessons}
    looked_at = 0
    for each in tenants:
        looked_at += bool(each.database.tenant)
        account = Account(each)
        for id, shown in account.tables.times_shown(list(counts)).items():
            counts[id].update(account.outcomes.get(id, {}).values(), tenants=1, shown=shown)
        for id in counts.keys() & {row[0] for row in each.unchecked.since(0)}:
            counts[id].update(unchecked=summary.unchecked(each, lesson=id)["unchecked"])
    names = ("tenants", "shown", *OUTCOMES, "unchecked")
    rules = [{"id": each.id, "rule": each.rule} | {name: counts[each.id][name] for name in names} for each in lessons]
    return {"tenants": looked_at, "rules": rules}
