"""What an application says of each request that its agent serves: whose it is, and what else is known of it."""

import inspect
import logging
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from hardwon.api.memory import Memory, ToolDefinitions
from hardwon.api.run import read_context, shielded
from hardwon.api.store_access import PathLike, check_tenant
from hardwon.core.errors import InvalidInputError
from hardwon.core.step import Context
from hardwon.frameworks.episode import UNKNOWN_TENANT, Episode, MemoryProvider

TenantChoice = str | Callable[[Any], str] | None
ContextChoice = Context | Callable[[Any], Context] | None

_claims: dict[tuple[str | None, str], object] = {}
_logger = logging.getLogger("hardwon")


class Requests:
    """An adapter's arguments. `tenant` and `context` are values, or functions of the framework's own context."""

    def __init__(
        self, memory: Memory | None, tenant: TenantChoice, context: ContextChoice, root: PathLike | None = None
    ) -> None:
        # Later on a mistake in these would only be logged.
        if inspect.iscoroutinefunction(tenant) or inspect.iscoroutinefunction(context):
            raise InvalidInputError("`tenant` and `context` take plain functions, not async ones.")
        if not callable(tenant):
            check_tenant(tenant)
        if not callable(context):
            read_context(context)
        self.provider = MemoryProvider(memory, root)
        self.tenant = tenant
        self.context = context

    def of(self, source: object, model: str = "") -> "Request":
        """The request that the framework describes with `source`, served by the model of this name."""
        return Request(self, source, model)


class Request:
    """One request to the agent. No method raises."""

    def __init__(self, given: Requests, source: object, model: str) -> None:
        self._given = given
        self._source = source
        self.model = model
        self.tenant = _chosen(given.tenant, source) if callable(given.tenant) else given.tenant

    def episode(self, run: str, tools: ToolDefinitions = None, agent: str = "") -> Episode:
        """Address a run, or the subagent `agent` in it. Give `tools` only if they are all that the agent has."""
        return self._given.provider.episode(run, tools, agent, self._context(), self.tenant)

    def may_ask(self) -> bool:
        """Whether some gate asks, as far as is known. It may open the store, so call it off the event loop."""
        with shielded():
            return self.tenant != UNKNOWN_TENANT and self._given.provider.memory.may_ask(self.tenant)
        return False

    @contextmanager
    def claiming(self, run: str) -> Iterator[str]:
        """Yield this run's id, or a new one while it is taken, so that parallel calls in a conversation do not mix."""
        claim = object()
        if _claims.setdefault((self.tenant, run), claim) is not claim:  # atomic, so threads need no lock
            yield f"{run}/{uuid.uuid4().hex}"
            return
        try:
            yield run
        finally:
            del _claims[self.tenant, run]

    def _context(self) -> Context:
        given = self._given.context
        try:
            known: Mapping[str, Any] = read_context(given(self._source) if callable(given) else given)
        except Exception as error:
            _logger.warning("This step has no context, because `context` gave no mapping: %s", type(error).__name__)
            known = {}
        return {"model": self.model, **known} if self.model else known


def _chosen(choose: Callable[[Any], str], source: object) -> str:
    try:
        tenant = choose(source)
        check_tenant(UNKNOWN_TENANT if tenant is None else tenant)
    except Exception as error:  # its message may quote the customer's data
        _logger.error("No tool runs in this request, because `tenant` gave no tenant's name: %s", type(error).__name__)
        return UNKNOWN_TENANT
    return tenant
