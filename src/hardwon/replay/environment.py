"""Replays in any environment that resets from a seed and then answers the same actions the same way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from hardwon.core.errors import InvalidInputError


class Environment(Protocol):
    """A task that an agent acts in. It is closed afterwards if it has a `close` method."""

    def reset(self, seed: int) -> Any:
        """Returns the first observation."""

    def step(self, action: Any) -> tuple[Any, bool, bool]:
        """Returns the observation, whether the episode is over, and whether the task has succeeded."""


class Turn(NamedTuple):
    action: Any
    """None for the first, which holds only the opening observation."""
    observation: Any


@dataclass(frozen=True)
class EnvironmentReplay:
    """Goes back by resetting the environment and repeating the recorded actions."""

    make_environment: Callable[[], Environment]
    agent: Callable[[list[Turn], str | None, int], Any]
    """From the turns so far, the lesson or None, and a seed for its own randomness, to its next action."""
    seed: int
    """The one that the recorded episode was reset with."""
    actions: Sequence[Any]
    """The recorded episode's."""
    blamed: int
    """The index in `actions` of the one that the lesson blames."""
    max_steps: int = 30
    """For the whole episode, the restored steps included."""

    def places(self) -> list[str]:
        if not 0 <= self.blamed < len(self.actions):
            raise InvalidInputError(f"The blamed step must be an index into the {len(self.actions)} recorded actions.")
        return [f"before step {step}" for step in range(self.blamed, -1, -1)]

    def play(self, back: int, advice: str | None, seed: int) -> bool:
        environment = self.make_environment()
        restored = self.blamed - back
        try:
            turns = [Turn(None, environment.reset(self.seed))]
            for step in range(self.max_steps):
                action = self.actions[step] if step < restored else self.agent(list(turns), advice, seed)
                observation, over, success = environment.step(action)
                if over and step < restored:
                    raise InvalidInputError(f"The episode ended at step {step} of the recording: it does not replay.")
                if over or success:
                    return success
                turns.append(Turn(action, observation))
            return False
        finally:
            if hasattr(environment, "close"):
                environment.close()
