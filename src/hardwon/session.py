"""A run of a Python agent."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, Self

from hardwon.errors import HardwonError
from hardwon.step import Advice, Step, read_arguments

_logger = logging.getLogger("hardwon")


class Run:
    """Made by `Memory.run`. Each method returns advice to pass on to the agent, or None, and never raises."""

    def __init__(self, id: str, task: str, answer: Callable[[list[Step]], Advice | None]) -> None:
        self.id = id
        self._answer = answer
        self._finished = False
        self._undelivered: Advice | None = None
        self._undelivered = self._handle(lambda: Step("turn", task)) if task else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._finished:
            self.finish()

    def opening(self) -> Advice | None:
        """The lessons that fit the task, for the agent's first prompt. If not taken, they come with the next advice."""
        advice, self._undelivered = self._undelivered, None
        return advice

    def before(self, tool: str, args: Mapping[str, Any] | str | None = None) -> Advice | None:
        """Call before running a tool. If the advice is `paused` or `denied`, give the agent its text as the result."""
        return self._handle(lambda: Step("action", tool=tool, args=_arguments(args)))

    def after(
        self,
        tool: str,
        args: Mapping[str, Any] | str | None = None,
        output: object = "",
        ok: bool | None = None,
        reasoning: str | None = "",
    ) -> Advice | None:
        """Call with a tool's result. Without `ok`, the output decides whether it failed."""
        return self._handle(
            lambda: Step("result", _text(output), tool, _arguments(args), ok, reasoning=reasoning or "")
        )

    def said(self, text: str) -> Advice | None:
        """Call with each thing that the person says. A probable correction waits in `review`."""
        return self._handle(lambda: Step("turn", text))

    def skill(self, name: str) -> Advice | None:
        """Call when a skill starts."""
        return self._handle(lambda: Step("skill", name))

    def finish(self, success: bool | None = None) -> Advice | None:
        self._finished, self._undelivered = True, None
        return self._handle(lambda: Step("stop", ok=success))

    def _handle(self, step: Callable[[], Step]) -> Advice | None:
        try:
            advice = self._answer([step()])
        except Exception as error:
            # A bug's message may quote the agent's data, which does not belong in a log.
            _logger.warning("No advice for this step: %s", error if isinstance(error, HardwonError) else type(error))
            advice = None
        if advice and advice.notice:
            _logger.info("%s", advice.notice)
        earlier = self.opening()
        if not (advice and advice.text):
            return earlier
        if not earlier:
            return advice
        repeated = {lesson.id for lesson in earlier.lessons} <= {lesson.id for lesson in advice.lessons}
        both = advice._replace(text=f"{earlier.text}\n{advice.text}", lessons=earlier.lessons + advice.lessons)
        return advice if repeated else both


def _arguments(args: Mapping[str, Any] | str | None) -> Mapping[str, Any]:
    return read_arguments(args) if isinstance(args, str) else dict(args or {})


def _text(output: object) -> str:
    if isinstance(output, BaseException):
        return f"{type(output).__name__}: {output}"
    if isinstance(output, bytes):
        return output.decode(errors="replace")
    return "" if output is None else str(output)
