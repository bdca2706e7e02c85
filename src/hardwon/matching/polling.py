"""Calls that it is right to repeat: polls, scrolls, and retries while a server is busy."""

import re

from hardwon.core.step import Step
from hardwon.matching.actions import commands_in, effect, main_command, name_words
from hardwon.matching.output import head_and_tail
from hardwon.matching.results.reader import read_result
from hardwon.matching.signatures import is_outage, signature
from hardwon.text.words import holds_any

_WAITING = frozenset("wait sleep poll watch".split())
_ABOUT_STATE = frozenset("status state progress job task operation request http api health result run".split())
_SCROLLS = ("scroll", "pagedown", "pageup", "arrowdown", "arrowup", "swipe", "nextpage", "loadmore", "presskey")
_AT_THE_END = ("reached the", "already at", "end of", "last page", "no more")
_PENDING = (
    r"(?:pending|queued|waiting|running|processing|starting|provisioning|deploying|building|loading|creating|"
    r"initializing|in[ _-]?progress|not ready|not yet)"
)
_HELD_UP = (
    r"connection ?refused|econnrefused|(?:not|n't|failed to|unable to) connect|starting up|"
    r"\blocked\b|deadlock|(?:get|acquire|obtain) (?:\w+ ){0,2}lock\b|\.lock\W+file exists|\be?busy\b"
)


def is_patient(step: Step, failed: bool) -> bool:
    """Whether it is right to repeat this call, going by what it is and by what came back.

    A word among its arguments, such as a search for a watch, is no sign.
    """
    text = head_and_tail(step.text).lower().strip()
    return _waits(step) or _scrolls(step, text) or _is_busy(step, text, failed) or _is_pending(step, text, failed)


def is_held_up(error: str) -> bool:
    """Whether the error is of a lock or of a service that is not up, which another process may end at any moment.

    Unlike an outage it may also last until the agent does something, so repeating the call still counts as a loop.
    """
    return bool(re.search(_HELD_UP, error.lower()))


def may_clear_up(error: str) -> bool:
    """Whether waiting could cure this. It cannot cure a KeyError."""
    name = error.partition(":")[0]
    return not (name.endswith(("Error", "Exception")) and name != "Error") or "onnect" in error or "NotFound" in name


def _waits(step: Step) -> bool:
    tool = name_words(step.tool)
    action = str(step.args.get("action", "")).lower().split()[:1]
    if _WAITING.intersection((*tool, *action)) or (tool and tool[-1] in ("output", "stdin")):
        return True
    for command in commands_in(step.command):
        if any(each.purpose == "wait" for each in (command, *command.wrappers)):
            return True
        if command.effect == "run" and _WAITING.intersection(command.words[:3]):  # `aws cloudformation wait`
            return True
    return holds_any(step.reasoning[-300:].lower(), ("poll ", "polling", "wait for", "waiting for"))


def _asks_for_status(step: Step) -> bool:
    command = main_command(step.command)
    return command is not None and command.purpose == "status"


def _scrolls(step: Step, text: str) -> bool:
    if "screenshot" in step.tool.lower() and not text:
        return True  # only its text reaches us, so two pictures cannot be compared
    given = " ".join([value for value in step.args.values() if isinstance(value, str) and len(value) < 80])
    named = "".join(name_words(step.tool)) + ("" if "search" in step.tool.lower() else _letters(given.lower()))
    return holds_any(named, _SCROLLS) and not holds_any(text[-200:], _AT_THE_END)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.rpartition("__")[2]))


def _is_busy(step: Step, text: str, failed: bool) -> bool:
    if failed and is_outage(signature(read_result(step).error)):
        return True
    # An HTTP client may count any response as a success.
    cheap_sign = len(text) < 1_000 and holds_any(text, ("429", "50", "throttl", "rate"))
    return cheap_sign and is_outage(signature(re.sub(r"[<>/\"{}]", " ", text)))


def _is_pending(step: Step, text: str, failed: bool) -> bool:
    if read_result(step).tests == "failed" or (failed and text.startswith("error")):
        return False
    if _asks_for_status(step) and (not failed or "pending" in text):
        return True
    only_asks = step.command or effect(step) == "look" or _ABOUT_STATE.intersection(name_words(step.tool))
    if not only_asks or not holds_any(text, ("ing", "queued", "progress", "not ", "false")):
        return False
    field = (
        rf"(?:status|state|phase)\w*\W{{1,5}}(?:\w+ )?{_PENDING}\b|\b(?:done|ready|complete\w*|finished)\W{{1,4}}false"
    )
    # "Running 3 tests" at the top of a finished job's output is not the job's state.
    last_line = text.rpartition("\n")[2] if len(text) < 300 else ""
    return bool(re.search(field, text) or re.search(rf"(?<![a-z-]){_PENDING}\b", last_line))
