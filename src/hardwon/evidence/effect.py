"""An effect from a holdout, with an interval that stays valid however often it is looked at.

This is testing by betting (Waudby-Smith et al., arXiv:2210.10768). Each trial gives a propensity-weighted score
whose mean is the effect. Bets against a supposed effect grow to 40 times their stake with a chance of at most 1 in 40
if it is the true one, so the effects that survive in both directions form a 95% interval. The bets are fixed, which
makes the result independent of the trials' order.

Only runs whose outcome is known are scored, so the rest dilute nothing. That is fair only if the lesson has no say in
which runs those are, which `verdict` checks.
"""

from bisect import bisect_left
from collections.abc import Mapping
from math import exp, log, log1p
from types import MappingProxyType
from typing import NamedTuple

from hardwon.store.evidence import Tally

Slice = tuple[str | None, str | None]
"""A model and a prompt version, of which one may be None for any."""

_DECISIVE = log(40)
_BETS = (0.05, 0.15, 0.3, 0.45, 0.65)
_BY_CHANCE = 2  # standard deviations


class Arm(NamedTuple):
    trials: int
    successes: int
    unknown: int
    """Runs that gave no sign either way. They are among the trials, and left out of the estimate."""


class _Figures(NamedTuple):
    verdict: str
    """`helps`, `harms`, `inconclusive`, `untested` with no trials, or `mixed` if it harms only some variants."""
    estimate: float
    low: float
    high: float
    shown: Arm
    withheld: Arm


class Effect(_Figures):
    """The change in the chance of success from showing, as a share: 0.2 is twenty points."""

    variants: "Mapping[Slice, Effect]" = MappingProxyType({})
    """The effect for each model and prompt version, if any run named one. None stands for all of them."""

    def to_json(self) -> dict[str, object]:
        figures = self._asdict() | {"shown": self.shown._asdict(), "withheld": self.withheld._asdict()}
        apart = [
            {"model": model, "prompt_version": prompt_version} | effect.to_json()
            for (model, prompt_version), effect in self.variants.items()
        ]
        return figures | {"variants": apart} if apart else figures

    def __str__(self) -> str:
        shown, withheld = (f"{arm.successes}/{arm.trials - arm.unknown}" for arm in (self.shown, self.withheld))
        return (
            f"{self.verdict}: {self.estimate * 100:+.0f} points (95% interval {self.low * 100:+.0f} to "
            f"{self.high * 100:+.0f}); {shown} succeeded when shown and {withheld} when withheld, leaving out "
            f"{self.shown.unknown} and {self.withheld.unknown} unknown"
        )


def verdict(tallies: list[Tally]) -> str:
    """`helps`, `harms`, `inconclusive`, or `untested` with no trials."""
    if not tallies:
        return "untested"
    rated = known(tallies)
    for name, direction in (("helps", +1), ("harms", -1)):
        if not _rules_out(rated, 0, direction):
            continue
        # A lesson can change whether a run is rated at all. Losing one arm's failures leaves the successes as they
        # were, so then the successes and the failures must each show the effect alone.
        alone = ([tally for tally in rated if tally.success == success] for success in (True, False))
        if _is_known_alike(tallies) or all(_rules_out(part, 0, direction) for part in alone):
            return name
    return "inconclusive"


def known(tallies: list[Tally]) -> list[Tally]:
    """Leave out the runs that gave no sign either way."""
    return [tally for tally in tallies if tally.success is not None]


def estimate(tallies: list[Tally]) -> Effect:
    """The effect, with its 95% interval to the nearest point."""
    rated = known(tallies)
    trials = sum(tally.trials for tally in rated)
    mean = max(-1, min(1, sum(_score(tally) * tally.trials for tally in rated) / (trials or 1)))
    # The nearer a supposed effect is to the estimate, the less is won against it, so each end is found by bisection.
    up_from_lowest = range(101 + int(100 * mean))
    down_from_highest = range(101 - int(100 * mean))
    low = bisect_left(up_from_lowest, True, key=lambda step: not _rules_out(rated, step / 100 - 1, +1)) / 100 - 1
    high = 1 - bisect_left(down_from_highest, True, key=lambda step: not _rules_out(rated, 1 - step / 100, -1)) / 100
    low, high = round(low, 2), round(high, 2)
    return Effect(verdict(tallies), round(mean, 3), low, high, _arm(tallies, False), _arm(tallies, True))


def _is_known_alike(tallies: list[Tally]) -> bool:
    """Whether chance explains how the unknown runs fall between the arms (the Mantel–Haenszel test)."""
    excess = variance = 0.0
    for propensity in {tally.propensity for tally in tallies}:
        alike = [tally for tally in tallies if tally.propensity == propensity]
        shown, withheld = _arm(alike, False), _arm(alike, True)
        trials = shown.trials + withheld.trials
        share = (shown.unknown + withheld.unknown) / trials
        excess += shown.unknown - share * shown.trials
        variance += share * (1 - share) * shown.trials * withheld.trials / trials
    return excess**2 <= _BY_CHANCE**2 * variance + 1e-9


def _arm(tallies: list[Tally], withheld: bool) -> Arm:
    mine = [tally for tally in tallies if tally.withheld == withheld]
    return Arm(
        trials=sum(tally.trials for tally in mine),
        successes=sum(tally.trials for tally in mine if tally.success),
        unknown=sum(tally.trials for tally in mine if tally.success is None),
    )


def _score(tally: Tally) -> float:
    centred = 0.5 if tally.success else -0.5
    return -centred / (1 - tally.propensity) if tally.withheld else centred / tally.propensity


def _rules_out(tallies: list[Tally], supposed: float, direction: int) -> bool:
    """Whether the effect is decisively above (+1) or below (-1) the supposed one."""
    gains = []
    for tally in tallies:
        worst_loss = 0.5 / min(tally.propensity, 1 - tally.propensity) + abs(supposed)
        gains.append((direction * (_score(tally) - supposed) / worst_loss, tally.trials))
    wealth = [sum(trials * log1p(bet * gain) for gain, trials in gains) for bet in _BETS]
    best = max(wealth)
    return best + log(sum(exp(each - best) for each in wealth) / len(wealth)) >= _DECISIVE
