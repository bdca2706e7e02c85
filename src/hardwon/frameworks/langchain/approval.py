"""Puts a gate's question to a person with `interrupt`, in the shape of LangChain's human-in-the-loop middleware."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from langchain.agents.middleware.human_in_the_loop import ActionRequest, HITLRequest
from langchain_core.messages import AIMessage, ToolCall
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER, INTERRUPT
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.config import get_config
from langgraph.types import interrupt

from hardwon.core.step import QUESTION_OPENING
from hardwon.frameworks.langchain import history

_STEPS_SINCE_THE_REPLY = 8  # each middleware that acts after the model adds one


def can_ask() -> bool:
    """Whether an interrupt could be resumed."""
    with suppress(RuntimeError, KeyError):  # outside a graph
        return isinstance(get_config()["configurable"][CONFIG_KEY_CHECKPOINTER], BaseCheckpointSaver)
    return False


def ask(questions: Sequence[tuple[ToolCall, str]]) -> list[bool | str]:
    """Interrupt the graph. When it resumes, return for each call True, or else the reason for refusing it."""
    request = HITLRequest(
        action_requests=[
            ActionRequest(name=call["name"], args=call["args"], description=question) for call, question in questions
        ],
        review_configs=[
            {"action_name": name, "allowed_decisions": ["approve", "reject"]}
            for name in dict.fromkeys(call["name"] for call, _ in questions)
        ],
    )
    match interrupt(request):
        case {"decisions": [*decisions]} if len(decisions) == len(questions):
            return list(map(_answer, decisions))
        case {"type": _} as decision if len(questions) == 1:  # as the middleware's `per_call` mode is answered
            return [_answer(decision)]
    logging.getLogger("hardwon").warning('Refused, because the answer was not {"decisions": [one for each call]}.')
    return [False] * len(questions)


def was_put_by_us(call: ToolCall) -> str:
    """The question about this call that the graph was last interrupted with, if there is one."""
    shown = [action for checkpoint in _checkpoints(1) for action in _shown(checkpoint, call)]
    return next((action["description"] for action in shown if _is_ours(action)), "")


def was_approved_already(call: ToolCall, reply: AIMessage | None, state: object) -> bool:
    """Whether the application's own middleware has shown this call to a person. It passes on only what they approve."""
    edits = state.get("hitl_edited_tool_calls") or {} if isinstance(state, Mapping) else {}
    if edits.get(call["id"]) == {"name": call["name"], "args": call["args"]}:
        return True  # they wrote it themselves
    for checkpoint in _checkpoints(_STEPS_SINCE_THE_REPLY):
        latest = history.last_reply(history.messages_in(checkpoint.checkpoint["channel_values"], "messages"))
        if not (reply and reply.id and latest and latest.id == reply.id):
            return False
        if shown := list(_shown(checkpoint, call)):
            return not any(map(_is_ours, shown))
    return False


def _answer(decision: object) -> bool | str:
    match decision:
        case {"type": "approve"}:
            return True
        case {"message": str() as reason}:
            return reason
    return False


def _is_ours(action: Mapping[str, Any]) -> bool:
    return str(action.get("description")).startswith(QUESTION_OPENING)


def _checkpoints(limit: int) -> list[CheckpointTuple]:
    """This graph's latest checkpoints, the newest first. An async checkpointer allows this only off the event loop."""
    place = get_config()["configurable"]
    graph = {"thread_id": place["thread_id"], "checkpoint_ns": place["checkpoint_ns"].rpartition("|")[0]}
    return list(place[CONFIG_KEY_CHECKPOINTER].list({"configurable": graph}, limit=limit))


def _shown(checkpoint: CheckpointTuple, call: ToolCall) -> Iterator[Mapping[str, Any]]:
    """Each request to approve this call, with these arguments, among the checkpoint's interrupts."""
    for _, channel, written in checkpoint.pending_writes or ():
        for each in (written if isinstance(written, Sequence) else [written]) if channel == INTERRUPT else ():
            match each.value:
                case {"action_requests": [*actions]}:
                    pass
                case {"type": "tool_approval", "tool_call_id": id} if id == call["id"]:
                    actions = [each.value]
                case _:
                    continue
            yield from (one for one in actions if (one.get("name"), one.get("args")) == (call["name"], call["args"]))
