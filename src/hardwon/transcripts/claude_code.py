"""Translate Claude Code's session transcripts and its `stream-json` output, whose rows are nearly the same."""

from collections.abc import Iterable, Iterator
from typing import Any

from hardwon.core.step import Step
from hardwon.hosts.claude_code.messages import persons_words, result_steps, text_of, typed_skill
from hardwon.transcripts.conversation import Conversation, blocks, mapping, skill_started, string, thinking_in, time_of

Row = dict[str, Any]

_MADE_BY_THE_HOST = ("isMeta", "isSynthetic", "isCompactSummary", "isVisibleInTranscriptOnly")
_REMEMBERED_AGENTS = 1000


def session_of(row: Row) -> str:
    return string(row, "sessionId", "session_id")


def is_bookkeeping(row: Row) -> bool:
    """Whether a row that holds no step is one of the host's many other kinds."""
    return "type" in row and bool(session_of(row) or string(row, "leafUuid", "messageId", "uuid"))


def may_hold_steps(row: Row) -> bool:
    match row.get("type"):
        case "user" | "assistant":
            return isinstance(row.get("message"), dict)
        case "system":
            return row.get("subtype") == "compact_boundary"
        case "attachment":
            return mapping(row.get("attachment")).get("type") == "queued_command"
    return row.get("type") == "result" and "session_id" in row


class Transcript:
    """The agents in one file. They outlive a stretch of rows, since parallel sessions may take turns in a file."""

    def __init__(self) -> None:
        self._agents: dict[tuple[str, str], _Agent] = {}

    def steps(self, session: str, rows: Iterable[Row]) -> Iterator[Step]:
        """The steps in consecutive rows of one session."""
        active: dict[str, _Agent] = {}
        for row in rows:
            name = string(row, "agentId", "parent_tool_use_id") or ("sidechain" if row.get("isSidechain") else "")
            if name not in active:
                active[name] = self._agent(session, name)
                yield Step("start", agent=name)
            for step in active[name].read(row):
                if step.kind == "result" and step.ran and (child := _subagent_of(step, row)) in active:
                    yield from active.pop(child).finish()
                yield step
        for name in sorted(active, reverse=True):  # The main agent has no name, and stops last.
            yield from active[name].finish()

    def _agent(self, session: str, name: str) -> "_Agent":
        agent = self._agents.pop((session, name), _Agent(name))
        self._agents[session, name] = agent
        if len(self._agents) > _REMEMBERED_AGENTS:
            del self._agents[next(iter(self._agents))]
        return agent


def _subagent_of(result: Step, row: Row) -> str | None:
    """The subagent that this result ends. A transcript names it, and `stream-json` knows it by the call's id."""
    name = string(mapping(row.get("toolUseResult")), "agentId") or result.call
    return name if name not in ("", result.agent) else None


class _Agent:
    def __init__(self, name: str) -> None:
        self._talk = Conversation(name)
        self._message_id = ""
        self._stopped = False

    def read(self, row: Row) -> Iterator[Step]:
        for step in self._translate(row):
            self._stopped = step.kind == "stop"
            yield step

    def finish(self) -> list[Step]:
        if not self._stopped:
            self._talk.in_turn = True
        self._stopped = False
        return self._talk.end_turn()

    def _translate(self, row: Row) -> Iterable[Step]:
        match row["type"]:
            case "assistant":
                return self._assistant(row)
            case "user":
                return self._user(row)
            case "attachment":
                return self._queued(row["attachment"])
            case "system":
                return [*self._talk.end_message(), Step("compaction", agent=self._talk.agent)]
        return self._talk.end_turn()

    def _assistant(self, row: Row) -> Iterator[Step]:
        message = row["message"]
        if row.get("isApiErrorMessage") or row.get("error") or message.get("model") == "<synthetic>":
            return
        # Each block of a message has its own row, and results may come between them.
        if (message_id := string(message, "id")) != self._message_id:
            self._message_id = message_id
            yield from self._talk.end_message()
        content = message.get("content")
        yield from self._talk.wrote(text_of(content), thinking_in(content))
        for block in blocks(content, "tool_use"):
            call = string(block, "id")
            action = self._talk.called(string(block, "name"), block.get("input"), call, call, string(row, "cwd"))
            yield action._replace(at=time_of(row.get("timestamp")), branch=_branch_of(row))

    def _user(self, row: Row) -> Iterator[Step]:
        content = row["message"].get("content")
        results = blocks(content, "tool_result")
        if results and not self._message_id:
            yield from self._talk.end_message()
        for block in results:
            yield from self._result(block, row)
        if self._talk.agent or any(row.get(flag) for flag in _MADE_BY_THE_HOST) or not _may_be_typed(row):
            return
        if skill := typed_skill(text_of(content)):
            yield from self._talk.end_turn()
            yield Step("skill", skill)
        elif not results:
            # A notification starts a turn too, though no person's.
            yield from self._talk.heard(_words_in(content)) or self._talk.end_turn()
        elif row.get("holdsPersonsWords") and (words := _words_in(content)):
            yield Step("turn", words)

    def _result(self, block: Row, row: Row) -> Iterator[Step]:
        action = self._talk.answered(string(block, "tool_use_id"))
        # The host leaves the flag out of many results that worked, and never out of one that failed.
        is_error = bool(block.get("is_error"))
        result, *turn = result_steps(action, block.get("content"), is_error)
        # The row knows of refusals in a hook's own words, and of a move to the background after some output.
        was_refused = is_error and row.get("toolDenialKind")
        is_in_background = not is_error and mapping(row.get("toolUseResult")).get("backgroundTaskId")
        if was_refused or is_in_background:
            result = result._replace(ok=None, exit_code=None, ran=False)
        if is_error and not turn and (feedback := string(row, "userFeedback").strip()):
            turn = [Step("turn", feedback, agent=action.agent)]
        if result.tool in ("Write", "Edit", "MultiEdit"):
            result = _with_old_file(result, mapping(row.get("toolUseResult")))
        yield from (result, *turn, *skill_started(result))

    def _queued(self, command: Row) -> Iterator[Step]:
        """The steps of a prompt typed while the agent works. It arrives between two calls, with no stop."""
        is_typed = command.get("commandMode", "prompt") == "prompt" and _may_be_typed(command)
        words = _words_in(command.get("prompt"))
        if words and is_typed and not command.get("isMeta") and not self._talk.agent:
            yield from self._talk.end_message()
            yield Step("turn", words)


def _branch_of(row: Row) -> str:
    branch = string(row, "gitBranch")
    return "" if branch == "HEAD" else branch


def _with_old_file(result: Step, details: Row) -> Step:
    """Add what the row says of the file as the call found it."""
    if details.get("type") == "create" or result.text.startswith("File created successfully"):
        return result._replace(created=True)
    old = details.get("originalFile")
    existed = details.get("type") == "update" or result.text.startswith("The file ")
    return result._replace(created=False if existed else None, old_text=old if isinstance(old, str) and old else None)


def _may_be_typed(row: Row) -> bool:
    return string(mapping(row.get("origin")), "kind") in ("", "human")


def _words_in(content: object) -> str:
    """What a person typed in a message, without the blocks that the host adds beside it."""
    parts = content if isinstance(content, list) else [content]
    return "\n".join(filter(None, (persons_words(text_of(part)) for part in parts)))
