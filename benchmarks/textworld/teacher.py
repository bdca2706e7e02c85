"""The scripted operator. After a lost training episode it compares the play with the gold path, and corrects it."""

from collections import Counter
from typing import NamedTuple


class Note(NamedTuple):
    """A lesson, as every arm gets it."""

    rule: str
    topic: str
    when: tuple[str, ...]
    """hardwon's triggers."""


TOPICS = {"twc": "Putting things away", "coin": "Searching for the coin", "mapreader": "Bringing the coin to the box"}
TASKS = {"twc": "prompt:usual locations", "coin": "prompt:search coin", "mapreader": "prompt:coin box"}
# By the verb of the gold step that was missed, and whether the thing had been taken by then.
_MISSED = {
    ("twc", "take", False): "First take the loose object that you see.",
    ("twc", "open", True): "If the object's usual place is closed, open it, then put the object in it.",
    ("twc", "put", True): "If you put the object somewhere and have not won, take it again and try a different place.",
    ("coin", "open", False): "If a door is closed, open it, then move through it.",
    ("coin", "move", False): "If you see no coin, move to a room that you have not been in.",
    ("coin", "take", False): "As soon as you see the coin, take the coin.",
    ("mapreader", "move", False): "First move in the direction of the room that has the coin.",
    ("mapreader", "take", False): "When you reach the room with the coin, take the coin.",
    ("mapreader", "move", True): "After you take the coin, move back to the room with the box.",
    ("mapreader", "put", True): "When you are back at the box with the coin, put coin in box.",
}
# By the start of a command that no gold path needs.
_WASTED = {
    "close": "Do not close things. It never helps.",
    "look around": "Do not look around. You have already seen the room.",
    "inventory": "Do not check the inventory. You know what you hold.",
    "task": "Do not ask for the task. You already have it.",
    "read map": "Do not read the map. The exits show where to go.",
    "put map": "Do not put the map in the box. The box is for the coin.",
}


def corrections(game: str, actions: list[str], gold: list[str]) -> list[Note]:
    """One for the first gold step that was never reached, and one for the command that wasted most steps."""
    notes = []
    played = iter(actions)
    missed = next((index for index, step in enumerate(gold) if step not in played), None)
    if missed is not None:
        holding = any(step.startswith("take") for step in gold[:missed])
        if rule := _MISSED.get((game, gold[missed].split()[0], holding)):
            notes.append(Note(rule, TOPICS[game], (TASKS[game],)))
    wasted = Counter(start for action in actions for start in _WASTED if action.startswith(start))
    for start, times in wasted.most_common(1):
        if times > 1:
            notes.append(Note(_WASTED[start], "Wasted steps", (f"command:{start}",)))
    return notes
