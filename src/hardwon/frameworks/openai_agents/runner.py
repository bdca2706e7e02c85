"""`Runner`'s three methods, with hardwon following each run."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, aclosing, contextmanager
from typing import Any, Unpack

import openai
from agents import (
    Agent,
    InputGuardrailTripwireTriggered,
    RunConfig,
    RunContextWrapper,
    Runner,
    RunResult,
    RunResultStreaming,
    RunState,
    TResponseInputItem,
)
from agents.run_config import RunOptions

from hardwon.api.memory import Memory
from hardwon.frameworks.episode import off_loop, shielded
from hardwon.frameworks.openai_agents import resuming
from hardwon.frameworks.openai_agents.conversations import Conversations, digest, keeps_its_own_history
from hardwon.frameworks.openai_agents.going_on import continuation, joined
from hardwon.frameworks.openai_agents.hooks import Hooks, model_name
from hardwon.frameworks.openai_agents.items import split_off_prompts
from hardwon.frameworks.openai_agents.tools import fit
from hardwon.frameworks.openai_agents.turn import CURRENT, Turn
from hardwon.frameworks.requests import ContextChoice, Requests, TenantChoice

Input = str | list[TResponseInputItem] | RunState[Any]


class HardwonRunner:
    """Takes the same arguments as `Runner`. Make one and share it: it recognizes the conversations that it has run."""

    def __init__(
        self,
        memory: Memory | None = None,
        *,
        tenant: TenantChoice = None,
        context: ContextChoice = None,
        ask: bool = True,
    ) -> None:
        """`tenant` and `context` are values, or functions of the run's `RunContextWrapper`.

        A gate that asks ends the run with an interruption. With `ask=False` it denies.
        """
        self._requests = Requests(memory, tenant, context)
        self._ask = ask
        self._conversations = Conversations()

    async def run(self, starting_agent: Agent[Any], input: Input, **options: Unpack[RunOptions[Any]]) -> RunResult:
        with ExitStack() as claim, self._following(starting_agent, input, options, claim) as (turn, ours):
            try:
                result = await Runner.run(starting_agent, input, **ours)
                while rest := await off_loop(self._stopped, turn, result, ours):
                    result = joined(result, await Runner.run(result.last_agent, **rest))
            except Exception as error:
                await off_loop(_failed, turn, error)
                raise
        return result

    def run_sync(self, starting_agent: Agent[Any], input: Input, **options: Unpack[RunOptions[Any]]) -> RunResult:
        with ExitStack() as claim, self._following(starting_agent, input, options, claim) as (turn, ours):
            try:
                result = Runner.run_sync(starting_agent, input, **ours)
                while rest := self._stopped(turn, result, ours):
                    result = joined(result, Runner.run_sync(result.last_agent, **rest))
            except Exception as error:
                _failed(turn, error)
                raise
        return result

    def run_streamed(
        self, starting_agent: Agent[Any], input: Input, **options: Unpack[RunOptions[Any]]
    ) -> RunResultStreaming:
        """Run and stream. The stop cannot be held: the answer has reached the caller by the time it is complete."""
        with ExitStack() as claim, self._following(starting_agent, input, options, claim) as (turn, ours):
            result = Runner.run_streamed(starting_agent, input, **ours)
            if result.run_loop_task:
                release = claim.pop_all().close
                result.run_loop_task.add_done_callback(lambda _: release())
        events: Any = result.stream_events

        async def stream_events() -> Any:
            try:
                async with aclosing(events()) as stream:
                    async for event in stream:
                        yield event
            except Exception as error:
                await off_loop(_failed, turn, error)
                raise
            await off_loop(self._stopped, turn, result, ours)

        result.stream_events = stream_events  # type: ignore[method-assign]
        return result

    @contextmanager
    def _following(
        self, agent: Agent[Any], input: Input, options: Any, claim: ExitStack
    ) -> Iterator[tuple[Turn, dict[str, Any]]]:
        """Yield the turn, and the options with our hooks. The conversation is this call's until `claim` is closed."""
        given = options.get("run_config") or {}
        config = given if isinstance(given, RunConfig) else RunConfig(**given)
        request = self._requests.of(_context(input, options), model_name(agent, config))
        turn = Turn(request, uuid.uuid4().hex, [], "")
        with shielded():
            resumed = isinstance(input, RunState)
            history, prompts = split_off_prompts(input.pending_input if isinstance(input, RunState) else input)
            run = claim.enter_context(
                request.claiming(self._conversations.find(request.tenant, input, options, config))
            )
            # Only a history that is passed in tells a retry from the same words said again.
            id = digest(input) if history and not resumed else uuid.uuid4().hex
            turn = Turn(request, run, prompts, id, self._ask)
            turn.may_restart = not resumed and keeps_its_own_history(options, config)
            if isinstance(input, RunState):
                resuming.take_up(input, turn)
            fit(agent)
        hooks = Hooks(turn, options.get("hooks"), config)
        token = CURRENT.set(turn)
        try:
            yield turn, options | {"hooks": hooks, "run_config": hooks.config}
        finally:
            CURRENT.reset(token)

    def _stopped(self, turn: Turn, result: RunResult | RunResultStreaming, options: Any) -> dict[str, Any] | None:
        """Report the stop. If it is held, returns the arguments for going on."""
        with shielded():
            self._conversations.note(turn.request.tenant, turn.run, result)
            if result.interruptions:
                resuming.leave_note(result, turn)
            if result.interruptions or (isinstance(result, RunResultStreaming) and result.final_output is None):
                return None  # it awaits an approval, or was cancelled
            rest = continuation(result, options) if isinstance(result, RunResult) else None
            if rest and isinstance(result.final_output, str) and result.final_output in turn.refusals:
                return rest  # the agent stops at a tool's result, but this one is for the model to read
            if reason := turn.episode().finish(turn.reasoning, can_go_on=bool(rest)):
                turn.pending[""].append(reason)
                return rest
        return None


def _context(input: Input, options: Any) -> RunContextWrapper[Any]:
    given = options.get("context")
    if given is None and isinstance(input, RunState):
        given = input._context
    return given if isinstance(given, RunContextWrapper) else RunContextWrapper(given)


def _failed(turn: Turn, error: Exception) -> None:
    # A provider's outage, or a prompt that is refused, says nothing about the lessons that were shown.
    if not isinstance(error, openai.APIError | InputGuardrailTripwireTriggered):
        turn.episode().finish(success=False)
