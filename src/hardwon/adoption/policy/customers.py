"""Keeps what the model has read of customers out of all that it writes, since a lesson is for every run to see.

A word of the conversations is taken to be somebody's own unless it is known not to be.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from math import inf
from typing import Any

from hardwon.adoption.answers import Terms
from hardwon.adoption.policy.conversations import with_invented_values
from hardwon.core.step import Step
from hardwon.matching.cel.results import parsed
from hardwon.sanitize import personal
from hardwon.text.plain_words import is_plain, may_be_a_name
from hardwon.text.words import is_unspaced

_SHARED = 3  # customers, who make a word in lower case nobody's own
_STEP_LENGTH = 4_000
_SUBJECT_LENGTH = 4_000
_WORD = r"[^\W_]+"
_FIELD = r'"([a-z][A-Za-z_]*\d?)":'
_FULL_NAME = r"(?=\b([A-Z][a-z]+ [A-Z][a-z]+)\b)"
_NAME_FIELD = r'(?i)name": ?"([^"]{1,80})"'
_ANYONES_NUMBER = r"\d\d?|\d\d0|\d\d00|\d\dT\d\d"  # small, round or part of a time
_YEAR = r"\b(20\d\d)-\d\d-\d\d"
_NOT_INVENTED = r"\b([A-Z][a-z]|[^\W\x00-\x7f]+)\b"  # a name of two letters, or in another script
_NUMBER = r"\d+(?:\.\d+)?"
_LONG_NUMBER = 10_000
_WAS_A_NUMBER = "\0"


def subject_of(steps: list[Step]) -> str:
    """Find the first id in a run that has no shell or files. Runs about one customer or order are not independent."""
    if any(step.command or step.path for step in steps):
        return ""
    told = (step for step in steps if step.kind in ("turn", "result"))
    texts = (f"{list(step.args.values())} {step.text[:_SUBJECT_LENGTH]}"[:_SUBJECT_LENGTH] for step in told)
    return next((id.lower().partition("@")[0] for text in texts for id in personal.ids_in(text)), "")


class Vocabulary:
    """The words that belong to the agent's work, going by its logs."""

    def __init__(self) -> None:
        self._users: dict[str, set[str]] = defaultdict(set)
        self._names: set[str] = set()
        """Of tools, fields, programs and code."""

    def take_in(self, customer: str, steps: list[Step]) -> None:
        said = set(_words(" ".join(step.text[:_STEP_LENGTH] for step in steps if step.kind == "turn")))
        tokens = set()
        for step in steps:
            args = json.dumps(dict(step.args), ensure_ascii=False, default=str)[:_STEP_LENGTH]
            text = f"{args} {step.text[:_STEP_LENGTH]}"
            tokens.update(re.findall(r"[\w@.+-]+", text))
            self._names.update(_words(" ".join([step.tool, *re.findall(_FIELD, text)])))
            if step.kind == "action" and (step.command or step.path):
                work = personal.anonymous_command(step.command[:_STEP_LENGTH]) if step.command else _unescaped(args)
                own = _words(personal.keeping_tokens(work, lambda token: not personal.is_an_id(token)))
                self._names.update(word for word in own if word.islower() or word not in said)
        for word in _words(" ".join(token for token in tokens if not re.search(r"[\d@]", token))):
            if word.islower() and len(self._users[word]) < _SHARED:
                self._users[word].add(customer)

    @property
    def words(self) -> set[str]:
        return {word.lower() for word in self._names} | {
            word for word, users in self._users.items() if len(users) >= _SHARED
        }


