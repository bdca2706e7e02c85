"""Rewrites an expression's loops, to make up for two things that the library lacks.

It cannot be interrupted, so each turn of a loop first asks whether there is time left. And its `exists` and `all` end
at the first item that fails, where CEL's own definition lets a later item decide.
"""

import time
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

from hardwon.core.patience import stretched
from hardwon.matching.cel.library import FAILURE
from hardwon.matching.cel.syntax import Nodes, is_loop, parse

SECONDS = 0.1  # of the processor's time, so that a busy machine does not make a check fail


@lru_cache(maxsize=512)
def rewritten(expression: str, is_lenient: bool) -> str:
    """Give the form that `Turns` can stop. The lenient one is slower, and does not say why it failed."""
    return _written(parse(expression), is_lenient)


def _written(nodes: Nodes, is_lenient: bool) -> str:
    texts: list[str] = []
    for position, node in enumerate(nodes):
        parts = [_written(part, is_lenient) for part in node.parts]
        if not is_loop(nodes, position):
            texts.append(node.around(parts) if node.is_bracket else node.text)
        elif is_lenient and texts[-1] in ("exists", "all"):
            # `|| true` swallows a failure, and then nothing has been held.
            attempt = f"[(({parts[1]}) ? _hold(true) : _hold(false)) || true, _held()][1]"
            texts[-1] = f"map({parts[0]}, _in_time() ? {attempt} : false)._{texts[-1]}()"
        else:
            texts.append(node.around([parts[0], f"_in_time() ? ({parts[1]}) : false", *parts[2:]]))
    return " ".join(texts)


class Turns:
    """The functions that rewritten loops call."""

    def __init__(self) -> None:
        self.ran_out = False
        self._deadline = 0.0
        self._held: bool | None = None

    def start(self) -> None:
        self.ran_out = False
        self._deadline = time.thread_time() + stretched(SECONDS)

    @cached_property
    def functions(self) -> dict[str, Callable[..., Any]]:
        return {
            "_in_time": self._in_time,
            "_hold": self._hold,
            "_held": self._take_held,
            "_exists": lambda outcomes: _decided(outcomes, by=True),
            "_all": lambda outcomes: _decided(outcomes, by=False),
        }

    def _in_time(self) -> bool:
        self.ran_out = self.ran_out or time.thread_time() > self._deadline
        return not self.ran_out

    def _hold(self, outcome: bool) -> bool:
        self._held = outcome
        return True

    def _take_held(self) -> bool | None:
        outcome, self._held = self._held, None
        return outcome


def _decided(outcomes: list[bool | None], by: bool) -> object:
    return by if by in outcomes else FAILURE if None in outcomes else not by
