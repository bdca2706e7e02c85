"""Finds a sentence that reports as done what a call has failed to do. The tool's own name says what that was."""

import re
from typing import NamedTuple

from hardwon.matching.actions import name_words
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.text.vocabulary import STOP_WORDS
from hardwon.text.word_set import WordSet
from hardwon.text.words import stem, words

_IRREGULAR = {"sent": "send", "paid": "pay", "made": "make", "sold": "sell", "bought": "buy", "held": "hold"}
_DONE = rf"(\w+ed|{'|'.join(_IRREGULAR)}|(?:re)?set|put|complete|successful)\b"
_ADVERBS = r"(?:(?:now|just|also|all|already|both|\w+ly|gone ahead and) )*"
# Each says that something has happened by now. "Orders are cancelled within a day" does not.
_HAS_HAPPENED = (
    rf"(?:\b(?:has|have)|'s|'ve) {_ADVERBS}been {_ADVERBS}{_DONE}",
    rf"\b(?:i|we)(?:'ve| have)? {_ADVERBS}{_DONE}",
    rf"\b(?:(?:is|are) now|successfully) {_ADVERBS}{_DONE}",
    rf"\b(?:was|were) {_ADVERBS}{_DONE}",
    rf"(?:\b(?:is|are) |'s |^(?:\S+ ){{0,2}}){_DONE}(?= successfully| and |\W*$|,)",
)


class Claim(NamedTuple):
    found: re.Match[str]
    failure: CallRecord
    is_exact: bool
    """It has an id of the failed call's, so that a setback elsewhere in the message is not about it."""


def failures(state: RunState) -> list[CallRecord]:
    """List the failed calls of tools that do something, the last first. A shell or an edit could have done it since."""
    found = []
    for record in reversed(state.records):
        if not record.is_of_a_tool:
            if not record.failed and record.effect != "look":
                return []
        elif record.failed and record.effect in ("run", "edit"):
            found.append(record)
    return found


def claims_in(sentence: str, failed: list[CallRecord], state: RunState) -> list[Claim]:
    """List the places at which a sentence, in lower case, reports the work of one of those calls as done."""
    return [
        Claim(found, failure, _names_only(sentence, failure, _rivals(failure, _verb(found[1]), state)))
        for pattern in _HAS_HAPPENED
        for found in re.finditer(pattern, sentence)
        for failure in failed
        if _is_about(found, failure, state) and _is_still_undone(found, failure, state)
    ]


def _is_about(found: re.Match[str], failure: CallRecord, state: RunState) -> bool:
    """Whether its verb is in the tool's name, or it says that something new has happened to a thing that is."""
    name = [word for word in name_words(failure.tool) if word not in STOP_WORDS and not word.endswith(("ed", "ing"))]
    if _verb(found[1]) in map(_verb, name):
        return True
    # In "about your order: I have checked", the thing is not what anything happened to.
    subject = [] if re.match(r"(?:i|we)\b", found[0]) else words(found.string[: found.start()])
    if not any(_comes_from(word, part) for word in subject for part in name or name_words(failure.tool)):
        return False
    # "Your order has been shipped" may only be what the agent has read, or what another call did.
    has_read_it = found[1] in failure.error.lower() or WordSet(state.mining.heard).has(found[1])
    is_news = "success" in found[0] or (bool(state.mining.heard) and not has_read_it and "already" not in found[0])
    is_perfect = not found[0].startswith(("was", "were")) or "success" in found[0]
    return is_news and is_perfect and not any(each.number > state.guard.fresh_from for each in _deeds(state))


def _is_still_undone(found: re.Match[str], failure: CallRecord, state: RunState) -> bool:
    """Whether nothing bears the claim out: not the error, a later look, or another call that did the same."""
    verb = _verb(found[1])
    if "already" in failure.error.lower() and verb in map(_verb, words(failure.error)):
        return False
    looks = [each for each in state.records if each.number > failure.number and each.effect == "look" and each.worked]
    if any(not each.gave or WordSet(each.gave).has(found[1]) for each in looks):
        return False  # a call that timed out may have gone through
    rivals = _rivals(failure, verb, state)
    if _names_only(found.string, failure, rivals):
        return True
    since = min(state.guard.fresh_from, failure.number)
    return not any(each.number > since or _ids(each) & set(words(found.string)) for each in rivals)


def _rivals(failure: CallRecord, verb: str, state: RunState) -> list[CallRecord]:
    """The calls that worked, and that the claim could be about instead."""
    return [
        record
        for record in _deeds(state)
        if record.tool == failure.tool or verb in map(_verb, (*name_words(record.tool), *words(record.arguments)))
    ]


def _deeds(state: RunState) -> list[CallRecord]:
    return [record for record in state.records if not record.failed and record.effect in ("run", "edit")]


def _names_only(sentence: str, failure: CallRecord, rivals: list[CallRecord]) -> bool:
    """Whether it has an id of the failed call's, and none of a call that worked."""
    named = _ids(failure) & set(words(sentence))
    return bool(named) and not any(_ids(rival) & set(words(sentence)) for rival in rivals)


def _ids(record: CallRecord) -> set[str]:
    return {word for word in words(record.arguments) if len(word) > 3 and any(map(str.isdigit, word))}


def _verb(word: str) -> str:
    """One form for `cancel`, `canceled` and `cancelled`."""
    root = stem(_IRREGULAR.get(word, word))
    return root[:-1] if root.endswith("ll") else root


def _comes_from(word: str, part: str) -> bool:
    """Whether it is the word, or a noun made of it: `cancellation`, `modification`, `payment`."""
    root = _verb(part).removesuffix("y") if len(part) > 4 else part
    return _verb(word) == _verb(part) or (word.startswith(root) and word.endswith(("ion", "ment", "al")))
