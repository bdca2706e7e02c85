"""Puts a question to the model, within a time limit. Whatever goes wrong is logged, and goes no further."""

import logging
import os
import threading
from collections.abc import Awaitable
from concurrent.futures import Future
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from hardwon.core.errors import InvalidInputError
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
        error = timeout
    if error is None:
        return result.result(), "answered"
    outcome = _outcome(error)
    # Only the type: a provider's message may quote the request or the key.
    _logger.warning("The model could not %s: %s (%s)", purpose, outcome, type(error).__name__)
    return None, outcome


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
