"""One support agent in each framework, with real tools and a scripted model.

A script has a reply for each request: text, or a list of calls as (tool, arguments). `start` and `resume` return the
calls that wait for approval, as (arguments, question). `resume` acts as another worker: it builds the agent anew, on a
new `Memory`, from only what an application would have saved.
"""

import asyncio
import json
from datetime import date
from types import MappingProxyType

import agents
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message
from claude_harness import strings
from drivers import langchain, langgraph, openai_agents
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel
from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from hardwon import Memory
from hardwon.frameworks.langchain import HardwonMiddleware
from hardwon.frameworks.openai_agents import HardwonRunner, questions
from hardwon.frameworks.pydantic_ai import HardwonCapability

MODEL = "model-7"
REASON = "Too large."


class Order(BaseModel):
    id: str
    status: str
    placed: date


class Desk:
    """`customer` is a mapping that reaches the framework as its own per-request context."""

    def __init__(self, memory, can_ask=True, **options):
        self.memory, self.can_ask, self.options = memory, can_ask, options
        self.refunded, self.looked_up, self.requests, self.script = [], [], [], []
        self.customer = {}

        def refund(amount: float, note: str = "") -> str:
            """Refund the customer."""
            self.refunded.append(amount)
            return "Refunded."

        def get_order(id: str) -> Order:
            """Look an order up."""
            self.looked_up.append(id)
            return Order(id=id, status="shipped", placed=date(2026, 1, 2))

        self.tools = [refund, get_order]

    def start(self, *script, **customer):
        self.script, self.customer = list(script), customer
        return self._start("I want my money back.")

    def resume(self, *answers):
        with Memory(self.memory._workspace.store) as self.memory:
            return self._resume(answers)

    def seen(self):
        return "\n".join(strings(self.requests))

    def _adapter_options(self, customer_of):
        def of_request(choose):
            return (lambda given: choose(customer_of(given))) if callable(choose) else choose

        return {name: of_request(value) for name, value in self.options.items()}


class NamedModel(langchain.ScriptedModel):
    model_name: str = MODEL


class Middleware(Desk):
    before = ()
    thread = MappingProxyType({"configurable": {"thread_id": "1"}})

    def _start(self, prompt):
        self.saver = InMemorySaver() if self.can_ask else None
        return self._invoke({"messages": [("user", prompt)]})

    def _resume(self, answers):
        decisions = iter({"type": "approve"} if each else {"type": "reject", "message": REASON} for each in answers)
        by_id = {
            each.id: {"decisions": [next(decisions) for _ in each.value["action_requests"]]} for each in self.interrupts
        }
        return self._invoke(Command(resume=by_id))

    def _invoke(self, input):
        def reply(messages):
            self.requests.append([each.model_dump(mode="json") for each in messages])
            move = self.script.pop(0)
            return AIMessage(move) if isinstance(move, str) else langchain.calls(*move)

        self.graph = self._build(NamedModel(script=[reply] * 20), self._adapter_options(lambda run: run.context))
        self.result = self.run(input)
        self.interrupts = sorted(self.result.get("__interrupt__", []), key=self._position)
        actions = [action for each in self.interrupts for action in each.value.get("action_requests", [each.value])]
        return [(action["args"], action["description"]) for action in actions]

    def _position(self, interrupt):
        """Parallel tasks' interrupts come in any order."""
        reply = next(each for each in reversed(self.result["messages"]) if isinstance(each, AIMessage))
        first = interrupt.value.get("action_requests", [interrupt.value])[0]
        return [call["args"] for call in reply.tool_calls].index(first["args"])

    def run(self, input):
        return self.graph.invoke(input, dict(self.thread), context=self.customer)

    def _build(self, model, options):
        middleware = [*self.before, HardwonMiddleware(self.memory, **options)]
        return create_agent(model, self.tools, middleware=middleware, checkpointer=self.saver)


class Graph(Middleware):
    """Built by hand, and run with asyncio."""

    def run(self, input):
        return asyncio.run(self.graph.ainvoke(input, dict(self.thread), context=self.customer))

    def _build(self, model, options):
        return langgraph.Driver.build(model, self.tools, self.memory, self.saver, **options)


