"""One request to the model: advice goes in at its end, and a reply that must not end the run is sent back."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool

from hardwon.frameworks.episode import Arguments, off_loop, shielded
from hardwon.frameworks.langchain import approval, arguments, history
from hardwon.frameworks.requests import Request
from hardwon.text.words import fingerprint

_MAX_SENT_BACK = 3  # these requests are made within one node, where the graph's own limits do not count them
_HELD_WITH_ANOTHER = "This call did not run, because another in the same reply was turned back."


class ModelCall:
    """What is added to the request, and any reply that is sent back, stay out of the graph's state."""

    def __init__(
        self,
        request: Request,
        messages: Sequence[BaseMessage],
        final_tools: Mapping[str, BaseTool] | None = None,
        ask: bool = False,
    ) -> None:
        """`final_tools` are those whose result ends the run."""
        self._request = request
        self._ask = ask
        self._messages = messages
        self._final_tools = final_tools or {}
        self._episode = request.episode(history.current_run(messages))
        self._added: list[Any] = []
        self._sent_back = 0

    def run(self, ask: Callable[[list[Any]], ModelResponse[Any]]) -> ModelResponse[Any]:
        """Ask until a reply is not sent back. `ask` calls the model with the given messages after its own."""
        self._open()
        response = ask(self._added)
        while self._sends_back(response):
            response = ask(self._added)
        return self._stamped(response)

    async def arun(self, ask: Callable[[list[Any]], Awaitable[ModelResponse[Any]]]) -> ModelResponse[Any]:
        await off_loop(self._open)
        response = await ask(self._added)
        while await off_loop(self._sends_back, response):
            response = await ask(self._added)
        return self._stamped(response)

    def _open(self) -> None:
        with shielded():
            reply = history.last_reply(self._messages)
            if words := history.new_words(self._messages):
                self._episode.heard(words, id=f"{reply and reply.id} {fingerprint(words)}")
            self._add_advice()

    def _add_advice(self) -> None:
        if advice := self._episode.advice(f"{history.place()[1]} {len(self._messages)} {self._sent_back}"):
            self._added.append(HumanMessage(advice))

    def _sends_back(self, response: ModelResponse[Any]) -> bool:
        with shielded():
            if objections := self._objections(response):
                self._sent_back += 1
                self._added += [*response.result, *objections]
                self._add_advice()
                return True
        return False

    def _objections(self, response: ModelResponse[Any]) -> Sequence[BaseMessage]:
        """The messages with which to send a reply back. Empty if it stands."""
        if not (reply := history.last_reply(response.result)):
            return []
        can_go_on = self._sent_back < _MAX_SENT_BACK
        if reply.tool_calls and response.structured_response is None:
            # Were these turned back by the tools' node, the reason would become the run's answer.
            ends_run = all(call["name"] in self._final_tools for call in reply.tool_calls)
            return self._refusals(reply, reply.tool_calls) if ends_run and can_go_on else []
        if can_go_on and (repairs := self._refusals(reply, reply.invalid_tool_calls)):
            return repairs
        words = reply.text or str(response.structured_response or "")
        answered = {each.tool_call_id for each in response.result if isinstance(each, ToolMessage)}
        is_paired = all(call["id"] in answered for call in reply.tool_calls)
        reason = self._episode.finish(words, can_go_on=can_go_on and is_paired)
        return [HumanMessage(reason)] if reason and can_go_on and is_paired else []

    def _refusals(self, reply: AIMessage, calls: Sequence[Mapping[str, Any]]) -> list[ToolMessage]:
        """A result for each call, if any of them may not run."""
        if not all(call["name"] and call["id"] for call in calls):
            return []
        episode = self._request.episode(self._episode.id, [call["name"] for call in calls])
        can_ask = self._ask and approval.can_ask()  # the tools' node then gets the same question, and puts it
        reasons = [
            episode.screen(call["name"], self._args(call), history.call_id(reply, call), can_ask).text for call in calls
        ]
        if not any(reasons):
            return []
        return [
            ToolMessage(reason or _HELD_WITH_ANOTHER, tool_call_id=call["id"], name=call["name"], status="error")
            for call, reason in zip(calls, reasons, strict=True)
        ]

    def _args(self, call: Mapping[str, Any]) -> Arguments:
        """Those of an invalid call are the model's text."""
        args: Arguments = call["args"]
        return arguments.received(self._final_tools.get(call["name"]), args) if isinstance(args, Mapping) else args

    def _stamped(self, response: ModelResponse[Any]) -> ModelResponse[Any]:
        with shielded():
            run, model = self._episode.id, self._request.model
            return replace(response, result=[history.stamped(each, run, model) for each in response.result])
        return response
