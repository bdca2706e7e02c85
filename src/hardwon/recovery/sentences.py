"""The sentences that mined lessons are written in, and reading the advice back out of one."""

from typing import NamedTuple

from hardwon.text.words import code_span

_AFTER_ERROR = "`: "  # the end of the error's code span
_BEFORE_EXAMPLE = " This worked: "
_BEFORE_STEPS = ", this got past it: "
_LONGEST_EXAMPLE = 120


class MinedAdvice(NamedTuple):
    text: str
    """What to do, without the situation before it or the example after it."""
    when_stuck: bool
    """It is the steps that got an agent going again, and not the fix for an error."""


def for_error(errors: list[str], advice: str, worked: str = "") -> str:
    """The rule for an error's fix. The call that `worked` is added if it is short, and not quoted already."""
    rule = f"On {' or '.join(map(code_span, errors))}: {advice}."
    if worked and len(worked) <= _LONGEST_EXAMPLE and code_span(worked) not in rule:
        rule += _BEFORE_EXAMPLE + code_span(worked)
    return rule


def for_being_stuck(call: str, symptom: str, steps: str) -> str:
    """The rule for the steps that got an agent past a call."""
    return f"When stuck at {code_span(call)} ({symptom}){_BEFORE_STEPS}{steps}."


def read_advice(rule: str) -> MinedAdvice:
    """The advice in a mined lesson's rule. One that was reworded into some other form is all advice."""
    _, found, steps = rule.partition(_BEFORE_STEPS)
    if found:
        return MinedAdvice(steps, when_stuck=True)
    advice = rule.partition(_AFTER_ERROR)[2] or rule
    return MinedAdvice(advice.partition(_BEFORE_EXAMPLE)[0], when_stuck=False)
