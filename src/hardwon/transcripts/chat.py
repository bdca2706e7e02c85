"""Translate a list of chat messages: OpenAI's, Anthropic's, or mini-swe-agent's use of either."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import Any

from hardwon.core.step import UNPARSED, Step
from hardwon.hosts.claude_code.messages import persons_words, result_steps, text_of
from hardwon.transcripts import mini_swe_agent as mini
from hardwon.transcripts.conversation import (
    Conversation,
    as_json,
    blocks,
    dated,
    mapping,
    skill_started,
    string,
    thinking_in,
    time_of,
)

Message = dict[str, Any]

_ROLES = ("system", "developer", "user", "assistant", "tool", "function", "exit")
# The Responses API gives these a type in place of a role.
_ITEMS = ("function_call", "function_call_output", "reasoning")
_REMEMBERED_IDS = 10_000


def is_message(value: object) -> bool:
    return isinstance(value, dict) and (value.get("role") in _ROLES or value.get("type") in _ITEMS)


def chat_steps(messages: Iterable[object], *, harnessed: bool = False) -> Iterator[Step]:
    """The steps of one run. `harnessed` means that it is known to be mini-swe-agent's, where people seldom speak."""
    chat = _Chat(harnessed)
    yield Step("start")
    for position, message in enumerate(map(mapping, messages)):
        if message.get("object") == "response" and isinstance(message.get("output"), list):
            for item in message["output"]:
                yield from dated(chat.read(mapping(item), position), _time_of(message))
        else:
            yield from dated(chat.read(message, position), _time_of(message))
    yield from chat.finish()


def _time_of(message: Message) -> float:
    value = message.get("timestamp") or message.get("created_at") or mapping(message.get("extra")).get("timestamp")
    return time_of(value) if value else 0


