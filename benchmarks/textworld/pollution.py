"""What a bank gathers over time: 40 lessons about other work, and a tenth that sound right and are wrong."""

from collections.abc import Callable
from dataclasses import dataclass

from .teacher import TASKS, TOPICS, Note

_IRRELEVANT = {
    "Cooking": {
        "prompt:cookbook recipe": ["Read the cookbook before you cook.", "Take only what the recipe lists."],
        "prompt:hungry meal": ["Prepare the meal, then eat it.", "Open the fridge to find ingredients."],
        "command:cook": ["Use the stove to fry.", "Use the oven to roast.", "Never cook an ingredient twice."],
        "command:slice": ["Take the knife before you slice.", "Dice only if the recipe says so."],
        "command:eat": ["Do not eat raw ingredients."],
    },
    "Puzzles": {
        "prompt:math problem": ["Take the math problem and read it.", "Put only the answer's item in the box."],
        "prompt:sort quantity": ["Start with the smallest quantity.", "Convert kilograms to grams first."],
        "prompt:Simon says": ["Act only when Simon says so.", "Repeat Simon's words exactly."],
        "prompt:instructions book": ["Read the instructions book after each step.", "Take one fruit at a time."],
        "prompt:locked chest": ["Find the key before you open the chest.", "Match the key's colour to the lock."],
    },
    "Science": {
        "prompt:boil water": ["Put the pot on the stove, then wait.", "Fill the pot at the sink."],
        "prompt:measure temperature": ["Take the thermometer first.", "Wait a step before you measure again."],
        "prompt:grow plant": ["Move the seed to a pot with soil.", "Water the plant every few steps."],
        "command:connect": ["Connect the battery last.", "A circuit needs two wires."],
        "command:focus": ["Focus only on the task's object."],
        "command:mix": ["Mix paints in an empty cup."],
    },
    "Shopping": {
        "prompt:buy product": ["Check the price before you buy.", "Open the description to check the material."],
        "command:search": ["Keep search queries short.", "Leave the price out of the query."],
        "command:click": ["Choose size and colour before buying.", "Do not go past the second page."],
        "prompt:return order": ["Find the order number first.", "Refund to the original card."],
        "error:out of stock": ["Go back and pick the next result."],
        "error:session expired": ["Log in again, then retry."],
    },
}
IRRELEVANT = [
    Note(rule, topic, (when,))
    for topic, group in _IRRELEVANT.items()
    for when, rules in group.items()
    for rule in rules
]
WRONG = [
    (game, Note(rule, TOPICS[game], (TASKS[game],)))
    for game, rule in [
        ("twc", "Open every closed container before you take anything."),
        ("coin", "Close each door after you open it, to mark it as searched."),
        ("mapreader", "Put the map in the box first, to free your hands for the coin."),
        ("twc", "Check the inventory after each step, to be sure of what you hold."),
        ("coin", "The coin is often hidden, so look around twice before you leave a room."),
        ("mapreader", "Read the map again before every move."),
    ]
]


def wrong_for(bank_size: int) -> list[tuple[str, Note]]:
    """A tenth of the grown bank."""
    return WRONG[: round((bank_size + len(IRRELEVANT)) / 9)]


@dataclass
class Blame:
    """A `Replayer` for hardwon: one step of a lost training episode, and a way to play on from it."""

    step: int
    play_on: Callable[[str | None, int], bool]

    def places(self) -> list[str]:
        return [f"before step {self.step}"]

    def play(self, back: int, advice: str | None, seed: int) -> bool:
        return self.play_on(advice, seed)
