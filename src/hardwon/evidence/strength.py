"""How far to trust a lesson here: a Rescorla–Wagner strength that generalizes to contexts like each outcome's.

It orders recall, and quiets a lesson where it misled. It never retires one: on its own it cannot tell a bad lesson
from a hard task. What recall does with a person's lesson depends on people's verdicts alone.
"""

import time
from typing import NamedTuple

from hardwon.core.lesson import FILE_KINDS, TEXT_KINDS, Lesson, as_regex
from hardwon.core.step import NO_VARIANT, Variant
from hardwon.store.evidence import Outcome
from hardwon.store.workspace import Workspace
from hardwon.text.words import fingerprint, terms, words

UNTRIED = 0.6
SKETCH_BITS = 384
_MEANS_THE_SAME = 0.7  # of their bits: a cosine of about 0.6
_QUIET_BELOW = 0.45
_ALIKE = 0.25
_CARRIES_ANYWHERE = 0.25  # the share of an outcome that counts in a context with nothing in common
_RATE_UP, _RATE_DOWN = 0.2, 0.6
# A failed check or task has many possible causes, and an agent's own word is not proof. Each counts for a third.
_INDIRECT = ("check", "result", "agent")
_HALF_LIFE = 30 * 86_400  # of a failure, so that a quiet lesson gets another chance
_REMEMBERED = 30
_READ_FOR_A_VARIANT = 150  # outcomes, among which its own are looked for
_CONTEXT_TERMS = 60
_ABSENCE = frozenset("no none nothing empty zero 0 not t without".split())  # `t` is what is left of "doesn't"
_LACKING = 0  # stands for any of those among a context's terms


class Strength(NamedTuple):
    value: float
    quiet: bool


def context_of(text: str) -> list[int]:
    """Checksums of its terms: enough to compare two situations without keeping either."""
    found = [fingerprint(term) for term in list(terms(text[:4_000]))[:_CONTEXT_TERMS]]
    if found and not _ABSENCE.isdisjoint(words(text[:4_000])):
        found.append(_LACKING)
    return found


def sketch_of(workspace: Workspace, lesson: Lesson, text: str) -> list[int]:
    """A sketch of what the text means apart from the lesson's own words, to add to a context.

    It is negative, which tells it from the checksums.
    """
    if not workspace.meanings:
        return []
    own = terms(_own_text(lesson))
    rest = " ".join(word for term, word in terms(text[:600]).items() if term not in own)
    return [-sketch] if (sketch := workspace.meanings.sketch(rest)) else []


def _own_text(lesson: Lesson) -> str:
    """The words of its rule and triggers. A regex is syntax, and a `!glob` names what the lesson is not about."""
    values = [lesson.rule]
    for kind, value in lesson.triggers:
        is_regex = kind in (*TEXT_KINDS, "prompt") and as_regex(value)
        if not is_regex and not (kind in FILE_KINDS and value.startswith("!")):
            values.append(value)
    return " ".join(values).rstrip()


def in_recall(
    workspace: Workspace, lesson: Lesson, situation: str | list[int], variant: Variant = NO_VARIANT
) -> Strength:
    """The strength that orders the lesson in a situation, and says whether it is kept back there.

    What came of it with another model or prompt version does not count, unless that was a person's verdict.
    """
    if workspace.lessons.is_copy(lesson):  # nothing in one tenant may quiet a rule for all
        return Strength(UNTRIED, False)
    limit = _REMEMBERED if variant == NO_VARIANT else _READ_FOR_A_VARIANT
    outcomes = [
        each
        for each in workspace.evidence.telling(lesson.id, limit, lesson.reviewed)
        if variant == NO_VARIANT or each.variant in (NO_VARIANT, variant) or each.source == "report"
    ]
    return _learned(workspace, lesson, situation, outcomes[-_REMEMBERED:], variant)


def strength(workspace: Workspace, lesson: Lesson, situation: str | list[int] = "") -> Strength:
    """What all of its outcomes say of the lesson in a situation, which is given as text or as a context."""
    return _learned(workspace, lesson, situation, workspace.evidence.telling(lesson.id, _REMEMBERED))


def _learned(
    workspace: Workspace,
    lesson: Lesson,
    situation: str | list[int],
    outcomes: list[Outcome],
    variant: Variant = NO_VARIANT,
) -> Strength:
    if not outcomes:
        return Strength(UNTRIED, False)
    from hardwon.evidence import holdout

    own = set(context_of(_own_text(lesson)))
    learned: list[tuple[set[int], float]] = []
    base_rate = holdout.base_rate(workspace, lesson, variant)
    for outcome in outcomes:
        where = set(outcome.context)
        reward = 1 if outcome.verdict == "helped" else 0
        surprise = reward - _predicted(learned, where, own)
        learned.append((where, _rate(outcome, base_rate) * surprise))
    if isinstance(situation, str):
        situation = context_of(situation) + sketch_of(workspace, lesson, situation)
    here = set(situation)
    value = _predicted(learned, here, own)
    if value >= _QUIET_BELOW:
        return Strength(value, False)
    misled = [each for each in outcomes if each.verdict == "misled"]
    if holdout.covers(workspace, lesson):  # quieting on weak evidence would end the holdout early
        misled = [each for each in misled if each.source not in _INDIRECT]
    if workspace.evidence.is_kept(lesson.id, lesson.edition):  # only a person can go back on a person's decision
        since = workspace.evidence.dismissed_at(lesson.id) or float("inf")
        misled = [each for each in misled if each.source == "report" and each.at > since]
    return Strength(value, any(_likeness(set(each.context), here, own) >= _ALIKE for each in misled))


def _rate(outcome: Outcome, base_rate: float | None) -> float:
    helped = outcome.verdict == "helped"
    rate = _RATE_UP if helped else _RATE_DOWN * 0.5 ** ((time.time() - outcome.at) / _HALF_LIFE)
    if outcome.source not in _INDIRECT:
        return rate
    if base_rate is None:
        return rate / 3
    # The withheld arm shows what would have happened anyway, and only the rest is the lesson's doing.
    return _RATE_UP * (1 - base_rate if helped else base_rate)


def _predicted(learned: list[tuple[set[int], float]], here: set[int], own: set[int]) -> float:
    total = UNTRIED
    for where, change in learned:
        likeness = _likeness(where, here, own) if where and here else 1
        total += change * (_CARRIES_ANYWHERE + (1 - _CARRIES_ANYWHERE) * likeness)
    return min(1, max(0, total))


def _likeness(one: set[int], other: set[int], own: set[int]) -> float:
    """How alike two contexts are, from 0 to 1.

    The lesson's `own` words are in every context that it fires in, so they are left out.
    """
    if (_LACKING in one) != (_LACKING in other):
        return 0  # "a result fits" and "no result fits" have the same words, and call for opposite advice
    sketches = [-each for context in (one, other) for each in context if each < 0]
    one, other = ({each for each in context if each >= 0} for context in (one, other))
    if len(sketches) == 2 and sketches[0] & 0xFFFF == sketches[1] & 0xFFFF:  # both are from one embedder
        agreement = 1 - (sketches[0] ^ sketches[1]).bit_count() / SKETCH_BITS
        if agreement >= _MEANS_THE_SAME:
            return max(2 * agreement - 1, _likeness(one, other, own))
    own = own | {_LACKING}
    if one - own and other - own:
        one, other = one - own, other - own
    return float(len(one & other) / (len(one) * len(other)) ** 0.5) if one and other else 0
