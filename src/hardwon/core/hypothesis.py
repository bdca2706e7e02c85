"""How a lesson stands that a model proposed from a failed and a successful attempt."""

from typing import Any, Literal, NamedTuple

Verdict = Literal["open", "borne out", "contradicted"]


class Standing(NamedTuple):
    """Read it by attribute: the order of fields is not a promise."""

    verdict: Verdict
    by: Literal["", "backtest", "replay", "holdout"]
    """What decided it."""
    tasks: int
    """Those that it was backtested on. The model that proposed it saw none of them."""
    failed_runs: int
    fired_in_failed: int
    successful_runs: int
    fired_in_successful: int
    evidence: float
    """How much likelier the backtest is if the check goes with failure than if it does not."""
    needed: float
    summary: str

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"by": self.by or None}
