"""What the rest of hardwon asks of the optional embedder. `meaning/search.py` provides it."""

from typing import Protocol

from hardwon.store.relevance import Fit, Query


class MeaningSearch(Protocol):
    def catch_up(self, everything: bool = True, lock_timeout: float | None = None) -> int:
        """Embed the lessons that are new or reworded, all or a few. Returns how many."""

    def fitting(self, query: Query, text: str, on: str) -> dict[str, Fit]:
        """Find the lessons that fit a prompt, an action or an error, by id."""

    def like(self, text: str) -> dict[str, float]:
        """Find the lessons that may say the same as this text, or its opposite, with their closeness."""

    def sketch(self, text: str) -> int:
        """Summarize the text's meaning in a number that can be compared without the model."""
