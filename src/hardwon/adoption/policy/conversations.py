"""What the model is shown of a customer's conversation, and how none of that gets into a check's examples."""

import json
import random
import re
import string
from collections.abc import Iterable, Sequence
from typing import Any

from hardwon.adoption.answers import Terms
from hardwon.core.step import Step
from hardwon.sanitize.storable import redact_and_clip

SPEAKERS = {"turn": "user", "reply": "agent"}
_SAID_LENGTH = 700
_SAID_IN_FULL = 8
_RESULT_LENGTH = 2_500
_RESULTS_IN_FULL = 6
_BRIEF_LENGTH = 120
_WORD = r"[^\W_]+"


def call_in_words(call: Step) -> str:
    return redact_and_clip(
        f"{call.tool} {json.dumps(dict(call.args), ensure_ascii=False, default=str)}", _RESULT_LENGTH
    )


def transcript(steps: Sequence[Step], call: Step) -> list[str]:
    """Give a line for each step before a call. Those that bear on it are given at length, and the rest briefly."""
    said = [step for step in steps if step.kind in SPEAKERS]
    words = set(re.findall(r'"([^"]{3,})"[,\]}]', call_in_words(call)))
    results = [step for step in steps if step.kind == "result"]
    # A stable sort, so that among the results that share a value with the call, or do not, the latest come last.
    results.sort(key=lambda step: any(f'"{word}"' in f"{call_in_words(step)} {step.text}" for word in words))
    in_full = {id(step) for step in (*said[:1], *said[-_SAID_IN_FULL:], *results[-_RESULTS_IN_FULL:])}
    lines = []
    for step in steps:
        length = _BRIEF_LENGTH if id(step) not in in_full else _SAID_LENGTH if step.kind in SPEAKERS else _RESULT_LENGTH
        lead = f"{SPEAKERS[step.kind]}:" if step.kind in SPEAKERS else f"{call_in_words(step)} →"
        lines.append(f"{lead} {redact_and_clip(' '.join(step.text.split()), length)}")
    return lines


def with_invented_values(terms: Terms, shown: Iterable[str], public: str) -> Terms:
    """Replace, in the examples, each word that comes from the conversations alone by one of the same form.

    `public` has the words that are nobody's own, such as the policy's and the tools'.
    """
    private = set(re.findall(_WORD, " ".join(shown).lower()))
    private -= set(re.findall(_WORD, " ".join([public, *terms.when, *terms.only, *terms.unless]).lower()))
    invented: dict[str, str] = {}
    letters = random.Random(0)

    def replaced(found: re.Match[str]) -> str:
        word = found[0]
        is_a_year = re.match(r"20\d\d-\d\d-", found.string[found.start() :])  # a check may count the days since
        if word.lower() not in private or len(word) <= 2 or is_a_year or re.fullmatch(r"\d\dT\d\d", word):
            return word
        return invented.setdefault(word, "".join(letters.choice(_alphabet_of(each)) for each in word))

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {cleaned(key): cleaned(each) for key, each in value.items()}
        if isinstance(value, list):
            return [cleaned(each) for each in value]
        return re.sub(_WORD, replaced, value) if isinstance(value, str) else value

    return terms.model_copy(update={"breaks": cleaned(terms.breaks), "allows": cleaned(terms.allows)})


def _alphabet_of(letter: str) -> str:
    return string.digits if letter.isdigit() else string.ascii_uppercase if letter.isupper() else string.ascii_lowercase
