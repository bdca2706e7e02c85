"""One episode. Every arm has the same agent and prompt, and differs only in its advisor."""

from collections.abc import Sequence
from typing import NamedTuple

from .games import MAX_STEPS, World

# The example shows only the form of a game. A longer one would be a lesson that every arm has.
RULES = """You are playing a text game. Reply with one command at a time. An example:
Your task is to fetch the bell.
You are in the hall. North: garden.
> move north
You are in the garden. You see: bell. South: hall.
> take bell
You win.
"""


class Objection(NamedTuple):
    text: str
    is_final: bool
    """Whether the action is off the menu for this step. If not, the agent may insist."""


class Advisor:
    """The agent with no memory. Each of the other arms overrides some of this."""

    def opening(self, task: str, view: str) -> str:
        """Goes at the end of the system prompt."""
        return ""

    def allowed(self, actions: list[str]) -> list[str]:
        return actions

    def before(self, action: str) -> Objection | None:
        return None

    def after(self, action: str, view: str) -> str:
        """Follows the observation."""
        return ""

    def finish(self, won: bool) -> None:
        pass


class Episode(NamedTuple):
    won: bool
    actions: list[str]
    """Those that reached the game."""
    choices: list[str]
    """Those too that were turned back. Each is one request to the model."""
    views: list[str]
    """What each action gave."""
    added: list[str]
    """What the advisor put in the prompt."""


def play(
    world: World, fold: str, seed: int, agent, advisor: Advisor, forced: Sequence[str] = (), sample: int | None = None
) -> Episode:
    """The first choices are the `forced` ones. The prompt only grows, so a server can reuse what it has read."""
    task, view = world.reset(fold, seed)
    actions, choices, views, added = [], [], [], [advisor.opening(task, view.text)]
    messages = [_message("system", RULES, added[0]), _message("user", task, view.text)]
    denied: set[str] = set()
    while not view.over and len(actions) < MAX_STEPS:
        allowed = [action for action in advisor.allowed(view.actions) if action not in denied]
        if len(choices) < len(forced):
            action = forced[len(choices)]
        else:
            action = agent.choose(messages, allowed or view.actions, sample)
        choices.append(action)
        messages.append(_message("assistant", action))
        if allowed and (objection := advisor.before(action)):
            denied |= {action} if objection.is_final else set()
            added.append(objection.text)
            messages.append(_message("user", objection.text))
            continue
        view, denied = world.step(action), set()
        actions.append(action)
        views.append(view.text)
        advice = advisor.after(action, view.text)
        if not view.over and len(actions) < MAX_STEPS:
            added.append(advice)
            messages.append(_message("user", view.text, advice))
    advisor.finish(view.won)
    return Episode(view.won, actions, choices, views, [text for text in added if text])


def _message(role: str, *parts: str) -> dict:
    return {"role": role, "content": "\n".join(filter(None, parts))}