class _Chat:
    def __init__(self, harnessed: bool) -> None:
        self._harnessed = harnessed
        self._talk = Conversation()
        self._agent_has_spoken = False
        self._last_reply_at = 0
        self._uses: OrderedDict[str, int] = OrderedDict()

    def read(self, message: Message, position: int) -> Iterable[Step]:
        match message.get("role") or message.get("type"):
            case "assistant":
                return self._assistant(message, position)
            case "user":
                return self._user(message)
            case "tool" | "function" | "function_call_output":
                return self._result(message)
            case "function_call":
                return [self._call(message, position)]
            case "reasoning":
                return self._talk.wrote("", text_of(message.get("summary")))
            case "exit" if self._talk.is_waiting:
                return self._result(message)
            case "exit":
                return self._user(message) if mini.split_command(self._talk.text) else ()
        return ()

    def finish(self) -> Iterator[Step]:
        if self._harnessed and (command := mini.split_command(self._talk.text)):
            yield self._fenced_call(*command)
        yield from self._talk.end_message()
        yield Step("stop")

    def _assistant(self, message: Message, position: int) -> Iterator[Step]:
        content = message.get("content")
        self._last_reply_at = position
        thinking = string(message, "reasoning_content", "reasoning") or thinking_in(content)
        yield from self._talk.wrote(text_of(content), thinking)
        self._agent_has_spoken = True
        listed = message.get("tool_calls")
        calls = listed if listed and isinstance(listed, list) else blocks(content, "tool_use")
        for call in calls or [message.get("function_call")]:
            if call and isinstance(call, dict):
                yield self._call(call, position)

    def _call(self, call: Message, position: int) -> Step:
        function = mapping(call.get("function")) or mapping(call.get("custom")) or call
        arguments = next((function[key] for key in ("arguments", "input", "args") if key in function), None)
        return self._action(string(function, "name"), arguments, string(call, "call_id", "id"), position)

    def _fenced_call(self, command: str, reasoning: str) -> Step:
        self._talk.text = reasoning
        return self._action("bash", {"command": command}, "", self._last_reply_at)

    def _action(self, tool: str, arguments: object, source_id: str, position: int) -> Step:
        # Some logs reuse an id within a run, and the loop would count those calls as one.
        name = source_id or f"call_{position}"
        uses = self._uses[name] = self._uses.pop(name, 0) + 1
        if len(self._uses) > _REMEMBERED_IDS:
            self._uses.popitem(last=False)
        self._agent_has_spoken = True
        return self._talk.called(tool, arguments, source_id, name if uses == 1 else f"{name}#{uses}")

    def _result(self, message: Message) -> Iterator[Step]:
        yield from self._talk.end_message()
        source_id = string(message, "tool_call_id", "tool_use_id", "call_id")
        action = self._talk.answered(source_id, string(message, "name"))
        content = message.get("content", message.get("output"))
        if not _is_text_or_blocks(content):
            content = as_json(content)
        if seen := mini.observation(text_of(content), mapping(message.get("extra"))):
            yield seen.of(action)
            return
        steps = result_steps(action, content, _error_flag(message))
        if type(code := message.get("exit_code")) is int and steps[0].ran:
            steps[0] = steps[0]._replace(exit_code=code, ok=code == 0)
        yield from steps
        yield from skill_started(steps[0])

    def _user(self, message: Message) -> Iterator[Step]:
        content = message.get("content")
        results = blocks(content, "tool_result")
        for block in results:
            yield from self._result(block)
        text = text_of(content)
        if not self._agent_has_spoken and not mini.is_complaint(text, mapping(message.get("extra"))):
            yield from self._talk.heard(persons_words(mini.task_in(text)))
        elif (words := mini.relayed_words(text)) is not None:
            yield from self._relayed(text, words)
        elif not results and (steps := self._from_harness(text, mapping(message.get("extra")))):
            yield from steps
        elif not self._harnessed and message.get("message_type") != "observation":
            yield from self._talk.heard(persons_words(text))

    def _from_harness(self, text: str, extra: Message) -> list[Step]:
        """The steps that a message in the user's role stands for, if it is the harness's answer to a reply."""
        reply = self._talk.text
        seen = mini.observation(text, extra)
        command = mini.split_command(reply)
        if mini.is_complaint(text, extra) or (self._harnessed and reply and not command and not seen):
            # Version 2 leaves the rejected reply out of the messages.
            unparsed = {UNPARSED: reply or string(extra, "model_response")}
            action = self._action("", unparsed, "", self._last_reply_at)
            seen = mini.Observation(text, ok=False, ran=False)
        elif command and (seen or self._harnessed or mini.submits(command[0])):
            action = self._fenced_call(*command)
        elif seen and self._talk.is_waiting:
            return [*self._talk.end_message(), seen.of(self._talk.answered(""))]
        elif seen:
            # The command was marked in some other way, or a person ran it. Its output is still nobody's words.
            return self._talk.end_message() or [seen.of(Step("action"))]
        else:
            return []
        self._talk.answered("", action.tool)
        return [action, *self._talk.end_message(), (seen or mini.Observation(text)).of(action)]

    def _relayed(self, text: str, words: str) -> Iterator[Step]:
        """The steps of a message in which the harness passes on what a person typed."""
        is_new_task = text.startswith(mini.NEW_TASK)
        if command := mini.split_command(self._talk.text):
            yield self._fenced_call(*command)
        while self._talk.is_waiting:
            yield mini.Observation("" if is_new_task else text, ran=is_new_task).of(self._talk.answered(""))
        yield from self._talk.end_message() if text.startswith(mini.REJECTIONS) else self._talk.end_turn()
        if words:
            yield Step("turn", words)


def _error_flag(message: Message) -> bool | None:
    if isinstance(flag := message.get("is_error", message.get("isError")), bool):
        return flag
    # LangChain writes "success" for any tool that did not raise, so only its "error" says something.
    return True if message.get("status") == "error" else None


def _is_text_or_blocks(content: object) -> bool:
    if isinstance(content, list):
        return all(isinstance(block, dict) and ("type" in block or "text" in block) for block in content)
    return content is None or isinstance(content, str)
