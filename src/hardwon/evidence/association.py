"""Whether a check fires in failed runs more than in successful ones, beyond chance.

The evidence is a likelihood ratio, averaged over fixed sizes of the effect, so it may be looked at again as runs come
in. Attempts at one task tend to go the same way, and so share one task's weight. The rate of failure is taken from the
same runs, which makes the guarantee approximate: the tests measure it by simulation.
"""

from collections import Counter
from collections.abc import Sequence
from math import exp, log

from hardwon.core.hypothesis import Verdict
from hardwon.store.hypotheses import Cell

DECISIVE = 40  # for a single hypothesis, as in a holdout
_AGAINST = 1 / 20
_SIZES = (0.15, 0.3, 0.5, 0.7, 0.9)  # as shares of the largest effect that the totals allow
_LARGEST_LOG = 30


def weigh(cells: Sequence[Cell], rivals: int) -> tuple[Verdict, float]:
    """Give the verdict and the evidence. Each of the `rivals` is a chance of a fluke, so they share the allowance."""
    attempts: Counter[str] = Counter()
    for cell in cells:
        attempts[cell.task] += cell.runs
    if len({cell.failed for cell in cells}) < 2 or len({cell.fired for cell in cells}) < 2:
        return "open", 1.0
    weights = {(fired, failed): 0.0 for fired in (True, False) for failed in (True, False)}
    for cell in cells:
        weights[cell.fired, cell.failed] += cell.runs / attempts[cell.task]
    failing = (weights[True, True] + weights[False, True]) / len(attempts)
    firing = (weights[True, True] + weights[True, False]) / len(attempts)
    evidence = sum(_ratio(weights, failing, firing, size) for size in _SIZES) / len(_SIZES)
    if evidence >= DECISIVE * rivals:
        return "borne out", evidence
    goes_with_failure = weights[True, True] / len(attempts) > failing * firing + 1e-9
    return "contradicted" if evidence <= _AGAINST and not goes_with_failure else "open", evidence


def _ratio(weights: dict[tuple[bool, bool], float], failing: float, firing: float, size: float) -> float:
    if_fired = failing + size * (min(1, failing / firing) - failing)
    chances = {True: if_fired, False: (failing - firing * if_fired) / (1 - firing)}
    logged = sum(
        weight * log(chances[fired] / failing if failed else (1 - chances[fired]) / (1 - failing))
        for (fired, failed), weight in weights.items()
    )
    return exp(min(logged, _LARGEST_LOG))
