"""What an entry says, with nothing left out, and how two changes to that combine."""

from collections import defaultdict
from typing import Any

from hardwon.core.lesson import Lesson, Trigger
from hardwon.lessonfile.drafts import default_topic
from hardwon.lessonfile.entries import reading
from hardwon.lessonfile.entries.fields import fields_of
from hardwon.lessonfile.entries.syntax import CONDITIONS, SHORT_LABELS, TEXT_LABELS, Entry
from hardwon.lessonfile.entries.terms import NO_TERMS
from hardwon.lessonfile.merge.three_way import as_sets
from hardwon.matching.implied import implied_by
from hardwon.store.lesson_format import plain_wording
from hardwon.text.category import infer_category

Meaning = dict[str, Any]
"""A lesson's fields, and the text of all else in its entry. Those that are empty are left out."""

_UNREAD_TERMS, _COMMENTS = "unread terms", "comments"
FIELDS = {"topic", "date", *TEXT_LABELS.values(), *SHORT_LABELS, *NO_TERMS}
TERMS = {*NO_TERMS, _UNREAD_TERMS, _COMMENTS}
_LISTS = (*CONDITIONS, "breaks", "allows", "tags", _COMMENTS)
_DEFAULTS = (("status", "active"), ("tier", "advice"))


def meaning_of(entry: Entry) -> Meaning:
    """Read an entry. Unlike `to_lesson`, this cleans nothing up and drops nothing."""
    fields = fields_of(entry)
    given, terms = reading.read(entry, fields), reading.read_terms(entry, fields)
    texts = defaultdict(list)
    term_lines = []
    for each in fields:
        if each.block or each.label in CONDITIONS:
            term_lines += [line.strip() for line in each.lines]
        elif each.text:
            texts[TEXT_LABELS.get(each.label, each.label)].append(each.text)
    # A note is what was not read: a label of someone's own, an unknown value, or the first of two rules.
    notes = {f"{name} note".strip(): found[:-1] if name in given else found for name, found in texts.items()}
    given |= notes | terms.fields | {_COMMENTS: tuple(line for line in term_lines if line.startswith("#"))}
    given[_UNREAD_TERMS] = " ".join(term_lines).split() if terms.problems else []
    given.setdefault("category", infer_category(given.get("rule", "")))
    return {
        name: value for name, value in given.items() if (value or name == "implied") and (name, value) not in _DEFAULTS
    }


def differences(one: Meaning, other: Meaning) -> set[str]:
    """Name the fields that differ by more than the order of a list."""
    names = {name for name in (one.keys() | other.keys()) - {"implied"} if not _same(name, one, other)}
    is_written = "implied" in one or "implied" in other
    return names | {"implied"} if is_written and set(_implied(one)) != set(_implied(other)) else names


def combined(base: Meaning | None, own: Meaning, other: Meaning) -> tuple[Meaning, list[str]]:
    """Return both sides' changes, and the fields in which they clash. Those are as `own` has them."""
    clashes: list[str] = []
    if base is None:
        base, clashes = _as_first_filed(own, other)
    by_own, by_other, apart = differences(base, own), differences(base, other), differences(own, other)
    result = {}
    for name in sorted((own.keys() | other.keys()) - {"implied"}):
        was, mine, yours = base.get(name), own.get(name), other.get(name)
        if name in clashes:
            value = mine
        elif name not in by_own & by_other & apart:
            value = yours if name in by_other else mine
        elif name == "date":
            value = min(filter(None, (mine, yours)))
        elif name in _LISTS and not _is_unsafe(name, was or (), mine or (), yours or ()):
            value = as_sets(was or (), mine or (), yours or ())
        else:
            value = mine
            clashes.append(name)
        if value:
            result[name] = value
    if "implied" in own | other:
        result["implied"] = as_sets(*map(_implied, (base, own, other)))
    return result, clashes


def _as_first_filed(own: Meaning, other: Meaning) -> tuple[Meaning, list[str]]:
    """Make up the base of a lesson that both sides filed, and name the fields that they must agree on and do not.

    What nobody chose, such as a topic taken from the tags, is put in the base, so that it gives way.
    """
    base = {"category": infer_category(own.get("rule", ""))}
    sides = sorted((own, other), key=lambda side: (side.get("date", ""), side.get("topic", ""), side.get("rule", "")))
    for side in sides:
        filed = Lesson("", skill=side.get("skill", ""), tags=side.get("tags", ()), when=side.get("when", ()))
        if side.get("topic") in (default_topic(filed), default_topic(Lesson(""))):
            base["topic"] = side["topic"]
    if plain_wording(own.get("rule", "")) == plain_wording(other.get("rule", "")):
        base["rule"] = sides[-1].get("rule", "")
    # One side's `only` would narrow the other's triggers, and its `remind` or status would switch them off.
    strict = ("status", "only", "remind") if "when" in own and "when" in other else ("status",)
    return base, [name for name in strict if not _same(name, own, other)]


def _is_unsafe(name: str, base: tuple[Trigger, ...], own: tuple[Trigger, ...], other: tuple[Trigger, ...]) -> bool:
    """Whether two changes to a list of triggers add up to something that neither side meant."""
    if name not in CONDITIONS:
        return False
    was, mine, yours = set(base), set(own), set(other)
    if was - mine - yours and mine - was != yours - was:
        return True  # both took out one trigger, and they disagree on what takes its place
    if name == "when":
        return bool(mine and yours) and not as_sets(base, own, other)
    # The `only` terms of one kind are alternatives, but to have none allows everything.
    for kind in {each.kind for each in was | mine | yours} if name == "only" else ():
        three = [
            [each for each in terms if each.kind == kind and each.value[:1] != "!"] for terms in (was, mine, yours)
        ]
        if len(set(map(frozenset, three))) == len(three) and not all([*three, as_sets(*three)]):
            return True
    return False


def _implied(meaning: Meaning) -> tuple[str, ...]:
    written: tuple[str, ...] | None = meaning.get("implied")
    return implied_by(meaning.get("rule", ""), meaning.get("when", ())) if written is None else written


def _same(name: str, one: Meaning, other: Meaning) -> bool:
    if name in _LISTS:
        return set(one.get(name, ())) == set(other.get(name, ()))
    if name == "source":  # its line is only a hint, and differs with what stood above the rule on each branch
        return str(one.get(name)).rpartition(" ")[2] == str(other.get(name)).rpartition(" ")[2]
    return one.get(name) == other.get(name)
