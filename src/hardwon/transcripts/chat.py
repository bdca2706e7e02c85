"""Makes steps of messages in the neutral form, whoever wrote them. In mini-swe-agent's, a call may be mere text."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator

from hardwon.core.step import UNPARSED, Step
from hardwon.hosts.claude_code.messages import persons_words, result_steps, text_of
from hardwon.transcripts import mini_swe_agent as mini
from hardwon.transcripts.conversation import (
    Conversation,
    dated,
    mapping,
    skill_started,
    string,
    time_of,
)
from hardwon.transcripts.dialects.neutral import Message
from hardwon.transcripts.skips import Skip

_REMEMBERED_IDS = 10_000
_NOT_APPROVED = "Tool execution was not approved."  # the OpenAI Agents SDK's only sign of a rejected call


def chat_steps(messages: Iterable[Message], skip: Skip, *, harnessed: bool = False) -> Iterator[Step]:
    """The steps of one run. `harnessed` means that it is known to be mini-swe-agent's, where people seldom speak."""
    chat = _Chat(harnessed, skip)
    yield Step("start")
    for position, message in enumerate(messages):
        yield from dated(chat.read(message, position), time_of(at) if (at := message.get("timestamp")) else 0)
    yield from chat.finish()


def with_subagents(steps: Iterable[Step], subagents: Iterable[Iterable[Step]]) -> Iterator[Step]:
    """Put the subagents' calls before the last stop. What they were asked is not a person's turn."""
    *before, stop = steps
    yield from before
    for number, its_steps in enumerate(subagents, 1):
        work = (step for step in its_steps if step.kind in ("start", "action", "result"))
        yield from (step._replace(agent=f"subagent {number}") for step in work)
    yield stop


class _Chat:
    def __init__(self, harnessed: bool, skip: Skip) -> None:
        self._skip = skip
        self._harnessed = harnessed
        self._talk = Conversation()
        self._agent_has_spoken = False
        self._last_reply_at = 0
        self._uses: OrderedDict[str, int] = OrderedDict()

    def read(self, message: Message, position: int) -> Iterable[Step]:
        match message["role"]:
            case "assistant":
                return self._assistant(message, position)
            case "user":
                return self._user(message)
            case "tool":
                return self._result(message)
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
        self._last_reply_at = position
        yield from self._talk.wrote(text_of(message.get("content")), string(message, "reasoning_content"))
        self._agent_has_spoken = True
        for call in message.get("tool_calls", ()):
            if not call["name"]:
                self._skip("call", "whose tool is named in no known field")
            yield self._action(call["name"], call["arguments"], call["id"], position)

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
        action = self._talk.answered(string(message, "tool_call_id"), string(message, "name"))
        if not self._uses:
            self._skip("result", "with no call before it")
        content, flag = message.get("content"), message.get("is_error")
        if message.get("ran") is False or content == _NOT_APPROVED:
            yield action._replace(kind="result", text=text_of(content), ran=False)
            return
        if seen := mini.observation(text_of(content), mapping(message.get("extra"))):
            yield seen.of(action)
            return
        steps = result_steps(action, content, flag if isinstance(flag, bool) else None)
        if type(code := message.get("exit_code")) is int and steps[0].ran:
            steps[0] = steps[0]._replace(exit_code=code, ok=code == 0)
        yield from steps
        yield from skill_started(steps[0])

    def _user(self, message: Message) -> Iterator[Step]:
        text = text_of(message.get("content"))
        if not self._agent_has_spoken and not mini.is_complaint(text, mapping(message.get("extra"))):
            yield from self._talk.heard(persons_words(mini.task_in(text)))
        elif (words := mini.relayed_words(text)) is not None:
            yield from self._relayed(text, words)
        elif steps := self._from_harness(text, mapping(message.get("extra"))):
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
