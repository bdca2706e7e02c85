"""A run of a Python agent."""

import logging
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import copy_context
from typing import Any, ParamSpec, Self, TypeVar

from hardwon.api import asking
from hardwon.api.outputs import as_text
from hardwon.core.errors import HardwonError, InvalidInputError
from hardwon.core.step import NO_CONTEXT, Advice, Context, Step, read_arguments
from hardwon.evidence import scores
from hardwon.model.client import CALLERS_LOOP

_Result = TypeVar("_Result")
_Arguments = ParamSpec("_Arguments")
# Not the event loop's own pool, which runs that wait on a slow judge would fill. Threads start only when needed.
_THREADS = ThreadPoolExecutor(64, thread_name_prefix="hardwon")
_logger = logging.getLogger("hardwon")


class Run:
    """One episode of an agent, made by `Memory.run`.

    Each method returns advice to pass on to the agent, or None. None of them raises: trouble goes to the `hardwon`
    logger. Leaving the `with` block ends the run if `finish` has not, as a failure if an exception was raised.
    """

    def __init__(
        self,
        id: str,
        task: str,
        answer: Callable[[list[Step]], Advice | None],
        ask: asking.Ask | asking.AsyncAsk | None = None,
    ) -> None:
        self.id = id
        self._answer = answer
        self._ask = ask
        self._finished = False
        self._undelivered: Advice | None = None
        if task:
            self._undelivered = self.said(task)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if not self._finished:
            self._finished = True
            crashed = error is not None and issubclass(error, Exception)  # an interrupt is not the agent's failure
            self._handle(lambda: Step("stop", ok=False if crashed else None, ran=False))

    def opening(self) -> Advice | None:
        """Return the lessons that fit the task, for the first prompt. If not taken, they come with the next advice."""
        advice = self._undelivered
        self._undelivered = None
        return advice

    def before(self, tool: str, args: Mapping[str, Any] | str | None = None) -> Advice | None:
        """Check a call before the tool runs. `args` is a mapping, or its JSON.

        If the advice is `paused` or `denied`, do not run the tool: give the agent the advice's text as its result.
        If a gate asks about the call, this waits for the run's `ask`.
        """
        advice = self._handle(lambda: action_step(tool, args))
        if not (advice and advice.question and self._ask):
            return advice
        step = action_step(tool, args)
        return self._answered(step, advice, asking.put(self._ask, step, advice.question))

    def after(
        self,
        tool: str,
        args: Mapping[str, Any] | str | None = None,
        output: object = "",
        ok: bool | None = None,
        reasoning: str | None = "",
    ) -> Advice | None:
        """Report a tool's result. `output` is any value, or the exception that the tool raised.

        Without `ok`, the output decides whether it failed. `reasoning` is what the agent wrote along with the call.
        """
        return self._handle(lambda: result_step(tool, args, output, ok, reasoning or ""))

    def said(self, text: str) -> Advice | None:
        """Report something that the person said. A probable correction waits in `review`."""
        return self._handle(lambda: Step("turn", text))

    def skill(self, name: str) -> Advice | None:
        """Report that a skill has started."""
        return self._handle(lambda: Step("skill", name))

    def replied(self, text: str) -> Advice | None:
        """Report that the agent said something and called no tool."""
        return self._handle(lambda: Step("reply", text))

    def finish(self, success: float | None = None, reply: str = "") -> Advice | None:
        """Report that the agent stopped, with its last message and, if you know, how the task went.

        `success` is True, False or a score from 0 to 1. Anything else is logged, and leaves the run unrated.
        Advice now means that it should not have stopped: pass that on, and let it continue.
        """
        self._undelivered = None
        advice = self._handle(lambda: stop_step(reply, success))
        self._finished = advice is None
        return advice

    def _answered(self, step: Step, asked: Advice, answer: object) -> Advice | None:
        """Report the person's answer. An approved call still faces the gates that deny."""
        if answer is True:
            self._undelivered = asked._replace(question="") if asked.text else None
            return self._handle(lambda: step._replace(approved=True))
        self._handle(lambda: step._replace(kind="result", ran=False))
        text = "\n".join(filter(None, [asked.text, asking.not_approved(answer)]))
        return asked._replace(text=text, denied=True, question="")

    def _handle(self, make_step: Callable[[], Step]) -> Advice | None:
        """Answer one step, adding any opening advice that was not taken.

        The step is made here, under the shield, because reading the caller's values may raise.
        """
        advice = None
        with shielded():
            advice = self._answer([make_step()])
        if advice and advice.notice:
            _logger.info("%s", advice.notice)
        earlier = self.opening()
        if not (advice and (advice.text or advice.question)):
            return earlier
        if not earlier:
            return advice
        if advice.text and {lesson.id for lesson in earlier.lessons} <= {lesson.id for lesson in advice.lessons}:
            return advice
        text = "\n".join(filter(None, [earlier.text, advice.text]))
        return advice._replace(text=text, lessons=earlier.lessons + advice.lessons)


