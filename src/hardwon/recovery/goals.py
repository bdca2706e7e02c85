"""Whether two calls are after the same thing."""

from hardwon.matching.actions import only_pretends
from hardwon.state.call import CallRecord
from hardwon.text.words import words


def reaches(failure: CallRecord, between: list[CallRecord], success: CallRecord) -> bool:
    """Whether this success is at the goal that failed."""
    if success.action_id == failure.action_id:
        return True
    if success.command and success.effect == "look" and (failure.effect != "look" or only_pretends(success.command)):
        return False
    same_kind = success.effect == failure.effect and success.arguments.split()[:1] == failure.arguments.split()[:1]
    if same_kind and not failure.tests and resemblance(failure, success) >= 0.7:
        return True
    from hardwon.recovery.explain import explain

    return explain(failure, between, success).reached


def resemblance(one: CallRecord, other: CallRecord) -> float:
    """The share of their words that two calls of one tool have in common."""
    first, second = set(words(one.arguments)), set(words(other.arguments))
    return 2 * len(first & second) / (len(first) + len(second) or 1) if one.tool == other.tool else 0
