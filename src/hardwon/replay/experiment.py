"""Pairs of replays, and what they show."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from math import comb, hypot, sqrt
from typing import Any, NamedTuple, Protocol

from hardwon.core.errors import InvalidInputError

_ALPHA = 0.05
_Z = 1.645  # a 90% interval, each end of which is a one-sided test at _ALPHA
_WORTHWHILE = 1 / 3  # a lesson that says "this would have fixed it" claims at least this much


class Replayer(Protocol):
    """A way to go back. To be used with a process pool, it must pickle."""

    def places(self) -> list[str]:
        """The states that can be restored, each described: the one before the blamed step, then earlier ones."""

    def play(self, back: int, advice: str | None, seed: int) -> bool:
        """Restore `places()[back]`, run the agent on from there, and say whether the task succeeded.

        `advice` is None for the control. The two halves of a pair get the same seed.
        """


class StepResult(NamedTuple):
    place: str
    verdict: str
    pairs: int
    with_lesson: int
    """Successes."""
    control: int
    low: float
    high: float
    """A 90% interval for the difference in the chance of success."""
    p_value: float


class Replay(NamedTuple):
    verdict: str
    """`confirmed`, `refuted` or `inconclusive`."""
    steps: list[StepResult]
    """The blamed step, then the earlier ones that were tried."""

    @property
    def summary(self) -> str:
        step = self.steps[-1] if self.verdict == "confirmed" else self.steps[0]
        summary = (
            f"{self.verdict}: from {step.place}, {step.with_lesson}/{step.pairs} succeeded with the lesson and "
            f"{step.control}/{step.pairs} without (90% interval {step.low * 100:+.0f} to {step.high * 100:+.0f} points)"
        )
        if self.verdict == "inconclusive" and step.control == step.pairs:
            summary += "; the failure did not come back"
        if step.with_lesson == step.control == 0:
            summary += "; nothing passed the check in either arm"
        return summary

    def to_json(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "summary": self.summary, "steps": [step._asdict() for step in self.steps]}


def places_to_try(replayer: Replayer, pairs: int, search: int) -> list[str]:
    if pairs < 1 or search < 0:
        raise InvalidInputError("A replay needs at least one pair, and cannot search fewer than no earlier steps.")
    return replayer.places()[: 1 + search]


def run(
    replayer: Replayer,
    advice: str,
    pairs: int,
    search: int,
    executor: Executor | None,
    progress: Callable[[int, int], None] | None,
) -> Replay:
    """Replay in pairs, with and without the advice, going back up to `search` steps until it is confirmed.

    The control is always rerun: a useless lesson "fixes" a flaky task within a few tries more often than not.
    """
    places = places_to_try(replayer, pairs, search)
    steps = []
    with nullcontext(executor) if executor else ThreadPoolExecutor(1) as pool:
        for back, place in enumerate(places):
            futures = [
                pool.submit(replayer.play, back, given, seed) for seed in range(pairs) for given in (advice, None)
            ]
            results = []
            try:
                for future in futures:
                    results.append(bool(future.result()))
                    if progress:
                        progress(back * len(futures) + len(results), len(places) * len(futures))
            finally:
                for future in futures:
                    future.cancel()  # after an error or Ctrl-C, the rest would only cost money
            # Each further place is a further chance of a fluke, so the places share the allowance.
            steps.append(judge(place, pairs, sum(results[::2]), sum(results[1::2]), _ALPHA / len(places)))
            if steps[-1].verdict == "confirmed":
                return Replay("confirmed", steps)
    return Replay("refuted" if all(step.verdict == "refuted" for step in steps) else "inconclusive", steps)


def judge(place: str, pairs: int, with_lesson: int, control: int, alpha: float = _ALPHA) -> StepResult:
    """Give the verdict on one place's successes, by Fisher's one-sided exact test and Newcombe's interval."""
    successes = with_lesson + control
    as_many = sum(comb(pairs, n) * comb(pairs, successes - n) for n in range(with_lesson, min(pairs, successes) + 1))
    p_value = as_many / comb(2 * pairs, successes)
    ours, our_low, our_high = _wilson(with_lesson, pairs)
    theirs, their_low, their_high = _wilson(control, pairs)
    low = ours - theirs - hypot(ours - our_low, their_high - theirs)
    high = ours - theirs + hypot(our_high - ours, theirs - their_low)
    had_something_to_fix = 2 * control <= pairs
    if p_value <= alpha:
        verdict = "confirmed"
    elif high < 0 or (high < _WORTHWHILE and had_something_to_fix):
        verdict = "refuted"
    else:
        verdict = "inconclusive"
    return StepResult(place, verdict, pairs, with_lesson, control, round(low, 3), round(high, 3), round(p_value, 5))


def _wilson(successes: int, trials: int) -> tuple[float, float, float]:
    """Return the share of successes, and the ends of its Wilson interval."""
    share = successes / trials
    spread = _Z**2 / trials
    middle = share + spread / 2
    half = sqrt(spread * share * (1 - share) + spread**2 / 4)
    return share, (middle - half) / (1 + spread), (middle + half) / (1 + spread)
