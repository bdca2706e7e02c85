"""Whether a share of runs has changed. It describes, and shows no cause: only a holdout does that."""

from math import hypot, sqrt
from typing import Any

ENOUGH_RUNS = 20  # on each side
_Z = 1.96


def compare(before: list[bool], after: list[bool]) -> dict[str, Any]:
    """Give each side's counts, and the change in their share with its 95% interval, by Newcombe's method.

    The verdict is `fell`, `rose`, `unclear` if the interval holds zero, or `too little`, which has no estimate.
    """
    sides = {name: {"runs": len(runs), "repeated": sum(runs)} for name, runs in (("before", before), ("after", after))}
    if min(len(before), len(after)) < ENOUGH_RUNS:
        return sides | {"verdict": "too little", "change": None, "low": None, "high": None}
    (old, old_low, old_high), (new, new_low, new_high) = _wilson(before), _wilson(after)
    change = new - old
    low = change - hypot(new - new_low, old_high - old)
    high = change + hypot(new_high - new, old - old_low)
    verdict = "fell" if high < 0 else "rose" if low > 0 else "unclear"
    return sides | {"verdict": verdict, "change": round(change, 4), "low": round(low, 4), "high": round(high, 4)}


def _wilson(runs: list[bool]) -> tuple[float, float, float]:
    """Return the share, and the ends of its score interval."""
    count, hits = len(runs), sum(runs)
    centre = (hits + _Z**2 / 2) / (count + _Z**2)
    reach = _Z * sqrt(hits * (count - hits) / count + _Z**2 / 4) / (count + _Z**2)
    return hits / count, centre - reach, centre + reach
