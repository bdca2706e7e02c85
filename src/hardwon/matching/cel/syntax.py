"""An expression as tokens in nested brackets. The library has the grammar, but does not give out its tree."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from hardwon.core.lesson import CEL_STRING

_TOKEN = rf"{CEL_STRING}|\d*\.?\d+(?:[eE][+-]\d)?\w*|\w+|&&|\|\||[=!<>]=|\S"
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
LOOPS = ("exists", "all", "exists_one", "existsOne", "filter", "map")


class Node(NamedTuple):
    """A token, or a bracket with all that is inside it."""

    text: str
    parts: "tuple[tuple[Node, ...], ...]" = ()
    """What is between a bracket's commas."""

    @property
    def is_bracket(self) -> bool:
        return self.text in _CLOSERS

    @property
    def string(self) -> str | None:
        """Its value, if it is a string with no prefix or escape."""
        is_plain = self.text[0] in "'\"" and "\\" not in self.text and self.text[:3] != self.text[0] * 3
        return self.text[1:-1] if is_plain else None

    def around(self, parts: Sequence[str]) -> str:
        return f"{self.text}{', '.join(parts)}{_CLOSERS[self.text]}"


Nodes = tuple[Node, ...]


@lru_cache(maxsize=512)
def parse(expression: str) -> Nodes:
    """Nest the tokens. Whether they make sense is for the library to say."""
    return next(iter(_parts(iter(re.findall(_TOKEN, expression)))), ())


def _parts(tokens: Iterator[str]) -> tuple[Nodes, ...]:
    parts: list[list[Node]] = [[]]
    for token in tokens:
        if token in _CLOSERS.values():
            break
        if token == ",":
            parts.append([])
        else:
            parts[-1].append(Node(token, _parts(tokens) if token in _CLOSERS else ()))
    return tuple(tuple(part) for part in parts if part)


def text_at(nodes: Nodes, position: int) -> str:
    return nodes[position].text if 0 <= position < len(nodes) else ""


def is_loop(nodes: Nodes, position: int) -> bool:
    """Whether the bracket at this position holds a loop's variable and body, as in `.exists(x, …)`."""
    is_named = text_at(nodes, position - 2) == "." and text_at(nodes, position - 1) in LOOPS
    return is_named and text_at(nodes, position) == "(" and len(nodes[position].parts) > 1
