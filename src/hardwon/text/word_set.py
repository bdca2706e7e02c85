"""A set of words of a fixed size, which keeps none of them: a Bloom filter.

It may hold a word that was never added, about one in a hundred once it has 600, and never lacks one that was.
"""

import binascii
import re
from functools import lru_cache

from hardwon.text.words import fingerprint

_BITS = 2**13


class WordSet:
    def __init__(self, stored: str = "") -> None:
        self._stored = stored
        self._bits = _decoded(stored)

    def add(self, text: str) -> "WordSet":
        """Add the words of a text."""
        for word in _words_in(text):
            self._bits |= _bits_of(word)
        return self

    def has(self, text: str) -> bool:
        """Whether the text has words, and all of them are in the set."""
        wanted = WordSet().add(text)._bits
        return bool(wanted) and self._bits & wanted == wanted

    def stored(self) -> str:
        if self._bits == _decoded(self._stored):
            return self._stored
        return binascii.b2a_base64(self._bits.to_bytes(_BITS // 8), newline=False).decode()


@lru_cache(maxsize=64)
def _decoded(stored: str) -> int:
    return int.from_bytes(binascii.a2b_base64(stored))


def _words_in(text: str) -> set[str]:
    """Most of an output is repeated, or is bare words, and splitting is several times as fast as a pattern."""
    pieces = set(text.lower().split())
    bare = set(filter(str.isalnum, pieces))
    return bare.union(re.findall(r"\w+", " ".join(pieces - bare)))


@lru_cache(maxsize=4096)
def _bits_of(word: str) -> int:
    mixed = fingerprint(word) * 0x9E3779B97F4A7C15 >> 16
    return 1 << mixed % _BITS | 1 << (mixed >> 13) % _BITS | 1 << (mixed >> 26) % _BITS
