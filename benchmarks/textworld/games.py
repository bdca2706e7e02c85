"""Three TextWorldExpress games, set up so that each can be won in five steps or fewer."""

import re
from typing import NamedTuple

from textworld_express import TextWorldExpressEnv

SETUPS = {
    "twc": "numLocations=1,numItemsToPutAway=1,includeDoors=0",
    "coin": "numLocations=3,numDistractorItems=0,includeDoors=1",
    "mapreader": "numLocations=3,maxDistanceApart=1,maxDistractorItemsPerLocation=0,includeDoors=0",
}
MAX_STEPS = 8
_LOOKS = ("look around", "inventory", "task", "read map")
_OPPOSITE = {"north": "south", "south": "north", "east": "west", "west": "east"}
_SHORTER = (
    (r", that (has nothing on it|is empty)| It's empty inside\.", ""),
    (r"\. (In (one|another) part of the room you see|There is also|You also see) an? ", ", "),
    (r"^(You are in the [\w ]+), ", r"\1. You see: "),
    (r" that is (closed|open)", r" (\1)"),
    (r"Through an open [\w -]+ door, to", "To"),
    (r"To the (\w+) you see (the|a) ", r"\1: "),
    (r"\b(closed|open the|close the) [\w -]+? door", r"\1 door"),
    (r"\s+", " "),
)
_SCENERY = r"You see: (?:[^.]*(coin)|)[^.]*\. "


class View(NamedTuple):
    text: str
    actions: list[str]
    over: bool
    won: bool


def game_of(seed: int) -> str:
    return list(SETUPS)[seed % len(SETUPS)]


class _Env(TextWorldExpressEnv):
    def __del__(self) -> None:
        """The original closes it a second time, which prints an error."""


class World:
    """One Java process, which plays one episode at a time."""

    def __init__(self) -> None:
        self._env = _Env(envStepLimit=100)

    def reset(self, fold: str, seed: int, gold: bool = False) -> tuple[str, View]:
        """The task, and the first view."""
        game = self._game = game_of(seed)
        self._env.load(gameName=game, gameParams=SETUPS[game] + ",limitInventorySize=0")
        text, info = self._env.reset(seed=seed, gameFold=fold, generateGoldPath=gold)
        return " ".join(info["taskDescription"].split()), self._view(text, info)

    def step(self, action: str) -> View:
        text, _, _, info = self._env.step(action)
        return self._view(text, info)

    def gold_path(self, fold: str, seed: int) -> list[str]:
        """The game's own solution, less its looks and its walks there and back."""
        self.reset(fold, seed, gold=True)
        path: list[str] = []
        for action in self._env.getGoldActionSequence():
            if action.startswith("move ") and path[-1:] == [f"move {_OPPOSITE[action.split()[1]]}"]:
                path.pop()
            elif action not in _LOOKS:
                path.append(action)
        return [each for each in path if "door to" not in each or f"move {each.split()[-1]}" in path]

    def close(self) -> None:
        self._env.close()

    def _view(self, text: str, info: dict) -> View:
        for pattern, replacement in _SHORTER:
            text = re.sub(pattern, replacement, text)
        if self._game == "coin":  # its furniture cannot be used
            text = re.sub(_SCENERY, lambda seen: "You see: coin. " if seen[1] else "", text)
        won = bool(info["tasksuccess"])
        return View(text.strip(), sorted(set(info["validActions"])), won or bool(info["taskfailure"]), won)
