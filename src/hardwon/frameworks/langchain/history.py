"""Which run a list of messages belongs to, and what is new in it.

Each reply carries its run's id in `response_metadata`. A thread id alone would not do: many runs have none, subagents
inherit their parent's, and `"1"` names a new conversation each time that an in-memory checkpointer restarts.
"""

import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langgraph.runtime import Runtime, get_runtime

_RUN, _MODEL = "hardwon_run", "hardwon_model"


def run_id(messages: Sequence[BaseMessage]) -> str:
    """The run that these messages came from, for `Memory.outcome(run=...)`. Empty if hardwon did not follow it."""
    return next((str(run) for reply in _replies(messages) if (run := reply.response_metadata.get(_RUN))), "")


def model_of(reply: AIMessage | None) -> str:
    """The name of the model that was asked for this reply. A provider's own may differ, as by a date."""
    return str(reply.response_metadata.get(_MODEL, "")) if reply else ""


def name_of(model: object) -> str:
    """A chat model's name, also with tools bound to it or fallbacks behind it."""
    for name in ("model_name", "model", "model_id"):
        if isinstance(value := getattr(model, name, None), str):
            return value
    return ""


def runtime() -> Runtime[Any] | None:
    with suppress(RuntimeError, KeyError):  # outside a graph
        return get_runtime()
    return None


def stamped(message: BaseMessage, run: str, model: str) -> BaseMessage:
    if not isinstance(message, AIMessage):
        return message
    stamp = {_RUN: run, _MODEL: model} if model else {_RUN: run}
    return message.model_copy(update={"response_metadata": message.response_metadata | stamp})


def unstamped(messages: Sequence[BaseMessage]) -> list[Any]:
    """Remove the run's id from messages for the model, or LangChain's cache of replies would miss in each new run."""
    return [
        each.model_copy(
            update={"response_metadata": {k: v for k, v in each.response_metadata.items() if k not in (_RUN, _MODEL)}}
        )
        if _RUN in each.response_metadata
        else each
        for each in messages
    ]


def current_run(messages: Sequence[BaseMessage]) -> str:
    """The run that the next request belongs to.

    Without a thread a run lasts one turn, because any number of runs may set out from the same history.
    """
    thread, task = place()
    run, reply = run_id(messages), last_reply(messages)
    is_new_turn = reply and not reply.tool_calls and new_words(messages)
    if run and run.rpartition("/")[0] == thread and (thread or not is_new_turn):
        return run
    return f"{thread}/{task}" if thread else task


def place() -> tuple[str, str]:
    """The thread, and LangGraph's id for this visit to a node, which stays the same when it is retried or resumed."""
    if (current := runtime()) and (info := current.execution_info):
        return str(info.thread_id or ""), info.task_id
    return "", uuid.uuid4().hex


def last_reply(messages: Sequence[BaseMessage]) -> AIMessage | None:
    replies = _replies(messages)
    return replies[0] if replies else None


def new_words(messages: Sequence[BaseMessage]) -> str:
    """What the person has said since the last reply. LangChain's summaries are in the person's name, with a source."""
    unanswered = list(takewhile(lambda message: not isinstance(message, AIMessage), reversed(messages)))
    said = [each for each in unanswered if isinstance(each, HumanMessage) and "lc_source" not in each.additional_kwargs]
    return "\n".join(each.text for each in reversed(said)).strip()


def call_id(reply: AIMessage | None, call: Mapping[str, Any]) -> str:
    """An id that is unique in the run. Some providers number the calls of each reply from zero."""
    return f"{reply.id if reply else ''} {call['id']}"


def messages_in(state: object, key: str) -> list[BaseMessage]:
    """The messages in a graph's state, which is a list of them, a mapping or an object."""
    found = state.get(key) if isinstance(state, Mapping) else getattr(state, key, state)
    return [each for each in found if isinstance(each, BaseMessage)] if isinstance(found, list | tuple) else []


def _replies(messages: Sequence[BaseMessage]) -> list[AIMessage]:
    """The model's replies, the latest first."""
    return [message for message in reversed(messages) if isinstance(message, AIMessage)]
