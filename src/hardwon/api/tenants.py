"""The tenants' memories that one `Memory` keeps open, for applications that choose a tenant for each request."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, Protocol, TypeVar

from hardwon.core.step import Advice, Step
from hardwon.recall.wording import wrap

_UNCHECKED = "Denied: this call could not be checked, so it did not run. Tell the user that you cannot do it just now."


class _Closable(Protocol):
    def close(self) -> None: ...


_Memory = TypeVar("_Memory", bound=_Closable)


def without_gates(steps: list[Step]) -> Advice | None:
    """Answer for a run whose tenant's gates cannot be known. Any of its calls may be gated, so none runs."""
    return Advice(wrap(_UNCHECKED), denied=True) if any(step.kind == "action" for step in steps) else None


class OpenTenants(Generic[_Memory]):
    """Opens each when it is first needed. Past `limit`, it closes those that have been idle longest."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._memories: dict[str, _Memory] = {}
        self._users: Counter[str] = Counter()
        self._lock = threading.Lock()

    @contextmanager
    def using(self, tenant: str, open: Callable[[str], _Memory]) -> Iterator[_Memory]:
        """Yield the tenant's memory, which stays open until the block ends."""
        with self._lock:
            self._users[tenant] += 1
        try:
            yield self._find(tenant, open)
        finally:
            with self._lock:
                self._users -= Counter([tenant])
            self.trim(self._limit)

    def trim(self, limit: int) -> None:
        """Close idle memories until at most `limit` are open."""
        with self._lock:
            if len(self._memories) <= limit:
                return
            idle = [tenant for tenant in self._memories if tenant not in self._users]
            closing = [self._memories.pop(tenant) for tenant in idle[: len(self._memories) - limit]]
        for memory in closing:
            memory.close()

    def _find(self, tenant: str, open: Callable[[str], _Memory]) -> _Memory:
        with self._lock:
            if tenant in self._memories:
                memory = self._memories[tenant] = self._memories.pop(tenant)  # the latest is last
                return memory
        opened = open(tenant)  # without the lock, since this may wait for the store
        with self._lock:
            memory = self._memories.setdefault(tenant, opened)
        if memory is not opened:
            opened.close()
        return memory
