"""The ways in which a running agent goes wrong. The types and labels are Sentry's."""

from typing import NamedTuple

INVALID_ACTION = "invalid_action"


class Label:
    """One way of going wrong. `second_advice` is for when the first did not work: saying it again would not either."""

    def __init__(self, type: str, short_name: str, symptom: str, first_advice: str, second_advice: str) -> None:
        self.type = type
        self.short_name = short_name
        self.symptom = symptom
        self.first_advice = first_advice
        self.second_advice = second_advice


LABELS = {
    "repetition_or_looping": Label(
        "progress",
        "looping",
        "repeats calls, or variations on one, that teach it nothing new",
        "Doing this again will give the same result. Work out why from the output, then change something real.",
        "Drop this approach. Name the assumption that it rests on, and test that directly with a different call.",
    ),
    "planning_stall": Label(
        "progress",
        "stall",
        "knows the goal but only deliberates",
        "Stop planning. Take the smallest action that moves the task on.",
        "More thought will not settle this. Make one tool call now, and let its result decide.",
    ),
    "over_exploration": Label(
        "progress",
        "exploring",
        "keeps looking although it already has enough to act",
        "You have enough to go on. Act on the best option that you have found.",
        "Look at nothing more. Commit to your current best answer now.",
    ),
    "termination_miscalibration": Label(
        "progress",
        "termination",
        "stops before the task is done, or carries on after it is",
        "Compare what was asked with what is done. Do what is left or, if nothing is, finish.",
        "List each thing that was asked, and mark it done or not. Do the first that is not; if all are, stop.",
    ),
    "hallucination": Label(
        "grounding",
        "hallucination",
        "states as fact something that it did not observe, or that an observation contradicts",
        "Check that claim with a tool, or withdraw it and say what you really saw.",
        "The claim is still unsupported. Report only what the outputs show, failures included.",
    ),
    "objective_drift": Label(
        "grounding",
        "drift",
        "works on something other than what was asked",
        "Reread the task, and go back to what it asks for.",
        "This is still not the task. State the task in one line, and make your next call serve it.",
    ),
    "reasoning_action_mismatch": Label(
        "grounding",
        "mismatch",
        "acts against its own stated reasoning",
        "Your action went against your own reasoning. Decide which is right, and undo the action if need be.",
        "Before the next call, say what it will do, and check that the call does just that.",
    ),
}


class Diagnosis(NamedTuple):
    label: str
    evidence: str
    subject: str = ""
    """The call that it is about and, on a second line, its output, which lessons are ranked against."""
    source: str = "rules"

    @property
    def type(self) -> str:
        return LABELS[self.label].type if self.label in LABELS else INVALID_ACTION


class Alarm(NamedTuple):
    """A diagnosis, as it is recorded."""

    run: str
    agent: str
    step: int
    """The number of actions so far."""
    type: str
    label: str
    evidence: str
    source: str
    """`rules` or `judge`."""
    repair: str
    """What the agent was told or, in shadow mode, would have been."""
    delivered: bool
    outcome: str
    """`recovered`, `failed`, `unresolved`, or empty while it is being watched or if it is not."""


def canonical(name: str) -> str:
    """The label or type that a person means by this name, or an empty string."""
    name = name.lower().replace("-", "_").replace(" ", "_")
    if name in (*LABELS, "progress", "grounding", INVALID_ACTION):
        return name
    aliases = {label.short_name: full for full, label in LABELS.items()} | {"loop": "repetition_or_looping"}
    return aliases.get(name, "")
