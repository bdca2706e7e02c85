"""Evidence by model and prompt version, since a lesson that helps one can harm another, and the two then cancel."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from hardwon.core.step import NO_VARIANT, Context, Variant
from hardwon.evidence import effect
from hardwon.evidence.effect import Effect, Slice
from hardwon.sanitize.storable import redact_and_clip
from hardwon.store.evidence import VERDICTS, Tally
from hardwon.text.words import fingerprint

_KEYS = ("model", "prompt_version")
_LONGEST_NAME = 100


def of(context: Context) -> Variant:
    """Read the variant that a run's context names. Any other value than text or a number names none."""
    model, prompt_version = (
        _storable(str(value)) if isinstance(value, str | int | float) else "" for value in map(context.get, _KEYS)
    )
    return model, prompt_version


def as_context(variant: Variant) -> dict[str, str]:
    return {key: name for key, name in zip(_KEYS, variant, strict=True) if name}


def named(part: Slice) -> str:
    model, prompt_version = part
    if part == NO_VARIANT:
        return "no model or prompt named"
    words = ["any model" if model is None else model and f"model {model}"]
    words += ["any prompt" if prompt_version is None else prompt_version and f"prompt {prompt_version}"]
    return ", ".join(filter(None, words))


def verdict(tallies: list[Tally]) -> str:
    """As `effect.verdict`, or `mixed` where what holds for some variants is not known of the others."""
    pooled, parts = effect.verdict(tallies), _slices(tallies)
    if len(parts) < 2:
        return pooled
    verdicts = {part: effect.verdict(own) for part, own in parts.items()}
    harmed = [part for part in parts if verdicts[part] == "harms"]
    if not harmed and pooled != "harms":
        return pooled
    if "helps" in verdicts.values():
        return "mixed"
    # The harm must also show without the variants that it is known for or, failing those, the one with most runs.
    left_out = harmed or [next(iter(parts))]
    rest = [tally for tally in effect.known(tallies) if not any(_covers(part, tally.variant) for part in left_out)]
    if not rest or effect.verdict(rest) == "harms":
        return "harms"
    return "mixed" if harmed else "inconclusive"


def harms_only(tallies: list[Tally], variant: Variant) -> bool:
    """Whether it harms this variant, by the narrowest slice with a verdict, while it is on trial with others too."""
    parts = _slices(tallies)
    model, prompt_version = variant
    own = [parts.get(part, []) for part in (variant, (model, None), (None, prompt_version))] if len(parts) > 1 else []
    return next((each for each in map(effect.verdict, own) if each in ("helps", "harms")), "") == "harms"


def estimate(tallies: list[Tally]) -> Effect:
    """Estimate the effect over all runs, with each slice's own as its `variants`."""
    pooled = effect.estimate(tallies)._replace(verdict=verdict(tallies))
    if any(tally.variant != NO_VARIANT for tally in tallies):
        pooled.variants = {part: effect.estimate(own) for part, own in _slices(tallies).items()}
    return pooled


def differences(found: Effect) -> str:
    """Say which variants a lesson harms, and which it helps."""
    decided = sorted(found.variants.items(), key=lambda pair: pair[1].verdict)
    return "; and it ".join(
        f"{own.verdict} with {named(part)} ({own.estimate * 100:+.0f} points)"
        for part, own in [pair for pair in decided if pair[1].verdict in ("helps", "harms")][:4]
    )


def rows(found: Effect, outcomes: Mapping[Variant, Mapping[str, int]]) -> list[dict[str, Any]]:
    """List each slice's outcomes and holdout, as JSON. There are none unless some run named a variant."""
    if not found.variants and set(outcomes) <= {NO_VARIANT}:
        return []
    busiest = sorted(outcomes, key=lambda variant: (-sum(outcomes[variant].values()), variant))
    listed = []
    for part in dict.fromkeys([*found.variants, *busiest]):
        own = [counts for variant, counts in outcomes.items() if _covers(part, variant)]
        figures = {
            "outcomes": {name: sum(counts[name] for counts in own) for name in VERDICTS},
            "holdout": found.variants.get(part, effect.estimate([])).to_json(),
        }
        listed.append({**dict(zip(_KEYS, part, strict=True)), **figures})
    return listed


def _slices(tallies: list[Tally]) -> dict[Slice, list[Tally]]:
    """Group trials by variant, and by model or prompt version alone where that is a further group. Largest first.

    A model whose prompt changes every week would otherwise never have the runs for a verdict.
    """
    groups: dict[Slice, list[Tally]] = defaultdict(list)
    for tally in tallies:
        model, prompt_version = tally.variant
        for part in (tally.variant, (model, None), (None, prompt_version)):
            groups[part].append(tally)
    in_all = len({tally.variant for tally in tallies})
    kept = [
        (part, own)
        for part, own in groups.items()
        if None not in part or 1 < len({tally.variant for tally in own}) < in_all
    ]
    return dict(sorted(kept, key=lambda pair: (-sum(tally.trials for tally in pair[1]), str(pair[0]))))


def _covers(part: Slice, variant: Variant) -> bool:
    return all(wanted in (None, name) for wanted, name in zip(part, variant, strict=True))


@lru_cache(maxsize=256)
def _storable(name: str) -> str:
    """Redact and shorten a name. One that this changes gets a checksum, so that it stays apart from its like."""
    kept = "".join(filter(str.isprintable, redact_and_clip(name, _LONGEST_NAME)))
    if kept == name:
        return name
    return f"{kept[: _LONGEST_NAME - 10]} #{fingerprint(ascii(name)):08x}"
