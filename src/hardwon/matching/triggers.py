"""Whether a lesson fires in a situation: any `when`, every kind in `only`, and no `unless`, on one thing at a time.

What each kind means is in `kinds.py` and `conditions.py`. What cannot be known is never a hit.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from hardwon.core.errors import InvalidInputError, OutOfTimeError
from hardwon.core.lesson import Trigger
from hardwon.matching.kind import CHEAP, GIT, PATTERN, Event, Hit, Kind, Stakes, Term, terms_of
from hardwon.matching.kinds import KINDS
from hardwon.matching.situation import Situation
from hardwon.text.words import is_common, stem

if TYPE_CHECKING:
    from hardwon.matching.kind import Conditional

_UNKNOWN = Kind()
_CONTENT_KINDS = frozenset({"adds", "removes", "creates", "contains"})


def kind_of(trigger: Trigger) -> Kind:
    """Look up the trigger's kind. One from a later release never fires, and spares nothing."""
    if trigger.kind not in KINDS:
        import hardwon.matching.conditions  # noqa: F401  (most lessons have none)
    return KINDS.get(trigger.kind, _UNKNOWN)


def for_events(triggers: Iterable[Trigger], *events: Event) -> list[Trigger]:
    """Pick the triggers that can fire on these events."""
    return [trigger for trigger in triggers if kind_of(trigger).event in events]


def values_of(triggers: Iterable[Trigger], *sorts: str) -> list[str]:
    """List the values that are of these sorts, such as `glob` or `command`."""
    return [trigger.value for trigger in triggers if kind_of(trigger).value in sorts]


def required_words(trigger: Trigger) -> list[str]:
    """List the words without which the trigger cannot fire, the most telling first. It is indexed under that one."""
    found = set(kind_of(trigger).required_words(trigger.value))
    return sorted(found, key=lambda word: (is_common(stem(word)), -len(word), word))


def looks_at_content(owner: "Conditional") -> bool:
    """Whether it is about what an edit leaves in a file, so that it can be tried on changes that were already made."""
    when = {trigger.kind for trigger in owner.triggers}
    conditions = {trigger.kind for trigger in (*owner.only, *owner.unless)}
    return bool(_CONTENT_KINDS & when or ("path" in when and _CONTENT_KINDS & conditions))


def hits(situation: Situation, owner: "Conditional", event: Event, stakes: Stakes = "show") -> list[Hit]:
    """List the things that a lesson, or a gate, fires for on this event."""
    conditions = _conditions(situation, owner, stakes)
    found: list[Hit] = []
    for term in terms_of(situation, owner, "when", stakes):
        if kind_of(term.trigger).event != event:
            continue
        try:
            found += _hits_of(situation, term, conditions)
        except OutOfTimeError:
            situation.unchecked.add("a pattern took too long")
        except InvalidInputError:
            continue  # a pattern that RE2 refuses is refused when filed, so this one is another release's
    return found


def is_excepted(situation: Situation, owner: "Conditional") -> bool:
    """Whether `only` or `unless` rules the whole situation out. This is for a lesson that its words have found."""
    whole = Hit()
    whole.trigger = Trigger("", "")
    try:
        return not _all_allow(situation, _conditions(situation, owner, "show"), whole)
    except (OutOfTimeError, InvalidInputError):
        return True


def _conditions(situation: Situation, owner: "Conditional", stakes: Stakes) -> list[list[Term]]:
    """Group `only` and `unless` by kind, the cheapest first."""
    groups: dict[tuple[str, str], list[Term]] = {}
    for term in (*terms_of(situation, owner, "only", stakes), *terms_of(situation, owner, "unless", stakes)):
        groups.setdefault((term.place, term.trigger.kind), []).append(term)
    return sorted(groups.values(), key=lambda group: _cost(kind_of(group[0].trigger), situation))


def _cost(kind: Kind, situation: Situation) -> int:
    """Git is not run for what is past, so there its kinds cost little."""
    return PATTERN if situation.is_past and kind.cost == GIT else kind.cost


def _hits_of(situation: Situation, term: Term, conditions: list[list[Term]]) -> Iterator[Hit]:
    kind = kind_of(term.trigger)
    if not (subjects := kind.subjects(situation, term)):
        return
    cheap = [group for group in conditions if kind_of(group[0].trigger).cost == CHEAP]
    same_line = [group for group in conditions if kind.tests_lines and group[0].trigger.kind == kind.name]
    costly = [group for group in conditions if group not in cheap and group not in same_line]
    for subject in _named(subjects, term):
        if not (subject.holds_up or term.stakes == "show") or not _all_allow(situation, cheap, subject):
            continue
        parts = _named(kind.parts(situation, term, subject), term)
        parts = [part for part in parts if _all_allow(situation, same_line, part)]
        if not parts or not _all_allow(situation, costly, subject):
            continue
        if not kind.tests_lines:
            parts = _named(_lines_asked_for(situation, costly, subject), term) or parts
        reasons = [kind_of(group[0].trigger).reason(situation, group, subject) for group in conditions]
        reasons = list(filter(None, reasons))
        for part in parts:
            part.reasons = reasons
            if _is_waived(part, term):
                situation.waived[term.owner.id] = part
            else:
                yield part


def _named(found: Sequence[Hit], term: Term) -> Sequence[Hit]:
    for hit in found:
        hit.trigger = term.trigger
    return found


def _lines_asked_for(situation: Situation, conditions: list[list[Term]], subject: Hit) -> list[Hit]:
    """Find the lines that an `only adds:` holds for, since they are what offends."""
    terms = [term for group in conditions for term in group if term.place == "only"]
    terms = [term for term in terms if kind_of(term.trigger).tests_lines]
    return [line for term in terms for line in kind_of(term.trigger).parts(situation, term, subject)]


def _all_allow(situation: Situation, conditions: list[list[Term]], hit: Hit) -> bool:
    for group in conditions:
        results = (kind_of(term.trigger).test(situation, term, hit) for term in group)
        if group[0].place == "only" and not any(results):
            return False
        if group[0].place == "unless" and any(result is not False for result in results):
            return False
    return True


def _is_waived(hit: Hit, term: Term) -> bool:
    """Whether a comment on the line waives the lesson. The agent can write one, so it lifts no gate."""
    if "hardwon:" not in hit.text or term.stakes == "gate":
        return False
    from hardwon.matching.waivers import waives

    return waives(hit.text, term.owner.id)
