"""Messages that are lists of typed parts: Anthropic's, Vercel AI's, OpenTelemetry's, LangChain's and Inspect's."""

from collections.abc import Iterable, Iterator

from hardwon.hosts.claude_code.messages import text_of
from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.dialects import vercel
from hardwon.transcripts.dialects.neutral import WORDLESS, Message, listed_call, result, whole_result
from hardwon.transcripts.skips import Skip, unknown

_TEXT = ("text", "input_text", "output_text", "refusal")
_THINKING = ("thinking", "reasoning")
_CALLS = ("tool_use", "tool_call", "tool-call", "function_call", "invalid_tool_call")


def split(message: Message, parts: Iterable[object], skip: Skip) -> Iterator[Message]:
    """One message of parts may hold results, or several rounds of calls with their results."""
    draft = _Draft(message)
    for part in ({"text": each} if isinstance(each, str) else mapping(each) for each in parts):
        kind = string(part, "type") or ("text" if "text" in part else next(iter(part), ""))
        if draft.calls and draft.results and kind in (*_TEXT, *_THINKING, vercel.NEXT_ROUND):
            yield from draft.messages()
            draft = _Draft(message)
        if not draft.add(kind, part) and not kind.startswith((*WORDLESS, *vercel.WORDLESS)):
            skip("part", unknown(kind))
    yield from draft.messages()


class _Draft:
    def __init__(self, message: Message) -> None:
        self._message = message
        self._texts: list[str] = []
        self._thoughts: list[str] = []
        self.calls: list[Message] = []
        self.results: list[Message] = []

    def add(self, kind: str, part: Message) -> bool:
        """False if the part is of no known kind."""
        if kind in _TEXT:
            self._texts += [part[key] for key in ("text", "content", "refusal") if isinstance(part.get(key), str)][:1]
        elif kind in _THINKING:
            self._thoughts.append(string(part, *_THINKING, "text", "content") or text_of(part.get("summary")))
        elif kind in _CALLS:
            self.calls.append(listed_call(part))
            if "tool_type" in part:  # Inspect keeps the result of a provider's own tool with the call
                failure = part.get("error")
                self.results.append(result(string(part, "id"), "", failure or part.get("result"), failed=bool(failure)))
        elif kind == "tool_result":
            self.results.append(whole_result(part))
        elif kind == "tool_call_response":
            output = part.get("response", part.get("result"))
            self.results.append(result(string(part, "id"), string(part, "name"), output))
        elif kind == "tool-result":
            self.results.append(vercel.model_result(part))
        elif shown := vercel.shown_call(kind, part):
            self.calls.append(shown[0])
            self.results += shown[1:]
        else:
            return False
        return True

    def messages(self) -> list[Message]:
        own = {**self._message, "content": "\n".join(self._texts) if self._texts else None}
        if own["role"] != "assistant":
            return [*self.results, own] if self._texts or not self.results else self.results
        # LangChain keeps the provider's own blocks beside its list of the same calls.
        own["tool_calls"] = own["tool_calls"] or self.calls
        own["reasoning_content"] = own["reasoning_content"] or "\n".join(self._thoughts)
        return [own, *self.results]
