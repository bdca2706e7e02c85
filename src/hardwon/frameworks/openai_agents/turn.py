"""One call to the runner: what its hooks, its filter and its tools have to tell each other."""

from collections import defaultdict
from contextvars import ContextVar
from typing import Any

from agents import Agent, ModelBehaviorError

from hardwon.frameworks.episode import Arguments, Episode, MemoryProvider
from hardwon.frameworks.openai_agents.items import split_off_prompts

# The SDK's tasks inherit it, those of agents that are called as tools included.
CURRENT: ContextVar["Turn | None"] = ContextVar("hardwon_turn", default=None)


class Turn:
    """The state of one call to the runner. Its methods use the store, so they are called off the event loop."""

    def __init__(self, provider: MemoryProvider, run: str, prompts: list[str], id: str) -> None:
        self.run = run
        self._provider = provider
        self._prompts = prompts
        self._id = id
        self.agent: Agent[Any] | None = None
        """The one that has the conversation. Any other is being called as a tool."""
        self.reasoning = ""
        self.requests = 0
        self.may_restart = False
        """Whether a first request with no history means that the conversation has lost it."""
        self.errors: dict[str, Exception] = {}
        """By call id. The model is only told that there was one."""
        self.refusals: list[str] = []
        self.pending: defaultdict[str, list[str]] = defaultdict(list)
        """Hard repairs, and the reason for holding a stop, by the subagent whose next request is to carry them."""

    def episode(self, agent: object = None) -> Episode:
        return self._provider.episode(self.run, agent=self._subagent(agent))

    def advice(self, agent: Agent[Any], input: list[Any]) -> str:
        subagent, episode = self._subagent(agent), self.episode(agent)
        if self.may_restart and not self.requests and not split_off_prompts(input)[0]:
            episode.restarted()
        if not subagent:
            self.requests += 1
        prompts, self._prompts = self._prompts, []
        for number, prompt in enumerate(prompts):
            episode.heard(prompt, f"{self._id} {number}")
        advice = episode.advice("" if subagent else f"{self._id} {self.requests}")
        return "\n".join(filter(None, [*self.pending.pop(subagent, []), advice]))

    def refusal(self, agent: object, tool: str, args: Arguments, call: str) -> str:
        if reason := self.episode(agent).before(tool, args, self._call_id(call)):
            self.refusals.append(reason)
        return reason

    def report(self, agent: object, tool: str, args: Arguments, output: object, ok: bool | None, call: str) -> None:
        error = self.errors.pop(call, None)
        if isinstance(error, ModelBehaviorError) and self.repair(agent, tool, args, call):
            return
        reasoning = "" if self._subagent(agent) else self.reasoning
        self.episode(agent).after(tool, args, error or output, ok, self._call_id(call), reasoning)

    def repair(self, agent: Any, tool: str, args: Arguments, call: str) -> bool:
        """Queue a repair for a call that the SDK has refused, and say whether there is one.

        Other calls are not held to the schemas, since the SDK coerces much that they would not allow.
        """
        schemas = {each.name: getattr(each, "params_json_schema", {}) for each in agent.tools}
        if agent.mcp_servers:  # their tools are not known here, so neither is the nearest name
            schemas.setdefault(tool, {})
        strict = self._provider.episode(self.run, schemas, self._subagent(agent))
        if text := strict.before(tool, args, self._call_id(call)):
            self.pending[self._subagent(agent)].append(text)
        return bool(text)

    def _call_id(self, call: str) -> str:
        """Make an id unique: some providers number each reply's calls from zero. A resumed call keeps its own."""
        return f"{self._id} {self.requests} {call}" if call and self.requests else call

    def _subagent(self, agent: object) -> str:
        return agent.name if isinstance(agent, Agent) and self.agent and agent is not self.agent else ""
