"""Fixes to calls of tools other than the shell."""

import json
import re

from hardwon.matching.mistakes import is_unknown_name
from hardwon.recovery import forms
from hardwon.recovery.fix import Explanation, Fix, mentions, renamed, spans, writes_files
from hardwon.state.call import CallRecord
from hardwon.store.mistakes import OF_A_FORM
from hardwon.text.word_set import WordSet
from hardwon.text.words import code_span

_NO_PREREQUISITES = ("think", "todo", "toolsearch")
_MAX_CHANGES = 2
_LONGEST_FORM = 40
_SHORTEST_VALUE = 4


def explain(failure: CallRecord, between: list[CallRecord], success: CallRecord) -> Explanation:
    same_tool = failure.tool == success.tool or (writes_files(failure) and writes_files(success))
    if not same_tool or failure.path != success.path:
        return Explanation(reached=False)
    changes = [] if failure.is_on_a_file or writes_files(failure) else forms.changes(failure, success)
    of_a_value = _reformed(failure, success, changes) or _looked_up(failure, between, success, changes)
    if not (of_a_value or failure.path or _overlap(failure, success) >= 0.4):
        return Explanation(reached=False)
    fix = (
        _changed_arguments(failure, between, success)
        or of_a_value
        or _prerequisite(failure, between, success)
        or renamed(failure.error, _names(failure), _names(success))
    )
    return Explanation(True, fix and fix._replace(failed=failure.signature))


def _changed_arguments(failure: CallRecord, between: list[CallRecord], success: CallRecord) -> Fix | None:
    if failure.tool != success.tool or writes_files(failure):
        return None
    added, dropped = (sorted(a.args.keys() - b.args.keys()) for a, b in ((success, failure), (failure, success)))
    others_same = all(success.args.get(name, value) == value for name, value in failure.args.items())
    blamed = [name for name in added + dropped if mentions(failure.error, name)]
    if not (added or dropped) or not (blamed or others_same):
        return None
    parts = [f"{word} {spans(found)}" for word, found in (("with", added), ("without", dropped)) if found]
    # Which of several optional arguments was given matters less than that the error's own advice was taken.
    key = "the arguments that the error names" if blamed and not dropped else f"{added} for {dropped}"
    advice = f"call {code_span(failure.tool)} {' and '.join(parts)}"
    sources = {name: source_of(forms.arguments(success)[name], between, failure) for name in added}
    if name := next((name for name in added if sources[name]), ""):
        advice += (
            f", and get {'it' if len(parts) == len(added) == 1 else code_span(name)} from {code_span(sources[name])}"
        )
    return Fix(f"{failure.tool} {key}", advice, bool(blamed))


def _reformed(failure: CallRecord, success: CallRecord, changes: list[forms.Change]) -> Fix | None:
    """Find that all which changed was the form of some values. If more did, that could as well be the cure."""
    steps = list(dict.fromkeys(map(forms.advice, changes)))
    if not 0 < len(steps) <= _MAX_CHANGES or not all(steps) or failure.args.keys() != success.args.keys():
        return None
    advice = f"for {code_span(failure.tool)}, {' and '.join(steps)}"
    return Fix(OF_A_FORM + advice, advice, direct=False, form=_form(success, changes[0]) if len(steps) == 1 else "")


def _form(success: CallRecord, change: forms.Change) -> str:
    """Describe a parameter's bad form, if it is an id's or a date's. A word's shape would say nothing."""
    name, old, new = change
    if not isinstance(old, str) or not any(map(str.isdigit, old)) or len(old) > _LONGEST_FORM:
        return ""
    if forms.arguments(success).get(name) != new:
        return ""  # it is one item, or a field, of the argument
    good: object = forms.shape(new) if isinstance(new, str) else [] if isinstance(new, list) else 9
    return json.dumps([success.tool, name, forms.shape(old), good])


def _looked_up(
    failure: CallRecord, between: list[CallRecord], success: CallRecord, changes: list[forms.Change]
) -> Fix | None:
    """Find the tool that gave the agent the right value for an argument that it had wrong."""
    found = {(change.name, source_of(change.new, between, failure, instead_of=change.old)) for change in changes}
    if len(found) != 1 or not all(next(iter(found))):
        return None
    name, tool = found.pop()
    is_blamed = is_unknown_name(failure.error) or mentions(failure.error, name)
    if not is_blamed and _overlap(failure, success) < 0.4:
        return None  # the call is about something else now
    advice = f"for {code_span(failure.tool)}, get {code_span(name)} from {code_span(tool)}"
    return Fix(f"look up {failure.tool} {name} {tool}", advice, is_blamed)


def source_of(value: object, between: list[CallRecord], failure: CallRecord, instead_of: object = "") -> str:
    """Name the other tool whose result first had this value, and not the one that it replaced. Empty if none had."""
    text, wrong = (" ".join(forms.texts_in(each)) for each in (value, instead_of))
    if len(text) < _SHORTEST_VALUE:
        return ""  # it would be in a result by chance
    for record in between:
        gave, is_echo = WordSet(record.gave), WordSet().add(record.arguments).has(text)
        if record.tool != failure.tool and _is_a_helper(record) and gave.has(text) and not (is_echo or gave.has(wrong)):
            return record.tool
    return ""


def _is_a_helper(record: CallRecord) -> bool:
    return not (record.failed or record.command or any(word in record.tool.lower() for word in _NO_PREREQUISITES))


def _prerequisite(failure: CallRecord, between: list[CallRecord], success: CallRecord) -> Fix | None:
    """Find another tool after whose call the very same call worked."""
    if not failure.path and failure.args != success.args:
        return None
    helpers = [
        record.tool
        for record in between
        if _is_a_helper(record) and record.tool != failure.tool and record.path == failure.path
    ]
    blamed = [tool for tool in helpers if mentions(failure.error, tool)]
    if not blamed and len(set(helpers)) != 1:
        return None
    tool, target = (blamed or helpers)[-1], " on the same file" if failure.path else ""
    advice = f"call {code_span(tool)}{target} first, then try again"
    return Fix(f"first {tool}", advice, bool(blamed))


def _words(record: CallRecord) -> list[str]:
    return re.findall(r"\w+", " ".join(record.args.values()))


def _names(record: CallRecord) -> list[str]:
    """Its words that could be a table's or a field's name. One with a digit may be a customer's id."""
    return [word for word in _words(record) if not any(map(str.isdigit, word))]


def _overlap(one: CallRecord, other: CallRecord) -> float:
    first, second = ({word.lower() for word in _words(record)} for record in (one, other))
    return len(first & second) / min(len(first), len(second)) if first and second else 1
