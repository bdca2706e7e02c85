"""Any OpenAI-compatible endpoint, made to choose one of the allowed actions. Replies are cached on disk."""

import hashlib
import json
import os
import threading
from collections.abc import Callable
from difflib import get_close_matches
from itertools import cycle
from pathlib import Path
from typing import Any

import openai

from .ledger import Ledger

CONSTRAINTS = ("grammar", "schema", "none")


class Model:
    def __init__(self, urls: list[str], name: str, cache: Path, constraint: str | None = None) -> None:
        """Without a `constraint`, the first that the endpoint is seen to obey is used."""
        key = os.environ.get("TEXTWORLD_API_KEY", "none")
        self._clients = cycle([openai.OpenAI(base_url=url, api_key=key) for url in urls])
        self._name, self._thread = name, threading.local()
        self._cache = Ledger(cache)
        self._replies = {row["key"]: row["reply"] for row in self._cache.rows}
        self._constraint, self._probing = constraint, threading.Lock()
        self._tokenizes = True

    def choose(self, messages: list[dict], allowed: list[str], seed: int | None = None) -> str:
        """Greedy, or sampled if there is a `seed`."""
        if len(allowed) == 1:
            return allowed[0]
        question = [messages, allowed, seed]
        return nearest(self._once(question, lambda: self._ask(*question, self._best_constraint())), allowed)

    def tokens(self, text: str) -> int:
        """By the server's tokenizer if it offers one, as llama.cpp does, or else four characters to a token."""
        return self._once([text], lambda: self._count(text))

    def _once(self, question: list, answer: Callable[[], Any]) -> Any:
        key = hashlib.sha256(json.dumps([self._name, *question]).encode()).hexdigest()
        if key not in self._replies:
            self._replies[key] = answer()
            self._cache.add({"key": key, "reply": self._replies[key]})
        return self._replies[key]

    def _count(self, text: str) -> int:
        if text and self._tokenizes:
            try:
                url = str(self._client.base_url).removesuffix("/").removesuffix("/v1") + "/tokenize"
                return len(self._client.post(url, body={"content": text}, cast_to=object)["tokens"])
            except (openai.APIStatusError, KeyError, TypeError):
                self._tokenizes = False
        return len(text) // 4

    @property
    def _client(self) -> openai.OpenAI:
        """A thread keeps to one server, which then has the start of its prompt already."""
        if not hasattr(self._thread, "client"):
            self._thread.client = next(self._clients)
        return self._thread.client

    def _best_constraint(self) -> str:
        with self._probing:
            self._constraint = self._constraint or next(filter(self._obeys, CONSTRAINTS[:-1]), "none")
        return self._constraint

    def _obeys(self, constraint: str) -> bool:
        """Some servers ignore a field that they do not know, so the answer must be one that no model would give."""
        try:
            return "xyzzy" in self._ask([{"role": "user", "content": "Say hello."}], ["xyzzy"], None, constraint)
        except (openai.BadRequestError, openai.UnprocessableEntityError):
            return False

    def _ask(self, messages: list[dict], allowed: list[str], seed: int | None, constraint: str) -> str:
        starts: dict[str, str] = {}
        options: dict = {"temperature": 0} if seed is None else {"temperature": 0.7, "seed": seed}
        if constraint == "grammar":
            starts = {_telling_start(action, allowed): action for action in allowed}
            options["extra_body"] = {"grammar": f'root ::= " "? ({" | ".join(map(json.dumps, starts))})'}
        elif constraint == "schema":
            action = {"action": {"type": "string", "enum": allowed}}
            schema = {"type": "object", "properties": action, "required": ["action"], "additionalProperties": False}
            shape = {"name": "move", "strict": True, "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": shape}
        else:
            listed = f"{messages[-1]['content']}\nChoose one of: {'; '.join(allowed)}"
            messages = [*messages[:-1], {"role": "user", "content": listed}]
        reply = self._client.chat.completions.create(model=self._name, messages=messages, max_tokens=40, **options)
        text = reply.choices[0].message.content or ""
        return starts.get(text.strip(), text)


def _telling_start(action: str, allowed: list[str]) -> str:
    """The fewest words that tell it from the others. The rest is forced, and slow to generate."""
    words, others = action.split(), [other.split() for other in allowed if other != action]
    ends = (end for end in range(1, len(words)) if all(other[:end] != words[:end] for other in others))
    return " ".join(words[: next(ends, None)])


def nearest(reply: str, allowed: list[str]) -> str:
    """The longest action that the reply names, or else the one that is spelled most like it."""
    named = [action for action in allowed if action.lower() in reply.lower()]
    return max(named, key=len) if named else get_close_matches(reply, allowed, 1, 0)[0]
