"""Which of hardwon's runs a call to the runner belongs to."""

import hashlib
import json
import threading
import uuid
from collections.abc import Mapping
from typing import Any

from agents import RunConfig, RunResult, RunResultStreaming, RunState

from hardwon.frameworks.openai_agents.items import split_off_prompts

SERVER_SIDE = ("conversation_id", "previous_response_id", "auto_previous_response_id")
_ENDINGS_KEPT = 30_000


class Conversations:
    """Finds each call's run. A conversation with no id is known by its ending: a history, response or pending call."""

    def __init__(self) -> None:
        self._runs: dict[str, str] = {}
        self._lock = threading.Lock()

    def find(self, input: Any, options: Mapping[str, Any], config: RunConfig) -> str:
        session = options.get("session")
        if named := options.get("conversation_id") or getattr(session, "session_id", None) or config.group_id:
            return str(named)
        if isinstance(input, RunState):
            endings = [item.call_id or "" for item in input.get_interruptions()]
        else:
            endings = [options.get("previous_response_id") or digest(split_off_prompts(input)[0])]
        with self._lock:
            return next((self._runs[each] for each in endings if each in self._runs), uuid.uuid4().hex)

    def note(self, run: str, result: RunResult | RunResultStreaming) -> None:
        endings = [digest(result.to_input_list()), result.last_response_id]
        endings += [item.call_id for item in result.interruptions]
        with self._lock:
            self._runs |= dict.fromkeys(filter(None, endings), run)
            while len(self._runs) > _ENDINGS_KEPT:
                del self._runs[next(iter(self._runs))]


def keeps_its_own_history(options: Mapping[str, Any], config: RunConfig) -> bool:
    """Whether the conversation has a name that can outlast its history, as a session that is cleared does."""
    is_named = options.get("session") is not None or bool(config.group_id)
    return is_named and not any(map(options.get, SERVER_SIDE))


def digest(history: Any) -> str:
    return hashlib.sha256(json.dumps(history, sort_keys=True, default=str).encode()).hexdigest() if history else ""
