"""Puts a question to the model, within a time limit. What goes wrong in a run is logged, and goes no further."""

import logging
import os
import threading
from collections.abc import Awaitable
from concurrent.futures import Future
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from hardwon.core.errors import InvalidInputError, ModelError
from hardwon.core.settings import Settings

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from pydantic import BaseModel

CALLERS_LOOP: "ContextVar[AbstractEventLoop | None]" = ContextVar("callers_loop", default=None)
"""Set by async runs. A model of the caller's may hold connections that only work in the caller's event loop."""
_logger = logging.getLogger("hardwon")


def ask(
    model: Any, settings: Settings, prompt: str, shape: "type[BaseModel]", purpose: str, max_tokens: int = 1_000
) -> "tuple[BaseModel | None, str]":
    """Ask the model. Returns the validated answer and `answered`; or None and `timeout`, `malformed` or `error`.

    `purpose` is for the log, where it follows "The model could not".
    """
    result = _attempt(model, settings, prompt, shape, max_tokens)
    if not isinstance(result, BaseException):
        return result, "answered"
    # Not its message, which may quote the request or the key.
    _logger.warning("The model could not %s: %s (%s)", purpose, _outcome(result), _kind(result))
    return None, _outcome(result)


def require_answer(
    model: Any, settings: Settings, prompt: str, shape: "type[BaseModel]", max_tokens: int
) -> "BaseModel":
    """Ask for a person who is waiting. Raises ModelError, with what they need to put the cause right."""
    result = _attempt(model, settings, prompt, shape, max_tokens)
    if not isinstance(result, BaseException):
        return result
    cause = ": ".join(filter(None, [_kind(result), _servers_words(result)])).rstrip(".")
    raise ModelError(f"The model gave no answer that could be used ({_outcome(result)}): {cause}.")


def _attempt(
    model: Any, settings: Settings, prompt: str, shape: "type[BaseModel]", max_tokens: int
) -> "BaseModel | BaseException":
    result: Future[BaseModel] = Future()
    loop = None if isinstance(model, str) else CALLERS_LOOP.get()

    def work() -> None:
        try:
            result.set_result(_answer(model, settings, prompt, shape, max_tokens, loop))
        except BaseException as error:
            result.set_exception(error)

    # A daemon thread, because a plain function cannot be interrupted and must not keep the process alive.
    threading.Thread(target=work, name="hardwon-model", daemon=True).start()
    try:
        error = result.exception(settings.model_timeout)
    except TimeoutError as timeout:
        return timeout
    return result.result() if error is None else error


def require_provider() -> None:
    """Raise unless the library that calls a named model is installed."""
    from importlib.util import find_spec

    if not find_spec("pydantic_ai"):
        raise InvalidInputError("A named model needs hardwon's `llm` extra. From the clone: pip install '.[llm]'")


def _outcome(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return "timeout"
    return (
        "malformed" if type(error).__name__ in ("ModelError", "ValidationError", "UnexpectedModelBehavior") else "error"
    )


def _kind(error: BaseException) -> str:
    from http.client import responses

    status = getattr(error, "status_code", None)
    return f"HTTP {status} {responses.get(status, '')}".strip() if isinstance(status, int) else type(error).__name__


def _servers_words(error: BaseException) -> str:
    """The message in an HTTP error's body, on one line and without secrets."""
    from hardwon.sanitize.storable import redact_and_clip

    if getattr(error, "status_code", None) == 401:  # its message may quote the key, in a form that is not recognized
        return "the server did not accept the key"
    body = getattr(error, "body", None)
    while isinstance(body, dict):
        body = body.get("error") or body.get("message") or body.get("detail")
    if not isinstance(body, str):
        return ""
    if key := os.environ.get("HARDWON_MODEL_KEY"):
        body = body.replace(key, "…")
    return "".join(filter(str.isprintable, " ".join(redact_and_clip(body, 300).split())))


def _answer(
    model: Any,
    settings: Settings,
    prompt: str,
    shape: "type[BaseModel]",
    max_tokens: int,
    loop: "AbstractEventLoop | None",
) -> "BaseModel":
    import asyncio

    from hardwon.model.answers import parsed

    reply = model(prompt) if callable(model) else _from_provider(model, settings, prompt, shape, max_tokens)
    if isinstance(reply, Awaitable):
        limited = asyncio.wait_for(reply, settings.model_timeout)
        reply = asyncio.run_coroutine_threadsafe(limited, loop).result() if loop else asyncio.run(limited)
    return parsed(shape, reply)


async def _from_provider(model: Any, settings: Settings, prompt: str, shape: "type[BaseModel]", max_tokens: int) -> Any:
    from pydantic_ai import Agent, NativeOutput

    output: Any = shape
    if isinstance(model, str) and settings.model_url:
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        # Never OPENAI_API_KEY, which is not this server's to see.
        provider = OpenAIProvider(base_url=settings.model_url, api_key=os.environ.get("HARDWON_MODEL_KEY") or "none")
        provider.client.max_retries = 0
        # Local servers can hold a small model to a schema, where it would ignore a tool.
        output = NativeOutput(shape)
        model = OpenAIChatModel(model, provider=provider)
    agent = Agent(model, output_type=output, retries=0)
    return (await agent.run(prompt, model_settings={"max_tokens": max_tokens})).output
