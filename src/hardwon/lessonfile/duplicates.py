"""Whether two rules say the same thing.

Resemblance cannot decide that: "use npm" and "never use npm" are near neighbours. Two rules are the same only when
they take the same side on the same things, in the same roles. Anything less is shown as a near match and kept apart.
"""

from collections.abc import Sequence
from math import log

from hardwon.core.lesson import Lesson
from hardwon.store.index import searched_text
from hardwon.store.workspace import Workspace
from hardwon.text.stance import agree, stance
from hardwon.text.words import is_common, terms

_NEAR = 0.4


def find_known(workspace: Workspace, draft: Lesson) -> tuple[Lesson | None, list[Lesson]]:
    """The lesson that this one repeats, if that is certain; else the ones that it comes close to."""
    if known := workspace.lessons.by_rule(draft.rule):
        return known, []
    near = neighbours(workspace, draft.rule)
    alike = workspace.meanings.like(searched_text(draft)) if workspace.meanings else {}
    reworded = workspace.lessons.by_ids([id for id in alike if id not in {lesson.id for lesson in near}])
    near += [lesson for lesson in reworded if lesson.status == "active" and lesson.origin != "recovery"]
    ours = stance(draft.rule)
    for lesson in near:
        if agree(ours, stance(lesson.rule)):
            return lesson, []
    scored = sorted(
        ((max(_closeness(draft, lesson), alike.get(lesson.id, 0)), lesson) for lesson in near),
        key=lambda pair: -pair[0],
    )
    return None, [lesson for closeness, lesson in scored[:3] if closeness >= _NEAR]


def neighbours(workspace: Workspace, rule: str, also: Sequence[str] = ()) -> list[Lesson]:
    """The active lessons that share its rarest words, or any of `also`."""
    _, counts = workspace.index.counts([*terms(rule), *also])
    rarest = sorted(counts, key=counts.__getitem__)[: 6 + len(also)]
    rarest = [term for term in rarest if counts[term] <= 500] or rarest[:1]
    ids = list(workspace.index.search({term: 1 / (1 + log(counts[term])) for term in rarest}, 10)) if rarest else []
    return [lesson for lesson in workspace.lessons.by_ids(ids) if lesson.origin != "recovery"]


def _closeness(one: Lesson, other: Lesson) -> float:
    first, second = terms(one.rule).keys(), terms(other.rule).keys()

    def weight(found: set[str]) -> float:
        return sum(0.5 if is_common(term) else 1 for term in found)

    overlap = 2 * weight(first & second) / (weight(set(first)) + weight(set(second)) or 1)
    return overlap + (_NEAR if set(one.when) & set(other.when) else 0)