class Customers:
    def __init__(self, shown: Iterable[str], public: str, vocabulary: Vocabulary) -> None:
        """`shown` is what the model was given from the logs, and `public` what it was told besides."""
        text, as_told, public = _unescaped(" ".join(shown)), set(_words(public)), public.lower()
        self._private = {word.lower() for word in _words(text) if not _is_anyones(word)}
        self._private -= vocabulary.words | {*_words(public), *re.findall(_YEAR, text)}
        self._unspaced = " ".join(word for word in self._private if any(map(is_unspaced, word)))
        fields = re.findall(_NAME_FIELD, text)
        whole = {*fields, *map(" ".join, pairwise(fields)), *re.findall(_FULL_NAME, text), *personal.ids_in(text)}
        self._names = {name for name in whole if self._is_safe(name) and name.lower() not in public}
        """What no single word gives away, such as Will Price."""
        self._everyday_names = set(filter(may_be_a_name, _words(text))) - as_told

    def out_of_prose(self, text: str) -> str:
        """Put a gap for each."""
        return self._without_names(personal.keeping(text, self._is_safe))

    def out_of_terms(self, terms: Terms) -> Terms:
        """Invent the examples' values, and put a gap in a trigger, which is then refused."""
        triggers = {name: [*map(self._out_of_trigger, getattr(terms, name))] for name in ("when", "only", "unless")}
        examples = {name: [*map(_as_object, getattr(terms, name))] for name in ("breaks", "allows")}
        terms = terms.model_copy(
            update=triggers | examples | {"reason": self.out_of_prose(terms.reason), "linter": None}
        )
        limits = [float(each) for each in re.findall(_NUMBER, " ".join([*terms.only, *terms.unless]))]
        terms = _with_examples(terms, lambda value: self._rounded(value, limits))
        terms = with_invented_values(_with_examples(terms, self._as_text), self._private, public="")
        return _with_examples(terms, _as_it_was)

    def _is_safe(self, text: str) -> bool:
        """In a script without spaces, a name is only a part of what was read as one word."""
        words = list(_words(text.lower()))
        return self._private.isdisjoint(words) and not any(
            is_unspaced(each[0]) and each in self._unspaced for each in words
        )

    def _out_of_trigger(self, trigger: str) -> str:
        """A regex's `\\b` is no part of the word after it."""
        return self._without_names(self._gapped(rf"\\[bBsSwWdD]|({_WORD})", trigger))

    def _gapped(self, pattern: str, text: str) -> str:
        return re.sub(pattern, lambda found: found[0] if self._is_safe(found[1] or "") else personal.GAP, text)

    def _without_names(self, text: str) -> str:
        """Only as they were written: `basic economy` is no name, though `Basic Economy` might be."""
        text = personal.without_values(text, [name for name in self._names if name in text])
        return re.sub(_WORD, lambda found: personal.GAP if found[0] in self._everyday_names else found[0], text)

    def _rounded(self, value: Any, limits: list[float]) -> Any:
        """Round a customer's amount or PIN, to the side on which it compares with the check's numbers as it did."""
        if not isinstance(value, int | float) or self._is_safe(str(value)) or not 0 < abs(value) < inf:
            return value
        if isinstance(value, int) and abs(value) >= _LONG_NUMBER:
            return value  # it is invented, as an id is
        step = 10 ** max(len(str(int(abs(value)))) - 2, 0)
        below = int(value // step * step)
        return type(value)(below + step if any(below <= limit < value for limit in limits) else below)

    def _as_text(self, value: Any) -> Any:
        """Make a long number text, to have it invented too, and take out what would not be."""
        if isinstance(value, int) and abs(value) >= _LONG_NUMBER:
            return f"{_WAS_A_NUMBER}{value}"
        if not isinstance(value, str):
            return value
        if (inner := _as_object(value)) is not value:
            value = json.dumps(inner, ensure_ascii=False)  # its escapes would hide words
        return self._without_names(self._gapped(_NOT_INVENTED, value.replace(_WAS_A_NUMBER, "")))


def refusal_of(terms: Terms) -> str:
    """Why terms from `out_of_terms` cannot be used. Empty if they can."""
    if any(personal.GAP in trigger for trigger in (*terms.when, *terms.only, *terms.unless)):
        return f"Its terms had a value from a customer's conversation, where there is now a {personal.GAP}."
    return ""


def _as_object(value: Any) -> Any:
    return parsed(value) if isinstance(value, str) and value.lstrip().startswith("{") else value


def _as_it_was(value: Any) -> Any:
    return int(value[1:]) if isinstance(value, str) and value.startswith(_WAS_A_NUMBER) else value


def _with_examples(terms: Terms, change: Callable[[Any], Any]) -> Terms:
    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {change(key): changed(each) for key, each in value.items()}
        return [*map(changed, value)] if isinstance(value, list) else change(value)

    return terms.model_copy(update={"breaks": changed(terms.breaks), "allows": changed(terms.allows)})


def _is_anyones(word: str) -> bool:
    return is_plain(word) or re.fullmatch(_ANYONES_NUMBER, word) is not None


def _words(text: str) -> Iterator[str]:
    return (found[0] for found in re.finditer(_WORD, text))


def _unescaped(text: str) -> str:
    """Read the escapes of any JSON in it, as the model does."""
    text = re.sub(r"\\+u([0-9a-fA-F]{4})", lambda found: chr(int(found[1], 16)), text)
    return re.sub(r"\\+[nrt]", " ", text)
