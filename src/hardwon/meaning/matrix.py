"""Vectors in memory. In a large store their signs, a thirty-second of the bytes, pick the few worth multiplying."""

import numpy as np
from numpy.typing import NDArray

from hardwon.meaning.embedder import Vector

_EXACT_UP_TO = 2_000
_SHORTLIST = 400


class Matrix:
    def __init__(self, size: int) -> None:
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._vectors: Vector = np.empty((0, size), np.float32)
        self._centre: Vector = np.zeros(size, np.float32)
        self._signs = self._signs_of(self._vectors)

    def put(self, ids: list[str], vectors: Vector) -> None:
        """Add these lessons' vectors, or replace them."""
        for id in ids:
            if id not in self._rows:
                self._rows[id] = len(self._ids)
                self._ids.append(id)
        rows = [self._rows[id] for id in ids]
        is_full = len(self._ids) > len(self._vectors)
        if is_full:
            self._vectors = np.resize(self._vectors, (len(self._ids) * 5 // 4, len(self._centre)))
        self._vectors[rows] = vectors
        if is_full:
            self._centre = self._vectors[: len(self._ids)].mean(axis=0)  # or most signs would be the same in all
            self._signs = self._signs_of(self._vectors)
        else:
            self._signs[:, rows] = self._signs_of(vectors)

    def nearest(self, vector: Vector, limit: int, also: list[str]) -> dict[str, float]:
        """Return the cosines of the nearest lessons, and of those in `also`, by id."""
        count = len(self._ids)
        rows = np.arange(count)
        if count > _EXACT_UP_TO:
            differing = np.bitwise_count(self._signs[:, :count] ^ self._signs_of(vector[None]))
            rows = np.argpartition(differing.sum(axis=0, dtype=np.uint16), _SHORTLIST)[:_SHORTLIST]
        best = rows[np.argsort(-(self._vectors[rows] @ vector))[:limit]].tolist()
        best += [self._rows[id] for id in also if id in self._rows]
        return dict(zip((self._ids[row] for row in best), (self._vectors[best] @ vector).tolist(), strict=True))

    def _signs_of(self, vectors: Vector) -> NDArray[np.uint64]:
        """Pack the signs of each vector, measured from the centre, into a column of 64-bit words."""
        words = (len(self._centre) + 63) // 64
        bits = np.zeros((len(vectors), words * 64), bool)
        bits[:, : len(self._centre)] = vectors > self._centre
        return np.ascontiguousarray(np.packbits(bits, axis=1).view(np.uint64).T)
