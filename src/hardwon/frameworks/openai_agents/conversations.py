"""Which of hardwon's runs a call to the runner belongs to."""

import hashlib
import json
import threading
import uuid
from collections.abc import Mapping
from typing import Any

from agents import RunConfig, RunResult, RunResultStreaming, RunState

from hardwon.frameworks.openai_agents import resuming
from hardwon.frameworks.openai_agents.items import split_off_prompts

SERVER_SIDE = ("conversation_id", "previous_response_id", "auto_previous_response_id")
_ENDINGS_KEPT = 30_000


class Conversations:
    """Finds each call's run. A conversation with no id is known by its ending: a history or a response."""

    def __init__(self) -> None:
        self._runs: dict[tuple[str | None, str], str] = {}
        self._lock = threading.Lock()

    def find(self, tenant: str | None, input: Any, options: Mapping[str, Any], config: RunConfig) -> str:
        session = options.get("session")
        if named := options.get("conversation_id") or getattr(session, "session_id", None) or config.group_id:
            return str(named)
        if isinstance(input, RunState):
            return resuming.run_of(input) or uuid.uuid4().hex
        ending = options.get("previous_response_id") or digest(split_off_prompts(input)[0])
        with self._lock:
            return self._runs.get((tenant, ending)) or uuid.uuid4().hex

    def note(self, tenant: str | None, run: str, result: RunResult | RunResultStreaming) -> None:
        endings = [digest(result.to_input_list()), result.last_response_id]
        with self._lock:
            self._runs |= {(tenant, each): run for each in endings if each}
            while len(self._runs) > _ENDINGS_KEPT:
                del self._runs[next(iter(self._runs))]


def keeps_its_own_history(options: Mapping[str, Any], config: RunConfig) -> bool:
    """Whether the conversation has a name that can outlast its history, as a session that is cleared does."""
    is_named = options.get("session") is not None or bool(config.group_id)
    return is_named and not any(map(options.get, SERVER_SIDE))


def digest(history: Any) -> str:
    return hashlib.sha256(json.dumps(history, sort_keys=True, default=str).encode()).hexdigest() if history else ""