class AsyncRun:
    """One episode of an agent, made by `Memory.arun` for `async with`.

    Its methods take the same arguments as `Run`'s, which describes them, and likewise never raise.
    """

    def __init__(self, start: Callable[[], Run]) -> None:
        self._start = start

    async def __aenter__(self) -> Self:
        self._run = await off_loop(self._start)
        self.id = self._run.id
        return self

    async def __aexit__(self, error: type[BaseException] | None, *_: object) -> None:
        await off_loop(lambda: self._run.__exit__(error))

    async def opening(self) -> Advice | None:
        """Return the lessons that fit the task, for the first prompt."""
        return self._run.opening()

    async def before(self, tool: str, args: Mapping[str, Any] | str | None = None) -> Advice | None:
        """Check a call before the tool runs. Do not run it if the advice is `paused` or `denied`."""
        run = self._run
        advice = await off_loop(run._handle, lambda: action_step(tool, args))
        if not (advice and advice.question and run._ask):
            return advice
        step = action_step(tool, args)
        return await off_loop(run._answered, step, advice, await asking.aput(run._ask, step, advice.question))

    async def after(
        self,
        tool: str,
        args: Mapping[str, Any] | str | None = None,
        output: object = "",
        ok: bool | None = None,
        reasoning: str | None = "",
    ) -> Advice | None:
        """Report a tool's result. Without `ok`, the output decides whether it failed."""
        return await off_loop(self._run.after, tool, args, output, ok, reasoning)

    async def said(self, text: str) -> Advice | None:
        """Report something that the person said."""
        return await off_loop(self._run.said, text)

    async def skill(self, name: str) -> Advice | None:
        """Report that a skill has started."""
        return await off_loop(self._run.skill, name)

    async def replied(self, text: str) -> Advice | None:
        """Report that the agent said something and called no tool."""
        return await off_loop(self._run.replied, text)

    async def finish(self, success: float | None = None, reply: str = "") -> Advice | None:
        """Report that the agent stopped. Advice now means that it should continue."""
        return await off_loop(self._run.finish, success, reply)


async def off_loop(work: Callable[_Arguments, _Result], *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
    """Call `work` in a thread, so that the event loop is never held up."""
    import asyncio  # a third of the time that it takes to import hardwon, and the caller has it already

    loop = asyncio.get_running_loop()
    token = CALLERS_LOOP.set(loop)
    try:
        return await loop.run_in_executor(_THREADS, copy_context().run, lambda: work(*args, **kwargs))
    finally:
        CALLERS_LOOP.reset(token)


class shielded(AbstractContextManager[None]):
    """Logs an exception in the block, and keeps it from the agent."""

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if not isinstance(error, Exception):
            return False
        # A bug's message may quote the agent's data, which does not belong in a log.
        _logger.warning("No advice for this step: %s", error if isinstance(error, HardwonError) else type(error))
        return True


def read_context(context: object) -> Context:
    if not isinstance(context, Mapping | None):
        raise InvalidInputError(f'`context` takes a mapping, such as {{"plan": "gold"}}, not {type(context).__name__}.')
    return NO_CONTEXT if context is None else context


def action_step(tool: str, args: Mapping[str, Any] | str | None, call: str = "") -> Step:
    return Step("action", tool=tool, args=_arguments(args), call=call)


def result_step(
    tool: str, args: Mapping[str, Any] | str | None, output: object, ok: bool | None, reasoning: str, call: str = ""
) -> Step:
    if ok is None and isinstance(output, BaseException):
        ok = False
    return Step("result", as_text(output), tool, _arguments(args), ok, call=call, reasoning=reasoning)


def stop_step(reply: str, success: object) -> Step:
    """A result that is refused must not cost the stop its gates, so the step goes on without it."""
    try:
        score = None if success is None else scores.of_value(success)
    except HardwonError as error:
        _logger.warning("This run's result was not recorded: %s", error)
        score = None
    if score is None:
        return Step("stop", reply)
    return Step("stop", reply, ok=score >= scores.PASS_MARK, score=score if 0 < score < 1 else None)


def _arguments(args: Mapping[str, Any] | str | None) -> Mapping[str, Any]:
    return read_arguments(args) if isinstance(args, str) else dict(args or {})
