"""Withholds a lesson from some runs, at random, so that its effect can be told from the difficulty of its tasks."""

from hardwon.core.lesson import Lesson
from hardwon.core.step import NO_VARIANT, Variant
from hardwon.store.workspace import Workspace

_ENOUGH_TRIALS = 400
_SETTLED_SHARE = 0.1  # withheld once there is a verdict or no hope of one, in case things change
_TRIALS_FOR_A_RATE = 10


def covers(workspace: Workspace, lesson: Lesson) -> bool:
    """Whether the lesson may be withheld."""
    settings = workspace.settings
    return (
        settings.holdout > 0
        and not lesson.gate
        and lesson.tier == "advice"
        and (not lesson.reviewed or settings.holdout_reviewed)
    )


def assign(workspace: Workspace, lesson: Lesson, run: str, variant: Variant = NO_VARIANT) -> tuple[bool, float]:
    """Whether it is withheld from this run, and its chance of being shown. The same answer every time it is asked.

    A machine's lesson is always withheld from a variant that it harms. That is no draw, so its chance is given as 1.
    """
    is_covered = covers(workspace, lesson)
    is_a_machines = not lesson.reviewed and not lesson.gate
    if not is_covered and not (is_a_machines and variant != NO_VARIANT):
        return False, 1
    for trial in workspace.evidence.trials(run):
        if (trial.lesson, trial.edition) == (lesson.id, lesson.edition):
            return bool(trial.withheld), trial.propensity
    from hashlib import sha256

    from hardwon.evidence import effect

    tallies = workspace.evidence.tallies(lesson.id, lesson.edition)
    if is_a_machines and any(tally.variant != NO_VARIANT for tally in tallies):
        from hardwon.evidence.variants import harms_only

        if harms_only(tallies, variant) and not workspace.evidence.is_kept(lesson.id, lesson.edition):
            return True, 1
    if not is_covered:
        return False, 1
    tallies = [tally for tally in tallies if tally.variant == variant]
    scored = sum(tally.trials for tally in effect.known(tallies))
    settled = scored >= _ENOUGH_TRIALS or effect.verdict(tallies) == "helps"
    share = min(workspace.settings.holdout, _SETTLED_SHARE) if settled else workspace.settings.holdout
    digest = sha256(f"{workspace.settings.holdout_salt} {run} {lesson.id} {lesson.edition}".encode()).digest()
    return int.from_bytes(digest[:8]) / 2**64 < share, 1 - share


def base_rate(workspace: Workspace, lesson: Lesson, variant: Variant) -> float | None:
    """How often runs succeed without the lesson, once that is known."""
    tallies = workspace.evidence.tallies(lesson.id, lesson.edition)
    alike = [tally for tally in tallies if variant in (NO_VARIANT, tally.variant)]
    withheld = [tally for tally in alike if tally.withheld and tally.success is not None]
    trials = sum(tally.trials for tally in withheld)
    return sum(tally.trials for tally in withheld if tally.success) / trials if trials >= _TRIALS_FOR_A_RATE else None
