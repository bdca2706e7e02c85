"""One call of a tool: it may be turned back or put to a person, and what comes of it is recorded."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from langchain_core import messages
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp, is_invalid_resume
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from hardwon.api.asking import not_approved
from hardwon.frameworks.episode import Episode, off_loop, shielded
from hardwon.frameworks.langchain import approval, arguments, history
from hardwon.frameworks.langchain.results import Returned
from hardwon.frameworks.requests import Request, Requests

Result = ToolMessage | Command[Any]
Handler = Callable[[ToolCallRequest], Result]
AsyncHandler = Callable[[ToolCallRequest], Awaitable[Result]]

_FOR_THE_USER = "This was not done, because it was not approved."  # in place of a result that ends the run


def admit(calls: Sequence["ToolCall"], ask: bool) -> None:
    """Check the calls of one task before any of them runs, with one interrupt for all that need approval."""
    if waiting := _screened(calls, ask):
        _settle(waiting, approval.ask([(each.call, each.question) for each in waiting]))


async def aadmit(calls: Sequence["ToolCall"], ask: bool) -> None:
    if waiting := await off_loop(_screened, calls, ask):
        await off_loop(_settle, waiting, approval.ask([(each.call, each.question) for each in waiting]))


def _screened(calls: Sequence["ToolCall"], ask: bool) -> list["ToolCall"]:
    for call in calls:
        with shielded():
            call.screen(ask and approval.can_ask())
    return [call for call in calls if call.question]


def _settle(calls: Sequence["ToolCall"], answers: Sequence[bool | str]) -> None:
    for call, answer in zip(calls, answers, strict=True):
        call.settle(answer)


class ToolCall:
    """It is first screened, by `admit`, and then run."""

    def __init__(
        self,
        requests: Requests,
        call: messages.ToolCall,
        tool: BaseTool | None,
        state: object,
        messages_key: str = "messages",
        is_in_an_agent: bool = False,
    ) -> None:
        """`is_in_an_agent` is whether the graph is `create_agent`'s, with middleware and `return_direct`."""
        self.call = call
        self.question = ""
        self.answers: list[tuple[messages.ToolCall, bool | str]] = []
        """What the person has said in this task, of which call."""
        self._requests = requests
        self._tool = tool
        self._state = state
        self._messages_key = messages_key
        self._is_in_an_agent = is_in_an_agent
        self._refusal = ""
        self._is_new_question = False
        self._returned_value = Returned()

    def screen(self, can_ask: bool) -> None:
        """Find the reason for not running the call, or the question to put to a person."""
        advice = self._episode.screen(self.call["name"], self._args, self._id, can_ask)
        self._refusal, self.question = advice.text, advice.question
        if can_ask and advice.trouble and not advice.question:
            # This worker may know of no gate, and the person's answer must count all the same.
            self.question = approval.was_put_by_us(self.call)
        if not self.question:
            return
        given = [answer for call, answer in self.answers if call == self.call]
        if given or (self._is_in_an_agent and approval.was_approved_already(self.call, self._reply, self._state)):
            self.settle(given[0] if given else True)
        self._is_new_question = bool(advice.lessons)

    def settle(self, answer: bool | str) -> None:
        """Take the person's answer. An approved call still faces the gates that deny."""
        self.question = ""
        self._refusal = not_approved(answer)
        with shielded():
            if answer is True and self._is_new_question and not approval.was_put_by_us(self.call):
                answer = False  # the call has changed since the interrupt, so they approved another
            self.answers.append((self.call, answer))
            if answer is True:
                self._refusal = self._episode.before(self.call["name"], self._args, self._id, approved=True)
            else:
                self._episode.turned_back(self.call["name"], self._args, "", self._id)

    def run(self, request: ToolCallRequest, handler: Handler) -> Result:
        if self._refusal:
            return self._refused(request)
        try:
            result = handler(self._watched(request))
        except Exception as error:
            self._raised(error)
            raise
        return self._returned(request, result)

    async def arun(self, request: ToolCallRequest, handler: AsyncHandler) -> Result:
        if self._refusal:
            return self._refused(request)
        try:
            result = await handler(self._watched(request))
        except Exception as error:
            await off_loop(self._raised, error)
            raise
        return await off_loop(self._returned, request, result)

    @cached_property
    def _args(self) -> Mapping[str, Any]:
        return arguments.received(self._tool, self.call["args"])

    @cached_property
    def _messages(self) -> list[BaseMessage]:
        return history.messages_in(self._state, self._messages_key)

    @cached_property
    def _reply(self) -> AIMessage | None:
        return history.last_reply(self._messages)

    @cached_property
    def _id(self) -> str:
        return history.call_id(self._reply, self.call)

    @cached_property
    def _request(self) -> Request:
        return self._requests.of(history.runtime(), history.model_of(self._reply))

    @property
    def _episode(self) -> Episode:
        return self._request.episode(history.run_id(self._messages) or history.current_run(self._messages))

    def _watched(self, request: ToolCallRequest) -> ToolCallRequest:
        with shielded():
            return self._returned_value.watching(request)
        return request

    def _refused(self, request: ToolCallRequest) -> Result:
        is_the_answer = self.answers and self._ends_the_run(request)
        text = _FOR_THE_USER if is_the_answer else self._refusal
        return ToolMessage(text, tool_call_id=self.call["id"] or "", name=self.call["name"], status="error")

    def _ends_the_run(self, request: ToolCallRequest) -> bool:
        if not (self._is_in_an_agent and self._reply):
            return False
        final = {tool.name for tool in request.runtime.tools if tool.return_direct}
        return all(call["name"] in final for call in self._reply.tool_calls)

    def _raised(self, error: Exception) -> None:
        """Record a failure, unless LangGraph raised to interrupt, to hand over to a parent graph or to ask again."""
        with shielded():
            if not isinstance(error, GraphBubbleUp) and not is_invalid_resume(error):
                self._record(error, failed=True)

    def _returned(self, request: ToolCallRequest, result: Result) -> Result:
        with shielded():
            message = self._message_in(result)
            if message is result and (repair := self._repair(request, message)):
                return message.model_copy(update={"content": f"{message.text}\n{repair}"})
            output = self._returned_value.output(message) if message else ""
            self._record(output, failed=bool(message and message.status == "error"))
            if self._ends_the_run(request):
                self._episode.finish()
        return result

    def _record(self, output: object, failed: bool) -> None:
        """Report the result. A call that is retried may count once as a failure and once as a success.

        Many tools return their errors as text, so it is left to the output to say whether a `success` was one.
        """
        call, reasoning = self.call, self._reply.text if self._reply else ""
        id = f"{self._id} failed" if failed else self._id
        self._episode.after(call["name"], self._args, output, False if failed else None, id, reasoning)

    def _repair(self, request: ToolCallRequest, message: ToolMessage) -> str:
        """Say what is wrong with a call that LangGraph has refused. Empty for any other.

        The schema would turn back calls that run well: Pydantic coerces, and middleware adds tools and edits arguments.
        """
        name, tool = self.call["name"], request.tool
        sign = f"Error invoking tool '{name}'" if tool else f"{name} is not a valid tool"
        if message.status != "error" or sign not in message.text.replace("\\'", "'"):
            return ""
        tools = [convert_to_openai_tool(tool)] if tool else [each.name for each in request.runtime.tools]
        return self._request.episode(self._episode.id, tools).repair(name, self._args)

    def _message_in(self, result: object) -> ToolMessage | None:
        """Find this call's message. A tool returns it, a command whose update holds it, or a list of either."""
        if isinstance(result, Command):
            result = history.messages_in(result.update, self._messages_key)
        if isinstance(result, list):
            return next(filter(None, map(self._message_in, result)), None)
        return result if isinstance(result, ToolMessage) and result.tool_call_id == self.call["id"] else None
