"""The page's lessons with their figures, which are read for all of them at once."""

from collections import Counter
from typing import Any

from hardwon.core.lesson import Lesson, Trigger
from hardwon.curate import claims, summary
from hardwon.evidence import variants
from hardwon.evidence.account import OUTCOMES, Account
from hardwon.evidence.strength import UNTRIED, strength
from hardwon.store.overview import Overview
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip

_MAX_TERMS = 10
_WHOLE = ("id", "category", "origin", "status", "tier", "reviewed", "occurrences", "is_check", "remind")


def described(workspace: Workspace, overview: Overview, account: Account, ids: list[str]) -> list[dict[str, Any]]:
    """Describe each lesson as `show` does. Only one with a holdout, a replay or a verdict costs queries of its own."""
    evidence = workspace.evidence
    tested, untested = set(evidence.tested()), variants.estimate([])
    occurrences = workspace.occurrences.of_each(ids)
    verdicts, changes = overview.verdict_counts(ids), overview.latest_changes(ids)
    shown = account.tables.times_shown(ids)
    apart = evidence.counts_apart(ids)
    rows = []
    for lesson in workspace.lessons.by_ids(ids):
        id = lesson.id
        came_up = account.split([each.run for each in occurrences.get(id, ())])
        outcomes = dict.fromkeys(("helped", "misled", "ignored", "unknown"), 0) | verdicts.get(id, {})
        effect = variants.estimate(evidence.tallies(id, lesson.edition)) if id in tested else untested
        replays = evidence.replays(id, lesson.edition) if id in tested else []
        fixed = account.runs_fixed.get(id, set())
        ruled = Counter(account.outcomes.get(id, {}).values())
        is_judged = outcomes["helped"] or outcomes["misled"]
        claimed = summary.claims(lesson, came_up, replays, account.split(fixed), effect, outcomes)
        shared = {"claims": claimed, "outcomes": outcomes, "holdout": effect.to_json(), "recoveries": len(fixed)}
        by_variant = variants.rows(effect, apart.get(id, {}))
        rows.append(
            _own_text(lesson)
            | shared
            | {name: ruled[name] for name in OUTCOMES}
            | {
                "strength": round(strength(workspace, lesson).value, 3) if is_judged else UNTRIED,
                "answers": claims.in_words(shared | {"came_up": came_up._asdict()}),
                "variants": by_variant,
                "by_variant": claims.by_variant(by_variant),
                "shown": shown.get(id, 0),
                "came_up": str(came_up),
                "came_up_in": came_up._asdict(),
                "latest_change": clip(changes[id], 300),
            }
        )
    return rows


def _own_text(lesson: Lesson) -> dict[str, Any]:
    return {
        **{name: getattr(lesson, name) for name in _WHOLE},
        **{name: clip(getattr(lesson, name), 300) for name in ("mistake", "cause", "gate")},
        **{name: _listed(getattr(lesson, name)) for name in ("only", "unless", "breaks", "allows")},
        "when": _listed(lesson.triggers),
        "rule": clip(lesson.rule, 600),
        "topic": clip(lesson.topic, 80),
        "tags": [clip(tag, 40) for tag in lesson.tags[:10]],
    }


def _listed(terms: tuple[Trigger, ...] | tuple[str, ...]) -> list[str]:
    listed = [clip(str(term), 300) for term in terms[:_MAX_TERMS]]
    return [*listed, "…"] if len(terms) > _MAX_TERMS else listed
