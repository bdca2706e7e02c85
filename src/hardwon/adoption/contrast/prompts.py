"""What the model is asked about pairs of attempts. The answers have the same shapes as those about written rules."""
# ruff: noqa: E501  (the lines are as the model sees them)

from collections.abc import Iterable
from typing import Any

from hardwon.adoption import prompts
from hardwon.adoption.policy import prompts as policy
from hardwon.adoption.policy.conversations import SPEAKERS, call_in_words
from hardwon.core.step import Step
from hardwon.sanitize.storable import redact_and_clip
from hardwon.text.words import clip

_ATTEMPT_LENGTH = 14_000
_STEP_LENGTHS = (2_500, 1_500, 1_000, 700, 500, 300, 200, 130)
_FIRST_STEPS = 20
_LAST_STEPS = 80

_NO_VALUES = """Copy no name, id, address, amount or other value of a customer into a rule, a check or an example. A check that has one is refused. `context` is empty here."""

_PROPOSE = f"""# Your task

There is no written rule this time. Each of the "pairs" below has two attempts by the agent, at the same task or at like ones. One failed and the other succeeded. A long step is shortened, and "…" marks each cut.

For each pair, find what the agent did in the failed attempt, and not in the successful one, that best explains the failure. If that is a kind of mistake that it could make at other tasks too, propose one rule against it, with a check. Word `rule` as one or two plain sentences that stand alone, and that tell an agent which was just turned back what to do instead.

- The check is run on both attempts. It must fire in the failed one, and nowhere in the successful one.
- It is then run on tasks that you have not seen, and is borne out only if it fires in their failed runs clearly more than in their successful ones. So catch the whole kind of mistake, on every tool or command that can make it, and nothing that good work also does.
- Each proposal raises the bar for the others. Make none for a pair in which the user simply wanted something else, the cause does not show, or no check could tell. Make one for a mistake that several pairs share, and none that repeats one of the "known lessons".
- {_NO_VALUES}

Reply with one JSON object and nothing else. Always give `rules`, even with none, and leave out any other field that is empty:
{{"rules": [{{"file": "attempts", "lines": [THE PAIR'S NUMBER], "rule": TEXT, "topic": A WORD OR TWO, "sort": "check", "reason": WHAT WENT WRONG IN THE FAILED ATTEMPT, IN ONE SENTENCE, "when": [], "only": [], "unless": [], "breaks": [], "allows": []}}]}}"""

_REPAIR = f"""# Your task

Each entry below is a check that was proposed from a failed and a successful attempt, and was refused. Its pair is among the "pairs". A check must pass its examples, fire in the failed attempt, and fire nowhere in the successful one.

Give `revised`: all of its terms again, with the fault put right. Keep it about the kind of mistake that its rule names, since it will be tested on other tasks. If no such check tells the two attempts apart, revise it to "left". {_NO_VALUES}

Reply with one JSON object and nothing else, with an item for every entry. Leave out what is empty:
{{"checks": [{{"id": ID, "revised": {{"sort": "check" | "left", "reason": WHAT WENT WRONG IN THE FAILED ATTEMPT, IN ONE SENTENCE, "when": [], "only": [], "unless": [], "breaks": [], "allows": []}}}}]}}"""


def language(has_tools: bool) -> str:
    return policy.LANGUAGE if has_tools else prompts.LANGUAGE


def for_pairs(material: dict[str, Any], has_tools: bool) -> str:
    task = _REPAIR if "entries" in material else _PROPOSE
    return prompts.with_material(language(has_tools), task, material=material)


def attempt_in_words(steps: Iterable[Step]) -> list[str]:
    """Give a line for each step, all cut to the greatest length at which the whole fits."""
    told = [step for step in steps if step.kind in SPEAKERS or step.kind == "result"]
    left_out = len(told[_FIRST_STEPS:-_LAST_STEPS])
    del told[_FIRST_STEPS:-_LAST_STEPS]
    lines = [
        f"{SPEAKERS[step.kind] + ':' if step.kind in SPEAKERS else call_in_words(step) + ' →'} "
        + " ".join(redact_and_clip(step.text, _STEP_LENGTHS[0]).split())
        for step in told
    ]
    fitting = (each for each in _STEP_LENGTHS if sum(min(len(line), each) for line in lines) <= _ATTEMPT_LENGTH)
    length = next(fitting, _STEP_LENGTHS[-1])
    lines = [clip(line, length) for line in lines]
    return [*lines[:_FIRST_STEPS], *([f"… {left_out} more steps"] if left_out else []), *lines[_FIRST_STEPS:]]
