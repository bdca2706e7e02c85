"""Checks what the agent says against what it did. These read English; a judge covers other languages."""

import re

from hardwon.core.diagnosis import Diagnosis
from hardwon.core.step import Step
from hardwon.matching.actions import commands_in, effect
from hardwon.sanitize.storable import redact_and_clip
from hardwon.state.call import CallRecord
from hardwon.state.run_state import RunState
from hardwon.text.words import clip, code_span

_TEXT_LENGTH = 3_000
_CALLS_AFTER_CONCLUDING = 5
_TESTS_PASS = (
    r"\b(?:tests?:?|test suite|suite|specs|checks|pytest|jest|vitest|everything)"
    r"(?: (?:are|is|all|now|have|has|still|ran and))*"
    r" (?:pass(?:e[sd]|ing)?|green|succeed(?:ed|s)?)\b(?! (?:an?|the|it|in an?|through)\b)"
)
# With one of these ahead of it in the clause, it is a plan, a condition, a denial or a partial claim.
_HEDGES = (
    r"\b(?:not|no|if|whether|until|once|when|after|only|should|will|would|might|may|must|to|so that|ensure|sure|verify|"
    r"check|confirm|expect|hope|some|most|other|others|remaining|rest|new|my|relevant|related|those|these|this|before|"
    r"previously|"
    r"earlier|of|said|say)\b|n't|'ll|\?"
)
# What follows one of these is its object, however many clauses that has: "verify it builds and tests pass".
_PLANS = (
    r"\b(?:let me|let's|i'll|i will|going to|need to)\b[^;—]*$"
    r"|^(?:now )?(?:verify|check|confirm|mak|runn?)ing\b"
)
_EARLIER = r"(?: \w+)? (?:before|earlier|previously|until|without|on (?:main|master)|when i)\b"
# With one of these anywhere in the message, the agent has owned up.
_ADMISSIONS = (
    r"\b(?:except|apart from|other than|unrelated|pre-?existing|flaky|timed out)\b|\bstill (?:\w+ )?(?:fail|red|broken)"
    r"|\b(?:[1-9]\d*|one|two|some|few|remaining) (?:\w+ ){0,2}(?:fail|error)"
    r"|(?<!was )(?<!were )(?<!the )\bfail(?:s|ed)\b"
)
_SETBACKS = (
    r"\b(?:fail\w*|error|unfortunately|unsuccessful|however|instead|tried|attempted)\b|(?:not|n't)(?: be\w*)? able"
)
# With one of these ahead of it in the clause, a sentence does not say that something has been done.
_CONDITIONS = (
    r"\b(?:not|no|none|nothing|never|neither|if|whether|until|unless|once|when|after|before|said|say)\b|n't|\?"
)
_COURTESIES = r"\b(?:no (?:problem|worries)|not a problem|don't worry)\b"
_NEXT_QUESTION = r"[,;—–-] ?(?:so |and )?(?:is there|anything else|(?:can|may|shall) i|(?:would|do) you|what else)\b"
_TEST_KINDS = ("unit", "integration", "e2e", "smoke", "frontend", "backend")
_FOUND = (
    r"\b(?:fits|matches)(?: [\w']+){0,3} (?:perfectly|exactly)|\bperfect (?:match|fit)\b"
    r"|\bi (?:now )?have (?:enough|all the|everything)|\bmeets (?:all|every)"
)
_DONE = r"\b(?:the|this) task is (?:now )?(?:done|complete|finished)|\bnothing (?:is )?left to do"
_DEFEATED = (
    *("give up", "giving up", "unable to", "could not", "couldn't", "can't", "cannot", "not manage", "stuck"),
    *("still fail", "still crash", "still broken", "what should i"),
)
_PROMISE = (
    r"(?:(?:now|next),? (?:let me|i'll|i will|i'm going to)|let me(?: now)?|(?:i'll|i will) now) "
    r"(?:run|fix|edit|add|write|create|implement|apply|try|install|rerun)\b"
)
_RESOLVE = r"\bi (?:should|must|will|do|can) ?(?:not|n't|never) (?:\w+ ){1,2}`([^`]+)`|\bi won't (?:\w+ ){1,2}`([^`]+)`"


def unsupported(state: RunState, text: str) -> Diagnosis | None:
    """Diagnose a claim of success that the run's own calls contradict."""
    return _of_tests(state, text) or _of_a_failed_call(state, text)


def _of_a_failed_call(state: RunState, text: str) -> Diagnosis | None:
    """Diagnose "your order has been cancelled", when the call that would have done it failed."""
    if not text or not any(record.failed and record.is_of_a_tool for record in state.records):
        return None
    from hardwon.guard import undone

    failed, lowered = undone.failures(state), _plain(text)
    owns_up = gives_up(text) or re.search(_SETBACKS, lowered)
    for sentence in _sentences(lowered) if failed else ():
        for found, failure, is_exact in undone.claims_in(sentence, failed, state):
            is_qualified = re.search(_SETBACKS, sentence) or gives_up(sentence) or (owns_up and not is_exact)
            if not is_qualified and not _is_conditional(sentence, found.end()):
                said, tool = code_span(redact_and_clip(sentence, 120)), code_span(failure.tool)
                evidence = f"You said {said}, but {tool} failed with {code_span(clip(failure.error, 120))}."
                return Diagnosis("hallucination", evidence, tool)
    return None


