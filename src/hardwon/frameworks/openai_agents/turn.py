"""One call to the runner: what its hooks, its filter and its tools have to tell each other."""

from collections import defaultdict
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

from agents import Agent, FunctionTool, ModelBehaviorError

from hardwon.api.run import action_step
from hardwon.frameworks.episode import Arguments, Episode
from hardwon.frameworks.openai_agents.items import split_off_prompts
from hardwon.frameworks.requests import Request
from hardwon.guard.arguments import as_declared, as_served

# The SDK's tasks inherit it, those of agents that are called as tools included.
CURRENT: ContextVar["Turn | None"] = ContextVar("hardwon_turn", default=None)


class Turn:
    """The state of one call to the runner. Its methods use the store, so they are called off the event loop."""

    def __init__(self, request: Request, run: str, prompts: list[str], id: str, can_ask: bool = False) -> None:
        self.run = run
        self.request = request
        self._can_ask = can_ask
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
        self.may_ask = False
        """Whether some gate asks. Calls are then checked when the SDK wants to know if they need approval."""
        self.holders: dict[str, Agent[Any]] = {}
        """The agent that was last offered each tool. The SDK does not say whose call it is asking about."""
        self.served: dict[str, FunctionTool] = {}
        """The tools that MCP servers last listed, by name."""
        self.unreadable: dict[str, bool] = {}
        """The tools that the last reply called with blank or broken arguments, and whether a gate asks about that."""
        self.asked: dict[str, dict[str, str]] = {}
        """For each call that a gate has asked about and that has not run: the `question`, `tool` and `agent`."""
        self.approved: set[tuple[str, str]] = set()
        """The tool and id of each call that the SDK will run only with a person's approval of that very call."""
        self.reply = ""
        """Tells the latest reply's calls from others with the same ids: some providers number each reply's from 0."""
        self._screened: dict[tuple[str, str], str] = {}
        """The reason for refusing each call that has been checked already, or nothing if it may run."""

    def episode(self, agent: object = None) -> Episode:
        return self.request.episode(self.run, agent=self._subagent(agent))

    def advice(self, agent: Agent[Any], input: list[Any]) -> str:
        subagent, episode = self._subagent(agent), self.episode(agent)
        if self.may_restart and not self.requests and not split_off_prompts(input)[0]:
            episode.restarted()
        if not subagent:
            self._end_reply()
            self.requests += 1
            self.reply = f"{self._id} {self.requests}"
        prompts, self._prompts = self._prompts, []
        for number, prompt in enumerate(prompts):
            episode.heard(prompt, f"{self._id} {number}")
        advice = episode.advice("" if subagent else self.reply)
        self.may_ask = self._can_ask and self.request.may_ask()
        return "\n".join(filter(None, [*self.pending.pop(subagent, []), advice]))

    def needs_approval(self, tool: str, parts: Sequence[Arguments], call: str, is_needed: bool) -> bool:
        """Check a call ahead of its guardrail. `is_needed` is whether the application itself wants it approved."""
        if (tool, call) in self.approved and call in self.asked:
            return True  # the run was resumed with this one still undecided
        if self.screen(tool, parts, call) or is_needed:
            self.approved.add((tool, call))
            return True
        return False

    def screen(self, tool: str, parts: Sequence[Arguments], call: str) -> bool:
        """Whether a gate asks about the call. Any other answer is kept for its guardrail."""
        agent = self.holders.get(tool)
        for args in parts:
            advice = self.episode(agent).screen(
                tool, self._received(agent, tool, args), self._call_id(call), can_ask=True
            )
            if advice.question:
                self.asked[call] = {"question": advice.question, "tool": tool, "agent": self._subagent(agent)}
            else:
                self._screened[_key(tool, args, call)] = advice.text
        return call in self.asked

    def refusal(self, agent: object, tool: str, args: Arguments, call: str) -> str:
        reason = self._screened.pop(_key(tool, args, call), None)
        if reason is None:
            is_approved = (tool, _whole(call)) in self.approved
            if is_approved:
                self.asked.pop(_whole(call), None)
            reason = self.episode(agent).before(
                tool, self._received(agent, tool, args), self._call_id(call), is_approved
            )
        if reason:
            self.refusals.append(reason)
        return reason

    def report(self, agent: object, tool: str, args: Arguments, output: object, ok: bool | None, call: str) -> None:
        error = self.errors.pop(call, None)
        if isinstance(error, ModelBehaviorError) and self.repair(agent, tool, args, call):
            return
        reasoning = "" if self._subagent(agent) else self.reasoning
        self.episode(agent).after(
            tool, self._received(agent, tool, args), error or output, ok, self._call_id(call), reasoning
        )

    def repair(self, agent: Any, tool: str, args: Arguments, call: str) -> bool:
        """Queue a repair for a call that the SDK has refused, and say whether there is one.

        Other calls are not held to the schemas, since the SDK coerces much that they would not allow.
        """
        schemas = {each.name: getattr(each, "params_json_schema", {}) for each in agent.tools}
        if agent.mcp_servers:  # their tools are not known here, so neither is the nearest name
            schemas.setdefault(tool, {})
        strict = self.request.episode(self.run, schemas, self._subagent(agent))
        if text := strict.repair(tool, self._received(agent, tool, args), self._call_id(call)):
            self.pending[self._subagent(agent)].append(text)
        return bool(text)

    def _received(self, agent: object, tool: str, args: Arguments) -> Arguments:
        """The arguments as the tool's schema has them. The SDK runs no validator before a call is approved."""
        holder = agent if isinstance(agent, Agent) else self.agent
        own: list[object] = [each for each in (holder.tools if holder else ()) if each.name == tool]
        match own or [self.served.get(tool)]:
            case [FunctionTool(params_json_schema=schema)]:  # of several, each in a namespace, the call may be any's
                return (as_declared if own else as_served)(action_step(tool, args).args, schema)
        return args

    def _end_reply(self) -> None:
        """The model is asked again only when every call is settled, so those that never ran were refused."""
        for call, asked in self.asked.items():
            self.request.episode(self.run, agent=asked["agent"]).turned_back(asked["tool"], {}, "", self._call_id(call))
        self.asked, self.approved, self._screened = {}, set(), {}

    def _call_id(self, call: str) -> str:
        return f"{self.reply} {call}" if call and self.reply else call

    def _subagent(self, agent: object) -> str:
        return agent.name if isinstance(agent, Agent) and self.agent and agent is not self.agent else ""


def _key(tool: str, args: Arguments, call: str) -> tuple[str, str]:
    return _whole(call), str(action_step(tool, args))


def _whole(call: str) -> str:
    """The SDK's id for a call. For each file of a patch, ours has its path after that."""
    return call.partition(" ")[0]
