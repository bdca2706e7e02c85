"""An agent's runs and requests. Callbacks come only after a step, too late for a gate, so its methods are wrapped."""

import uuid
from collections.abc import Iterator
from typing import Any, TypeVar

from smolagents import ChatMessage, CodeAgent, MessageRole, MultiStepAgent, ToolCallingAgent
from smolagents.memory import ActionStep, FinalAnswerStep
from smolagents.utils import AgentMaxStepsError

from hardwon.api.asking import Ask, check_ask
from hardwon.api.memory import Memory
from hardwon.core.errors import InvalidInputError
from hardwon.frameworks.episode import shielded
from hardwon.frameworks.requests import ContextChoice, Request, Requests, TenantChoice
from hardwon.frameworks.smolagents.calls import Calls, follow_tool_calls, printable
from hardwon.frameworks.smolagents.code import CodeSteps

_Agent = TypeVar("_Agent", bound=MultiStepAgent)


def follow(
    agent: _Agent,
    memory: Memory | None = None,
    *,
    tenant: TenantChoice = None,
    context: ContextChoice = None,
    ask: Ask | None = None,
) -> _Agent:
    """Follow this agent and those that it manages, from now on. Returns it; `agent.hardwon.run_id` names its run.

    `tenant` and `context` are values, or functions of the agent, whose `state` has a run's `additional_args`.
    `ask` is given an `Approval` when a gate asks, and returns True to let the call run.
    """
    check_ask(ask)
    if not isinstance(agent, ToolCallingAgent | CodeAgent):
        raise InvalidInputError(f"`follow` takes a ToolCallingAgent or a CodeAgent, not {type(agent).__name__}.")
    if not hasattr(agent, "hardwon"):
        Runs(agent, Requests(memory, tenant, context), ask)
    return agent


class Runs:
    """Wraps one agent's methods to follow its runs. Like the agent's own memory, it holds one run at a time."""

    def __init__(self, agent: Any, requests: Requests, ask: Ask | None, manager: "Runs | None" = None) -> None:
        self._agent = agent
        self._manager = manager
        self._requests = requests
        self._calls = Calls(self._request, ask)
        self._is_running = self._may_stop = False
        self._max_steps = 0
        self._advice = ""
        self._run_stream = agent._run_stream
        self._step_stream = agent._step_stream
        self._write_messages = agent.write_memory_to_messages
        if isinstance(agent, CodeAgent):
            self._step_stream = CodeSteps(agent, self._calls, self._step_stream)
        else:
            follow_tool_calls(agent, self._calls)
        agent.hardwon = self
        agent._run_stream = self._run
        agent._step_stream = self._step
        agent.write_memory_to_messages = self._messages
        agent.final_answer_checks = [*agent.final_answer_checks, self.hardwon]
        for managed in agent.managed_agents.values():
            if isinstance(managed, ToolCallingAgent | CodeAgent) and not hasattr(managed, "hardwon"):
                Runs(managed, requests, ask, self)

    @property
    def run_id(self) -> str:
        """The latest run, for `Memory.outcome(run=...)`."""
        return self._calls.run

    def hardwon(self, answer: object, *_: object, **__: object) -> bool:
        """Check a final answer. smolagents tells the model this method's name, with the reason."""
        reason = ""
        with shielded():
            if self._may_stop:
                # With no step left, holding the stop would only lose the answer.
                can_go_on = self._agent.step_number < self._max_steps
                reason = self._calls.episode.finish(str(printable(answer)), can_go_on=can_go_on)
                self._may_stop = bool(reason)
        if reason:
            raise RuntimeError(reason)
        return True

    def _request(self) -> Request:
        """A managed agent serves its manager's request."""
        if self._manager and self._manager._is_running:
            return self._manager._request()
        return self._requests.of(self._agent, getattr(self._agent.model, "model_id", None) or "")

    def _run(self, task: str, max_steps: int, **options: Any) -> Iterator[Any]:
        with shielded():
            self._begin(task, max_steps)
        try:
            for event in self._run_stream(task=task, max_steps=max_steps, **options):
                if isinstance(event, FinalAnswerStep):
                    self._end()  # a caller who streams need not read past the answer
                yield event
        finally:
            self._end()

    def _begin(self, task: str, max_steps: int) -> None:
        calls, manager = self._calls, self._manager
        self._is_running = True
        self._max_steps = max_steps
        calls.repairs = []
        if manager and manager._is_running:
            # Its task is not a person's turn, and its answer does not end the run.
            calls.run, calls.subagent = manager.run_id, self._agent.name
            return
        if len(self._agent.memory.steps) <= 1 or calls.subagent:
            calls.run, calls.subagent = uuid.uuid4().hex, ""
        self._may_stop = True
        calls.episode.heard(task)

    def _end(self) -> None:
        with shielded():
            if self._may_stop:
                ran_out = isinstance(getattr(self._agent.memory.steps[-1], "error", None), AgentMaxStepsError)
                self._calls.episode.finish(success=False if ran_out else None)
        self._is_running = self._may_stop = False

    def _step(self, step: ActionStep) -> Iterator[Any]:
        calls = self._calls
        self._advice = "\n".join(filter(None, [*calls.repairs, calls.episode.advice()]))
        calls.step = step
        calls.repairs = []
        yield from self._step_stream(step)

    def _messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        """The model's messages, with the advice added when a step begins. Plans, summaries and memory get none."""
        messages: list[ChatMessage] = self._write_messages(summary_mode=summary_mode)
        advice, self._advice = self._advice, ""
        return [*messages, ChatMessage(MessageRole.USER, [{"type": "text", "text": advice}])] if advice else messages
