"""How a gate that asks reaches a person through a function of the application's."""

import inspect
import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple

from hardwon.core.errors import InvalidInputError
from hardwon.core.step import Step
from hardwon.recall.wording import wrap
from hardwon.text.words import clip


class Approval(NamedTuple):
    """A call that a gate wants a person to approve."""

    tool: str
    args: Mapping[str, Any]
    question: str
    """For the person: what the gate is about, and its rule."""


Ask = Callable[[Approval], bool | str]
"""Returns True to let the call run. Anything else refuses it, and a text is passed to the agent as the reason."""
AsyncAsk = Callable[[Approval], Awaitable[bool | str]]


def check_ask(ask: object, may_be_async: bool = False) -> None:
    if ask is not None and not callable(ask):
        raise InvalidInputError(f"`ask` takes a function that returns True to approve, not {type(ask).__name__}.")
    if inspect.iscoroutinefunction(ask) and not may_be_async:
        raise InvalidInputError("`ask` cannot be async here. Pass a plain function, or use `Memory.arun`.")


def put(ask: Ask | AsyncAsk, step: Step, question: str) -> object:
    """Call `ask`, and return its answer. If it raises, nobody has approved."""
    try:
        return ask(Approval(step.tool, step.args, question))
    except Exception as error:
        return _unanswered(error)


async def aput(ask: Ask | AsyncAsk, step: Step, question: str) -> object:
    import asyncio

    # A person may take minutes, so this does not take one of the threads that use the store.
    answer = await asyncio.to_thread(put, ask, step, question)
    try:
        return await answer if inspect.isawaitable(answer) else answer
    except Exception as error:
        return _unanswered(error)


def not_approved(answer: object = "") -> str:
    """The result that the agent gets for a call that the person refused. An `answer` that is text is their reason."""
    reason = clip(answer.strip(), 1_000) if isinstance(answer, str) else ""
    return wrap(
        "This call needed approval and did not get it, so it did not run.",
        reason and f"The reason given: {reason}",
        "Do not repeat it or look for another way. Tell the user that it was not approved.",
    )


def _unanswered(error: Exception) -> bool:
    logging.getLogger("hardwon").warning("The call was refused, because `ask` raised %s.", type(error).__name__)
    return False