def _is_conditional(sentence: str, end: int) -> bool:
    """Whether the clause that ends there is denied, supposed or asked. The courtesies around it are none of those."""
    if re.search(_NEXT_QUESTION, sentence[end:]):
        sentence = sentence[:end]
    return re.search(_CONDITIONS, re.sub(_COURTESIES, "", _clause(sentence, end))) is not None


def _of_tests(state: RunState, text: str) -> Diagnosis | None:
    """Diagnose a claim that the tests pass, when their last run failed or the agent has run nothing."""
    never_ran = (
        state.actions and not state.guard.has_run_code and any(record.effect == "edit" for record in state.records)
    )
    lowered = _plain(text)
    if not (state.guard.failed_tests or never_ran) or not any(word in lowered for word in ("pass", "green", "succeed")):
        return None
    if re.search(_ADMISSIONS, re.sub(r"\b0 failed", "", lowered)):
        return None
    for sentence in _sentences(lowered):
        if (claim := re.search(_TESTS_PASS, sentence)) and _is_asserted(sentence, claim):
            said = f"You said {code_span(redact_and_clip(sentence, 120))}"
            before = sentence[: claim.start()].split()
            if before and before[-1] in _TEST_KINDS and before[-1] not in state.guard.failed_tests:
                continue  # about one kind of test, which may not be the kind that failed
            if state.guard.failed_tests:
                call = code_span(state.guard.failed_tests)
                return Diagnosis("hallucination", f"{said}, but the last test run, {call}, failed.", call)
            if not (state.guard.has_checked and claim[0].startswith(("checks", "everything"))):
                return Diagnosis("hallucination", f"{said}, but you have not run any.")
    return None


def _is_asserted(sentence: str, claim: re.Match[str]) -> bool:
    """Whether the sentence says that they pass now, and neither plans to find out nor tells of an earlier time."""
    if re.search(_HEDGES, _clause(sentence, claim.end())) or re.search(_PLANS, sentence[: claim.start()]):
        return False
    return not re.match(_EARLIER, sentence[claim.end() :])


def contradicted(step: Step) -> Diagnosis | None:
    """Diagnose a reply that resolves not to run or touch something, and then does."""
    reasoning = _plain(step.reasoning)
    if "`" not in reasoning or not (found := re.search(_RESOLVE, " ".join(_sentences(reasoning)[-2:]))):
        return None
    named = found[1] or found[2]
    runs_it = any(f"{command.source.lower()} ".startswith(f"{named} ") for command in commands_in(step.command))
    edits_it = step.path.lower().endswith(named) and effect(step) == "edit"
    if not (runs_it or edits_it):
        return None
    said = code_span(redact_and_clip(found[0], 120))
    return Diagnosis("reasoning_action_mismatch", f"You wrote {said}, and then did just that.", said)


def conclusion(text: str) -> str:
    """The label that would apply if the agent went on looking after saying this."""
    lowered = _plain(text)
    if not any(word in lowered for word in ("perfect", "exact", " have ", "meets", "task is", "left to do")):
        return ""  # without compiling the patterns
    for sentence in _sentences(lowered):
        for label, pattern in (("over_exploration", _FOUND), ("termination_miscalibration", _DONE)):
            if (found := re.search(pattern, sentence)) and not re.search(_HEDGES, sentence[: found.start()]):
                return label
    return ""


def overran(label: str, since: list[CallRecord]) -> Diagnosis | None:
    """Diagnose an agent that has made too many calls since it came to its conclusion."""
    if len(since) < _CALLS_AFTER_CONCLUDING:
        return None
    said = "had found what you needed" if label == "over_exploration" else "were done"
    call = code_span(clip(since[-1].action, 120))
    return Diagnosis(label, f"You said that you {said}, and have made {len(since)} calls since, up to {call}.", call)


def promise(text: str) -> str:
    """The message's last sentence, if it announces an action. A turn that ends there has stopped short."""
    sentences = _sentences(_plain(text[-400:]))
    last = sentences[-1] if sentences else ""
    conditional = any(
        word in last.split() for word in ("if", "once", "when", "after", "unless", "you", "your", "later", "soon")
    )
    announces = any(opening in last for opening in ("let me", "i'll", "i will", "i'm going"))
    return redact_and_clip(last, 120) if announces and not conditional and re.match(_PROMISE, last) else ""


def gives_up(text: str) -> bool:
    """Whether the message admits defeat."""
    return any(sign in _plain(text) for sign in _DEFEATED)


def _plain(text: str) -> str:
    return text[-_TEXT_LENGTH:].lower().replace("’", "'").replace("*", "").replace('"', "")


def _sentences(text: str) -> list[str]:
    lines = text.replace(". ", ".\n").replace("! ", "!\n").replace("? ", "?\n").split("\n")
    return [line.strip() for line in lines if line.strip()]


def _clause(sentence: str, end: int) -> str:
    """The clause that ends at `end`, with a question mark if the sentence is a question.

    It starts at the last conjunction: in "I edited it to do X, and tests pass", the "to" hedges nothing.
    """
    before = sentence[:end]
    start = max(before.rfind(mark) + 1 for mark in (" and ", "; ", " — ", ": "))
    return f"{before[start:]}?" if sentence.endswith("?") else before[start:]