class AgentsSdk(Desk):
    def _start(self, prompt):
        return self._run(self._agent(), prompt)

    def _resume(self, answers):
        agent = self._agent()
        state = asyncio.run(agents.RunState.from_string(agent, self.saved))
        for item, answer in zip(state.get_interruptions(), answers, strict=True):
            state.approve(item) if answer else state.reject(item, rejection_message=REASON)
        return self._run(agent, state)

    def _agent(self):
        return agents.Agent("Support", tools=list(map(agents.function_tool, self.tools)))

    def _run(self, agent, input):
        model = ScriptedModel(
            [assistant_message(move)] if isinstance(move, str) else [openai_agents.call(*each) for each in move]
            for move in self.script
        )
        model.model = MODEL
        runner = HardwonRunner(self.memory, ask=self.can_ask, **self._adapter_options(lambda run: run.context))
        config = agents.RunConfig(model=model, tracing_disabled=True)
        context = self.customer if isinstance(input, str) else None
        result = runner.run_sync(agent, input, run_config=config, context=context)
        self.requests += [request.input for request in model.calls]
        del self.script[: len(model.calls)]
        self.saved = result.to_state().to_string() if result.interruptions else ""
        return [(json.loads(item.arguments), questions(result).get(item.call_id)) for item in result.interruptions]


class PydanticAi(Desk):
    before = ()

    def _start(self, prompt):
        return self._run(user_prompt=prompt)

    def _resume(self, answers):
        decided = [answer or pydantic_ai.ToolDenied(REASON) for answer in answers]
        results = pydantic_ai.DeferredToolResults(approvals=dict(zip(self.waiting, decided, strict=True)))
        return self._run(
            message_history=ModelMessagesTypeAdapter.validate_json(self.saved), deferred_tool_results=results
        )

    def _run(self, **input):
        def reply(messages, _):
            self.requests.append(ModelMessagesTypeAdapter.dump_python(list(messages), mode="json"))
            move = self.script.pop(0)
            return ModelResponse([TextPart(move)] if isinstance(move, str) else [ToolCallPart(*each) for each in move])

        ours = HardwonCapability(self.memory, **self._adapter_options(lambda run: run.deps))
        agent = pydantic_ai.Agent(
            FunctionModel(reply, model_name=MODEL), tools=self.tools, capabilities=[*self.before, ours]
        )
        types = [str, pydantic_ai.DeferredToolRequests] if self.can_ask else str
        result = agent.run_sync(**input, deps=self.customer, output_type=types)
        self.saved, output = result.all_messages_json(), result.output
        calls = [] if isinstance(output, str) else output.approvals
        self.waiting = [call.tool_call_id for call in calls]
        return [(call.args, output.metadata.get(call.tool_call_id, {}).get("hardwon")) for call in calls]


class Smolagents(Desk):
    def _start(self, prompt):
        import smolagents
        from drivers.smolagents import ScriptedModel

        from hardwon.frameworks.smolagents import follow

        def as_tool(function):
            class Wrapped(smolagents.Tool):
                name, description, output_type = function.__name__, function.__doc__, "any"
                inputs = {"amount" if name == "refund" else "id": {"type": "any", "description": "Which."}}  # noqa: RUF012
                skip_forward_signature_validation = True
                forward = staticmethod(function)

            return Wrapped()

        model = ScriptedModel(*([("final_answer", {"answer": m})] if isinstance(m, str) else m for m in self.script))
        model.model_id, model.requests = MODEL, self.requests
        agent = smolagents.ToolCallingAgent(
            list(map(as_tool, self.tools)), model, verbosity_level=smolagents.LogLevel.OFF
        )
        options = self._adapter_options(lambda agent: agent.state) | {"ask": self.options.get("ask")}
        follow(agent, self.memory, **options).run(prompt, additional_args=self.customer)
        return []


PAUSING = [Middleware, Graph, AgentsSdk, PydanticAi]
ALL = [*PAUSING, Smolagents]
